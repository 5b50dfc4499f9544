"""JSON Lines. Fields are spliced into each line, so no number or escape is ever respelled.

Every input is shown to this format, so msgspec is imported only where it is used. That saves a
twenty-fifth of the start-up of scoring plain text.
"""

import json
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from onegin.errors import InputError
from onegin.system.arrays import Mask
from onegin.text.block import Block
from onegin.text.read.input_file import InputFile, ReadOptions, whole_records
from onegin.text.read.json_fields import field_text, record_key
from onegin.text.read.records import (
    Batch,
    Columns,
    Key,
    Layout,
    RecordFormat,
    listing,
    refuse_taken_names,
)
from onegin.text.read.sniff import JSON_OBJECT, is_json_document, is_json_lines_name

# Real dumps hold NaN, and raw tabs in their strings, which msgspec refuses.
_LENIENT = json.JSONDecoder(strict=False)


class JsonLines(RecordFormat):
    name = "JSON Lines"
    suffixes = (".jsonl", ".ndjson", ".json")

    @staticmethod
    def claims(file: InputFile) -> bool:
        if is_json_document(file.opening, file.source, file.options.field):
            return False
        if file.options.field is None:
            return bool(_first_names(file.opening))
        first = file.opening.partition("\n")[0].strip()
        is_named = is_json_lines_name(file.source)
        return is_named or first in ("{", "{}") or JSON_OBJECT.match(first) is not None

    def batches(self) -> Iterator[Batch]:
        if self.options.field is None:
            raise InputError(
                f"{self.source}: this is JSON Lines. Name the field that holds the text with "
                f"--field. The first record has: {listing(_first_names(self.file.opening))}."
            )
        layout = Layout(JsonLines, self.source)
        for block in whole_records(self.file.text_blocks(), self.options):
            if not block.text.isspace():
                yield _JsonBatch(block, layout, self.options)


class _JsonBatch(Batch):
    def __init__(self, block: Block, layout: Layout, options: ReadOptions) -> None:
        import msgspec

        super().__init__(layout, options)
        self._not_parsed = (ValueError, RecursionError, msgspec.DecodeError)
        self._block = block
        self._first = int(block.lines)
        self._field = str(options.field)
        self._decode = _ordinary_decoder(self._field, options.added)
        self._records: list[bytes] = []  # one for each line
        self._keys: list[Key] = []

    def parse(self) -> list[bytes]:
        self._records = self._block.text.split(b"\n")[:-1]
        if not (self.options.by or self.has_invalid_bytes(self._block.text)):
            self.lines = self._first + np.arange(len(self._records), dtype=np.int64)
            # Most batches have only ordinary records, and then need no Python call for each.
            with suppress(*self._not_parsed):
                return [record.text.encode() for record in map(self._decode, self._records)]
        return self.good_texts(self._records, self._first, self._text_of)

    def _text_of(self, record: bytes, line: int) -> bytes | None:
        if not record:
            return None
        self.decoded(record, line)
        if not self.options.by:
            with suppress(*self._not_parsed):
                return str.encode(self._decode(record).text)
        if not record.decode().strip():
            return None
        place = f"{self.layout.source}, line {line}"
        fields = _json_object(record.decode(), place)
        refuse_taken_names(fields, self.options.added, place)
        text = field_text(fields, self._field, place, self.options)
        if self.options.by:
            self._keys.append(record_key(fields, self.options.by, place))
        return text

    def keys(self) -> list[Key]:
        return self._keys

    def written(self, kept: Mask, added: Columns) -> bytes:
        places = (self.lines[kept] - self._first).tolist()
        unclosed = [self._records[place].rstrip()[:-1] for place in places]
        return with_members(unclosed, self.options.added, added)


def json_values(values: list[Any]) -> list[bytes]:
    """Each value as JSON. This is ten times as fast as repr, and NaN and infinity become null."""
    import msgspec

    return msgspec.json.Encoder().encode_lines(values).split(b"\n")[:-1]


def json_records(
    records: Iterable[dict[str, Any]], names: Sequence[str], columns: Columns
) -> bytes:
    """Lines of JSON, from parsed records and the added columns."""
    import msgspec

    values = zip(records, *(column.tolist() for column in columns), strict=True)
    whole = [record | dict(zip(names, added, strict=True)) for record, *added in values]
    return msgspec.json.Encoder(decimal_format="number").encode_lines(whole)


def with_members(unclosed: list[bytes], names: Sequence[str], columns: Columns) -> bytes:
    """Lines of JSON, from objects that have a member or more, and lack their closing braces."""
    import msgspec

    # Each line is a row of parts. Filling them in by column is twice as fast as line by line.
    row = [b""]
    for name in names:
        row += [b", %b: " % msgspec.json.encode(name), b""]
    row.append(b"}\n")
    parts = row * len(unclosed)
    for place, items in enumerate([unclosed, *(json_values(each.tolist()) for each in columns)]):
        parts[2 * place :: len(row)] = items
    return b"".join(parts)


@cache
def _ordinary_decoder(field: str, added: tuple[str, ...]) -> Callable[[bytes], Any]:
    """Takes only strict JSON with a string in `field`, as `.text`, and no name in `added`.

    It builds no other value, which makes it several times as fast as parsing the whole record.
    """
    import msgspec

    absent = {f"added_{index}": name for index, name in enumerate(added)}
    members: list[Any] = [(name, msgspec.UnsetType, msgspec.UNSET) for name in absent]
    members.insert(0, ("text", str))
    try:
        record = msgspec.defstruct("Record", members, rename={"text": field, **absent}, gc=False)
    except ValueError:  # msgspec takes no name with a quote, a backslash or a control character.
        return msgspec.json.Decoder(msgspec.UnsetType).decode
    return msgspec.json.Decoder(record).decode


def _first_names(opening: str) -> list[str]:
    """The first record's names, if the first three whole lines are all objects; else none."""
    if not (start := JSON_OBJECT.match(opening)):
        return []
    try:
        objects = [_json_object(line, "") for line in opening.split("\n", 3)[:-1] if line.strip()]
    except InputError:
        return []
    return list(objects[0]) if objects else [start[1]]


def _json_object(line: str, place: str) -> dict[str, Any]:
    try:
        fields = _LENIENT.decode(line)
    except (ValueError, RecursionError) as error:
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{place}: not valid JSON{where}. Each line must hold one whole object: "
            "mend or remove this one."
        ) from error
    if not isinstance(fields, dict):
        raise InputError(
            f"{place}: {reprlib.repr(fields)} is not a JSON object. "
            "Each line must hold one: mend or remove this line."
        )
    return fields
