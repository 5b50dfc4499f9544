"""Plain text. As records, its lines are the documents; as sentences, the whole file is one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from onegin.errors import InputError, warn
from onegin.system.arrays import I64, Mask
from onegin.text.block import HELD_BYTES, Block
from onegin.text.line_ends import line_feed_places
from onegin.text.read.count_rows import check_is_not_counts
from onegin.text.read.documents import as_one_sequence, prose_blocks
from onegin.text.read.input_file import InputFile, ReadOptions, whole_records
from onegin.text.read.json_lines import JsonLines, json_values, with_members
from onegin.text.read.records import Batch, Columns, Layout, RecordFormat
from onegin.text.read.wrapping import looks_wrapped

_BATCH_LINES = 1 << 15
_LONG_RUN = 8  # Fewer empty lines in a row cost less to score than to look for.


class PlainLines(RecordFormat):
    name = "plain text"
    is_splittable = True

    @staticmethod
    def claims(file: InputFile) -> bool:
        return True

    def batches(self) -> Iterator[Batch]:
        return self._line_batches(self._checked_blocks())

    def _line_batches(self, blocks: Iterator[Block]) -> Iterator[Batch]:
        blocks = whole_records(blocks, self.options)
        if not self.options.drops_empty:
            blocks = (part for block in blocks for part in _with_few_lines(block))
        return (LineBatch(block, self.options) for block in blocks)

    def unbroken_batches(self) -> Iterator[Batch]:
        """A file of wrapped prose is one record, as is any that is split into documents."""
        blocks, options = self._checked_blocks(), self.options
        if options.split != "documents" and not options.asked_for_lines:
            self.is_wrapped, blocks = looks_wrapped(blocks, lambda block: block.text)
        if self.is_wrapped:
            warn("a file of wrapped prose is one document. For a line each, use --split lines.")
        if self.is_wrapped or options.split == "documents":
            return iter([_FileBatch(self._whole(blocks), options)])
        return self._line_batches(blocks)

    def _whole(self, blocks: Iterator[Block]) -> Block:
        text = bytearray()
        for block in blocks:
            text += block.text
            if len(text) > HELD_BYTES:
                raise InputError(
                    f"{self.source}: this is over the limit of {HELD_BYTES >> 20} MB for one "
                    "document. Split the file, or use --split lines."
                )
        return Block(bytes(text), self.source)

    def blocks(self) -> Iterator[Block]:
        # No line is held whole here, so its length has no limit.
        blocks = self._checked_blocks()
        if self.options.split == "documents":
            return as_one_sequence(blocks)
        if self.options.split is None:
            self.is_wrapped, blocks = looks_wrapped(blocks, lambda block: block.text)
        if self.options.split == "sentences" or self.is_wrapped:
            return prose_blocks(blocks, self.source)
        return blocks

    def _checked_blocks(self) -> Iterator[Block]:
        if not self.options.is_word_list:
            check_is_not_counts(
                self.file.opening.encode(), self.source, self.options.asked_for_lines
            )
        return self.file.text_blocks()


def _with_few_lines(block: Block) -> Iterator[Block]:
    """Each line that is written back costs some hundred bytes, even an empty one."""
    ends = line_feed_places(block.text) + 1
    cuts = [0, *ends[_BATCH_LINES - 1 : -1 : _BATCH_LINES].tolist(), len(block.text)]
    for number, (start, stop) in enumerate(pairwise(cuts)):
        yield replace(block, text=block.text[start:stop], lines=block.lines + number * _BATCH_LINES)


class LineBatch(Batch):
    """The lines of one block, from a file or from strings."""

    def __init__(self, block: Block, options: ReadOptions) -> None:
        format = JsonLines if options.lines_as_json else PlainLines
        super().__init__(Layout(format, block.source or "the corpus"), options)
        self._block = block
        self._texts: list[bytes] = []

    def parse(self) -> list[bytes]:
        text, first = self._block.text, int(self._block.lines)
        if self.has_invalid_bytes(text):
            self._texts = self.good_texts(text.split(b"\n")[:-1], first, self.decoded)
        elif self.options.drops_empty and b"\n" * _LONG_RUN in text:
            self._texts, places = _filled_lines(text)
            self.lines = first + places
            self.empty = len(text) - sum(map(len, self._texts)) - len(self._texts)
        else:
            self._texts = text.split(b"\n")[:-1]
            self.lines = np.arange(first, first + len(self._texts), dtype=np.int64)
        return self._texts

    def written(self, kept: Mask, added: Columns) -> bytes:
        texts = compress(self._texts, kept.tolist())
        if not self.options.lines_as_json:
            return b"\n".join([*texts, b""])
        strings = json_values([text.decode() for text in texts])
        return with_members([b'{"text": ' + text for text in strings], self.options.added, added)


class _FileBatch(LineBatch):
    """All of a file as one record."""

    def parse(self) -> list[bytes]:
        text = self._block.text
        self._texts = self.good_texts([text.removesuffix(b"\n")] if text else [], 1, self.decoded)
        return self._texts


def _filled_lines(text: bytes) -> tuple[list[bytes], I64]:
    """The lines that are not empty, and their places among all. No object is made for the rest."""
    is_filled = np.frombuffer(text, np.uint8) != ord("\n")
    starts, ends = np.flatnonzero(np.diff(is_filled, prepend=False)).reshape(-1, 2).T
    lines = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    # Whatever comes before a line's end, and is in no line, is the end of an earlier one.
    return lines, ends - np.cumsum(ends - starts)
