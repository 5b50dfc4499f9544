"""Results to standard output, and everything else to standard error."""

import json
import math
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """A message that cannot be printed stops nothing."""
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def note_if_typing(way_out: str) -> None:
    """A command that waits for the keyboard would otherwise seem to hang."""
    if sys.stdin is not None and sys.stdin.isatty():
        key = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        note(f"Reading standard input. End it with {key}, or {way_out}.")


def note_bad_records(count: int, first: str | None) -> None:
    if count:
        note(f"Skipped {counted(count, 'bad record')}. The first: {first}")


def silence(stream: TextIO) -> None:
    """Give up a broken stream, or Python would try it again on its way out, and fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printable(text: str) -> str:
    """Text from a file, made unable to move the cursor or break a line."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def for_output(text: str) -> str:
    """One line of results: `printable` on a terminal, and elsewhere changed only to stay a line."""
    return printable(text) if sys.stdout.isatty() else text.replace("\n", " ").replace("\r", " ")


def as_json(value: Any) -> str:
    """JSON has no infinity, so that is null."""
    text = json.dumps(_finite(value), ensure_ascii=False)
    # JSON lets the controls from DEL on stand, but a terminal obeys some of them.
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    return [_finite(item) for item in value] if isinstance(value, list | tuple) else value


def print_sentences(sentences: Iterable[str], json: bool) -> None:
    for text in sentences:
        print(as_json({"text": text}) if json else for_output(text))


def print_fields(fields: Iterable[tuple[str, object]]) -> None:
    rows = list(fields)
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        print(f"{name:<{width}}  {printable(str(value))}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
