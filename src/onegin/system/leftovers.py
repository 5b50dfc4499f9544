"""Temporary files and folders that a later run can tell from those of a run that was killed.

Each is locked for as long as it is in use. The system lets go of a lock however its process ends.
"""

import os
import re
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"(?:\..+)?\.onegin-(?P<machine>[0-9a-f]{8})-[0-9a-f]{8}(?:\.partial|\.done)?")
# A shared disk may not show one machine's locks to another, so their files are given this long.
_PATIENCE_SECONDS = 7 * 24 * 3600


def is_temporary(path: Path) -> bool:
    """Whether a file lies in a folder that `claimed` named."""
    return _NAME.fullmatch(path.parent.name) is not None


@contextmanager
def claimed(folder: Path, create: Callable[[Path], object], name: str = "") -> Iterator[Path]:
    """A new hidden path, made by `create`, after what killed runs left in `folder` is removed.

    With a `name`, it is the partial file of that name. The caller renames or removes it.
    """
    with suppress(OSError):  # A folder may take files, and yet not show them.
        _tidy(folder)
    while True:
        mark = f".onegin-{_machine()}-{os.urandom(4).hex()}"
        path = folder / (f".{name[:40]}{mark}.partial" if name else mark)
        create(path)
        with _locked(path, wait=True):
            if path.exists():  # Another run may have tidied it away before it was locked.
                yield path
                return


def _tidy(folder: Path) -> None:
    for name in os.listdir(folder):  # noqa: PTH208
        if ".onegin-" not in name or not (match := _NAME.fullmatch(name)):
            continue
        path = folder / name
        with suppress(OSError), _locked(path, wait=False) as is_unused:
            is_old = time.time() - path.lstat().st_mtime > _PATIENCE_SECONDS
            if is_unused and (is_old or match["machine"] == _machine()):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def _machine() -> str:
    if sys.platform == "win32":
        name = os.environ.get("COMPUTERNAME", "")
    else:
        name = os.uname().nodename
    return f"{zlib.crc32(os.fsencode(name)):08x}"


if sys.platform == "win32":

    @contextmanager
    def _locked(path: Path, *, wait: bool) -> Iterator[bool]:
        """Gives whether the lock was had. It is a file beside `path`, which is held open.

        Windows will not delete an open file. Nor will it rename one, so `path` cannot be the lock.
        """
        lock = path.with_name(f"{path.name}.lock")
        while True:
            try:
                lock.unlink(missing_ok=True)
                held = lock.open("xb")
                break
            except (PermissionError, FileExistsError):
                if not wait or not lock.exists():
                    yield False
                    return
                time.sleep(0.01)
        try:
            with held:
                yield True
        finally:
            with suppress(OSError):  # Another run may hold it by now.
                lock.unlink()

else:
    import fcntl

    @contextmanager
    def _locked(path: Path, *, wait: bool) -> Iterator[bool]:
        """Gives whether the lock was had. Some file systems have none."""
        descriptor, is_locked = None, False
        try:
            with suppress(OSError):
                # NFS locks only what is open for writing.
                access = os.O_RDONLY if path.is_dir() else os.O_WRONLY
                descriptor = os.open(path, access | os.O_NOFOLLOW | os.O_NONBLOCK)
                fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_locked = True
            yield is_locked
        finally:
            if descriptor is not None:
                os.close(descriptor)
