"""The records in a JSON file of any size, parsed one at a time."""

import re
from collections.abc import Generator, Iterator
from typing import Any

from onegin.errors import InputError
from onegin.text.read import lines
from onegin.text.read.input_file import InputFile, check_record_size

Record = tuple[Any, str]
"""A parsed value, and what is left of the field's path inside it."""
_STREAMED = object()  # stands for a value whose records have been given out
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_UP_TO_A_STRING_END = re.compile(rb'(?:[^"]*+%b)++' % _STRING, re.DOTALL)
# A string that is never closed takes the rest, so that no later quote starts another search.
_STRING_OR_NAN = re.compile(rb'(%b|".*)|NaN|-?Infinity' % _STRING, re.DOTALL)
# Escaped backslashes and whole pairs are matched only to be passed over.
_LONE_SURROGATE = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f][0-9a-f]{2}))")


class RecordStream:
    """Builds one record at a time from ijson's events."""

    def __init__(self, file: InputFile) -> None:
        self.bytes_read = 0
        self._file = file
        self._record_start = 0
        self._events = self._parse()

    def records(self, field: str) -> Iterator[Record]:
        import ijson

        count = 0
        try:
            for event, value in self._events:
                for record in self._within(event, value, field):
                    count, self._record_start = count + 1, self.bytes_read
                    yield record
        except InputError:
            raise
        except (ijson.JSONError, ValueError, ArithmeticError, RecursionError) as error:
            raise InputError(
                f"{self._file.source}, record {count + 1}: not valid JSON, or nested too deeply. "
                "If the file is cut off, fetch it again. `jq .` shows the place."
            ) from error

    def _within(self, event: str, value: Any, field: str) -> Iterator[Record]:
        """The records in one of the file's outermost values."""
        whole = yield from self._descend(event, value, field)
        if whole is not _STREAMED:
            yield whole, field

    def _descend(self, event: str, value: Any, path: str) -> Generator[Record, None, Any]:
        """Yield the items of the first list on the path. With no such list, return the value."""
        if event == "start_array":
            while (item := next(self._events))[0] != "end_array":
                yield self._value(*item), path
            return _STREAMED
        if event != "start_map":
            return value
        step, _, rest = path.partition(".")
        members = {}
        while (key := next(self._events)[1]) is not None:
            if key == step and rest:
                members[key] = yield from self._descend(*next(self._events), rest)
            else:
                members[key] = self._value(*next(self._events))
        return _STREAMED if members.get(step) is _STREAMED else members

    def _value(self, event: str, value: Any) -> Any:
        if event == "start_map":
            value = {}
            while (key := next(self._events)[1]) is not None:
                value[key] = self._value(*next(self._events))
        elif event == "start_array":
            value = []
            while (item := next(self._events))[0] != "end_array":
                value.append(self._value(*item))
        return value

    def _parse(self) -> Iterator[tuple[str, Any]]:
        import ijson

        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for piece in self._pieces():
                parser.send(_made_strict(piece, self._file.options.errors))
                yield from events
                events.clear()
            parser.close()
        except ijson.JSONError:
            yield from events  # so that the fault is placed in its own record
            raise
        yield from events

    def _pieces(self) -> Iterator[bytes]:
        """The file's text, cut only outside strings."""
        waiting, left_over = bytearray(), 0
        for block in self._file.text_blocks():
            self.bytes_read += len(block.text)
            check_record_size(
                self.bytes_read - self._record_start,
                block.source,
                int(block.lines),
                self._file.options,
            )
            waiting += block.text
            # A long string is scanned again only when it has doubled, which keeps this linear.
            if len(waiting) >= 2 * left_over:
                if whole := _UP_TO_A_STRING_END.match(waiting):
                    yield bytes(waiting[: whole.end()])
                    del waiting[: whole.end()]
                left_over = len(waiting)
        if waiting:
            yield bytes(waiting)


def _made_strict(piece: bytes, errors: str) -> bytes:
    """ijson refuses the NaN that Python writes, and garbles lone surrogates."""

    def stand_in(found: re.Match[bytes]) -> bytes:
        if found[1] is None:
            return found[0]
        if errors == "strict":
            return lines.INVALID
        return chr(int(found[1], 16)).encode(errors=errors).replace(b"\\", b"\\\\")

    if b"NaN" in piece or b"Infinity" in piece:
        piece = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", piece)
    return _LONE_SURROGATE.sub(stand_in, piece)
