"""What to read and how: files with their options, or anything else that holds sentences."""

import codecs
import dataclasses
import io
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from onegin.errors import InputTypeError, MissingFileError, OptionError, warn
from onegin.text.block import HELD_BYTES, Block, sentences_of, whole_sentences
from onegin.text.read.files import OnRead, list_files, size_on_disk, source_name
from onegin.text.read.formats import open_records
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.iterables import IterableCorpus
from onegin.text.read.records import Batch, RecordFormat, Skipped
from onegin.text.read.sequences import sequence_blocks
from onegin.text.read.small_files import small_text
from onegin.text.read.wrapping import is_wrapped_prose

SPLITS = ("lines", "sentences", "documents")
ERRORS = ("strict", "replace", "ignore", "backslashreplace")


@dataclass(frozen=True, slots=True)
class FileCorpus:
    """Files, and how to read them. A public `Corpus` hides one of these."""

    files: tuple[str, ...]
    name: str
    """Short, for messages."""
    size: int | None
    """Bytes on disk; None if any file is a stream."""
    encoding: str
    errors: str
    split: str | None
    field: str | int | None
    keep_empty: bool
    skip_bad: bool = False
    by: tuple[str | int, ...] = ()
    is_word_list: bool = False
    keeps_lines: bool = False
    """Results must align with the input, so nothing is unwrapped unless `split` asks for it."""
    record_bytes: int | None = None
    named: tuple[str, ...] = ()
    """The files and folders as they were given."""
    wrapped: set[str] = dataclasses.field(default_factory=set, compare=False, repr=False)
    """The files that reading has so far found to be wrapped prose. Copies share it."""

    @property
    def options(self) -> ReadOptions:
        # To count blank lines is to say that lines are the sentences.
        keeps_lines = self.keeps_lines or self.keep_empty
        return ReadOptions(
            encoding=self.encoding,
            errors=self.errors,
            split="lines" if self.split is None and keeps_lines else self.split,
            field=self.field,
            skip_bad=self.skip_bad,
            is_word_list=self.is_word_list,
            asked_for_lines=self.split == "lines",
            record_bytes=self.record_bytes,
            by=self.by,
            takes_numbers=bool(self.by),  # An event's number is a token.
        )

    def format_of(self, path: str) -> type[RecordFormat]:
        """The format of one of the files. It must not be a stream, which this would use up."""
        with open_records(path, self.options) as records:
            return type(records)

    def is_plain_lines(self, path: str) -> bool:
        """Whether each line of one of the files is a sentence as it stands. Not for a stream."""
        with open_records(path, self.options) as records:
            if self.split not in (None, "lines") or not records.is_splittable:
                return False
            next(records.blocks(), None)
            return not records.is_wrapped

    def library_memory(self, tasks: int) -> dict[str, int]:
        """The bytes that reading takes, by the name of each format that needs a library."""
        paths = filter(size_on_disk, self.files) if self.field else ()
        formats = set(map(self.format_of, paths))
        return {format.name: size for format in formats if (size := format.memory(tasks))}

    def parsed(
        self, options: ReadOptions, on_read: OnRead | None = None
    ) -> Iterator[tuple[Batch, list[bytes]]]:
        """Each batch of each file's records, with their texts."""
        skipped = Skipped()
        for path in self.files:
            with open_records(path, options, on_read) as records:
                yield from records.parsed()
                skipped.add(records.skipped)
        skipped.report()

    def blocks(self, on_read: OnRead | None = None) -> Iterator[Block]:
        """Stream the text, blank lines included. `on_read` is told of each read from disk."""
        if self.by:
            yield from sequence_blocks(self.parsed(self.options, on_read))
            return
        warned, skipped = False, Skipped()
        for path in self.files:
            for block in self._file_blocks(path, on_read, skipped):
                if block.unfinished and self.split != "documents" and not warned:
                    warned = True
                    warn(
                        f"{block.source}, line {block.lines}: this line is over a megabyte long, "
                        "and counts as one sentence. If it is prose, use --split sentences."
                    )
                yield block
        skipped.report()

    def _file_blocks(self, path: str, on_read: OnRead | None, skipped: Skipped) -> Iterator[Block]:
        if len(self.files) > 1 and (block := self._small_block(path, on_read)):
            yield block
            return
        with open_records(path, self.options, on_read) as records:
            yield from records.blocks()
            skipped.add(records.skipped)
            if records.is_wrapped:
                self.wrapped.add(records.source)

    def _small_block(self, path: str, on_read: OnRead | None) -> Block | None:
        """A whole file, if it is small and is plainly a sentence a line."""
        if self.field is not None or self.encoding != "utf-8" or self.split not in (None, "lines"):
            return None
        if (small := small_text(path)) is None:
            return None
        text, size = small
        if self.options.split is None and is_wrapped_prose(text.decode()):
            return None
        if on_read:
            on_read(size)
        return Block(text, path, documents=(0,))

    def __dir__(self) -> list[str]:
        """A notebook's completion should not offer what is not public."""
        return [name for name in object.__dir__(self) if name.startswith("__")]

    def __iter__(self) -> Iterator[Any]:
        for block in whole_sentences(self.blocks(), HELD_BYTES):
            for sentence in sentences_of(block):
                if self.keep_empty or isinstance(sentence, list) or sentence.strip():
                    yield sentence


class Corpus:
    """Files, and how to read them. Made by `read`. Iterating gives the sentences."""

    def __init__(self, files: FileCorpus) -> None:
        self._files = files

    def __iter__(self) -> Iterator[Any]:
        """Each sentence as a str; with `by`, as a list of tokens."""
        return iter(self._files)

    def __repr__(self) -> str:
        return f"<Corpus of {self._files.name}>"


AnyCorpus = FileCorpus | IterableCorpus
FILES = (os.PathLike, Corpus, FileCorpus)
"""The types that stand for files even inside a list, where a string is a sentence."""
CorpusLike = str | os.PathLike[str] | Corpus | Iterable[str | Iterable[str] | os.PathLike[str]]


def read(
    *paths: str | os.PathLike[str],
    encoding: str = "utf-8",
    errors: str = "strict",
    split: str | None = None,
    field: str | int | None = None,
    keep_empty: bool = False,
    skip_bad: bool = False,
    by: str | int | Sequence[str | int] | None = None,
) -> Corpus:
    r"""Describe text to be streamed from files, folders or "-", which is standard input.

    Files may be compressed with gzip, bzip2, xz or zstd. `encoding` and `errors` are as in
    `open`. `split` is "lines" for one sentence a line, "sentences" for running prose, or
    "documents" for one sequence from each record or file. The default is lines, but sentences
    for clearly hard-wrapped prose, unless each line is to get its own score. `field` names the text
    in records: a key, a dotted path of keys, a column, or the number of a column in a table with
    no header. With `keep_empty`, a blank line counts as a sentence. With `skip_bad`, a record that
    cannot be read is counted and passed over. `by` names a column, or several: rows that share its
    value are one sequence, in which each cell of `field` is a token.

    >>> from pathlib import Path
    >>> _ = Path("story.txt").write_text("It was late. Dr. Lee\nwent home.")
    >>> list(onegin.read("story.txt", split="sentences"))
    ['It was late.', 'Dr. Lee went home.']
    """
    encoding = _codec_name(encoding)
    if errors not in ERRORS:
        raise OptionError(f"errors must be one of {', '.join(ERRORS)}; not {errors!r}.")
    if split is not None and split not in SPLITS:
        raise OptionError(f"split must be one of {', '.join(SPLITS)}; not {split!r}.")
    if not (field is None or _is_field(field)):
        raise OptionError(
            f"field must be the name of a key or a column, or a number from 1; not {field!r}."
        )
    keys = _key_fields(by)
    if keys and field is None:
        raise OptionError("--by joins the cells of one column. Name that column with --field.")
    if keys and split is not None:
        raise OptionError(
            "with --by, the rows that share a value are a sequence. Leave out --split."
        )
    if not paths:
        raise OptionError('there is nothing to read. Name a file, or "-" for standard input.')
    names = [_path_name(path) for path in paths]
    files = tuple(file for name in names for file in list_files(name, of_records=field is not None))
    sizes = [size for file in files if (size := size_on_disk(file)) is not None]
    name = source_name(names[0]) + (f" and {len(names) - 1} more" if names[1:] else "")
    total = sum(sizes) if len(sizes) == len(files) else None
    corpus = FileCorpus(
        files,
        name,
        total,
        named=tuple(names),
        encoding=encoding,
        errors=errors,
        split=split,
        field=field,
        keep_empty=bool(keep_empty),
        skip_bad=bool(skip_bad),
        by=keys,
    )
    return Corpus(corpus)


def as_files(given: str | os.PathLike[str] | Corpus | FileCorpus) -> FileCorpus:
    """How the rest of the package reaches what a `Corpus` hides. A path is read as by default."""
    if isinstance(given, FileCorpus):
        return given
    return (given if isinstance(given, Corpus) else read(given))._files  # noqa: SLF001


def as_corpus(corpus: object) -> AnyCorpus:
    """A path, a Corpus or an iterable of sentences, as something that gives blocks."""
    if isinstance(corpus, IterableCorpus):
        return corpus
    if isinstance(corpus, (str, FILES)):
        return as_files(corpus)
    # Iterating a table or a mapping would give its column names, as if they were sentences.
    if isinstance(corpus, Mapping) or hasattr(corpus, "columns"):
        raise InputTypeError(
            f"a {type(corpus).__name__} is not a corpus. Give the column that holds the text."
        )
    if isinstance(corpus, bytes | bytearray) or not _is_iterable(corpus):
        raise InputTypeError(
            f"a corpus is a path, onegin.read(...) or an iterable of sentences, "
            f"not {reprlib.repr(corpus)}."
        )
    return IterableCorpus(cast("Iterable[object]", corpus), _blocks_of_item, may_be_names=True)


def as_rows(corpus: object) -> AnyCorpus:
    """The same, for results that must align with the input: no file is unwrapped unasked."""
    given = as_corpus(corpus)
    if isinstance(given, FileCorpus):
        return dataclasses.replace(given, keeps_lines=True)
    return dataclasses.replace(given, file_blocks=partial(_blocks_of_item, opener=as_rows))


def _is_field(field: object) -> bool:
    return bool(field) if isinstance(field, str) else type(field) is int and field > 0


def _key_fields(by: Any) -> tuple[str | int, ...]:
    if by is None:
        return ()
    fields = tuple(by) if isinstance(by, list | tuple) else (by,)
    if not all(map(_is_field, fields)):
        raise OptionError(
            f"by must be a column's name, its number from 1, or a list of those; not {by!r}."
        )
    return fields


def _is_iterable(value: object) -> bool:
    # A dataset may offer only __getitem__, and a NumPy scalar array only seems iterable.
    offers = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    return offers and getattr(value, "ndim", 1) != 0


def _blocks_of_item(
    item: object, on_read: OnRead | None, opener: Callable[[object], AnyCorpus] = as_corpus
) -> Iterator[Block] | None:
    if isinstance(item, list | tuple) or not isinstance(item, FILES):
        return None
    return opener(item).blocks(on_read)


def _path_name(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(
            f"read takes paths, not {reprlib.repr(path)}. For a list of them, use read(*paths)."
        )
    if isinstance(path, str) and _is_prose(path) and not os.path.lexists(path):
        raise MissingFileError(
            f"{reprlib.repr(path)} is not a file. If it is the text itself, save it to a file or, "
            "in Python, give a list of sentences: [text] or text.splitlines()."
        )
    return os.fsdecode(path)


def _is_prose(path: str) -> bool:
    if "\n" in path or len(path) > 4096:
        return True
    has_suffix = Path(path).suffix[1:].isalnum()
    return (" " in path or not path.isascii()) and not (has_suffix or {"/", "\\"} & set(path))


def _codec_name(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # Refuses codecs such as base64, too.
        name = codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        raise OptionError(
            f"{encoding!r} is not a text encoding. Some that are: utf-8, utf-16, cp1252, gb18030."
        ) from None
    return "utf-8" if name == "utf-8-sig" else name
