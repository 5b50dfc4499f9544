"""Counts that are kept: adding them together, and moving them to another vocabulary.

An n-gram is known by its context and its suffix, both in the order below. So one order at a time,
those two are renumbered, and n-grams that then agree are merged. The result is exactly what
counting the whole text would have given.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onegin.errors import InputError
from onegin.estimate.counting import (
    BATCH,
    MAX_COUNT,
    MAX_TOKENS,
    Batch,
    CountLevel,
    Positions,
    empty_array,
    next_order,
    unigram_level,
)
from onegin.system.arrays import I64, U32
from onegin.system.progress import stage
from onegin.system.threads import in_order
from onegin.table import _building
from onegin.table.rows import context_spans
from onegin.text.ids import EOS_ID
from onegin.text.numbering import Numbering, choose_vocabulary
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits


@dataclass(frozen=True)
class CountTrie:
    """Raw counts, with every n-gram's context and suffix. Words are numbered as in training."""

    vocab: Vocabulary
    levels: list[CountLevel]

    @property
    def sizes(self) -> list[int]:
        return [len(level.word) for level in self.levels]

    @property
    def unigram_counts(self) -> I64:
        return self.levels[0].count.astype(np.int64)

    @property
    def is_exhausted(self) -> bool:
        """Whether no sentence was longer than the order, so that higher ones are empty."""
        return len(self.levels) > 1 and bool((self.levels[-1].word == EOS_ID).all())

    def at_order(self, order: int) -> "CountTrie":
        """Shares the arrays. A higher order needs `is_exhausted`."""
        levels = [replace(level) for level in self.levels[:order]]
        while len(levels) < order:
            levels[-1].children = np.zeros(len(levels[-1].word) + 1, np.uint32)
            levels.append(CountLevel(empty_array(), empty_array(), empty_array()))
        levels[-1].children = empty_array()
        return CountTrie(self.vocab, levels)

    def expendable(self) -> list[CountLevel]:
        """The levels, with copies of the arrays that estimation overwrites."""
        return [
            replace(each, count=each.count.copy(), link=each.link.copy()) for each in self.levels
        ]


def merged(tries: Sequence[CountTrie], limits: VocabularyLimits, threads: int) -> CountTrie:
    """The sum of counts of one order. Words outside the limits become <unk>."""
    seen = Numbering()
    moves = [seen.absorb(trie.vocab.lexicon, trie.unigram_counts) for trie in tries]
    vocab, counts, final = choose_vocabulary(seen, limits)
    if len(tries) == 1 and vocab == tries[0].vocab:
        return tries[0]
    levels = [unigram_level(checked_counts(counts))]
    places = [final[move] for move in moves]  # by trie: where its n-grams went in the last order
    order = len(tries[0].levels)
    with stage("Merging", order) as advance:
        for k in range(1, order):
            advance(1)
            parts = [
                (t.levels[k - 1], t.levels[k], at) for t, at in zip(tries, places, strict=True)
            ]
            contexts = [at.repeat(np.diff(below.children)) for below, _, at in parts]
            level, place = merged_order(
                levels[-1],
                np.concatenate(contexts, dtype=np.int64),
                np.concatenate([at.take(each.link) for _, each, at in parts]),
                np.concatenate([each.count for _, each, _ in parts]),
                threads,
            )
            levels.append(level)
            places = np.split(
                place, np.cumsum([len(each) for each in contexts[:-1]], dtype=np.int64)
            )
    return CountTrie(vocab, levels)


def merged_order(
    lower: CountLevel, contexts: I64, links: U32, counts: U32, threads: int
) -> tuple[CountLevel, U32]:
    """The order above `lower`, from n-grams in any order and with repeats; and where each went."""
    if len(counts) > MAX_TOKENS:
        raise InputError(
            f"one order has over {MAX_TOKENS:,} n-grams, the limit for counts. Train on the text."
        )
    starts = np.zeros(len(lower.word) + 1, np.int64)
    _building.count_contexts(contexts, starts[1:])
    np.cumsum(starts, out=starts)
    items = np.empty(len(counts), np.uint32)
    items[_building.claim_places(contexts, starts.copy())] = np.arange(len(items), dtype=np.uint32)

    def batch(cut: tuple[int, int]) -> Batch:
        groups = np.arange(*cut, dtype=np.uint32).repeat(np.diff(starts[cut[0] : cut[1] + 1]))
        return Batch(items[starts[cut[0]] : starts[cut[1]]], groups, np.empty_like(groups))

    cuts = itertools.pairwise(context_spans(starts.view(np.uint64), BATCH))
    # As in a text, an item's suffix is found one place after the item.
    ngram = np.insert(links, 0, 0)
    batches = list(in_order(batch, cuts, threads))
    level = next_order(Positions(ngram, None, counts), batches, lower, threads, is_top=False)
    if level.count.sum(dtype=np.uint64) != counts.sum(dtype=np.uint64):
        raise _too_frequent()
    return level, ngram[:-1]


def checked_counts(counts: I64) -> I64:
    """The same counts, once they are known to fit a level."""
    if counts.max(initial=0) > MAX_COUNT:
        raise _too_frequent()
    return counts


def _too_frequent() -> InputError:
    return InputError(
        f"an n-gram would occur over {MAX_COUNT:,} times, the limit for counts. "
        "Use less text, or train on the text itself."
    )
