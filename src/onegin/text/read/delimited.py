"""CSV and TSV. Cells are added to each row as it was written, quotes and inner line ends too."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import chain, compress
from typing import ClassVar

from onegin.errors import InputError
from onegin.system.arrays import Mask
from onegin.system.output import content_suffix
from onegin.text.read.count_rows import check_is_not_counts
from onegin.text.read.delimiters import (
    DELIMITERS,
    csv_rows,
    find_layout,
    first_names,
    is_plainly_a_table,
)
from onegin.text.read.input_file import InputFile, ReadOptions
from onegin.text.read.records import (
    Batch,
    Columns,
    FilledBatch,
    Key,
    Layout,
    RecordFormat,
    refuse_taken_names,
)
from onegin.text.read.saved_form import SavedForm
from onegin.text.read.table_header import (
    HEADER_ROWS,
    Header,
    column_number,
    key_columns,
    no_such_column,
)
from onegin.text.read.table_lines import TableLines

_QUOTED = r'"(?:[^"]++|"")*+"'
# A cell that goes on after its closing quote was written by a program that does not quote.
_BARE_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+"[^\t]')
_OPEN_QUOTE = re.compile(r'(?:^|\t)"(?:[^"]|"")*+$')
_DECLARED = re.compile(r'"?sep=([^"])"?[,;\t]*', re.IGNORECASE)  # A line that Excel reads.
_SAMPLE_CHARS = 1 << 16


class Delimited(RecordFormat):
    name = "CSV or TSV"
    suffixes: ClassVar[tuple[str, ...]] = (".csv", ".tsv")

    @staticmethod
    def claims(file: InputFile) -> bool:
        options = file.options
        if options.field is not None or not file.opening:
            return bool(file.opening)
        if content_suffix(file.source) in Delimited.suffixes:
            return not options.is_word_list or len(_opening_names(file)) > 1
        may_be_table = not (options.asked_for_lines or options.is_word_list)
        return may_be_table and is_plainly_a_table(file.opening)

    def batches(self) -> Iterator[Batch]:
        if self.options.field is None:
            check_is_not_counts(self.file.opening.encode(), self.source)
            error = no_such_column(
                self.source, None, _opening_names(self.file), self.options.field_flag
            )
            raise InputError(f"{error} To read whole lines, pipe the file in with --split lines.")
        form = SavedForm(self.file) if self.options.keeps_form else None
        lines = TableLines(self.file)
        table = _Table(lines, self.options.field, self.options, form)
        batch = _RowBatch(table, self.options)
        batch.decoded(table.layout.header, lines.number)
        for line in lines.row_starts():
            batch.read_row(line, lines)
            if lines.end_record():
                yield batch
                batch = _RowBatch(table, self.options)
        yield batch


class _Csv(Delimited):
    name = "CSV"
    suffixes = (".csv",)


class _Tsv(Delimited):
    name = "TSV"


class _Table:
    """A table's header: how to read the rows below it, and where the added columns go."""

    def __init__(
        self, lines: TableLines, field: str | int, options: ReadOptions, form: SavedForm | None
    ) -> None:
        added, self.form = options.added, form
        self._delimiter, header = _find_header(lines, field, options.field_flag)
        self._key_columns = key_columns(header, options.by, lines.source)
        self.width, self.text_column = len(header.names), header.text_column
        # A single column is read with no delimiter, but needs one to be written.
        is_tsv = content_suffix(lines.source) == ".tsv"
        self.new_delimiter = self._delimiter or ("\t" if is_tsv else ",")
        self.header_cells: list[str] = []
        for _ in range(header.row or 0):
            next(lines)
        above = lines.as_written(lines.first_number).decode()  # a title, or Excel's sep= line
        written = [above] if form and above else []
        if header.row is not None:
            line = next(lines)
            start = lines.number
            refuse_taken_names(header.names, added, f"{lines.source}, line {start}")
            self.header_cells = self.cells(line, lines)
            if added:
                names = self.full_row(lines.as_written(start).decode(), self.header_cells)
                written.append(self.new_delimiter.join([names, *map(self.cell, added)]))
        format = _Tsv if self.new_delimiter == "\t" else _Csv
        columns = (self.new_delimiter, header.names)
        opening = (form.byte_order_mark if form else b"") + self.encoded(written)
        self.layout = Layout(format, lines.source, columns, opening)

    def encoded(self, rows: list[str]) -> bytes:
        if self.form is None:
            return "\n".join([*rows, ""]).encode()
        return self.form.encoded(self.form.line_end.join([*rows, ""]))

    def key(self, cells: list[str]) -> Key:
        return tuple([cells[at].strip() if at < len(cells) else "" for at in self._key_columns])

    def cells(self, line: str, lines: TableLines) -> list[str]:
        """The row that starts with `line`, and takes more of `lines` while a quote is open."""
        if not self._delimiter:
            return [_only_cell(line, lines)]
        if self._delimiter == "\t" and self._is_unquoted(line, lines):
            return line.split("\t")
        start = lines.number
        try:
            return next(csv_rows(chain([line], lines), self._delimiter))
        except csv.Error as cause:
            raise InputError(
                f"{lines.source}, line {start}: a quoted cell is not closed properly. A cell that "
                'starts with " must end with one, and any inside it must be doubled.'
            ) from cause

    def _is_unquoted(self, line: str, lines: TableLines) -> bool:
        """Spreadsheets quote the cells of TSV. Most other programs write quotes as mere text."""
        if '"' not in line or _BARE_QUOTE.search(line):
            return True
        if line.count("\t") + 1 < self.width or not _OPEN_QUOTE.search(line):
            return False
        # A cell's second line would not be a whole row.
        following = next(filter(str.strip, lines.ahead()), line)
        return following.count("\t") + 1 >= self.width

    def text(self, cells: list[str], line: int) -> bytes:
        if any(map(str.strip, cells[self.width :])):
            raise InputError(
                f"{self.layout.source}, line {line}: this row has {len(cells)} cells, but the "
                f"table has {self.width} columns. Put double quotes around text that holds "
                f"{self._delimiter!r}."
            )
        # Some programs leave out the empty cells at a row's end.
        return cells[self.text_column].encode() if self.text_column < len(cells) else b""

    def holds_no_record(self, cells: list[str]) -> bool:
        """A spreadsheet saves a blank row as delimiters, and joined files repeat their header."""
        return self.width > 1 and (cells == self.header_cells or not any(map(str.strip, cells)))

    def full_row(self, row: str, cells: list[str]) -> str:
        """A row as it was written, with just one cell for each column."""
        if not self._delimiter:
            return row if re.fullmatch(_QUOTED, row) else self.cell(row)
        if len(cells) == self.width:
            return row
        written = row.split(self._delimiter)
        if len(written) != len(cells):
            spaces, mark = "" if self._delimiter == "\t" else " *", re.escape(self._delimiter)
            written = re.findall(f"{mark}({spaces}{_QUOTED}|[^{mark}]*)", self._delimiter + row)
        return self._delimiter.join((written + [""] * self.width)[: self.width])

    def cell(self, value: str | float) -> str:
        if not isinstance(value, str):
            number = "" if math.isnan(value) else repr(value)
            if self.form is None or self.form.decimal_mark(self.new_delimiter) == ".":
                return number
            value = number.replace(".", ",")
        if set(value).isdisjoint(f'"\r\n{self.new_delimiter}'):
            return value
        return '"' + value.replace('"', '""') + '"'


class _RowBatch(FilledBatch):
    def __init__(self, table: _Table, options: ReadOptions) -> None:
        super().__init__(table.layout, options)
        self._table = table
        self._rows: list[str] = []

    def read_row(self, line: str, lines: TableLines) -> None:
        start = lines.number
        try:
            cells = self._table.cells(line, lines)
        except InputError as error:
            # A quote that was left open may have swallowed good rows.
            if lines.number > start or not isinstance(error.__cause__, csv.Error):
                raise
            self.reject(error)
            return
        row = lines.as_written(start)
        if self._table.holds_no_record(cells):
            return
        try:
            self.decoded(row, start)
            self._texts[start] = self.decoded(self._table.text(cells, start), start)
        except InputError as error:
            self.reject(error)
            return
        if self.options.by:
            self._keys.append(self._table.key(cells))
        if self._table.form:
            self._table.form.note_numbers(cells, self._table.text_column)
        if self.options.added:
            self._rows.append(self._table.full_row(row.decode(), cells))

    def written(self, kept: Mask, added: Columns) -> bytes:
        cells = (map(self._table.cell, column.tolist()) for column in added)
        rows = zip(compress(self._rows, kept.tolist()), *cells, strict=True)
        return self._table.encoded([self._table.new_delimiter.join(row) for row in rows])


def _only_cell(line: str, lines: TableLines) -> str:
    """In a single column, commas and tabs are text. So are quotes, unless they enclose the cell."""
    if not line.startswith('"'):
        return line
    taken = [line]
    if line.count('"') % 2:
        for following in lines.ahead():
            taken.append(following)
            if following.count('"') % 2:
                break
    if not re.fullmatch(_QUOTED, cell := "\n".join(taken)):
        return line
    for _ in taken[1:]:
        next(lines)
    return cell[1:-1].replace('""', '"')


def _opening_names(file: InputFile) -> list[str]:
    lines = file.opening[:_SAMPLE_CHARS].splitlines()[:HEADER_ROWS]
    return first_names([line for line in lines if not _DECLARED.fullmatch(line)])


def _find_header(lines: TableLines, field: str | int, flag: str) -> tuple[str, Header]:
    """The delimiter and the header, whose row is counted from the next line."""
    while not next(lines.ahead(), "end").strip():
        next(lines)
    delimiters = DELIMITERS
    if declared := _DECLARED.fullmatch(next(lines.ahead(), "")):
        delimiters = declared[1]
        next(lines)
    elif column_number(field) and content_suffix(lines.source) == ".tsv":
        delimiters = "\t"
    while True:
        sample = [line[:_SAMPLE_CHARS] for line in lines.arrived(HEADER_ROWS)]
        found = find_layout(sample, delimiters, field, lines.source)
        # More is read only if need be, since the writer of a pipe may be waiting for an answer.
        is_settled = found is not None and not found[1].may_be_title(sample)
        if is_settled or len(sample) == HEADER_ROWS or not lines.read_more():
            break
    if found is None:
        raise no_such_column(lines.source, field, first_names(sample), flag)
    return found
