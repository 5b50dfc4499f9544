"""JSON that is not one object a line: an array, or an indented object."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from typing import Any, BinaryIO

from onegin.errors import InputError
from onegin.system.arrays import Mask
from onegin.text.read import lines
from onegin.text.read.input_file import InputFile, ReadOptions
from onegin.text.read.json_fields import MissingFieldError, field_text, record_key
from onegin.text.read.json_lines import JsonLines, json_records
from onegin.text.read.json_stream import RecordStream
from onegin.text.read.records import (
    Batch,
    Columns,
    FilledBatch,
    Layout,
    RecordFormat,
    Writer,
    listing,
    refuse_taken_names,
)
from onegin.text.read.sniff import is_json_document


class _ArrayWriter(Writer):
    """One array, with a record on each line."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._joint = b"\n"

    def write(self, records: bytes) -> None:
        if records:
            self.stream.write(self._joint + records[:-1].replace(b"\n", b",\n"))
            self._joint = b",\n"

    def copy(self, part: BinaryIO, layout: Layout) -> None:
        for line in part:
            if line.startswith(b"{"):
                self.write(line.rstrip(b",\n") + b"\n")

    def finish(self) -> None:
        self.stream.write(b"\n]\n")


class JsonDocument(RecordFormat):
    """Its records are the items of the first list on the field's path, or else whole objects."""

    name = "JSON"
    suffixes = (".json",)
    writer = _ArrayWriter

    @staticmethod
    def claims(file: InputFile) -> bool:
        return is_json_document(file.opening, file.source, file.options.field)

    def batches(self) -> Iterator[Batch]:
        if self.options.field is None:
            raise InputError(
                f"{self.source}: this is JSON. Name the field that holds the text with --field. "
                f"It has: {listing(_first_paths(self.file.opening))}."
            )
        layout = Layout(JsonDocument, self.source, header=b"[")
        if self.options.wants_json_lines:
            layout = Layout(JsonLines, self.source)
        field, stream = str(self.options.field), RecordStream(self.file)
        batch, end = _ValueBatch(layout, self.options), lines.BLOCK_BYTES
        lacking, has_text = None, False
        for number, (record, path) in enumerate(stream.records(field), 1):
            place = f"{self.source}, record {number}"
            if isinstance(record, str):
                record = {path: record}
            try:
                batch.add(record, batch.text_of(record, path, place), number, place)
                has_text = True
            except InputError as error:
                if isinstance(error, MissingFieldError) and path != field:
                    # A chat's list of messages also holds photos, calls and the like.
                    lacking = lacking or error
                    batch.add(record, b"", number, place)
                else:
                    batch.reject(error)
            if stream.bytes_read >= end:
                yield batch
                batch, end = _ValueBatch(layout, self.options), stream.bytes_read + 1
        if lacking and not has_text:
            batch.reject(InputError(f"{lacking} Start it with the list's name, as {field!r} does."))
        yield batch


class _ValueBatch(FilledBatch):
    """A record's number stands for its line."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        super().__init__(layout, options)
        self._records: list[Any] = []

    def text_of(self, record: Any, path: str, place: str) -> bytes:
        import msgspec

        if not isinstance(record, dict):
            raise InputError(f"{place}: this is not a JSON object or a string. Mend or remove it.")
        text = field_text(record, path, place, self.options)
        if lines.INVALID in (msgspec.json.encode(record) if self.options.added else text):
            raise InputError(
                f"{place}: this has a lone surrogate, or is not valid "
                f"{self.options.encoding.upper()}. To read past that, use --errors replace."
            )
        return text

    def add(self, record: dict[str, Any], text: bytes, number: int, place: str) -> None:
        if self.options.by:
            self._keys.append(record_key(record, self.options.by, place))
        self._texts[number] = text
        if self.options.added:
            refuse_taken_names(record, self.options.added, place)
            self._records.append(record)

    def written(self, kept: Mask, added: Columns) -> bytes:
        return json_records(compress(self._records, kept.tolist()), self.options.added, added)


def _first_paths(opening: str) -> list[str]:
    """The fields that the start of a file shows. Any name will do for an array of strings."""
    import ijson

    paths: dict[str, None] = {}
    with suppress(ijson.JSONError, ValueError, ArithmeticError):
        for prefix, event, _ in ijson.parse(opening[:8192].encode(), multiple_values=True):
            if event == "string":
                paths[".".join(key for key in prefix.split(".") if key != "item") or "text"] = None
    return list(paths)
