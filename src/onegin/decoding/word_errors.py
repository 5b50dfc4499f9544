"""How far transcripts are from what was said.

In a script without spaces, each character counts as a word.
"""

from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from onegin.decoding.unspaced import split_at_seams


class WordErrors(NamedTuple):
    errors: int
    """The fewest words to substitute, delete and insert."""
    words: int
    """In the references."""

    @property
    def rate(self) -> float | None:
        return self.errors / self.words if self.words else None


def _words(text: str) -> list[str]:
    """Most speech models' labels have only one case and one apostrophe, so neither is compared."""
    return split_at_seams(text.casefold().replace("’", "'"))


def errors_of_each(transcripts: Iterable[str], references: Iterable[str]) -> list[int]:
    return [
        Levenshtein.distance(_words(transcript), _words(reference))
        for transcript, reference in zip(transcripts, references, strict=True)
    ]


def word_errors(transcripts: Iterable[str], references: list[str]) -> WordErrors:
    words = sum(len(_words(reference)) for reference in references)
    return WordErrors(sum(errors_of_each(transcripts, references)), words)
