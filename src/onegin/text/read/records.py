"""What a format of records offers: to be recognised, read in batches, and written back."""

import reprlib
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from onegin.errors import InputError, OptionError, warn
from onegin.system.arrays import I64, Mask
from onegin.text.block import Block, whole_sentences
from onegin.text.read.documents import document_block
from onegin.text.read.input_file import InputFile, ReadOptions
from onegin.text.read.lines import INVALID
from onegin.text.read.wrapping import looks_wrapped

Columns = Sequence[NDArray[Any]]
"""Values for the columns in `ReadOptions.added`, one for each record written. NaN is missing."""
Key = tuple[str, ...]
"""A record's values in the columns of `ReadOptions.by`, as text."""


@dataclass(frozen=True)
class Layout:
    """What the files that go into one output must have in common."""

    format: type["RecordFormat"]
    source: str = field(compare=False)
    columns: Any = None
    """A table's delimiter and names, or an Arrow schema."""
    header: bytes = field(default=b"", compare=False)


@dataclass
class Skipped:
    """How many records `skip_bad` passed over, and how many it did not."""

    bad: int = 0
    good: int = 0
    first: str = ""  # what was wrong with the first

    def add(self, later: "Skipped") -> None:
        self.bad += later.bad
        self.good += later.good
        self.first = self.first or later.first

    def report(self) -> None:
        if self.bad and not self.good:  # Then the fault is in the options.
            raise InputError(f"every record is bad. The first: {self.first}")
        if self.bad:
            total = self.bad + self.good
            warn(f"skipped {self.bad:,} of {total:,} records as bad. The first: {self.first}")


class Batch(ABC):
    """About a megabyte of one file's records. Each good one is a document."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self.layout = layout
        self.options = options
        # These are known after `parse`.
        self.lines: I64 = np.zeros(0, np.int64)  # where each good record starts, from 1
        self.bad: list[str] = []  # what was wrong with each record that was skipped
        self.empty = 0  # records that `drops_empty` left out of the good ones

    @abstractmethod
    def parse(self) -> list[bytes]:
        """The text of each good record, in UTF-8. Called once, on any thread."""

    @abstractmethod
    def written(self, kept: Mask, added: Columns) -> Any:
        """The good records where `kept`, with the added columns, as the format's writer takes."""

    def keys(self) -> list[Key]:
        """One for each good record, after `parse`."""
        raise InputError(f"{self.layout.source}: this has no columns for --by. Give a table.")

    def as_block(self, texts: list[bytes]) -> Block:
        """What `parse` gave, ready to score: a document for each text."""
        block = document_block(texts, self.options.split, self.layout.source, self.lines)
        [block] = whole_sentences([block])  # which refuses one that is too long to score
        return block

    def good_texts(
        self, records: Iterable[Any], first: int, text_of: Callable[[Any, int], bytes | None]
    ) -> list[bytes]:
        """Parse records of a line each. `text_of` refuses a bad one, and gives None for a blank."""
        texts = {}
        for line, record in enumerate(records, first):
            try:
                if (text := text_of(record, line)) is not None:
                    texts[line] = text
            except InputError as error:
                self.reject(error)
        self.lines = np.fromiter(texts, np.int64)
        return list(texts.values())

    def reject(self, error: InputError) -> None:
        """Stop at a bad record, or note that it is skipped."""
        if not self.options.skip_bad:
            raise InputError(f"{error} To pass over bad records, use --skip-bad.") from error
        self.bad.append(str(error))

    def has_invalid_bytes(self, text: bytes) -> bool:
        return self.options.skip_bad and INVALID in text

    def decoded(self, record: bytes, line: int) -> bytes:
        """The record, which is refused if decoding had to pass over some of its bytes."""
        if self.has_invalid_bytes(record):
            encoding = self.options.encoding.upper()
            raise InputError(f"{self.layout.source}, line {line}: not valid {encoding}.")
        return record


class FilledBatch(Batch):
    """Filled as the file is read, because where a record ends depends on all that came before."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        super().__init__(layout, options)
        self._texts: dict[int, bytes] = {}  # by each good record's first line
        self._keys: list[Key] = []

    def parse(self) -> list[bytes]:
        self.lines = np.fromiter(self._texts, np.int64)
        return list(self._texts.values())

    def keys(self) -> list[Key]:
        return self._keys


class Writer:
    """Writes a format that is a header, and then its records' bytes one after another."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        self.stream = stream
        self.layout = layout
        stream.write(layout.header)

    def write(self, records: Any) -> None:
        """Add what `Batch.written` gave."""
        self.stream.write(records)

    def copy(self, part: BinaryIO, layout: Layout) -> None:
        """Add the records in a file that another writer made."""
        part.seek(len(layout.header))
        shutil.copyfileobj(part, self.stream)

    def finish(self) -> None:
        """Write whatever follows the last record."""

    def close(self) -> None:
        """Let go of the stream, after `finish` or after a failure."""


class RecordFormat(ABC):
    """One open file in this format. Each subclass has a module, and a line in formats.py."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    """An output named with one of these holds this format, and no other."""
    writer: ClassVar[type[Writer]] = Writer
    is_binary: ClassVar[bool] = False
    unlike_advice: ClassVar[str] = "Give each its own."
    """The way out when its records cannot share an output with those before."""
    is_splittable: ClassVar[bool] = False
    """Whether a worker can start at any line, and read on as plain lines."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.source = file.source
        self.options = file.options
        self.skipped = Skipped()
        self.is_wrapped = False  # whether `blocks`, with no split named, found wrapped prose

    @staticmethod
    @abstractmethod
    def claims(file: InputFile) -> bool:
        """Whether the file is in this format, given that no earlier format has claimed it."""

    @staticmethod
    def memory(tasks: int) -> int:
        """The bytes that its library takes, to read so many files at once."""
        return 0

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """The records. A format with columns gives a batch even with no rows, for its layout."""

    def unbroken_batches(self) -> Iterator[Batch]:
        """The same, for a job that looks across line breaks, so that none may end a record."""
        return self.batches()

    def blocks(self) -> Iterator[Block]:
        """The sentences, for a command that writes no records back."""
        parts, split = self._texts_and_lines(), self.options.split
        if split is None:
            self.is_wrapped, parts = looks_wrapped(
                parts, lambda part: b"\n\n".join([*part[0], b""])
            )
            split = "sentences" if self.is_wrapped else "lines"
        for texts, lines in parts:
            yield document_block(texts, split, self.source, lines)

    def _texts_and_lines(self) -> Iterator[tuple[list[bytes], I64]]:
        return ((texts, batch.lines) for batch, texts in self.parsed() if texts)

    def parsed(self) -> Iterator[tuple[Batch, list[bytes]]]:
        """Each batch with its texts. Bad records are counted in `skipped`."""
        for batch in self.batches():
            texts = batch.parse()
            yield batch, texts
            self.skipped.add(Skipped(len(batch.bad), len(texts), next(iter(batch.bad), "")))


def refuse_taken_names(names: Container[str], added: Iterable[str], place: str) -> None:
    """No field is ever replaced. This is no InputError, so that --skip-bad does not hide it."""
    for name in added:
        if name in names:
            raise OptionError(
                f"{place}: there is already a field named {name!r}. Give the new fields other "
                "names with --prefix, such as --prefix new_."
            )


def listing(names: Iterable[str]) -> str:
    """Some fields' names, for a message."""
    shown = [reprlib.repr(name) for name in names]
    if len(shown) > 20:
        shown[20:] = ["..."]
    return ", ".join(shown) or "nothing"
