"""Where the stages run: on this process's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from onegin.system import cluster
from onegin.system.memory import available_memory
from onegin.system.progress import stage
from onegin.training.budget import PYTHON, Budget

Task = TypeVar("Task")
Result = TypeVar("Result")
_DASK_PAUSES_AT = 0.7  # of a worker's memory limit, less a margin
_WORKER_ITSELF = 100 << 20  # beyond a bare Python


class Threads:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def map(
        self,
        title: str,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        memory: Sequence[int] | None = None,
    ) -> list[Result]:
        """`memory` is what each task may need, where that can be more than a thread's share."""
        if len(tasks) == 1:
            return [work(tasks[0])]  # which may have a progress bar of its own
        results = {}
        with stage(title, len(tasks)) as advance:
            for i, result in self._finished(work, tasks, memory or [0] * len(tasks)):
                results[i] = result
                advance(1)
        return [results[i] for i in range(len(tasks))]

    def _finished(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], memory: Sequence[int]
    ) -> Iterator[tuple[int, Result]]:
        """A free thread takes the largest task that fits beside those that are running."""
        if self.budget.threads == 1:
            yield from enumerate(map(work, tasks))
            return
        waiting = sorted(range(len(tasks)), key=lambda i: -memory[i])
        running: dict[Future[Result], int] = {}
        with ThreadPoolExecutor(self.budget.threads) as pool:
            while waiting or running:
                room = self.budget.room - sum(memory[i] for i in running.values())
                chosen = next((i for i in waiting if memory[i] <= room or not running), None)
                if chosen is not None and len(running) < self.budget.threads:
                    waiting.remove(chosen)
                    running[pool.submit(work, tasks[chosen])] = chosen
                else:
                    for done in wait(running, return_when=FIRST_COMPLETED).done:
                        yield running.pop(done), done.result()


class Workers:
    def __init__(self, client: cluster.Client, memory: int | None) -> None:
        """`memory` is for each worker process. The default is the limit that Dask has for it."""
        self.client = client
        workers = cluster.workers_of(client)
        self.threads = sum(worker["nthreads"] for worker in workers)
        budgets = [
            Budget(
                memory or int(_DASK_PAUSES_AT * (worker["memory_limit"] or available_memory())),
                most_threads=1,
                reserved=PYTHON + _WORKER_ITSELF,
                tasks=worker["nthreads"],
            )
            for worker in workers
        ]
        self.budget = min(budgets, key=lambda budget: budget.room)

    def map(
        self,
        title: str,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        memory: Sequence[int] | None = None,
    ) -> list[Result]:
        return cluster.run_on(self.client, work, tasks, title)


Runner = Threads | Workers
