"""Running functions on Dask, which does all the scheduling and the retries."""

import json
import logging
import os
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from onegin import __version__
from onegin.errors import (
    FileError,
    FilePermissionError,
    InputTypeError,
    MissingFileError,
    collected_warnings,
    file_errors,
    import_extra,
    warn,
)
from onegin.system.progress import stage

Task = TypeVar("Task")
Result = TypeVar("Result")
Client = Any  # a dask.distributed.Client
PATIENCE_SECONDS = 20  # for the scheduler to answer, and for a first worker


@contextmanager
def connect(scheduler: str | None) -> Iterator[Client | None]:
    """A client for an address or a scheduler file; None for None."""
    if scheduler is None:
        yield None
        return
    distributed = import_extra("distributed", "dask")
    is_file = Path(scheduler).is_file()
    _, after_drive = os.path.splitdrive(scheduler)
    if not is_file and ":" not in after_drive:
        raise MissingFileError(
            f"{scheduler}: there is no such scheduler file. Give the file that `dask scheduler "
            "--scheduler-file` wrote, or an address such as tcp://127.0.0.1:8786."
        )
    try:
        # Dask meets a bad file or address with a bare assertion, and then with a long wait.
        address = json.loads(Path(scheduler).read_bytes())["address"] if is_file else scheduler
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise FileError(
            f"{scheduler}: no Dask scheduler answers there ({error}). Start one with "
            "`dask scheduler`, and give its address or its scheduler file."
        ) from error
    with client:
        try:
            yield client
        finally:
            if client.status != "running":  # Closing would log a traceback from reconnecting.
                logging.getLogger("distributed.client").disabled = True


def workers_of(client: Client) -> list[dict[str, Any]]:
    """What the scheduler knows of each worker. There is at least one."""
    if not isinstance(client, import_extra("distributed", "dask").Client):
        raise InputTypeError(f"client must be a dask.distributed.Client, not {client!r}.")
    with _while_connected(client):
        demand = client.submit(int, pure=False)  # An adaptive cluster grows only for tasks.
        try:
            _wait_for_a_worker(client)
            return list(client.scheduler_info(n_workers=-1)["workers"].values())
        finally:
            demand.release()


def _wait_for_a_worker(client: Client) -> None:
    while True:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            # One that has been asked for may be waiting in a batch system's queue.
            if not getattr(client.cluster, "requested", None):
                raise FileError(
                    f"the Dask scheduler has had no worker for {PATIENCE_SECONDS} seconds. "
                    f"Start some with `dask worker {client.scheduler.address}`."
                ) from error
        else:
            return


@contextmanager
def _while_connected(client: Client) -> Iterator[None]:
    """One message for the many ways in which Dask says that its scheduler has gone."""
    lost = CancelledError, import_extra("distributed.comm", "dask").CommClosedError
    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise FileError(
            "the Dask scheduler went away, or cancelled the job. See that it runs and that the "
            "client is open, and start the job again."
        ) from error


def require_shared(client: Client, folder: str | os.PathLike[str]) -> None:
    """Fail now unless every worker can use this folder, and runs this version of Onegin."""
    count = len(workers_of(client))
    with file_errors(folder, "write"), tempfile.NamedTemporaryFile(dir=folder) as probe:
        path = str(Path(probe.name).absolute())
        with _while_connected(client):
            answers = client.run(_look_for, path, on_error="return")
    for address, answer in answers.items():
        if isinstance(answer, Exception) or answer[0] != __version__:
            found = repr(answer) if isinstance(answer, Exception) else f"it has {answer[0]}"
            raise FileError(
                f"the worker {address} does not run Onegin {__version__} ({found}). "
                "Install it there."
            )
    if faults := [(address, *answer[1:]) for address, answer in answers.items() if answer[2]]:
        address, host, fault = faults[0]
        who = f"{os.fspath(folder)}: {len(faults)} of {count} workers"
        if isinstance(fault, PermissionError):
            raise FilePermissionError(
                f"{who} have no permission to use this folder, among them {address} on {host}. "
                "Temporary files are private, so start the workers as the user who runs this job."
            )
        raise FileError(
            f"{who} cannot see or write this folder, among them {address} on {host} "
            f"({fault.strerror}). Use one that every machine mounts at the same path."
        )


def _look_for(path: str) -> tuple[str, str, OSError | None]:
    """This worker's version and host, and what keeps it from the file or its folder."""
    try:
        Path(path).stat()
        tempfile.TemporaryFile(dir=Path(path).parent).close()
    except OSError as error:
        return __version__, socket.gethostname(), error
    return __version__, socket.gethostname(), None


def run_on(
    client: Client, work: Callable[[Task], Result], tasks: Sequence[Task], title: str
) -> list[Result]:
    """`map` on the workers, whose warnings are repeated here. A task must be safe to run twice."""
    distributed = import_extra("distributed", "dask")
    futures, answers = [], {}
    try:
        with _while_connected(client), stage(title, len(tasks)) as advance:
            futures = client.map(partial(_with_warnings, work), tasks, pure=False, key="onegin")
            for future in distributed.as_completed(futures, loop=client.loop):
                answers[future.key] = future.result()
                future.release()  # or else the loss of its worker would run it again
                advance(1)
    except distributed.KilledWorker as error:
        raise FileError(
            "one task died on several workers in turn, most likely for lack of memory. "
            "Give them more with `dask worker --memory-limit`, or fewer threads with --nthreads."
        ) from error
    except MissingFileError as error:
        raise MissingFileError(f"{error} Dask's workers must see it at that path too.") from error
    finally:
        for future in futures:
            future.release()  # which stops any that have not begun
    ordered = [answers[future.key] for future in futures]
    for message in dict.fromkeys(message for _, messages in ordered for message in messages):
        warn(message)
    return [result for result, _ in ordered]


def _with_warnings(work: Callable[[Task], Result], task: Task) -> tuple[Result, list[str]]:
    with collected_warnings() as messages:
        return work(task), messages
