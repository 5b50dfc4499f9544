"""JSON Lines. Fields are spliced into each line, so no number or escape is ever respelled."""

import json
from itertools import compress

import orjson

from onegin.arrays import F64, Mask
from onegin.errors import InputError
from onegin.filtering.batch import INVALID, Batch, Layout, Options
from onegin.text.block import Block
from onegin.text.documents import valid_text
from onegin.text.records import field_text, json_fields

_value_at = json.JSONDecoder(strict=False).raw_decode


class JsonBatch(Batch):
    def __init__(self, block: Block, layout: Layout, options: Options) -> None:
        super().__init__(layout, options)
        self._block = block
        self._lines: list[bytes] = []
        self._with_old_fields: list[int] = []

    def parse(self) -> list[str]:
        field, (perplexity, oov_rate) = self.options.field, self.options.added
        suspect = self.options.skip_bad and INVALID in self._block.text
        texts: list[str] = []
        for number, line in enumerate(self._block.text.split(b"\n")[:-1], int(self._block.lines)):
            try:
                fields = orjson.loads(line)
                text = fields[field]
            except (ValueError, LookupError, TypeError):
                text = None
            if type(text) is not str or suspect:
                if (record := self._parse_with_care(line, number)) is None:
                    continue
                fields, text = record
            if perplexity in fields or oov_rate in fields:
                self._with_old_fields.append(len(texts))
            texts.append(text)
            self._lines.append(line)
        self.replaces = bool(self._with_old_fields)
        return texts

    def _parse_with_care(self, line: bytes, number: int) -> tuple[dict[str, object], str] | None:
        """As `read` does, which takes more than orjson (NaN, raw tabs), and says what is wrong."""
        source, options = self.layout.source, self.options
        try:
            self.check_decoded(line, number)
            if (fields := json_fields(line.decode(), source, number)) is not None:
                text = field_text(fields, options.field or "", source, number)
                return fields, valid_text(text, source, number, options.errors)
        except InputError as error:
            self.reject(error)
        return None

    def written(self, kept: Mask, values: tuple[F64, F64]) -> bytes:
        for index in self._with_old_fields:
            if kept[index]:
                self._lines[index] = _without(self._lines[index], self.options.added)
        return with_fields(list(compress(self._lines, kept.tolist())), self.options.added, values)


def with_fields(objects: list[bytes], names: tuple[str, str], values: tuple[F64, F64]) -> bytes:
    """A line for each object, none of which is empty, with two more members at its end."""
    if not objects:
        return b""
    first, second = (b", %b: " % orjson.dumps(name) for name in names)
    parts = [b"", first, b"", second, b"", b"}\n"] * len(objects)
    parts[0::6] = [line.rstrip()[:-1] for line in objects]
    # Ten times as fast as repr, and it writes null for NaN and infinity.
    parts[2::6], parts[4::6] = (orjson.dumps(v.tolist())[1:-1].split(b",") for v in values)
    return b"".join(parts)


def _without(line: bytes, names: tuple[str, str]) -> bytes:
    """A valid object without these members. The others keep their spelling."""
    text, members, end = line.decode(), [], 0
    while text[start := _next_value(text, end)] != "}":
        name, end = _value_at(text, start)
        end = _value_at(text, _next_value(text, end, ":"))[1]
        if name not in names:
            members.append(text[start:end])
    return f"{{{', '.join(members)}}}".encode()


def _next_value(text: str, start: int, marks: str = "{,") -> int:
    while text[start] in " \t" or text[start] in marks:
        start += 1
    return start
