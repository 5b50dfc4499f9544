"""One output from the records of any number of files, in their own format."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from onegin.errors import InputError, OptionError, file_errors
from onegin.system.arrays import Mask
from onegin.system.output import content_suffix, names_folder, replacing
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.formats import FORMATS
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.partitions import Partitions
from onegin.text.read.records import Batch, Columns, Layout, RecordFormat, Writer
from onegin.text.read.sniff import is_json_lines_name


def format_named(output: str) -> type[RecordFormat] | None:
    """The format that this name promises, if any."""
    return next((format for format in FORMATS if content_suffix(output) in format.suffixes), None)


def options_for_writing(
    corpus: AnyCorpus, output: str, added: tuple[str, ...], prefix: str
) -> ReadOptions:
    """How to read records that will go to `output`, with these fields added after `prefix`."""
    if not (isinstance(prefix, str) and prefix.isprintable()):
        raise OptionError(f"prefix must be the start of a field's name, not {prefix!r}.")
    options = ReadOptions()
    if isinstance(corpus, FileCorpus):
        if corpus.by:
            raise OptionError(
                "each record is judged and written by itself here, so rows cannot be joined. "
                "Leave out --by, or use `onegin score` for each sequence's score."
            )
        options = corpus.options
        if not names_folder(output):  # A folder keeps the folders that hold these columns.
            options = replace(options, partitions=Partitions(corpus.named, corpus.files))
    return replace(
        options,
        added=tuple(prefix + name for name in added),
        wants_json_lines=is_json_lines_name(output),
    )


def check_layout(layout: Layout, first: Layout | None, output: str) -> None:
    """Refuse a file that cannot go into this output, which began with `first`."""
    if format_named(output) and content_suffix(output) not in layout.format.suffixes:
        raise OptionError(
            f"{output}: the output keeps its input's format, and {layout.source} gives "
            f"{layout.format.name}. Give the output a name that suits that."
        )
    if first is None or layout is first or layout == first:
        return
    fault = f"this is {layout.format.name}, unlike"
    if layout.format is first.format:
        fault = "its columns differ from those of"
    raise InputError(
        f"{layout.source}: {fault} {first.source}, so they cannot share an output. "
        f"{layout.format.unlike_advice}"
    )


class RecordOutput:
    """Takes the layout of the first records that it is given."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.writer: Writer | None = None
        self._stream = stream
        self._name = name

    @property
    def layout(self) -> Layout | None:
        return self.writer.layout if self.writer else None

    def write(self, batch: Batch, kept: Mask, added: Columns) -> None:
        """Add a parsed batch's good records where `kept`."""
        self._writer_for(batch.layout).write(batch.written(kept, added))

    def write_lines(self, layout: Layout, lines: bytes) -> None:
        """Add lines that are already in the layout's format."""
        self._writer_for(layout).write(lines)

    def copy(self, layout: Layout, path: str) -> None:
        """Add the records in a file that another RecordOutput made."""
        with file_errors(path, "read"):
            part = Path(path).open("rb")  # noqa: SIM115
        with part:
            self._writer_for(layout).copy(part, layout)

    def _writer_for(self, layout: Layout) -> Writer:
        check_layout(layout, self.layout, self._name)
        if self.writer is None:
            if layout.format.is_binary and self._stream.isatty():
                raise OptionError(
                    f"this would print {layout.format.name} on the terminal. Name a file with -o."
                )
            self.writer = layout.format.writer(self._stream, layout)
        return self.writer


@contextmanager
def open_output(path: str, name: str) -> Iterator[RecordOutput]:
    """Write `path`, whole or not at all. It is the output `name`, or a part to go into that."""
    with replacing(path) as stream:
        output = RecordOutput(stream, name)
        try:
            yield output
            if output.writer:
                output.writer.finish()
            elif path == name and (format := format_named(name)) and format.is_binary:
                raise InputError(
                    f"{name}: the input is empty, so there are no columns to write as "
                    f"{format.name}. Check the input: even with no rows, such a file is "
                    "not empty."
                )
        finally:
            if output.writer:
                with suppress(OSError):
                    output.writer.close()
