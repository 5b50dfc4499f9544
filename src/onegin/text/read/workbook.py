"""Excel's xlsx. A workbook is a zip archive with its index at the end, so it is read whole."""

import datetime
import io
import math
import re
from collections.abc import Iterator
from itertools import chain, compress, islice
from typing import Any, BinaryIO

import numpy as np

from onegin.errors import InputError, import_extra, library_errors
from onegin.system.arrays import Mask
from onegin.text.read import lines
from onegin.text.read.input_file import InputFile, ReadOptions
from onegin.text.read.json_lines import JsonLines, json_records
from onegin.text.read.records import (
    Batch,
    Columns,
    Key,
    Layout,
    RecordFormat,
    Writer,
    refuse_taken_names,
)
from onegin.text.read.sniff import FileType, not_text
from onegin.text.read.table_header import (
    HEADER_ROWS,
    Header,
    find_header,
    key_columns,
    likely_names,
    no_such_column,
)

UNPACKED_BYTES = 512 << 20
# calamine keeps 32 bytes for each cell up to a sheet's far corner, even for the empty ones.
SHEET_CELLS = 1 << 25
_COLUMN = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r\s*=\s*["'][A-Za-z]*(\d{1,30})["']""")
_HIDE_SHEET = "To leave a sheet out, hide it in Excel."
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}

Row = list[Any]


class _SheetWriter(Writer):
    """One sheet of values. A string stays a string, even if it looks like a formula or a link."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        import xlsxwriter

        super().__init__(stream, layout)
        self._content = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._content, {"in_memory": True})
        # With the time of day in it, the same input would not give the same bytes.
        self._book.set_properties({"created": datetime.datetime(1980, 1, 1)})
        self._sheet = self._book.add_worksheet()
        self._formats = {
            kind: self._book.add_format({"num_format": code})
            for kind, code in _TIME_FORMATS.items()
        }
        self._row = 0
        self.write([layout.columns] if layout.columns else [])

    def write(self, records: list[Row]) -> None:
        for row in records:
            for column, value in enumerate(row):
                if value == "" or (isinstance(value, float) and not math.isfinite(value)):
                    continue
                write = self._sheet.write_string if isinstance(value, str) else self._sheet.write
                if write(self._row, column, value, self._formats.get(type(value))):
                    raise InputError(
                        f"{self.layout.source}: the output has more rows, or a longer cell, than "
                        "a sheet can hold. Give it a name that ends in .jsonl."
                    )
            self._row += 1

    def copy(self, part: BinaryIO, layout: Layout) -> None:
        for _, rows in _sheets(part.read(), layout.source):
            self.write(list(rows)[1 if layout.columns else 0 :])

    def finish(self) -> None:
        self._book.close()
        self.stream.write(self._content.getvalue())


class Workbook(RecordFormat):
    """Its records are the rows of each visible sheet that has the column."""

    name = "xlsx"
    suffixes = (".xlsx",)
    writer = _SheetWriter
    is_binary = True
    unlike_advice = f"Give each file its own. {_HIDE_SHEET}"

    @staticmethod
    def claims(file: InputFile) -> bool:
        return file.type is FileType.ZIP

    def batches(self) -> Iterator[Batch]:
        field, found = self.options.field, False
        names: list[str] = []
        for place, rows in _sheets(self.file.stream.read(UNPACKED_BYTES), self.source):
            first = list(islice(rows, HEADER_ROWS))
            shown = [[_as_text(cell) for cell in row] for row in first]
            names = names or likely_names(shown)
            if field is not None and (header := find_header(shown, field, place)):
                found = True
                yield from self._sheet_batches(chain(first, rows), header, place)
        if not found:
            raise no_such_column(self.source, field, names, self.options.field_flag)

    def _sheet_batches(self, rows: Iterator[Row], header: Header, place: str) -> Iterator[Batch]:
        refuse_taken_names(header.names, self.options.added, place)
        names = [] if header.row is None else [*header.names, *self.options.added]
        layout = Layout(Workbook, place, names)
        if self.options.wants_json_lines:
            layout = Layout(JsonLines, place)
        start = 0 if header.row is None else header.row + 1
        batch = _SheetBatch(header, layout, self.options)
        for number, row in islice(enumerate(rows, 1), start, None):
            if any(str(cell).strip() for cell in row):
                batch.add(row, number)
            if batch.size >= lines.BLOCK_BYTES:
                yield batch
                batch = _SheetBatch(header, layout, self.options)
        yield batch


class _SheetBatch(Batch):
    """A row's number stands for its line."""

    def __init__(self, header: Header, layout: Layout, options: ReadOptions) -> None:
        super().__init__(layout, options)
        self.size = 0
        self._header = header
        self._rows: dict[int, Row] = {}

    def add(self, row: Row, number: int) -> None:
        self._rows[number] = row
        self.size += len(str(row[self._header.text_column])) + len(row)

    def parse(self) -> list[bytes]:
        self.lines = np.fromiter(self._rows, np.int64)
        return [_as_text(row[self._header.text_column]).encode() for row in self._rows.values()]

    def keys(self) -> list[Key]:
        try:
            columns = key_columns(self._header, self.options.by, self.layout.source)
        except InputError as error:
            raise InputError(f"{error} {_HIDE_SHEET}") from error
        return [tuple(_as_text(row[at]).strip() for at in columns) for row in self._rows.values()]

    def written(self, kept: Mask, added: Columns) -> Any:
        rows = compress(self._rows.values(), kept.tolist())
        if self.layout.format is Workbook:
            values = zip(rows, *(column.tolist() for column in added), strict=True)
            return [[*row, *scores] for row, *scores in values]
        names = self._header.names
        # A key must be distinct, so a column with no name of its own is known by its number.
        keys = [
            name if name and names.index(name) == n else f"column {n + 1}"
            for n, name in enumerate(names)
        ]
        records = (dict(zip(keys, map(_as_shown, row), strict=True)) for row in rows)
        return json_records(records, self.options.added, added)


def _as_shown(cell: Any) -> Any:
    """Excel stores 12 as 12.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _as_text(cell: Any) -> str:
    return str(cell).upper() if isinstance(cell, bool) else str(_as_shown(cell))


def _sheets(content: bytes, source: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """What messages call each visible sheet, and its rows from cell A1."""
    advice = "Copy it again, or save it again from Excel."
    with library_errors(f"{source}: this workbook is damaged", advice):
        _check_archive(content, source)
        calamine = import_extra("python_calamine", "xlsx")
        shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
        for name in names:
            place = f"{source}, sheet {name!r}" if len(names) > 1 else source
            yield place, iter(book.get_sheet_by_name(name).to_python(skip_empty_area=False))


def _check_archive(content: bytes, source: str) -> None:
    """Refuse other archives, and what calamine would abort the process on for lack of memory."""
    import zipfile

    stored = io.BytesIO(content)
    archive = zipfile.ZipFile(stored) if zipfile.is_zipfile(stored) else None
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        raise not_text(FileType.ZIP, source)
    advice = "Save the sheet as CSV, which has no limit."
    if sum(member.file_size for member in archive.infolist()) > UNPACKED_BYTES:
        raise InputError(f"{source}: unpacked, this is over {UNPACKED_BYTES >> 20} MB. {advice}")
    for member in archive.infolist():
        if b"sheetData" in (xml := archive.read(member)):
            letters = {found[1] for found in _COLUMN.finditer(xml)}
            rows = max((int(found[1]) for found in _ROW.finditer(xml)), default=0)
            if rows * max(map(_column_number, letters), default=1) > SHEET_CELLS:
                raise InputError(f"{source}: a sheet spans over {SHEET_CELLS:,} cells. {advice}")


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + letter - ord("A") + 1
    return number
