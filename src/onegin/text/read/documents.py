"""Documents to sentences: prose files, and the texts of records."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from onegin.errors import InputError
from onegin.system.arrays import I64
from onegin.text.block import Block
from onegin.text.line_ends import line_feed_places, with_line_feeds, without_boms
from onegin.text.read.prose import Sentence, SentenceSplitter

# Each line takes tens of bytes to place and to score, even if it is blank.
RECORD_LINES = 4_000_000


def prose_blocks(blocks: Iterable[Block], source: str) -> Iterator[Block]:
    """The sentences in the lines of one file."""
    documents: tuple[int, ...] = (0,)
    for sentences in filter(None, _prose_sentences(blocks)):
        lines, texts = zip(*sentences, strict=True)
        text = "\n".join([*texts, ""]).encode()
        yield Block(text, source, np.array(lines, np.int64), documents)
        documents = ()


def _prose_sentences(blocks: Iterable[Block]) -> Iterator[list[Sentence]]:
    splitter = SentenceSplitter()
    for block in blocks:
        yield list(splitter.feed(block.text.decode(), int(block.lines), block.continued))
    yield list(splitter.finish())


def as_one_sequence(blocks: Iterable[Block]) -> Iterator[Block]:
    """The lines of one file as a single sentence, in pieces so that it need not fit in memory."""
    held, joint = None, b""
    for block in blocks:
        if text := _unbroken(block.text):
            if held is None:
                held = Block(text, block.source, block.lines, (0,))
            else:
                yield replace(held, unfinished=True)
                held = Block(joint + text, block.source, held.lines, continued=True)
        joint = b"" if block.unfinished else b" "
    if held is not None:
        yield replace(held, text=held.text + b"\n")


def _unbroken(text: bytes) -> bytes:
    """One space for each run of line ends inside the text."""
    return b" ".join(filter(None, text.split(b"\n")))


def document_block(texts: list[bytes], split: str | None, source: str, lines: I64) -> Block:
    """Each text as a document of one sentence or more, which are all placed on its line."""
    if max(map(len, texts), default=0) > RECORD_LINES:
        _check_line_counts(texts, source, lines)
    text = b"\n".join([*texts, b""])
    if b"\n\n" in text or b"\r" in text:
        # A line end that closes a text starts no blank sentence, as at the end of a file.
        texts = [each.removesuffix(b"\n").removesuffix(b"\r") for each in texts]
        text = b"\n".join([*texts, b""])
    if split in ("sentences", "documents") or b"\r" in text or without_boms(text) != text:
        texts = [_sentence_lines(each, split) for each in texts]
        text = b"\n".join([*texts, b""])
    # A document starts at the first sentence that ends at or after its own first byte.
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    edges = np.searchsorted(line_feed_places(text), np.append(0, ends))
    return Block(
        text, source, np.repeat(lines, np.diff(edges)), edges[:-1].tolist(), has_records=True
    )


def _check_line_counts(texts: list[bytes], source: str, lines: I64) -> None:
    for text, line in zip(texts, lines, strict=True):
        if max(text.count(b"\n"), text.count(b"\r")) > RECORD_LINES:
            raise InputError(
                f"{source}, line {line}: this record's text is over the limit of "
                f"{RECORD_LINES:,} lines. Split it into several records."
            )


def _sentence_lines(text: bytes, split: str | None) -> bytes:
    """A document's sentences, with a line feed between each two."""
    text = without_boms(with_line_feeds(text))
    if split == "documents":
        return _unbroken(text)
    if split != "sentences":
        return text
    return "\n".join(sentences_in(text.decode())).encode()


def sentences_in(prose: str) -> list[str]:
    splitter = SentenceSplitter()
    return [sentence for _, sentence in (*splitter.feed(prose + "\n", 1), *splitter.finish())]
