"""What separates a table's cells, as its first lines show."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from onegin.text.read.input_file import RECORD_BYTES
from onegin.text.read.table_header import HEADER_ROWS, TITLE_ROWS, Header, find_header, likely_names

# Where several fit, the first wins. Commas are last because text is full of them.
DELIMITERS = "\t;|,"
_NAME = re.compile(r"[^\W\d][\w .-]{0,30}|")
_NUMBER = re.compile(r"-?\d[\d.]*")


def csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    # The csv module has no limit but this shared one, of 128 kB. Only ever raise it.
    if csv.field_size_limit() < 2 * RECORD_BYTES:
        csv.field_size_limit(2 * RECORD_BYTES)
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)


def find_layout(
    lines: list[str], delimiters: str, field: str | int, source: str
) -> tuple[str, Header] | None:
    """The delimiter that reveals `field`, and the header. With one column, the delimiter is ""."""
    # Each has a rank. A named column beats a numbered one. Of named ones, the header nearest the
    # top wins, and then the widest; of numbered ones, the table whose rows are most regular.
    found: list[tuple[tuple[float, ...], str, Header]] = []
    for mark in delimiters:
        rows = _rows_by_line(lines, mark)
        if not (header := find_header(rows, field, source)):
            continue
        if header.row is not None:
            # A lone name may be a title, or what the wrong delimiter makes of a row.
            row = header.row if len(header.names) > 1 else header.row + TITLE_ROWS
            found.append(((2, -row, len(header.names)), mark, header))
            continue
        width, share = _usual_width(lines, mark)
        if width > header.text_column and (share > 0.5 or mark == "\t"):
            rank = (1, width > 1, share if width > 1 else 0)
            found.append((rank, mark, replace(header, names=header.names[:width])))
    if not found:
        return None
    _, mark, header = max(found, key=lambda each: each[0])
    return mark if len(header.names) > 1 else "", header


def first_names(lines: list[str]) -> list[str]:
    """What seems to be the header, for a message."""
    mark = max(DELIMITERS, key=lambda mark: _width_if_regular(lines, mark))
    return likely_names(_rows_by_line(lines, mark))


def is_plainly_a_table(opening: str) -> bool:
    """Whether text has names in its first row, and then regular rows that are unlike it."""
    lines = opening[:8192].split("\n")[:-1][:HEADER_ROWS]
    for mark in DELIMITERS:
        if len(lines) < 3 or mark not in lines[0] or f"{mark} " in lines[0]:
            continue
        names, *rows = list(_whole_rows(lines, mark)) or [[]]
        if len(rows) < 2 or {len(row) for row in rows} != {len(names)}:
            continue
        numeric = [all(map(_NUMBER.fullmatch, column)) for column in zip(*rows, strict=True)]
        # Words and then a number may be counts, which have a message of their own.
        is_unlike = "text" in map(str.lower, names) or any(numeric[:-1])
        if is_unlike and len(names) > 1 and all(map(_NAME.fullmatch, names)):
            return True
    return False


def _rows_by_line(lines: list[str], mark: str) -> list[list[str]]:
    """The row that would start on each line, so that a quotation mark in a title hides nothing."""
    rows = []
    for start, line in enumerate(lines):
        try:
            rows.append(next(csv_rows(lines[start:], mark)))
        except csv.Error:
            is_open = line.count('"') % 2 and (mark != "\t" or len(lines) == 1)
            rows.append([] if is_open else line.split(mark))
    return rows


def _whole_rows(lines: list[str], mark: str) -> Iterator[list[str]]:
    reader = csv_rows(lines, mark)
    while True:
        try:
            yield from filter(None, reader)
            return
        except csv.Error:  # The sample may end inside a cell.
            continue


def _usual_width(lines: list[str], mark: str) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(map(len, _whole_rows(lines, mark)))
    widths = widths or Counter(line.count(mark) + 1 for line in lines)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    return width, count / max(widths.total(), 1)


def _width_if_regular(lines: list[str], mark: str) -> float:
    width, share = _usual_width(lines, mark)
    return width * share if width > 1 else 0
