"""What each column of a CTC model's output writes, whichever toolkit named the columns."""

import numbers
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from onegin.errors import InputError, InputTypeError, OptionError, file_errors

LabelSource = Iterable[str] | Mapping[str, int] | str | os.PathLike[str]
Vocab = dict[str, int | dict[str, int]]
"""A vocab.json: each label's column or, for a model with adapters, that for each language."""
Shape = TypeVar("Shape")

# Each list is in order of preference: an alphabet that has "<blank>" uses "<pad>" for padding.
BLANKS = ("", "<blank>", "[blank]", "<blk>", "<ctc_blank>", "<pad>", "[pad]", "_")
WORD_BREAKS = (" ", "<space>", "|")
WORD_START = "▁"  # SentencePiece
CONTINUATION = "##"  # WordPiece
# SentencePiece's byte fallback spells a character that has no piece by its bytes in UTF-8.
BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# Such as <s> and [UNK]. The question marks are how pyctcdecode saves the unknown token.
SPECIAL = re.compile(r"<.+>|\[.+\]|⁇|▁⁇▁")
SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Labels:
    """An alphabet. Each tuple has an entry for every column, the blank's included."""

    texts: tuple[str, ...]
    """What the column writes, without its mark: "" for the blank, a word break or a special.

    A byte that is only part of a character is held as Python's "surrogateescape" holds it.
    """
    blank: int
    starts_word: tuple[bool, ...]
    """Whether it ends the word before it."""

    byte_pieces: Mapping[int, str]
    """The names of the columns that write one byte, such as "<0xC3>"."""

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, labels: LabelSource, blank: str | int | None = None) -> Self:
        """Read a list, a mapping from labels to columns, or a JSON file that holds either.

        `blank` is a label or a column. If it is None and no label has one of the blank's usual
        spellings, the blank is a further column after the last, as in NeMo.
        """
        names = _names(labels)
        column = _blank_column(names, blank)
        spoken = names[:column] + names[column + 1 :]
        meanings = _meanings(spoken)
        meanings.insert(column, ("", False))
        return cls(
            texts=tuple(text for text, _ in meanings),
            blank=column,
            starts_word=tuple(starts for _, starts in meanings),
            byte_pieces={at: name for at, name in enumerate(names) if BYTE.fullmatch(name)},
        )


def read_json(path: Path, shape: type[Shape], wanted: str) -> Shape:
    """The contents of a JSON file, or an error that says what is `wanted` there."""
    with file_errors(path, "read"):
        data = path.read_bytes()
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}. It should be JSON that holds {wanted}.") from error


def of_language(vocab: Mapping[str, Any], language: str | None, place: object) -> Mapping[str, int]:
    """A flat `vocab` as it is. Of a nested one, the labels of its only language, or `language`."""
    if not vocab or not all(isinstance(columns, Mapping) for columns in vocab.values()):
        return vocab
    first, *others = vocab
    chosen = language if others else first
    if chosen is None or chosen not in vocab:
        lacked = "" if chosen is None else f" but not for the target_lang {chosen!r}"
        raise InputError(
            f"{place}: there are labels for {len(vocab):,} languages, {reprlib.repr([*vocab])}"
            f"{lacked}. Give those of one, such as vocab[{first!r}], as a mapping or in a file of "
            "their own. For a saved folder, set target_lang in its tokenizer_config.json."
        )
    columns: Mapping[str, int] = vocab[chosen]
    return columns


def _names(labels: LabelSource) -> list[str]:
    """The labels as they are spelled, in the order of their columns."""
    place = labels if isinstance(labels, str | os.PathLike) else "labels"
    if isinstance(labels, str | os.PathLike):
        wanted = "a list of labels, or a mapping from each label to its column"
        labels = read_json(Path(labels), list[str] | Vocab, wanted)  # type: ignore[arg-type]
    if isinstance(labels, Mapping):
        labels = of_language(labels, None, place)
        if not all(isinstance(column, numbers.Integral) for column in labels.values()):
            raise InputTypeError("a mapping of labels must map each label to its column's number.")
        by_column = {column: name for name, column in labels.items()}
        for column in range(len(labels)):
            if column not in by_column:
                raise InputError(
                    f"no label has column {column}. "
                    f"The {len(labels)} labels must have the columns from 0 up, one each."
                )
        labels = [by_column[column] for column in range(len(labels))]
    if not isinstance(labels, Iterable) or isinstance(labels, set | frozenset):
        raise InputTypeError(
            f"labels must be a list, a mapping or a JSON file, not {type(labels).__name__}."
        )
    names = list(labels)
    if not names:
        raise InputError("there are no labels. Give one for each column of the model's output.")
    for column, name in enumerate(names):
        if not isinstance(name, str):
            raise InputTypeError(f"the label of column {column} must be a string, not {name!r}.")
        if SURROGATE.search(name):
            raise InputError(
                f"the label of column {column}, {name!r}, is not valid Unicode. "
                'Write a lone byte as SentencePiece does, as in "<0xC3>".'
            )
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        first = names.index(name)
        raise InputError(
            f"the label {name!r} is repeated, in columns {first} and "
            f"{names.index(name, first + 1)}. Give each column a label of its own."
        )
    return names


def _blank_column(names: list[str], blank: str | int | None) -> int:
    """The blank's column, which is `len(names)` if it follows the labels and has none itself."""
    if blank is None:
        lowered = [name.lower() for name in names]
        for spelling in BLANKS:
            if spelling in lowered:
                return lowered.index(spelling)
        # torchaudio puts its blank first and spells it "-". Anywhere else that is a hyphen.
        return 0 if names[0] == "-" else len(names)
    if isinstance(blank, str) and blank in names:
        return names.index(blank)
    if isinstance(blank, numbers.Integral) and 0 <= int(blank) <= len(names):
        return int(blank)
    raise OptionError(
        f"the blank {blank!r} is not among the labels. Give one of them, or a column from 0 to "
        f"{len(names) - 1}, or {len(names)} if the blank is a last column that has no label."
    )


def _meanings(names: list[str]) -> list[tuple[str, bool]]:
    """For each label, what it writes and whether it ends the word before it."""
    word_break = next((name for name in WORD_BREAKS if name in names), None)
    marks_starts = any(name.startswith(WORD_START) for name in names)
    marks_continuations = not marks_starts and any(name.startswith(CONTINUATION) for name in names)
    if marks_starts or marks_continuations:
        word_break = " "  # Among subwords, "|" is only a character.

    def meaning(name: str) -> tuple[str, bool]:
        if byte := BYTE.fullmatch(name):
            text = bytes.fromhex(byte[1]).decode(errors="surrogateescape")
            return ("", True) if text.isspace() else (text, False)
        if name == word_break or name.isspace():
            return "", True
        if not name or SPECIAL.fullmatch(name):
            return "", False
        if marks_continuations:
            return name.removeprefix(CONTINUATION), not name.startswith(CONTINUATION)
        if name.startswith((WORD_START, " ")):
            return name[1:], True
        return name, False

    return [meaning(name) for name in names]
