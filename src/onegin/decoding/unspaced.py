"""Scripts that put no space between words, such as Chinese, Japanese and Thai.

A seam is a place beside a character of such a script. A word may end there with no break written.
"""

import itertools
import re
import unicodedata

from onegin.text.read.prose import UNSPACED

UTF8_RANGES = [
    (int.from_bytes(first.encode()), int.from_bytes(last.encode()))
    for first, last in re.findall("(.)-(.)", UNSPACED.pattern)
]
"""The first and last character of each script, with its bytes in UTF-8 read as one number."""

_SPACE_AT_SEAM = re.compile(f"(?<={UNSPACED.pattern}) | (?={UNSPACED.pattern})")


def split_at_seams(text: str) -> list[str]:
    """The words between spaces, but each character of these scripts by itself."""
    return (text if text.isascii() else UNSPACED.sub(r" \g<0> ", text)).split()


def with_spaces_at_seams(text: str) -> str:
    return text if text.isascii() else " ".join(split_at_seams(text))


def without_spaces_at_seams(text: str) -> str:
    return text if text.isascii() else _SPACE_AT_SEAM.sub("", text)


def begins_unspaced(text: str) -> bool:
    return UNSPACED.match(text) is not None


def ends_unspaced(text: str) -> bool:
    return begins_unspaced(text[-1:])


def begins_with_mark(text: str) -> bool:
    """A mark, such as a Thai vowel, stays in the word of the letter before it."""
    return bool(text) and unicodedata.category(text[0]).startswith("M")


def seams(text: str) -> list[int]:
    """Where the text has a seam between two of its characters."""
    if text.isascii():
        return []
    return [
        at
        for at, (left, right) in enumerate(itertools.pairwise(text), 1)
        if (ends_unspaced(left) or begins_unspaced(right)) and not begins_with_mark(right)
    ]
