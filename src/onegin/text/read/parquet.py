"""Parquet. Rows stay in Arrow's memory, so every column keeps its type."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from onegin.errors import InputError, file_errors, library_errors
from onegin.system.arrays import Mask
from onegin.text.read.files import OnRead, size_on_disk
from onegin.text.read.input_file import InputFile, ReadOptions, check_record_size
from onegin.text.read.json_fields import field_text, record_key
from onegin.text.read.parquet_rows import arrow, int96_unit, open_parquet, row_batches
from onegin.text.read.parquet_writer import ParquetLayout, RowGroupWriter
from onegin.text.read.records import (
    Batch,
    Columns,
    Key,
    Layout,
    RecordFormat,
    listing,
    refuse_taken_names,
)
from onegin.text.read.sniff import HEAD_BYTES, FileType, identify


class Parquet(RecordFormat):
    name = "Parquet"
    suffixes = (".parquet",)
    writer = RowGroupWriter
    is_binary = True

    @staticmethod
    def claims(file: InputFile) -> bool:
        return file.type is FileType.PARQUET

    @staticmethod
    def memory(tasks: int) -> int:
        return (80 + 32 * tasks) << 20  # as measured

    def batches(self) -> Iterator[Batch]:
        added = self.options.added
        with self._seekable() as (stored, on_read), _arrow_errors(self.source):
            unit = int96_unit(stored, self.source) if added else None
            file = open_parquet(stored, unit)
            schema = file.schema_arrow
            field = _text_column(schema, self.source, self.options)
            wanted = list(dict.fromkeys([field, *_key_columns(schema, self.source, self.options)]))
            self._check_cell_sizes(file, field)
            constants = self._partition_columns(schema.names)
            for name, cell in constants.items():
                schema = schema.append(arrow().field(name, cell.type))
            refuse_taken_names(schema.names, added, self.source)
            # pyarrow writes either all of a file's timestamps as INT96, or none.
            has_others = any(column.logical_type.type == "TIMESTAMP" for column in file.schema)
            layout = ParquetLayout(
                Parquet,
                self.source,
                schema,
                int96_unit=unit,
                writes_int96=unit is not None and not has_others,
            )
            first = 1
            for rows in row_batches(file, None if added else wanted, on_read):
                batch = rows
                for name, cell in constants.items():
                    batch = batch.append_column(name, cell.take(np.zeros(len(rows), np.int32)))
                yield _ArrowBatch(batch, first, layout, self.options)
                first += len(rows)

    def _check_cell_sizes(self, file: Any, field: str) -> None:
        """Some cell is as long as the average, which is known before any is decompressed."""
        paths = [column.path for column in file.schema]
        if field not in paths:  # It is nested, and its text may be a small part of it.
            return
        column, first = paths.index(field), 1
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            average = group.column(column).total_uncompressed_size // max(group.num_rows, 1)
            check_record_size(average, self.source, first, self.options)
            first += group.num_rows

    def _partition_columns(self, stored: list[str]) -> dict[str, Any]:
        """Those that only the file's folders hold, each as an array of one cell."""
        partitions = self.options.partitions
        return {
            name: arrow().array([value], "string").cast(kind)
            for name, kind, value in (partitions.columns(self.source) if partitions else [])
            if name not in stored
        }

    @contextmanager
    def _seekable(self) -> Iterator[tuple[BinaryIO, OnRead | None]]:
        """The content, and whom to tell as it is read."""
        with ExitStack() as stack:
            if size_on_disk(self.file.path):
                with file_errors(self.source, "read"):
                    stored = stack.enter_context(Path(self.file.path).open("rb"))
                if identify(stored.peek(HEAD_BYTES)) is FileType.PARQUET:
                    yield stored, self.file.on_read
                    return
            # The index is at the end, where a pipe or a decompressor cannot seek.
            with file_errors(tempfile.gettempdir(), "write"):
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(self.file.stream, copy)
                copy.flush()
            yield cast(BinaryIO, copy), None


class _ArrowBatch(Batch):
    """A row's number stands for its line."""

    def __init__(self, rows: Any, first: int, layout: Layout, options: ReadOptions) -> None:
        super().__init__(layout, options)
        self._rows = rows
        self._first = first

    def parse(self) -> list[bytes]:
        name = _text_column(self._rows.schema, self.layout.source, self.options)
        with _arrow_errors(self.layout.source):
            if _is_nested(self._rows[name].type) or self.options.takes_numbers:
                records = self._rows.select([name]).to_pylist()
                return self.good_texts(records, self._first, self._nested_text)
            # As bytes, because nothing checks that a file's strings are valid.
            cells = self._rows[name].cast("large_binary").to_pylist()
        sizes = [len(cell or b"") for cell in cells] or [0]
        longest = sizes.index(max(sizes))
        check_record_size(sizes[longest], self.layout.source, self._first + longest, self.options)
        return self.good_texts(cells, self._first, self._text_of)

    def keys(self) -> list[Key]:
        source, by = self.layout.source, self.options.by
        with _arrow_errors(source):
            names = _key_columns(self._rows.schema, source, self.options)
            records = self._rows.select(names).to_pylist()
        return [
            record_key(records[row - self._first], by, f"{source}, row {row}")
            for row in self.lines.tolist()
        ]

    def _nested_text(self, record: dict[str, Any], row: int) -> bytes:
        place = f"{self.layout.source}, row {row}"
        return field_text(record, str(self.options.field), place, self.options)

    def _text_of(self, cell: bytes | None, row: int) -> bytes:
        try:
            return cell.decode(errors=self.options.errors).encode() if cell else b""
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.layout.source}, row {row}: not valid UTF-8. To read past bad bytes, use "
                "--errors replace."
            ) from error

    def written(self, kept: Mask, added: Columns) -> Any:
        schema, places = self.layout.columns, self.lines[kept] - self._first
        columns = [_taken(cells, places) for cells in self._rows.columns]
        for name, values in zip(self.options.added, added, strict=True):
            # Named outright, since a batch of missing strings would not show their type.
            kind = arrow().string() if values.dtype == object else None
            columns.append(arrow().array(values, kind, from_pandas=True))  # which makes NaN null
            schema = schema.append(arrow().field(name, columns[-1].type))
        return arrow().RecordBatch.from_arrays(columns, schema=schema)


def _taken(cells: Any, places: Any) -> Any:
    with suppress(arrow().ArrowNotImplementedError):  # Views of strings, for one, have no `take`.
        return cells.take(places)
    return arrow().concat_arrays([cells[:0], *(cells.slice(place, 1) for place in places)])


def _is_nested(kind: Any) -> bool:
    """Lists and structs are read as JSON's arrays and objects are."""
    return bool(arrow().types.is_nested(kind))


def _key_columns(schema: Any, source: str, options: ReadOptions) -> list[str]:
    """The columns that hold the fields of `by`, each of which may be a dotted path."""
    names = []
    for field in map(str, options.by):
        name = field if field in schema.names else field.partition(".")[0]
        if schema.names.count(name) != 1:
            raise InputError(
                f"{source}: no single column is named {field!r}. Check --by. "
                f"Its columns are: {listing(schema.names)}."
            )
        names.append(name)
    return list(dict.fromkeys(names))


def _text_column(schema: Any, source: str, options: ReadOptions) -> str:
    field = options.field
    columns = f"Its columns are: {listing(schema.names)}."
    if field is None:
        raise InputError(
            f"{source}: this is Parquet. Name the column of text with --field. {columns}"
        )
    field = str(field)
    if field not in schema.names:
        column = field.partition(".")[0]
        if schema.names.count(column) == 1 and _is_nested(schema.field(column).type):
            field = column
    if schema.names.count(field) != 1:
        fault = "more than one column" if field in schema.names else "no column"
        raise InputError(
            f"{source}: {fault} is named {field!r}. Check {options.field_flag}. {columns}"
        )
    if _is_nested(kind := schema.field(field).type) or options.takes_numbers:
        return field
    values = kind.value_type if str(kind).startswith("dictionary") else kind
    if str(values).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise InputError(
            f"{source}: the column {field!r} holds {kind}, not text. "
            f"Give --field one that holds strings. {columns}"
        )
    return field


def _arrow_errors(source: str) -> AbstractContextManager[None]:
    return library_errors(f"{source}: cannot read this Parquet file", "Download or copy it again.")
