"""Sentences that are already Python objects, to blocks."""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from io import IOBase
from pathlib import Path
from typing import Any

from onegin.errors import CALLERS_OWN, InputError, InputTypeError
from onegin.text.block import Block, pack_tokens
from onegin.text.line_ends import one_line
from onegin.text.read import lines
from onegin.text.read.files import OnRead
from onegin.text.strings import as_token

_RUN = 128  # items of a list that are joined in one call, which is several times as fast


@dataclass(frozen=True, slots=True)
class _Lines:
    """Several strings of a list, already as a block's text."""

    text: bytes


@dataclass(frozen=True, slots=True)
class IterableCorpus:
    """Strings, token sequences and files, in any mixture. Item n counts as line n."""

    items: Iterable[Any]
    file_blocks: Callable[[object, OnRead | None], Iterator[Block] | None]
    """The blocks of an item that stands for files; None for any other item."""
    keep_empty: bool = False
    name: str = "the corpus"
    size: int | None = None
    may_be_names: bool = False
    """Whether to refuse strings that are all names of files, as a glob gives."""
    join_lines: Callable[[str], str] | None = None
    """What makes one line of a string, if its line ends are not to become spaces."""

    def blocks(self, on_read: OnRead | None = None) -> Iterator[Block]:
        batch: list[bytes] = []
        size, first, tokenized, opening = 0, 1, False, True
        for number, item in self._numbered():
            is_string = isinstance(item, (str, _Lines))
            files = None if is_string else self.file_blocks(item, on_read)
            changes_kind = tokenized == is_string  # A block holds strings or tokens, not both.
            if batch and (files or changes_kind or size >= lines.BLOCK_BYTES):
                yield Block(b"".join(batch), "", first, (0,) if opening else (), tokenized)
                batch, size, opening = [], 0, False
            if files:
                yield from files
                opening = True
                continue
            if not batch:
                first, tokenized = number, not is_string
            try:
                batch.append(self._line(item) if is_string else _as_tokens(item, number))
            except UnicodeEncodeError as error:
                raise InputError(
                    f"sentence {number}: {error.object[error.start]!a} is a lone surrogate, not a "
                    "character. Decode the text in its true encoding, or with errors='replace'."
                ) from error
            size += len(batch[-1])
        if batch:
            yield Block(b"".join(batch), "", first, (0,) if opening else (), tokenized)

    def _line(self, item: str | _Lines) -> bytes:
        if self.join_lines and isinstance(item, str):
            item = self.join_lines(item)
        return _as_line(item)

    def _numbered(self) -> Iterator[tuple[int, Any]]:
        try:
            if type(self.items) is list and not (
                self.may_be_names and all(map(_is_name, self.items))
            ):
                yield from _in_runs(self.items)
            else:
                items = _unless_names(self.items) if self.may_be_names else self.items
                yield from enumerate(items, 1)
        except OSError as error:
            error.add_note(CALLERS_OWN)
            raise
        except UnicodeDecodeError as error:
            if not isinstance(self.items, IOBase):
                raise
            raise InputError(
                f"{getattr(self.items, 'name', self.name)}: not valid {error.encoding.upper()}. "
                "Open the file in its true encoding, or use onegin.read(path, encoding=...)."
            ) from error


def _in_runs(items: list[Any]) -> Iterator[tuple[int, Any]]:
    """The items and their numbers, with each run of plain strings as one item."""
    for start in range(0, len(items), _RUN):
        run = items[start : start + _RUN]
        if joined := _joined(run):
            yield start + 1, joined
        else:
            yield from enumerate(run, start + 1)


def _joined(run: list[Any]) -> _Lines | None:
    """None if an item needs cleaning or an error of its own, or if they would swell a block."""
    try:
        text = "\n".join([*run, ""])
        if len(text) > lines.BLOCK_BYTES // 8 or "\r" in text or "\ufeff" in text:
            return None
        return _Lines(text.encode()) if text.count("\n") == len(run) else None
    except (TypeError, UnicodeEncodeError):
        return None


def _is_name(item: object) -> bool:
    # Unlike Path.exists, this answers for a string that is too long to be a path.
    return isinstance(item, str) and os.path.exists(item)  # noqa: PTH110


def _unless_names(items: Iterable[Any]) -> Iterator[Any]:
    rest, file = iter(items), None
    for item in rest:
        yield item
        if not _is_name(item):
            yield from rest
            return
        if file is None and Path(item).is_file():
            file = item
    if file is not None:
        raise InputError(
            f"these strings, such as {file!r}, name files, but a string in an iterable is a "
            "sentence. To read the files, use onegin.read(*paths)."
        )


def _as_line(sentence: str | _Lines) -> bytes:
    if isinstance(sentence, _Lines):
        return sentence.text
    # Few sentences have anything to remove, and to look is quicker than to try.
    if not ("\n" in sentence or "\r" in sentence or "\ufeff" in sentence):
        return sentence.encode() + b"\n"
    return one_line(sentence.removesuffix("\n").removesuffix("\r").encode()) + b"\n"


_NOT_TOKENS = (bytes, bytearray, Mapping, Set, IOBase)


def _as_tokens(item: object, number: int) -> bytes:
    if isinstance(item, list | tuple):
        tokens = item
    elif isinstance(item, Iterable) and not isinstance(item, _NOT_TOKENS):
        tokens = list(item)
    else:
        advice = "Give a string or a list of tokens."
        if isinstance(item, bytes | bytearray):
            advice = "Decode it, or open the file in text mode."
        elif isinstance(as_token(item), str):
            advice = "Put the whole sequence in a list, as one sentence: [[3, 1, 4]]."
        elif isinstance(item, Mapping):
            advice = "Give the field that holds its text."
        raise InputTypeError(f"sentence {number} is {_describe(item)}, not text. {advice}")
    with suppress(TypeError):  # Most sentences are all strings, and to try is quicker than to look.
        return pack_tokens([tokens])
    spelled = list(map(as_token, tokens))
    for token in spelled:
        if not isinstance(token, str):
            raise InputTypeError(
                f"sentence {number} has a token that is {_describe(token)}. "
                "Tokens must be strings or integers: convert them with str()."
            )
    return pack_tokens([spelled])


def _describe(value: object) -> str:
    return "None" if value is None else f"{reprlib.repr(value)} ({type(value).__name__})"
