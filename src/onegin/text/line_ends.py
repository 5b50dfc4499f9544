"""What ends a line, and what is dropped from its start, wherever text comes from."""

import codecs
import re

import numpy as np

from onegin.system.arrays import I64

_BOMS_AFTER_LINE_END = re.compile(b"\n(?:%b)+" % codecs.BOM_UTF8)


def count_lines(text: bytes) -> int:
    """The number of line feeds. NumPy counts them five times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def line_feed_places(text: bytes) -> I64:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))


def with_line_feeds(text: bytes) -> bytes:
    """LF for each CRLF and each lone CR."""
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if ord("\r") in text else text


def without_boms(text: bytes, at_line_start: bool = True) -> bytes:
    """No byte order mark at the start of any line, which is where joining files leaves them."""
    if codecs.BOM_UTF8[0] not in text:  # A search for one byte is thirty times as fast.
        return text
    lead = b"\n" if at_line_start else b""
    return _BOMS_AFTER_LINE_END.sub(b"\n", lead + text)[len(lead) :]


def one_line(sentence: bytes) -> bytes:
    """A string that is given as one sentence: its line ends become spaces."""
    return without_boms(with_line_feeds(sentence)).replace(b"\n", b" ")
