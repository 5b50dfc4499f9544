"""The texts to classify, each as one document: a line, a record, a sentence or a whole file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from onegin.system.progress import stage
from onegin.text.block import SENTENCE_END, Block, whole_sentences
from onegin.text.read.corpus import FILES, AnyCorpus, FileCorpus, as_rows
from onegin.text.read.files import OnRead
from onegin.text.read.formats import open_records
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.plain_lines import LineBatch, PlainLines
from onegin.text.read.records import Batch, RecordFormat, Skipped


@dataclass(frozen=True)
class Texts:
    """A parsed batch, and the text of each of its good records."""

    batch: Batch
    texts: list[bytes]

    def block(self) -> Block:
        return self.batch.as_block(self.texts) if self.texts else Block(b"")


def file_texts(corpus: FileCorpus, options: ReadOptions, on_read: OnRead | None) -> Iterator[Texts]:
    skipped = Skipped()
    for path in corpus.files:
        with open_records(path, options, on_read) as records:
            for batch in _batches(records):
                texts = batch.parse()
                skipped.add(Skipped(len(batch.bad), len(texts), next(iter(batch.bad), "")))
                yield Texts(batch, texts)
    skipped.report()


def _batches(records: RecordFormat) -> Iterator[Batch]:
    """Plain text has no records of its own, so `split` says what a text is."""
    split = records.options.split
    if not isinstance(records, PlainLines) or split not in ("sentences", "documents"):
        yield from records.batches()
        return
    as_lines, is_empty = replace(records.options, split="lines"), True
    for block in whole_sentences(records.blocks()):
        is_empty = False
        yield LineBatch(replace(block, lines=int(np.min(block.lines))), as_lines)
    if is_empty and split == "documents":  # An empty file keeps its place among the results.
        yield LineBatch(Block(b"\n", records.source), as_lines)


def text_blocks(corpus: AnyCorpus) -> Iterator[Block]:
    """Blocks with a document for each text."""
    with stage("Classifying", corpus.size) as advance:
        yield from _blocks(corpus, advance)


def _blocks(corpus: AnyCorpus, on_read: OnRead | None) -> Iterator[Block]:
    if isinstance(corpus, FileCorpus) and corpus.by:
        yield from whole_sentences(corpus.blocks(on_read))
        return
    if isinstance(corpus, FileCorpus):
        yield from (each.block() for each in file_texts(corpus, corpus.options, on_read))
        return
    for block in whole_sentences(replace(corpus, file_blocks=_item_blocks).blocks(on_read)):
        if block.has_records:
            yield block
        else:
            count = block.text.count(SENTENCE_END if block.tokenized else b"\n")
            yield replace(block, documents=range(count), has_records=True)


def _item_blocks(item: object, on_read: OnRead | None) -> Iterator[Block] | None:
    return _blocks(as_rows(item), on_read) if isinstance(item, FILES) else None
