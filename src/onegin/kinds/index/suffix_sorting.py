"""A corpus to the arrays of an index."""

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from onegin.errors import InputError
from onegin.kinds.index import _sorting
from onegin.kinds.index._packed import pack
from onegin.kinds.index.layout import START_STRIDE, Layout, Places, SortedText
from onegin.system.arrays import I64, U32
from onegin.system.output import true_file
from onegin.system.progress import stage
from onegin.text.block import HELD_BYTES, Block, whole_sentences
from onegin.text.ids import BOS_ID, EOS_ID
from onegin.text.numbering import Encoder, Piece, refuse_lone_tokens, renumber, require_text
from onegin.text.read.corpus import AnyCorpus
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.vocabulary_limits import VocabularyLimits

MAX_TOKENS = 2**32 - 1  # with both markers of each sentence


def build(corpus: AnyCorpus, tokenizer: Tokenizer, threads: int, needs_sequences: bool) -> Layout:
    # Blank sentences are kept until their lines are known.
    encoder, origins, pieces = Encoder(tokenizer, keep_empty=True), _Origins(), list[Piece]()
    with stage("Reading", corpus.size) as advance:
        blocks = origins.watch(whole_sentences(corpus.blocks(advance), HELD_BYTES))
        for number, piece in enumerate(encoder.pieces(blocks, threads)):
            piece.ids = origins.note(number, piece, corpus.keep_empty)
            pieces.append(piece)
            if origins.tokens > MAX_TOKENS:
                raise InputError(
                    f"{corpus.name}: an index holds at most {MAX_TOKENS:,} tokens, with their "
                    "markers. Index the text in parts."
                )
    vocab, counts = encoder.settle(VocabularyLimits())
    require_text(corpus, origins.tokens)
    places = origins.places()
    if needs_sequences:
        refuse_lone_tokens(corpus, origins.tokens, len(places.lines))
    counts[[BOS_ID, EOS_ID]] = len(places.lines)
    with stage("Sorting", None):
        return Layout(vocab, sort(renumber(pieces, threads), counts), places)


def sort(ids: U32, counts: I64) -> SortedText:
    """`counts` says how often each id occurs."""
    buckets = np.concatenate([[0], counts.cumsum()]).astype(np.uint32)
    positions = _suffix_array(ids, buckets)
    lcp = _sorting.lcp_array(ids, positions)
    checkpoints = _sorting.checkpoints_of(lcp)
    return SortedText(pack(ids), pack(positions), buckets, lcp, checkpoints)


def _suffix_array(ids: U32, buckets: U32) -> U32:
    """Induced sorting (SA-IS), which takes linear time however much the text repeats itself.

    The order of all suffixes follows from that of the LMS ones, which are at most half of them.
    Those are sorted by their substrings and, if any tie, as the suffixes of a shorter text.
    """
    lms = _sorting.lms_positions(ids)
    in_order = lms.copy()
    _sorting.induce(ids, buckets, in_order)
    names, name_buckets = _sorting.name_substrings(ids, lms, in_order)
    if len(name_buckets) - 1 < len(names):
        in_order = lms[_suffix_array(names, name_buckets)]
    return _sorting.induce(ids, buckets, in_order)


class _Origins:
    """Gathers each sentence's start, line and source, as the blocks go by."""

    def __init__(self) -> None:
        self.tokens = self._sentences = 0
        self._blocks: dict[int, tuple[str, int | I64]] = {}
        self._starts: list[I64] = []
        self._lines: list[I64] = []
        self._names: list[str] = []
        self._first_sentences: list[int] = []

    def watch(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for number, block in enumerate(blocks):
            self._blocks[number] = block.source, block.lines
            yield block

    def note(self, number: int, piece: Piece, keep_empty: bool) -> U32:
        """Take in a block's ids, and give back those of the sentences that count."""
        source, lines = self._blocks.pop(number)
        ids = piece.ids
        starts = np.flatnonzero(ids == BOS_ID)
        sizes = np.diff(starts, append=len(ids))
        rows = np.cumsum(~np.isin(starts, piece.inner_starts)) - 1  # A line may hold several.
        lines = lines + rows if isinstance(lines, int) else lines[rows]
        kept = (sizes > 2) | keep_empty  # A blank sentence is just its two markers.
        if not kept.all():
            ids, sizes, lines = ids[kept.repeat(sizes)], sizes[kept], lines[kept]
        if len(sizes) and self._names[-1:] != [source]:
            self._names.append(source)
            self._first_sentences.append(self._sentences)
        self._starts.append(self.tokens + sizes.cumsum() - sizes)
        self._lines.append(lines)
        self.tokens += len(ids)
        self._sentences += len(sizes)
        return ids

    def places(self) -> Places:
        names = [os.fsencode(name) for name in _within_common_folder(self._names)]
        return Places(
            starts=pack(np.append(np.concatenate(self._starts)[::START_STRIDE], self.tokens)),
            lines=pack(np.concatenate(self._lines, dtype=np.int64)),
            first_sentences=pack(np.array(self._first_sentences, np.int64)),
            name_offsets=pack(np.cumsum([0, *map(len, names)], dtype=np.int64)),
            names=np.frombuffer(b"".join(names), np.uint8),
        )


def _within_common_folder(names: list[str]) -> list[str]:
    """Files' names without the folders above them all, which may give away a user's name."""
    files = [name for name in names if os.path.isfile(name) and true_file(name)]  # noqa: PTH113
    paths = {name: Path(os.path.abspath(name)) for name in files}  # noqa: PTH100
    levels = zip(*(path.parent.parts for path in paths.values()), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return ["/".join(paths[name].parts[shared:]) if name in paths else name for name in names]
