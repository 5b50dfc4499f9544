"""Cutting an ARPA file into its header and the text of each section."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from onegin.errors import InputError
from onegin.text import _lines

_CHUNK_BYTES = 1 << 21
MAX_LINE_BYTES = 1 << 26
MAX_PREAMBLE_BYTES = 1 << 22

# The first section's title tells the real header from prose that describes the format.
_HEADER = re.compile(
    rb"^[ \t]*(i?ARPA\s+|qARPA[\s\d]+)?\\data\\[ \t]*\n"
    rb"((?:\s*+ngram[ \t]+\d{1,9}[ \t]*=[ \t]*\d{1,18}[ \t]*\n)++)\s*+(?=\\1-grams:)",
    re.MULTILINE,
)
_TITLE = re.compile(rb"\\(?:(\d{1,9})-grams:|end\\)[ \t]*\n")


@dataclass(frozen=True)
class Lines:
    """Whole lines of one section."""

    order: int
    text: bytes
    first: int  # the number of the first line
    count: int

    def row(self, index: int) -> tuple[int, bytes]:
        """The line number and text of a row. Blank lines are no rows."""
        lines = enumerate(self.text.split(b"\n"), self.first)
        return [(number, line) for number, line in lines if line.strip(b" \t")][index]


class ArpaText:
    def __init__(self, stream: io.BufferedReader, name: str) -> None:
        self._stream = stream
        self._name = name
        self._pending = self._chunk(MAX_PREAMBLE_BYTES).removeprefix(codecs.BOM_UTF8)
        header = _HEADER.search(self._pending)
        if header is None or (header[1] or b"A")[:1] != b"A":
            raise InputError(f"{name}{_not_arpa(self._pending, header is not None)}")
        counts = re.findall(rb"(\d+)[ \t]*=[ \t]*(\d+)", header[2])
        self.declared = {int(order): int(count) for order, count in counts}
        self._line = 1 + self._pending.count(b"\n", 0, header.end())
        self._pending = self._pending[header.end() :]

    def sections(self) -> Iterator[Lines]:
        """Every section's text, in pieces. Each section gives at least one."""
        order = 0
        while text := self._pending or self._chunk(_CHUNK_BYTES):
            start = _next_title(text)
            if start:
                count = _lines.count_lines(rows := text[:start])
                yield Lines(order, rows, self._line, count)
                self._line += count
            self._pending = b""
            if start == len(text):
                continue
            title = _TITLE.match(text, text.index(b"\\", start))
            if title is not None and title[1] is None:
                while self._stream.read(_CHUNK_BYTES):  # so that a decompressor checks its sum
                    pass
                return
            order += 1
            if title is None or int(title[1]) != order:
                raise InputError(
                    f"{self._name}, line {self._line}: expected \\{order}-grams: or \\end\\ here. "
                    "The file is damaged or cut off: download or export it again."
                )
            self._line += 1
            self._pending = text[title.end() :]
            yield Lines(order, b"\n", self._line, 1)
        raise self.cut_off(self._line - 1)

    def cut_off(self, line: int) -> InputError:
        return InputError(
            f"{self._name}, line {line}: the file stops here, with no \\end\\, so it is cut off. "
            "Download or export it again."
        )

    def _chunk(self, size: int) -> bytes:
        text = self._stream.read(size)
        if len(text) == size:
            text += self._rest_of_line()
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return text if text.endswith(b"\n") or not text else text + b"\n"

    def _rest_of_line(self) -> bytes:
        rest = bytearray()
        while len(rest) < MAX_LINE_BYTES and (ahead := self._stream.peek()):
            if end := re.search(rb"[\r\n]", ahead):
                rest += self._stream.read(end.end())
                if rest.endswith(b"\r") and self._stream.peek()[:1] == b"\n":
                    rest += self._stream.read(1)
                break
            rest += self._stream.read(len(ahead))
        return bytes(rest)


def _next_title(text: bytes) -> int:
    """Where the first line that begins with a backslash starts, or the text's length."""
    at = 0
    while (at := text.find(b"\\", at)) >= 0:
        start = text.rfind(b"\n", 0, at) + 1
        if not text[start:at].strip(b" \t"):
            return start
        at = text.index(b"\n", at)
    return len(text)


def _not_arpa(head: bytes, is_irstlm: bool) -> str:
    if is_irstlm or re.match(rb"\s*(?:[iq]ARPA|[qQ]?blmt)\b", head):
        return (
            ", line 1: this is IRSTLM's own format (iARPA), not ARPA. "
            "Convert it first with IRSTLM's `compile-lm --text=yes`."
        )
    if head.startswith(b"version https://git-lfs"):
        return ", line 1: this is a Git LFS pointer, not the model. Fetch it with `git lfs pull`."
    if not head.strip():
        return ": this file is empty. Download, copy or train the model again."
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ": this is UTF-16 text, and an ARPA file must be UTF-8. Save it as UTF-8."
    if data := re.search(rb"^[ \t]*\\data\\[ \t]*$", head, re.MULTILINE):
        line = head.count(b"\n", 0, data.start()) + 1
        return (
            f", line {line}: the ARPA header is damaged or cut off: it needs `ngram 1=COUNT` "
            "lines and then \\1-grams:. Download or export the file again."
        )
    return (
        ": this is not a model: not Onegin's format, not ARPA and not a KenLM binary. "
        "If it is text, make a model from it with `onegin train`."
    )
