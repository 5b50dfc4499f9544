"""Writing Parquet that the program which made the input can read again."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

from onegin.text.read.parquet_rows import arrow, open_parquet, parquet, row_batches
from onegin.text.read.records import Layout, Writer

ROW_GROUP_BYTES = 64 << 20
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_AVRO_SCHEMAS = (b"parquet.avro.schema", b"avro.schema")


@dataclass(frozen=True)
class ParquetLayout(Layout):
    int96_unit: str | None = None
    writes_int96: bool = False


class RowGroupWriter(Writer):
    """Gathers batches into row groups of a size that reads well."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        assert isinstance(layout, ParquetLayout)
        self._layout = layout
        self._file: Any = None  # opened with the first rows, which show the added columns' types
        self._waiting: list[Any] = []
        self._size = 0

    def write(self, records: Any) -> None:
        if self._file is None:
            self._file = parquet().ParquetWriter(
                self.stream,
                _with_stored_schemas(records.schema),
                compression="zstd",
                use_deprecated_int96_timestamps=self._layout.writes_int96,
                write_page_checksum=True,
            )
        self._waiting.append(records)
        self._size += records.nbytes
        if self._size >= ROW_GROUP_BYTES:
            self.finish()

    def copy(self, part: BinaryIO, layout: Layout) -> None:
        file = open_parquet(part, self._layout.int96_unit)
        added = list(file.schema_arrow)[len(layout.columns) :]
        schema = arrow().schema([*layout.columns, *added], layout.columns.metadata)
        self.write(arrow().RecordBatch.from_pylist([], schema))
        for rows in row_batches(file):
            self.write(rows)

    def finish(self) -> None:
        if any(map(len, self._waiting)):
            self._file.write_table(arrow().Table.from_batches(self._waiting, self._file.schema))
        self._waiting, self._size = [], 0

    def close(self) -> None:
        # Left open, it would write to a closed stream when it is collected.
        if self._file is not None:
            self._file.close()


def _with_stored_schemas(schema: Any) -> Any:
    """Spark and Avro believe their own copies of the schema, which would hide the new columns."""
    metadata = {k: v for k, v in (schema.metadata or {}).items() if k not in _AVRO_SCHEMAS}
    # Spark's is extended, as it alone knows such types as vectors. An unreadable one is dropped.
    with suppress(ValueError, LookupError, TypeError):
        spark = json.loads(metadata.pop(_SPARK_SCHEMA))
        for column in list(schema)[len(spark["fields"]) :]:
            kind = "integer" if column.type == "int32" else str(column.type)
            spark["fields"] += [
                {"name": column.name, "type": kind, "nullable": True, "metadata": {}}
            ]
        metadata[_SPARK_SCHEMA] = json.dumps(spark, separators=(",", ":"))
    return schema.with_metadata(metadata)
