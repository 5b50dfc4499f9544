"""Where the stages run: on this process's threads, or on a Dask cluster."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from onegin.parallel import in_order
from onegin.progress import stage
from onegin.scale import cluster
from onegin.scale.budget import PYTHON, Budget, available

Task = TypeVar("Task")
Result = TypeVar("Result")
_DASK_PAUSES_AT = 0.7  # of a worker's memory limit, less a margin
_WORKER_ITSELF = 100 << 20  # beyond a bare Python


class Runner(Protocol):
    budget: Budget

    def map(
        self, title: str, work: Callable[[Task], Result], tasks: Sequence[Task],
        memory: Sequence[int] | None = None,
    ) -> list[Result]:  # fmt: skip
        """`memory` is what each task may need, where that can be more than a thread's share."""


class Threads:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def map(
        self, title: str, work: Callable[[Task], Result], tasks: Sequence[Task],
        memory: Sequence[int] | None = None,
    ) -> list[Result]:  # fmt: skip
        if len(tasks) == 1:
            return [work(tasks[0])]  # which may have a progress bar of its own
        by_threads: dict[int, list[int]] = {}
        for i, needed in enumerate(memory or [1] * len(tasks)):
            fitting = max(self.budget.room // needed, 1)
            by_threads.setdefault(min(fitting, self.budget.threads), []).append(i)
        results = {}
        with stage(title, len(tasks)) as advance:
            for threads, chosen in by_threads.items():
                done = in_order(work, (tasks[i] for i in chosen), threads)
                for i, result in zip(chosen, done, strict=True):
                    results[i] = result
                    advance(1)
        return [results[i] for i in range(len(tasks))]


class Workers:
    def __init__(self, client: cluster.Client, memory: int | None) -> None:
        """`memory` is for each worker process. The default is the limit that Dask has for it."""
        self.client = client
        workers = cluster.workers_of(client)
        self.threads = sum(worker["nthreads"] for worker in workers)
        budgets = [
            Budget(
                memory or int(_DASK_PAUSES_AT * (worker["memory_limit"] or available())),
                most_threads=1,
                reserved=PYTHON + _WORKER_ITSELF,
                tasks=worker["nthreads"],
            )
            for worker in workers
        ]
        self.budget = min(budgets, key=lambda budget: budget.room)

    def map(
        self, title: str, work: Callable[[Task], Result], tasks: Sequence[Task],
        memory: Sequence[int] | None = None,
    ) -> list[Result]:  # fmt: skip
        return cluster.run_on(self.client, work, tasks, title)
