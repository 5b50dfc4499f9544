"""How CCNet (Wenzek et al. 2020) and datatrove normalise a document before they score it.

Both lower-case it, drop accents, write digits as 0, make some marks ASCII, and delete control
characters, which include line ends. datatrove writes one 0 for a whole number, and strips outer
white space after the accents have gone, not before.
"""

import threading
import unicodedata
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onegin.text.block import Block
from onegin.text.line_ends import line_feed_places
from onegin.text.tokenize._rewriting import Rewriter, Role
from onegin.text.tokenize.normal_forms import decomposed

NORMALIZATIONS = ("ccnet", "datatrove")

_MARKS = str.maketrans(
    dict.fromkeys("„”“«»」「《》", '"')
    | dict.fromkeys("´’", "'")
    | dict.fromkeys("，、", ",")
    | dict.fromkeys("∶：", ":")
    | dict.fromkeys("–━►", "-")
    | {"—": " - ", "．": ". ", "…": "..."}
    | dict(zip("。？！（）；～\u3008\u3009【】％", ".?!();~<>[]%", strict=True))
)
_DECIMAL_POINTS = ".,،٫⎖⎗⎘"
# Like a line feed, this is white space and a control character; but it ends no sentence here.
_INNER_LINE_END = 0x1F


def _ccnet(character: str) -> tuple[Role, bytes]:
    if character.isdecimal():
        return Role.PLAIN, b"0"
    parts = unicodedata.normalize("NFD", character.lower())
    kept = "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cc"))
    return Role.SPACE if character.isspace() else Role.PLAIN, kept.translate(_MARKS).encode()


def _datatrove(character: str) -> tuple[Role, bytes]:
    role, text = _ccnet(character)
    if character.isdecimal():
        role = Role.DIGIT
    elif character in _DECIMAL_POINTS:
        role = Role.DECIMAL_POINT
    elif not text and unicodedata.category(character) != "Cc":
        role = Role.IGNORED
    return role, text


class _Normaliser(threading.local):
    """Applies a rule for each character, and mends the two cases in which neighbours matter."""

    def __init__(self, rule: Callable[[str], tuple[Role, bytes]]) -> None:
        self._rule = rule
        self._rewriter = Rewriter(self._learn)
        # Characters met so far that leave a combining mark, such as a Hangul tone mark. They are
        # rare, so noting them as they come spares most text a search for them.
        self._kept_marks: list[bytes] = []

    def _learn(self, character: str) -> tuple[Role, bytes]:
        role, replacement = self._rule(character)
        if any(map(unicodedata.combining, replacement.decode())):
            self._kept_marks.append(character.encode())
        return role, replacement

    def lines(self, text: bytes) -> bytes:
        if not text.isascii() and "Σ".encode() in text:  # Its lower case depends on its neighbours.
            text = text.decode().lower().encode()
        rewritten = self._rewriter.lines(text)
        if any(mark in text for mark in self._kept_marks):  # NFD sorts adjacent marks.
            return self._rewriter.lines(decomposed(text.decode()).encode())
        return rewritten


_NORMALISERS = {"ccnet": _Normaliser(_ccnet), "datatrove": _Normaliser(_datatrove)}


def normalised_lines(text: bytes, normalization: str) -> bytes:
    return _NORMALISERS[normalization].lines(text)


def run_together(document: str) -> str:
    """A string's lines as one sentence, for `normalised_lines` to run together."""
    inner = chr(_INNER_LINE_END)
    return document.replace("\n", inner).replace("\r", inner)


def with_whole_records(block: Block) -> Block:
    """Each record's lines as one sentence, for `normalised_lines` to run together."""
    if block.tokenized or not block.has_records:
        return block
    text = np.frombuffer(block.text, np.uint8).copy()
    firsts = np.asarray(block.documents, np.int64)
    text[np.delete(line_feed_places(block.text), firsts - 1)] = _INNER_LINE_END
    lines = block.lines if isinstance(block.lines, int) else block.lines[firsts]
    return replace(block, text=text.tobytes(), lines=lines, documents=range(len(firsts)))
