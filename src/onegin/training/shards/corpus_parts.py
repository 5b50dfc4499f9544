"""Dividing a corpus among workers, each of which reads its own part."""

import dataclasses
import io
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from onegin.errors import InputError, OptionError, file_errors
from onegin.system.threads import spans
from onegin.text.block import Block
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.files import open_bytes, size_on_disk
from onegin.text.read.lines import line_blocks
from onegin.text.read.sniff import WIDE_ENCODINGS, identify

LEAST_BYTES = 1 << 20
_HEAD_BYTES = 64


@dataclass(frozen=True)
class Part:
    corpus: FileCorpus
    span: slice | None = None  # only the lines of its one file that begin among these bytes

    def blocks(self) -> Iterator[Block]:
        if self.span is None:
            yield from self.corpus.blocks()
            return
        path = self.corpus.files[0]
        with file_errors(path, "read"), Path(path).open("rb") as file:
            try:
                stream: io.BufferedReader = io.BufferedReader(_Lines(file, self.span))
                yield from line_blocks(stream, path, self.corpus.encoding, self.corpus.errors)
            except InputError:
                # Only reading from the start can give the line's true number.
                deque(self.corpus.blocks(), maxlen=0)
                raise


def for_workers(corpus: AnyCorpus) -> FileCorpus:
    """The corpus, under names that mean the same in another process."""
    if not isinstance(corpus, FileCorpus) or corpus.size is None:
        raise OptionError(
            f"Dask's workers read the text themselves, and cannot read {corpus.name}. "
            "Save it to files that they can see, and give their paths."
        )
    return dataclasses.replace(corpus, files=tuple(map(os.path.abspath, corpus.files)))


def divide(corpus: FileCorpus, count: int) -> list[Part]:
    """About `count` parts. Small files go together, and large ones of plain lines are cut."""
    if corpus.by:  # Any file may hold more rows of any sequence.
        return [Part(corpus)]
    wanted = max((corpus.size or 0) // count, LEAST_BYTES)
    parts: list[Part] = []
    groups: list[list[str]] = []
    room = 0
    for path in corpus.files:
        size = size_on_disk(path) or 0
        if size > wanted and _can_cut(corpus, path):
            whole = dataclasses.replace(corpus, files=(path,))
            parts += [Part(whole, span) for span in spans(size, size // (size // wanted) + 1)]
            continue
        if size > room or not groups:
            groups.append([])
            room = wanted
        groups[-1].append(path)
        room -= size
    return [Part(dataclasses.replace(corpus, files=tuple(group))) for group in groups] + parts


def _can_cut(corpus: FileCorpus, path: str) -> bool:
    if corpus.encoding != "utf-8" or not corpus.is_plain_lines(path):
        return False
    with open_bytes(path) as content, Path(path).open("rb") as stored:
        head = content.read(_HEAD_BYTES)
        is_compressed = head != stored.read(_HEAD_BYTES)
    return not is_compressed and identify(head) not in WIDE_ENCODINGS


class _Lines(io.RawIOBase):
    """The lines of a file that begin within a span of its bytes."""

    def __init__(self, file: BinaryIO, span: slice) -> None:
        self._file, self._end = file, span.stop
        self._in_line = False
        if span.start:
            file.seek(span.start - 1)
            while file.tell() < self._end and _stops_in_line(file.readline(1 << 16)):
                pass  # This line began before the span, so it belongs to an earlier part.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self._end - self._file.tell()) > 0:
            data = self._file.read(min(left, len(buffer)))
        else:
            data = self._file.readline(len(buffer)) if self._in_line else b""
        self._in_line = _stops_in_line(data)
        buffer[: len(data)] = data
        return len(data)


def _stops_in_line(data: bytes) -> bool:
    return bool(data) and not data.endswith(b"\n")
