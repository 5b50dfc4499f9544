"""The runs of tokens that documents share with an indexed corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onegin.errors import InputTypeError, OptionError, whole_number
from onegin.kinds.index._windows import Windows
from onegin.kinds.index.suffix_backend import SuffixBackend
from onegin.query.engine import Engine
from onegin.system.arrays import F64, I64, U32, Mask
from onegin.text.block import HELD_BYTES, Block, whole_sentences
from onegin.text.ids import BOS_ID, EOS_ID, START_ID
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.documents import document_block
from onegin.text.read.formats import open_records
from onegin.text.read.records import Batch, Skipped

MAX_RUN = 10_000  # for n: each match is confirmed token by token


class Overlap(NamedTuple):
    """What one document shares with an index."""

    share: float
    """Of its tokens, those that lie in a run of n or more that the index holds."""
    longest: int
    """The number of tokens in `passage`."""
    passage: str
    """Its longest stretch whose every n-gram the index holds, rebuilt from tokens; or ""."""


@dataclass(frozen=True)
class Overlaps:
    """The fields of `Overlap`, with an entry for each of some documents."""

    share: F64
    longest: I64
    passage: NDArray[np.object_]

    @classmethod
    def none(cls, count: int) -> "Overlaps":
        return cls(np.zeros(count), np.zeros(count, np.int64), np.full(count, "", object))

    def __iter__(self) -> Iterator[Overlap]:
        return map(Overlap, self.share.tolist(), self.longest.tolist(), self.passage.tolist())


def checked_run(n: int) -> int:
    return whole_number("n", n, 1, MAX_RUN)


def refuse_sentences(corpus: FileCorpus) -> None:
    if corpus.split == "sentences":
        raise OptionError(
            "a quotation may cross sentences, so documents are not split into them here. "
            "Leave out --split, or use --split lines to make each line of text a document."
        )


class OverlapFinder:
    """Markers are dropped on both sides, since a quotation need not keep its source's lines.

    The suffix array stops at each sentence's end, so the n-grams are put in a table of their own.
    """

    def __init__(self, engine: Engine[SuffixBackend], n: int) -> None:
        self._n = checked_run(n)
        self._engine = engine
        engine.verify_checksum()
        packed = engine.backend.layout.sorted.text
        ids = packed.between(0, len(packed))
        self._windows = Windows(ids[~_is_marker(ids)], self._n)

    def in_corpus(self, corpus: AnyCorpus) -> Iterator[Overlap]:
        if isinstance(corpus, FileCorpus) and not corpus.by:
            yield from self._in_files(corpus)
            return
        for block in whole_sentences(corpus.blocks(), HELD_BYTES):
            if block.source and not isinstance(corpus, FileCorpus):
                raise InputTypeError(
                    "each document in an iterable must be a string or a list of tokens. "
                    "For files, use onegin.read(*paths)."
                )
            yield from self._in_lines(block)

    def _in_files(self, corpus: FileCorpus) -> Iterator[Overlap]:
        refuse_sentences(corpus)
        skipped = Skipped()
        for path in corpus.files:
            with open_records(path, corpus.options) as records:
                for batch in records.unbroken_batches():
                    texts = batch.parse()
                    skipped.add(Skipped(len(batch.bad), len(texts), next(iter(batch.bad), "")))
                    yield from self.in_records(batch, texts)
        skipped.report()

    def in_records(self, batch: Batch, texts: list[bytes]) -> Overlaps:
        """`texts` are what the batch's `parse` gave."""
        if not texts:
            return Overlaps.none(0)
        joined = b"".join(texts)
        split = "documents" if b"\n" in joined or b"\r" in joined else "lines"
        return self._in_lines(document_block(texts, split, batch.layout.source, batch.lines))

    def _in_lines(self, block: Block) -> Overlaps:
        self._engine.require_unchanged()
        encoded = self._engine.encoder.block(block, bos=True, eos=False)
        markers = np.flatnonzero(_is_marker(encoded.ids))
        opens = (encoded.ids[markers] == BOS_ID) & ~np.isin(markers, encoded.inner_starts)
        ids = np.delete(encoded.ids, markers)
        # Where each document starts in `ids`, and then the end.
        edges = np.append((markers - np.arange(len(markers)))[opens], len(ids))
        starts = self._windows.starts_in(ids)
        documents = edges.searchsorted(starts, "right") - 1
        is_inside = starts + self._n <= edges[documents + 1]
        return self._summed(ids, np.diff(edges), starts[is_inside], documents[is_inside])

    def _summed(self, ids: U32, sizes: I64, starts: I64, documents: I64) -> Overlaps:
        """From each document's size, and where each shared n-gram starts, and in which document."""
        found, n = Overlaps.none(len(sizes)), self._n
        if not len(starts):
            return found
        # An n-gram covers the tokens from its start to the next one's, and n at most.
        covered = np.minimum(np.diff(starts, append=len(ids)), n)
        found.share[:] = np.bincount(documents, covered, len(sizes)) / np.maximum(sizes, 1)

        is_new = (np.diff(starts, prepend=-2) > 1) | (np.diff(documents, prepend=-1) > 0)
        firsts = np.flatnonzero(is_new)  # the n-grams that open a stretch
        lengths = np.diff(firsts, append=len(starts)) + n - 1
        ranked = np.lexsort((-lengths, documents[firsts]))
        quoting, best = np.unique(documents[firsts[ranked]], return_index=True)
        lexicon, tokenizer = self._engine.backend.vocab.lexicon, self._engine.encoder.tokenizer
        for document, stretch in zip(quoting.tolist(), ranked[best].tolist(), strict=True):
            start, length = starts[firsts[stretch]], lengths[stretch]
            found.longest[document] = length
            words = lexicon.words(ids[start : start + length])
            found.passage[document] = tokenizer.detokenize(words)
        return found


def _is_marker(ids: U32) -> Mask:
    is_marker: Mask = (ids == BOS_ID) | (ids == EOS_ID) | (ids == START_ID)
    return is_marker
