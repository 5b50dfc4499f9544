"""Paths to streams of bytes: folders, standard input, pipes and compression.

What is done for each file avoids `Path`, which takes longer to build than a file does to open.
"""

import io
import os
import re
import select
import stat
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from onegin.errors import FileError, InputError, OptionError, file_errors
from onegin.text.read.compression import decompressed
from onegin.text.read.sniff import HEAD_BYTES, FileType, identify

STANDARD_INPUT = "-"
_ABOUT_THE_DATA = re.compile(r"(README|LICEN[CS]E)(\.md|\.txt|\.rst)?", re.IGNORECASE)
_used_up = weakref.WeakSet[io.BufferedIOBase]()  # A program may replace its standard input.

OnRead = Callable[[int], object]
"""Is told how many more bytes were read from disk."""


def source_name(path: str | os.PathLike[str]) -> str:
    """What messages call `path`."""
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


def list_files(path: str, *, of_records: bool) -> list[str]:
    """`path` itself, or the files below it in sorted order. Hidden ones are left out.

    So are the README and the licence that come with a dataset, as they hold no records.
    """
    if path == STANDARD_INPUT:
        return [path]
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a file name. Give the path of a file or a folder.")
    with file_errors(path, "read"):
        if not stat.S_ISDIR(Path(path).stat().st_mode):
            return [path]
    files = list(_files_below(str(Path(path)), above=()))
    if not files:
        raise InputError(f"{path}: this folder holds no files, hidden ones aside. Check the path.")
    if of_records:
        files = [file for file in files if not _ABOUT_THE_DATA.fullmatch(Path(file).name)] or files
    return _without_bookkeeping(files, Path(path))


def _without_bookkeeping(files: list[str], folder: Path) -> list[str]:
    """Beside Parquet, names such as _metadata, _SUCCESS and _temporary/ hold none of the rows."""

    def is_data(file: str) -> bool:
        names = Path(file).parts[len(folder.parts) :]
        return not any(name.startswith("_") and "=" not in name for name in names)

    data = [file for file in files if "_" not in file or is_data(file)]
    if 0 < len(data) < len(files):
        with open_bytes(data[0]) as stream:
            if identify(stream.peek(HEAD_BYTES)) is FileType.PARQUET:
                return data
    return files


def _files_below(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:  # A link that leads back up.
        return
    with file_errors(folder, "read"), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = entry.name if folder == os.curdir else entry.path
        if entry.is_symlink():
            with file_errors(path, "read"):
                entry.stat()  # A broken link is a file that is missing.
        if entry.is_dir():
            yield from _files_below(path, (*above, real))
        elif entry.is_file():
            yield path


def size_on_disk(path: str) -> int | None:
    """The size of a regular file; None for a stream."""
    if path == STANDARD_INPUT:
        return None
    with file_errors(path, "read"):
        status = os.stat(path)  # noqa: PTH116
    return status.st_size if stat.S_ISREG(status.st_mode) else None


@contextmanager
def open_bytes(
    path: str | os.PathLike[str], on_read: OnRead | None = None, source: str | None = None
) -> Iterator[io.BufferedReader]:
    """The decompressed content of a file, a pipe or "-". `read1` gives what has arrived."""
    name = source or source_name(path)
    with ExitStack() as stack:
        if os.fspath(path) != STANDARD_INPUT:
            with file_errors(name, "read"):
                file: io.BufferedIOBase = stack.enter_context(open(path, "rb"))  # noqa: PTH123
        else:
            file = _standard_input()
        stored: io.BufferedReader = io.BufferedReader(_Stored(file, name, on_read))
        yield stack.enter_context(decompressed(stored, name))


def _standard_input() -> io.BufferedIOBase:
    """A second reader would find nothing left, and take that for empty text."""
    if sys.stdin is None:
        raise FileError("standard input is closed. Name a file to read.")
    file = cast(io.BufferedIOBase, sys.stdin.buffer)
    if file in _used_up and not file.isatty():  # At a terminal, the user can type more.
        raise OptionError(
            "standard input is needed twice here, but can be read only once. "
            "Name a file for one of the two."
        )
    _used_up.add(file)
    return file


def _is_regular(file: io.BufferedIOBase) -> bool:
    # Not `seekable`, which is true of pipes on Windows and of terminals on macOS.
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # A stream in memory.
        return False


class _Stored(io.RawIOBase):
    """A file's bytes as they are stored, counted as they pass."""

    def __init__(self, file: io.BufferedIOBase, source: str, on_read: OnRead | None) -> None:
        self._file = file
        self._source = source
        self._on_read = on_read
        self._is_on_disk = _is_regular(file)
        self._ended = False  # A terminal reports its end once, and would then wait again.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with file_errors(self._source, "read"):
            if self._is_on_disk:
                filled = self._file.readinto(buffer)
            else:
                filled = self._take_arrived(memoryview(buffer))
        if self._on_read and filled:
            self._on_read(filled)
        return filled

    def _take_arrived(self, view: memoryview) -> int:
        filled = 0
        while not self._ended and filled < len(view):
            # Not readinto1, which can wait for more while it holds bytes to give.
            data = self._file.read1(len(view) - filled)
            view[filled : filled + len(data)] = data
            filled += len(data)
            self._ended = not data
            # A pipe holds 64 kB, so a fast writer needs several reads to fill a block.
            # A short read comes from a slow one, who may be waiting for an answer.
            if len(data) < 4096 or not self._more_is_coming():
                break
        return filled

    def _more_is_coming(self) -> bool:
        try:
            return bool(select.select([self._file], [], [], 0.002)[0])
        except (OSError, ValueError):  # Windows, or a stream in memory.
            return False
