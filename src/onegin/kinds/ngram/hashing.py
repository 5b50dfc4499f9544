"""From a table's levels to the buckets of the hashed layout, and back. See `_buckets.pxd`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onegin.errors import InputError
from onegin.kinds.ngram._buckets import entries, insert
from onegin.system.arrays import F32, I64, U32, U64
from onegin.system.progress import stage
from onegin.system.threads import spans
from onegin.table._trie import parents
from onegin.table.building import Batch, TableBuilder
from onegin.table.level import Level
from onegin.table.table import Table

MAX_WORDS = 2**24 - 1
MAX_NGRAMS = 10**9  # of one order, so that a slot has 32 bits
SLOTS_TO_A_BUCKET = 8
_KEY_BITS = 28  # for the word and the low bits of the context's slot
_WORDS_TO_A_BUCKET = 8  # of 64 bits
# The share of the lanes that are used. Fuller buckets make more look-ups try a second one.
_LOAD = 0.6
_STEP = 1 << 16


@dataclass(frozen=True)
class HashedLevel:
    """The n-grams of one order above the unigrams."""

    buckets: U64
    lanes: int  # n-grams in a full bucket
    shift: int
    contexts: int  # slots in the order below

    @property
    def slots(self) -> int:
        return len(self.buckets) // _WORDS_TO_A_BUCKET * SLOTS_TO_A_BUCKET


def lanes_for(order: int, top: int) -> int:
    """A bucket holds sixteen numbers, and an n-gram of the top order has no backoff."""
    return 8 if order == top else 5


def hashed_unigrams(level: Level) -> F32:
    """Each word's probability and backoff, side by side."""
    backoff = _marked_backoffs(level, slice(0, len(level.word)))
    return np.column_stack(
        [level.prob, backoff if len(backoff) else np.zeros_like(level.prob)]
    ).ravel()


def hashed_levels(table: Table) -> Iterator[HashedLevel]:
    if len(table.vocab) > MAX_WORDS or max(table.sizes) > MAX_NGRAMS:
        raise InputError(
            f"the hashed format holds at most {MAX_WORDS:,} words, and {MAX_NGRAMS:,} n-grams of "
            "one order. Prune the model, or use the onegin format."
        )
    largest_shift = _KEY_BITS - len(table.vocab).bit_length()
    slots, contexts = table.levels[0].word, len(table.vocab)  # A unigram's slot is its word.
    with stage("Hashing", sum(table.sizes[1:])) as advance:
        for order, (below, level) in enumerate(pairwise(table.levels), 2):
            lanes = lanes_for(order, table.order)
            count = math.ceil(len(level.word) / (lanes * _LOAD)) + 1
            while True:
                hashed = _empty(count, lanes, contexts, largest_shift)
                if (placed := _fill(hashed, below, level, slots)) is not None:
                    break
                count += count // 8 + 1  # Some n-gram met sixteen full buckets: all but impossible.
            slots, contexts = placed, hashed.slots
            advance(len(placed))
            yield hashed


def _empty(count: int, lanes: int, contexts: int, largest_shift: int) -> HashedLevel:
    """At least `count` buckets, and enough to number the contexts' slots once they are shifted."""
    shift = min(((contexts - 1) // count).bit_length(), largest_shift)
    count = max(count, ((contexts - 1) >> shift) + 1)
    return HashedLevel(np.full(count * _WORDS_TO_A_BUCKET, ~np.uint64(0)), lanes, shift, contexts)


def _fill(hashed: HashedLevel, below: Level, level: Level, slots_below: U32) -> U32 | None:
    """Each n-gram's slot. One thread adds them, in the table's order, so the bytes never vary."""
    slots = np.empty(len(level.word), np.uint32)
    for span in spans(len(slots), _STEP):
        contexts = slots_below[parents(below.children, span.start, span.stop)]
        backoff = _marked_backoffs(level, span)
        if not insert(hashed, contexts, level.word[span], level.prob[span], backoff, slots[span]):
            return None
    return slots


def _marked_backoffs(level: Level, span: slice) -> F32:
    """Zero is negative where no longer n-gram begins with this one, so a state may forget it."""
    if not len(level.children):
        return level.backoff
    backoff = level.backoff[span] + np.float32(0)
    backoff[(backoff == 0) & (level.children[1:][span] == level.children[span])] = -0.0
    return backoff


def unhashed(unigrams: F32, levels: Sequence[HashedLevel], threads: int) -> list[Level]:
    """The levels of the table that was hashed. Raises ValueError if the buckets are damaged."""
    vocab_size = len(unigrams) // 2
    builder = TableBuilder(unigrams[::2].copy(), unigrams[1::2] + np.float32(0), threads)
    # By slot, each n-gram's place in the order last built.
    nodes = np.arange(vocab_size, dtype=np.int64)
    for level in levels:
        listed = [
            _listed(level, span, nodes, vocab_size)
            for span in spans(level.slots // SLOTS_TO_A_BUCKET, _STEP)
        ]
        builder.add_order([batch for _, batch in listed])
        nodes = np.full(level.slots, -1, np.int64)
        for slots, batch in listed:
            nodes[slots] = builder.places(batch)
    return builder.finish()


def _listed(level: HashedLevel, buckets: slice, nodes: I64, vocab_size: int) -> tuple[U32, Batch]:
    slots, context_slots, words, prob, backoff = entries(level, buckets.start, buckets.stop)
    if context_slots.max(initial=0) >= len(nodes) or words.max(initial=0) >= vocab_size:
        raise ValueError("an n-gram is out of range")
    if (contexts := nodes[context_slots]).min(initial=0) < 0:
        raise ValueError("an n-gram has no context")
    return slots, Batch(contexts, words, prob, backoff + np.float32(0), np.zeros((0, 0), np.uint32))
