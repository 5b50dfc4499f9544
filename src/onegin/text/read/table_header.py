"""Which row of a table is its header, and which column holds the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from onegin.errors import InputError
from onegin.text.read.records import listing

HEADER_ROWS = 50
"""The header is among this many rows. Those above it are a title or notes."""
TITLE_ROWS = 3
"""A title that is also a column's name stands at most this far above the header."""

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    row: int | None
    """Its place among the rows; None if the table has no header."""
    names: list[str]
    text_column: int

    def may_be_title(self, lines: Sequence[str]) -> bool:
        """Whether it is a lone name, with nothing below it yet."""
        if self.row is None or _filled(self.names) > 1:
            return False
        return not any(line.strip(" \t,;|") for line in lines[self.row + 1 :])


def column_number(field: str | int) -> int | None:
    """The number from 1 that the field is or spells, if any."""
    if isinstance(field, int):
        return field
    return int(field) if re.fullmatch("[1-9][0-9]{0,8}", field) else None


def find_header(rows: Rows, field: str | int, source: str) -> Header | None:
    """From a table's first rows. None if they have no such column.

    3 is a number unless the columns are named by numbers. "3" is a name unless no column has it.
    """
    header = _header_for(rows, field, source)
    if header is None and isinstance(field, str) and (number := column_number(field)):
        return _header_for(rows, number, source)
    return header


def _header_for(rows: Rows, field: str | int, source: str) -> Header | None:
    if isinstance(field, int):
        first = next(filter(_filled, rows), [])
        width = max(map(len, rows), default=0)
        # Columns may be named by numbers: by years, or as pandas names them, 0, 1, 2.
        is_name = str(field) in first and all(cell.isdigit() for cell in first if cell)
        if field <= width and not is_name:
            return Header(None, [str(number + 1) for number in range(width)], field - 1)
    wanted = _folded(str(field))
    found = [n for n, row in enumerate(rows) if wanted in map(_folded, row)]
    if not (found := [n for n in found if not _is_data(rows, n)]):
        return None
    row = found[0]
    if _filled(rows[row]) == 1:  # It may be a title that is also a column's name.
        row = next((n for n in found if n <= row + TITLE_ROWS and _filled(rows[n]) > 1), row)
    names = [name.strip() for name in rows[row]]
    return Header(row, names, _columns_named(names, field, source)[0])


def key_columns(header: Header, by: Sequence[str | int], source: str) -> list[int]:
    """The places of the columns that `by` names or numbers."""
    places = []
    for field in by:
        if named := _columns_named(header.names, field, source):
            places.append(named[0])
        elif (number := column_number(field)) and number <= len(header.names):
            places.append(number - 1)
        else:
            raise InputError(
                f"{source}: there is no column {field!r}. Check --by. "
                f"The columns are: {listing(header.names)}."
            )
    return places


def _columns_named(names: list[str], field: str | int, source: str) -> list[int]:
    """The place of the one column with this name, if there is one."""
    wanted = _folded(str(field))
    columns = [n for n, name in enumerate(names) if name == field]
    columns = columns or [n for n, name in enumerate(names) if _folded(name) == wanted]
    if len(columns) > 1:
        raise InputError(
            f"{source}: more than one column is named {field!r}. Rename one. "
            f"The header has: {listing(names)}."
        )
    return columns


def likely_names(rows: Rows) -> list[str]:
    """The first of the fullest rows, for a message."""
    return [name.strip() for name in max(rows, key=_filled, default=[])]


def no_such_column(source: str, field: str | int | None, names: list[str], flag: str) -> InputError:
    if field is not None and column_number(field):
        return InputError(
            f"{source}: there is no column {field}. Check {flag}. The cells of a row seem to be: "
            f"{listing(names)}. In a text file, most lines must be rows, with tabs, semicolons, "
            "commas or | between their cells."
        )
    if field is None:
        fault = f"this is a table. Name the column that holds the text with {flag}."
    else:
        fault = f"no column is named {field!r}. Check {flag}."
    return InputError(
        f"{source}: {fault} The header seems to be: {listing(names)}. "
        f"If the table has none, give the column's number, as in {flag} 1."
    )


def _is_data(rows: Rows, row: int) -> bool:
    """Whether the rows above are too full to be a title, so that a cell only happens to match."""
    above = [_filled(each) for each in rows[:row]]
    if not any(above):
        return False
    first, full = next(filter(None, above)), _filled(rows[row])
    if min(first, above[-1]) < full:
        return False
    # In a single column, only their number tells rows of data from a title.
    return first > 1 or sum(above) > TITLE_ROWS


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
