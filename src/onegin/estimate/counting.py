"""Counting n-grams by sorting positions, with no hash table of n-grams.

Positions in the text are first grouped by their token. For each further order k, every group of
equal (k-1)-grams is sorted by the (k-1)-gram that starts one token later. Each run of equal keys
is then a k-gram, already in trie order, and its key is the link to its suffix.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from onegin.errors import InputError
from onegin.estimate import _counting
from onegin.system.arrays import I64, U32, Mask, Unsigned
from onegin.system.progress import stage
from onegin.system.threads import in_order, run_all, spans
from onegin.text import _ids
from onegin.text.ids import BOS_ID, EOS_ID

MAX_COUNT = 2**32 - 1
MAX_TOKENS = 2**32 - 2  # in memory
BATCH = 1 << 17  # positions sorted in one task: few enough to stay in cache between the passes
_MERGE_SLOT_BITS = 22


def empty_array() -> U32:
    return np.zeros(0, np.uint32)


@dataclass
class CountLevel:
    """The n-grams of one order, sorted by context and then by last token."""

    word: U32  # the last token
    count: U32
    link: U32  # the n-gram without its first token, in the order below; all 0 for unigrams
    children: U32 = field(default_factory=empty_array)  # as in a Level; empty at the top order


class Ngrams(NamedTuple):
    """N-grams of one order, with those of each context side by side."""

    order: int
    counts: U32  # adjusted, before they are estimated
    links: U32  # each one's suffix, in the order below
    offsets: Unsigned  # where each context's n-grams begin; and one more
    stored: Mask | None

    @classmethod
    def unigrams(cls, counts: U32, stored: Mask | None) -> "Ngrams":
        """They have one context, and each is linked to its word in the uniform distribution."""
        words = np.arange(len(counts), dtype=np.uint32)
        return cls(1, counts, words, np.array([0, len(counts)], np.uint32), stored)


@dataclass
class Positions:
    """What is sorted: the text's positions, or items that each stand for several of them."""

    ngram: U32  # the n-gram that starts here, at the order last counted; at first, the token
    following: U32 | None = None  # the item one token later; None where that is the next one
    weights: U32 | None = None


@dataclass
class Batch:
    """Whole groups of positions, which one task sorts."""

    positions: U32
    groups: U32  # for each position, the n-gram that starts there
    keys: U32


def unigram_level(counts: I64) -> CountLevel:
    words = np.arange(len(counts), dtype=np.uint32)
    return CountLevel(words, counts.astype(np.uint32), np.zeros_like(words))


def openings(levels: Sequence[CountLevel]) -> list[slice]:
    """By order, the n-grams that begin with <s>."""
    found = [slice(BOS_ID, BOS_ID + 1)]
    for level in levels[:-1]:
        found.append(slice(*level.children[[found[-1].start, found[-1].stop]].tolist()))
    return found


def contexts_of(offsets: Unsigned, places: I64 | U32) -> I64:
    """The context of the n-gram at each place. `offsets` are where each context's n-grams begin."""
    return offsets.searchsorted(places.astype(offsets.dtype), side="right") - 1


def tokens_at(levels: Sequence[CountLevel], places: I64 | U32) -> U32:
    """A row of ids for each of these n-grams of the last level, which may be in any order."""
    rows = np.empty((len(places), len(levels)), np.uint32)
    for k in reversed(range(len(levels))):
        rows[:, k] = levels[k].word.take(places, mode="clip")  # A file may be damaged.
        if k:
            places = contexts_of(levels[k - 1].children, places)
    return rows


def sentence_lengths(ids: U32) -> I64:
    """With their markers, so a blank sentence has the length 2."""
    return np.diff(np.flatnonzero(ids == BOS_ID), append=len(ids))


def count_ngrams(
    ids: U32, unigram_counts: I64, order: int, threads: int, weights: U32 | None = None
) -> list[CountLevel]:
    """Count every n-gram up to `order` in whole sentences. Overwrites `ids`.

    An n-gram counts once, or else as often as `weights` says for its first position.
    """
    if len(ids) > MAX_TOKENS:
        raise InputError(
            f"{len(ids):,} tokens are more than the {MAX_TOKENS:,} that fit in memory."
        )
    size, levels = len(unigram_counts), [unigram_level(unigram_counts)]
    if order == 1:
        return levels
    with stage("Counting", order) as advance:
        repetitive = weights is None and _mostly_repeats(unigram_counts, order)
        items = _merged(ids, order, threads) if repetitive else Positions(ids, weights=weights)
        batches = _group_by_token(items.ngram, size, threads)
        while len(levels) < order:
            advance(1)
            is_top = len(levels) + 1 == order
            levels.append(next_order(items, batches, levels[-1], threads, is_top=is_top))
    return levels


def _mostly_repeats(unigram_counts: I64, order: int) -> bool:
    """Whether the text is like characters: nearly all of it in a few symbols, at a low order."""
    common = min(256, 2 ** (64 // order) - 1)
    return common > EOS_ID and bool(unigram_counts[:common].sum() > 0.98 * unigram_counts.sum())


def _merged(ids: U32, order: int, threads: int) -> Positions:
    """One weighted item for each different window of `order` tokens, or nearly so."""
    cuts = {0, len(ids)}
    for span in spans(len(ids), max(len(ids) // threads + 1, BATCH))[1:]:
        ends = np.flatnonzero(ids[span][:BATCH] == EOS_ID)
        cuts.update(span.start + 1 + ends[:1])
    slot_bits = min(_MERGE_SLOT_BITS, len(ids).bit_length())

    def merge(cut: tuple[int, int]) -> tuple[U32, U32, U32]:
        return _counting.merge_windows(ids[slice(*cut)], order, slot_bits)

    parts = list(in_order(merge, itertools.pairwise(sorted(cuts)), threads))
    first = 0
    for _, following, _ in parts:
        following += first
        first += len(following)
    return Positions(*map(np.concatenate, zip(*parts, strict=True)))


def _group_by_token(tokens: U32, vocab_size: int, threads: int) -> list[Batch]:
    parts = spans(len(tokens), max(len(tokens) // min(threads, 8) + 1, BATCH))
    tallies = np.zeros((len(parts), vocab_size), np.int64)
    run_all(lambda i: _ids.tally(tokens[parts[i]], tallies[i]), range(len(parts)), threads)
    tallies[:, EOS_ID] = 0
    sizes = tallies.sum(axis=0)
    starts = np.concatenate([[0], sizes.cumsum()])
    cursors = (starts[:-1] + tallies.cumsum(axis=0) - tallies).astype(np.uint32)
    positions, groups, keys = (np.empty(starts[-1], np.uint32) for _ in range(3))

    def place(i: int) -> None:
        _counting.bucket(tokens[parts[i]], parts[i].start, cursors[i], positions)

    def batch(cut: tuple[int, int]) -> Batch:
        span = slice(starts[cut[0]], starts[cut[1]])
        groups[span] = np.repeat(np.arange(*cut, dtype=np.uint32), sizes[slice(*cut)])
        return Batch(positions[span], groups[span], keys[span])

    run_all(place, range(len(parts)), threads)
    cuts = np.unique([*starts.searchsorted(np.arange(0, starts[-1], BATCH)), vocab_size])
    return list(in_order(batch, itertools.pairwise(cuts), threads))


def next_order(
    items: Positions, batches: list[Batch], lower: CountLevel, threads: int, *, is_top: bool
) -> CountLevel:
    """The order above `lower`, whose children it sets. Below the top, it updates `items.ngram`."""
    key_at = items.ngram[1:] if items.following is None else items.ngram.take(items.following)

    def sort(batch: Batch) -> int:
        return _counting.sort_groups(batch.positions, batch.groups, key_at, batch.keys)

    batches[:] = [batch for batch in batches if len(batch.positions)]
    firsts = [0, *itertools.accumulate(in_order(sort, batches, threads))]
    level = CountLevel(*(np.empty(firsts[-1], np.uint32) for _ in range(3)))
    lower.children = np.zeros(len(lower.word) + 1, np.uint32)

    # Each batch sets the children of the contexts from its own first one to the next batch's.
    bounds = [*(int(batch.groups[0]) for batch in batches), len(lower.word)]

    def name(i: int) -> None:
        b, ngram_at = batches[i], None if is_top else items.ngram
        kept = _counting.name_runs(
            b.positions, b.groups, b.keys, firsts[i], items.weights, lower, level, ngram_at
        )
        batches[i] = Batch(b.positions[:kept], b.groups[:kept], b.keys[:kept])
        # Contexts that end a sentence were not visited, and have no continuations.
        _counting.running_maximum(lower.children[bounds[i] + 1 : bounds[i + 1] + 1])

    run_all(name, range(len(batches)), threads)
    return level
