"""JSON Lines, CSV and TSV files as records: every field, and the line where each starts."""

import csv
import json
import re
import reprlib
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import PurePath
from typing import Any, NamedTuple

from onegin.errors import InputError, warn
from onegin.text.block import Block
from onegin.text.lines import whole_lines

RECORD_BYTES = 256 << 20

_DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;|"}
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$")
_OBJECT_START = re.compile(r'\s*\{\s*"([^"\n]+)"\s*:')
_ARRAY_START = re.compile(r'\s*\[\s*\{\s*"[^"\n]+"\s*:')
# A cell that goes on after its closing quote was written by a program that does not quote.
_BARE_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+"[^\t]')
# Real dumps hold raw tabs and other control characters in their strings.
_parse_json = json.JSONDecoder(strict=False).decode


class RowError(InputError):
    """A row that is malformed, in a table that can still be read."""


class Record(NamedTuple):
    line: int
    fields: dict[str, Any]
    text: str
    """The field that was asked for. A null is "" here."""


def read_records(blocks: Iterable[Block], source: str, field: str) -> Iterator[list[Record]]:
    """The records in a file's lines, in batches of about a block."""
    lines = Lines(blocks, source)
    if (first := next((line for line in lines if line.strip()), None)) is None:
        return
    if is_json_lines(first, source):
        rows = _json_rows(first, lines)
    else:
        rows = _table_rows(first, lines, field)
    batch: list[Record] = []
    for line, fields in rows:
        if fields is not None:
            batch.append(Record(line, fields, field_text(fields, field, source, line)))
        if lines.end_record() and batch:
            yield batch
            batch = []
    if batch:
        yield batch


def is_json_lines(first: str, source: str) -> bool:
    """Whether records whose first line is this one are JSON Lines, and not a table."""
    if _ARRAY_START.match(first) or first.strip() == "[":
        raise _array_error(source)
    is_json = _OBJECT_START.match(first) or first.strip() in ("{", "{}")
    return bool(is_json) or _suffix(source) in (".jsonl", ".ndjson")


def check_is_not_records(first: Block) -> None:
    """Refuse a file that opens with records, and is about to be read as plain text."""
    source, text = first.source, first.text.decode().lstrip()
    if not text:
        return
    *lines, cut_off = text.split("\n", 3)
    if _ARRAY_START.match(text) and PurePath(source).suffix == ".json":
        raise _array_error(source)
    if start := _OBJECT_START.match(text):
        try:
            objects = [_parse_json(line) for line in lines if line.strip()]
        except (ValueError, RecursionError):
            return
        if all(isinstance(value, dict) for value in objects):
            raise InputError(
                f"{source}: this is JSON Lines. Name the field that holds the text with --field. "
                f"The first record has: {listing(objects[0] if objects else [start[1]])}."
            )
    elif delimiters := _DELIMITERS.get(_suffix(source)):
        header = _header(lines[0] if lines else cut_off, delimiters, None)[1]
        if len(header) > 1:
            raise InputError(
                f"{source}: this is a table. Name the column that holds the text with --field. "
                f"The first row has: {listing(header)}. To read whole lines, pipe the file in."
            )
        warn(f"{source}: reading this as plain lines. If it has a header, name it with --field.")


class Lines(Iterator[str]):
    """Numbered lines, with a limit on how much one record may take."""

    def __init__(self, blocks: Iterable[Block], source: str) -> None:
        self.source = source
        self.number = 0
        self._batches = whole_lines(self._limited(blocks))
        self._waiting: deque[str] = deque()
        self._bytes_read = 0  # Since the last record ended.
        self._record_line = 1

    def __next__(self) -> str:
        while not self._waiting:
            if (batch := next(self._batches, None)) is None:
                raise StopIteration
            self._waiting.extend(batch)
        self.number += 1
        return self._waiting.popleft()

    def end_record(self) -> bool:
        """Note that a record is complete, and tell whether a block's end has been reached."""
        at_edge = bool(self._bytes_read) or not self._waiting
        self._bytes_read, self._record_line = 0, self.number + 1
        return at_edge

    def _limited(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if self._bytes_read > RECORD_BYTES:
                raise too_long(self.source, self._record_line)
            self._bytes_read += len(block.text)
            yield block


# A row's first line and its fields; None for a blank row.
_Rows = Iterator[tuple[int, dict[str, Any] | None]]


def _json_rows(first: str, lines: Lines) -> _Rows:
    for line in chain([first], lines):
        yield lines.number, json_fields(line, lines.source, lines.number)


def json_fields(line: str, source: str, number: int) -> dict[str, Any] | None:
    """The object on a line; None if the line is blank."""
    if not line or line.isspace():
        return None
    try:
        fields = _parse_json(line)
    except (ValueError, RecursionError) as error:
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{source}, line {number}: not valid JSON{where}. Each line must hold "
            "one whole object: mend or remove this one, or undo indentation with `jq -c .`"
        ) from error
    if not isinstance(fields, dict):
        raise InputError(
            f"{source}, line {number}: {reprlib.repr(fields)} is not a JSON "
            "object. Each line must hold one: mend or remove this line."
        )
    return fields


def _table_rows(first: str, lines: Lines, field: str) -> _Rows:
    delimiter, header = table_header(first, lines, field)
    for line in lines:
        start = lines.number
        cells = table_row(line, lines, delimiter, len(header))
        # Some programs leave out the empty cells at a row's end.
        yield (
            start,
            None
            if cells is None
            else dict(zip_longest(header, cells[: len(header)], fillvalue="")),
        )


def table_header(first: str, lines: Lines, field: str) -> tuple[str, list[str]]:
    """The delimiter and the names of a table whose first line is `first`."""
    # The csv module has no limit but this shared one, of 128 kB. Only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * RECORD_BYTES))
    delimiters = _DELIMITERS.get(_suffix(lines.source), _DELIMITERS[".csv"])
    if declared := re.fullmatch('"?sep=(.)"?', first):  # A line that Excel reads.
        delimiters, first = declared[1], next(lines, "")
    delimiter, header = _header(first, delimiters, field)
    if field not in header:
        header = [field if name.casefold() == field.casefold() else name for name in header]
    if header.count(field) != 1:
        fault = "more than one column" if field in header else "no column"
        raise InputError(
            f"{lines.source}, line {lines.number}: {fault} is named {field!r}. This row must be "
            f"the header, and --field one of its names: {listing(header)}."
        )
    return delimiter, header


def table_row(line: str, lines: Lines, delimiter: str, width: int) -> list[str] | None:
    """The cells of the row that starts with `line`; None if it is blank."""
    start = lines.number
    cells = _cells(line, lines, delimiter)
    if not any(map(str.strip, cells)) and len(cells) != width:
        return None
    if any(map(str.strip, cells[width:])):
        raise RowError(
            f"{lines.source}, line {start}: this row has {len(cells)} cells, but the header "
            f"has {width}. Put double quotes around text that holds {delimiter!r}."
        )
    return cells


def _header(line: str, delimiters: str, field: str | None) -> tuple[str, list[str]]:
    """The delimiter that reveals `field`, or else the most columns; and the names."""
    line = line[: 1 << 16]
    choices = [
        (mark, [name.strip() for name in next(csv.reader([line], **_dialect(mark)))])
        for mark in delimiters
    ]
    delimiter, names = max(choices, key=lambda choice: (field in choice[1], len(choice[1])))
    # With one column there is no delimiter, and a comma is text.
    return delimiter if len(names) > 1 else "\t", names


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": delimiter != "\t"}


def _cells(line: str, lines: Lines, delimiter: str) -> list[str]:
    """The row that starts with `line`, and takes more of `lines` while a quote is open."""
    if delimiter == "\t" and ('"' not in line or _BARE_QUOTE.search(line)):
        return line.split("\t")
    start = lines.number
    ended = (text + "\n" for text in chain([line], lines))
    try:
        return next(csv.reader(ended, strict=True, **_dialect(delimiter)))
    except csv.Error as error:
        raise RowError(
            f"{lines.source}, line {start}: a quoted cell is not closed properly. A cell that "
            'starts with " must end with one, and any inside it must be doubled.'
        ) from error


def field_text(fields: dict[str, Any], field: str, source: str, line: int) -> str:
    if field not in fields:
        raise InputError(
            f"{source}, line {line}: this record has no field {field!r}. "
            f"Give --field one that every record has. This one has: {listing(fields)}."
        )
    value = fields[field]
    if value is None or isinstance(value, str):
        return value or ""
    raise InputError(
        f"{source}, line {line}: the field {field!r} holds {reprlib.repr(value)}, not text. "
        f"Give --field one that holds a string. This record has: {listing(fields)}."
    )


def too_long(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line}: this record is over the limit of {RECORD_BYTES >> 20} MB. "
        "Look for a quote that is not closed, or split it."
    )


def _array_error(source: str) -> InputError:
    return InputError(
        f"{source}: this is one JSON array, not JSON Lines. Put each object on a line of its own, "
        "as `jq -c '.[]'` does, and name the text with --field."
    )


def _suffix(source: str) -> str:
    return PurePath(_COMPRESSION_SUFFIX.sub("", source.lower())).suffix


def listing(names: Iterable[str]) -> str:
    shown = [reprlib.repr(name) for name in names]
    return ", ".join(shown[:20] + ["..."] * (len(shown) > 20)) or "nothing"
