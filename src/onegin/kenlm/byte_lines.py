"""Text as KenLM's programs take it: lines of bytes, in any encoding that has ASCII's spaces."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from onegin.errors import InputError, warn
from onegin.text.block import Block
from onegin.text.line_ends import without_boms
from onegin.text.read.corpus import FileCorpus, as_files, read
from onegin.text.read.files import OnRead, open_bytes, source_name
from onegin.text.read.lines import line_blocks
from onegin.text.read.records import Skipped
from onegin.text.read.sniff import check_is_not_arpa
from onegin.text.tokenize.splitter import FIRST_RULES
from onegin.text.tokenize.tokenizer import Tokenizer, with_rules

# The literal comes first, so that the search can skip to it.
_MARKER = re.compile(rb"<(?<![^\s\0]<)(?:/?s|unk)>(?![^\s\0])")


@dataclass(frozen=True)
class ByteLines(FileCorpus):
    """Every line is a sentence, even a blank one. Blocks need not be valid UTF-8."""

    decoded: bool = False

    def _file_blocks(self, path: str, on_read: OnRead | None, skipped: Skipped) -> Iterator[Block]:
        source = source_name(path)
        with open_bytes(path, on_read) as stream:
            blocks = line_blocks(stream, source, self.encoding, self.errors)
            for first in itertools.islice(blocks, 1):
                check_is_not_arpa(first.text, source)
                for block in itertools.chain([first], blocks):
                    yield block if self.decoded else _as_stored(block)


@dataclass(frozen=True)
class TrainingLines(ByteLines):
    """The same, without markers, which lmplz either refuses or skips."""

    skip_markers: bool = False

    def blocks(self, on_read: OnRead | None = None) -> Iterator[Block]:
        skipped = 0
        for block in super().blocks(on_read):
            if found := _MARKER.search(block.text):
                if not self.skip_markers:
                    line = block.lines + block.text.count(b"\n", 0, found.start())
                    raise InputError(
                        f"{block.source}, line {line}: lmplz takes no {found[0].decode()} in its "
                        "text. Add --skip_symbols to drop the markers, or use `onegin train`."
                    )
                text, count = _MARKER.subn(b"", block.text)
                block, skipped = dataclasses.replace(block, text=text), skipped + count
            yield block
        if skipped:
            warn(f"skipped {skipped:,} of the markers <s>, </s> and <unk>.")


def byte_lines(path: str, encoding: str | None) -> ByteLines:
    """With no `encoding`, the bytes stay as they are. With one, they become UTF-8."""
    plain = as_files(read(path, encoding=encoding or "latin-1", keep_empty=True))
    return ByteLines(**dataclasses.asdict(plain), decoded=bool(encoding))


def training_lines(path: str, encoding: str | None, skip_markers: bool) -> TrainingLines:
    fields = dataclasses.asdict(byte_lines(path, encoding))
    return TrainingLines(**fields, skip_markers=skip_markers)


def plain_tokenizer() -> Tokenizer:
    """Splits as KenLM and SRILM do: <SOS> is a word like any other, and a line is one sentence."""
    return with_rules(Tokenizer("ascii-whitespace"), FIRST_RULES)


def words_of(text: bytes) -> list[bytes]:
    return text.replace(b"\0", b" ").split()


def _as_stored(block: Block) -> Block:
    """Undo the reading as Latin-1, which takes any byte but cannot see a byte order mark."""
    if block.text.isascii():
        return block
    text = without_boms(block.text.decode().encode("latin-1"), not block.continued)
    return dataclasses.replace(block, text=text)
