"""Running prose, perhaps hard-wrapped, to sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from onegin.errors import MissingExtraError

# A paragraph is split whenever this much is waiting, so that it need not fit in memory.
WINDOW_CHARS = 1 << 15
# Text that runs on for this long with no sentence end is cut.
SENTENCE_CHARS = 1 << 17

# Thai, Lao, Myanmar, Khmer, kana, Han and their punctuation: scripts with no space between words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff01-\uff9f\U00020000-\U0003ffff]"
)
DASHES = r"\-–—―"  # for a regular expression's brackets
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_LATIN = re.compile("[A-Za-z]")
# sentencex ends a sentence at these when a common word follows, as in "Dr. No".
_NEVER_LAST = re.compile(r"(?:\b|_)(?:Dr|Mrs?|Ms|Prof|U\.S)\.\s*$")
# It also gives the apostrophe that opens a sentence, as in 'Tis, to the one before.
_LOOSE_APOSTROPHE = (" '", " ’")
# A dash that touches a stop, or the _ that closes italics, it gives to the sentence after.
# A quotation mark after those is a closing one if a space follows it.
_CLOSING = "[\"'’”»)]*"
_TRAILING_MARKS = re.compile(rf"[_{DASHES}]+{_CLOSING}(?:\s+|$)|_?[{DASHES}]+")
# A hyphen and a space are more likely to start an item of a list.
_LETTER_AFTER_DASH = re.compile(rf"(?!- )[{DASHES}]+{_CLOSING}\s*_?(\w)")
_BROKEN_WORD = re.compile(r"\w[-\u00ad\u2010]\w")
_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
_AFTER_STOP = re.compile(r"(?<=\w[.!?] )")

Sentence = tuple[int, str]
"""The line on which a sentence starts, and its text."""


class SentenceSplitter:
    """Unwraps the paragraphs of one document, which blank lines separate, and splits them."""

    def __init__(self) -> None:
        self._paragraph = ""  # What is not yet given out.
        self._offsets: list[int] = []  # Where each of its lines starts in it,
        self._numbers: list[int] = []  # and the numbers of those lines.
        self._limit = WINDOW_CHARS

    def feed(self, text: str, line: int, continued: bool = False) -> Iterator[Sentence]:
        """The sentences that `text` completes. `continued`: it starts in the middle of a line."""
        *whole, rest = text.split("\n")
        pieces = [piece.rstrip() for piece in whole]
        if rest:
            pieces.append(rest)
        for number, piece in enumerate(pieces, line):
            if continued and number == line:
                yield from self._add(piece, number)
            elif piece := piece.lstrip():
                yield from self._add(self._joint(piece) + piece, number)
            else:
                yield from self.finish()

    def finish(self) -> Iterator[Sentence]:
        """End the paragraph."""
        if self._paragraph:
            yield from self._give(_segments(self._paragraph))

    def _joint(self, line: str) -> str:
        """What stands for the line end before `line`."""
        edges = self._paragraph[-1:] + line[0]
        if len(edges) < 2 or _BROKEN_WORD.match(self._paragraph[-2:] + line[0]):
            return ""
        # Chinese quotation marks and digits are not Han, so one side is enough.
        return "" if not edges.isascii() and UNSPACED.search(edges) else " "

    def _add(self, piece: str, number: int) -> Iterator[Sentence]:
        for start in range(0, len(piece), WINDOW_CHARS):
            self._offsets.append(len(self._paragraph))
            self._numbers.append(number)
            self._paragraph += piece[start : start + WINDOW_CHARS]
            if len(self._paragraph) >= self._limit:
                yield from self._give(self._settled())

    def _settled(self) -> list[str]:
        """The sentences that the text to come should not change."""
        text = self._paragraph
        # Half a quotation would make sentencex misjudge all the others.
        if text.count('"') % 2 and (quote := text.rfind('"')) > len(text) // 2:
            text = text[:quote]
        segments = _segments(text)
        # Those near the end wait, since a quotation may be open there.
        held = len(segments.pop())
        while segments and held < WINDOW_CHARS // 8:
            held += len(segments.pop())
        if segments or len(self._paragraph) < SENTENCE_CHARS:
            return segments
        if len(segments := _segments(self._paragraph)) > 1:
            return segments[:-1]
        space = self._paragraph.rfind(" ", SENTENCE_CHARS // 2)
        return [self._paragraph[:space]]

    def _give(self, segments: list[str]) -> Iterator[Sentence]:
        end = 0
        for segment in segments:
            end += len(segment)
            if sentence := segment.lstrip():
                line = self._numbers[bisect_right(self._offsets, end - len(sentence)) - 1]
                yield line, sentence.rstrip()
        self._paragraph = self._paragraph[end:]
        kept = bisect_right(self._offsets, end) - 1 if self._paragraph else len(self._offsets)
        self._offsets = [offset - end for offset in self._offsets[kept:]]
        self._numbers = self._numbers[kept:]
        self._limit = len(self._paragraph) + WINDOW_CHARS


def _segments(paragraph: str) -> list[str]:
    """The sentences, with their spaces: joined, they are the paragraph."""
    segments: list[str] = []
    for segment in _library_segments(paragraph):
        if not segments:
            segments.append(segment)
        elif _runs_on(segments[-1], segment):
            segments[-1] += segment
        elif segments[-1].endswith(_LOOSE_APOSTROPHE) and segment[:1].isalnum():
            segments[-1:] = segments[-1][:-1], segments[-1][-1] + segment
        elif _awaits_space(segments[-1]) and (marks := _TRAILING_MARKS.match(segment)):
            segments[-1:] = segments[-1] + marks[0], segment[marks.end() :]
        else:
            segments.append(segment)
    return segments


def _runs_on(before: str, after: str) -> bool:
    """Whether the stop between them ends no sentence, as in "Dr. No" or "Oh!—and then"."""
    letter = _LETTER_AFTER_DASH.match(after)
    return bool(_NEVER_LAST.search(before[-16:]) or (letter and letter[1].islower()))


def _awaits_space(sentence: str) -> bool:
    """Whether the next mark touches it. In Chinese all marks touch, so that tells nothing."""
    return not (sentence[-1:].isspace() or UNSPACED.search(sentence[-2:]))


def _library_segments(paragraph: str) -> list[str]:
    try:
        import sentencex
    except ImportError as error:
        # Rules of our own in its place would give other sentences, and so another model.
        raise MissingExtraError(
            "splitting prose into sentences needs sentencex, which is not installed: it has no "
            'wheel for some platforms. In a clone of Onegin, pip install ".[prose]" compiles it '
            "with Rust. Or put each sentence on a line of its own, and use --split lines."
        ) from error

    # sentencex takes a space to be one byte long, and panics at a wider one before a full stop.
    plain = paragraph if paragraph.isascii() else _WIDE_SPACE.sub(" ", paragraph)
    try:
        segments = sentencex.segment(_language(plain), plain)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported.
            raise
        segments = _AFTER_STOP.split(plain)
    edges = accumulate(map(len, segments), initial=0)
    return [paragraph[start:end] for start, end in pairwise(edges)]


def _language(paragraph: str) -> str:
    """Whose abbreviations to respect. The English rules know every script's full stops."""
    sample = paragraph[:400]
    if sample.isascii():
        return "en"
    return "ru" if len(_CYRILLIC.findall(sample)) > len(_LATIN.findall(sample)) else "en"
