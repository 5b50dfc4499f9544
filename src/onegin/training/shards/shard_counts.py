"""Counting in shards, by each n-gram's next-to-last token.

A context's other continuations, and an n-gram's suffixes down to its bigram, then lie in the same
shard, so each shard runs the ordinary estimators. A shard sorts its windows by their last token,
and then stably by each earlier one, from the back. Every sort yields one order's contexts, with
their words side by side in id order, as in the trie; so all sums come out the same to the bit.

Files:
    windows.T.R   run R of task T: rows of `order` tokens and a count, parted by shard
    counts.S.K    shard S's `ShardLevel` of order K
    evidence.S.K  what those counts say about the held-out text
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onegin.estimate._counting import sort_groups
from onegin.estimate.counting import Ngrams
from onegin.estimate.cutoffs import Cutoffs
from onegin.estimate.held_out import Evidence
from onegin.estimate.recursion import adjust_noting_repeats, counts_of_counts
from onegin.system.arrays import I64, U32, Mask
from onegin.system.threads import spans
from onegin.text.ids import BOS_ID
from onegin.training.shards import shard_repeats, spill
from onegin.training.shards._shards import WindowCounts, name_contexts, windows
from onegin.training.shards.plan import Plan
from onegin.training.shards.shard_words import Stretch

_STEP = 1 << 14  # windows made at a time: they stay in cache until they are merged


class ShardLevel(NamedTuple):
    # For each n-gram, as in CountLevel:
    word: U32
    counts: U32
    link: U32
    stored: Mask  # empty where the order has no cut-off
    # For each context, sorted by `shorter` and then by `token`:
    token: U32  # its first
    shorter: U32  # the context without that token, in the order below
    offsets: U32  # where its n-grams begin; and one more

    def ngrams(self, order: int) -> Ngrams:
        stored = self.stored if len(self.stored) else None
        return Ngrams(order, self.counts, self.link, self.offsets, stored)

    def opening(self) -> Mask:
        """The n-grams that begin with <s>."""
        return np.repeat(self.token == BOS_ID, np.diff(self.offsets))

    def links(self, cutoffs: Cutoffs) -> U32:
        return cutoffs.links(self.link, self.word, self.opening())


@dataclass(frozen=True)
class Run:
    path: Path
    sizes: I64  # by shard


def shuffle(plan: Plan, capacity: int, task: tuple[int, Stretch]) -> list[Run]:
    """Send each window to its shard. Equal ones are merged first, which characters need."""
    number, stretch = task
    runs: list[Run] = []
    window = np.full(plan.order, BOS_ID, np.uint32)
    merged = WindowCounts(plan.order, capacity)

    def write() -> None:
        rows = merged.rows()
        order, sizes = plan.by_shard(rows[:, plan.order - 2])
        runs.append(Run(plan.path("windows", number, len(runs)), sizes))
        spill.save_parted(runs[-1].path, rows.take(order, axis=0), sizes)

    for ids in stretch.ids(plan.folder):
        for span in spans(len(ids), _STEP):
            rows = windows(ids[span], window)
            while len(rows := rows[merged.add(rows) :]):
                write()
                merged = WindowCounts(plan.order, capacity)
    write()
    return runs


def count_shard(plan: Plan, runs: Sequence[Path], sizes: Sequence[int], shard: int) -> list[I64]:
    """Write the shard's levels, from order 2. Returns the counts of counts of each."""
    held_out = _HeldOut(plan) if plan.path("held-out").exists() else None
    statistics = []

    def write(order: int, level: ShardLevel) -> None:
        spill.save(plan.path("counts", shard, order), *level)
        statistics.append(counts_of_counts(level.counts))

    lower = None
    for order, level in enumerate(_levels(plan, _gathered(plan, runs, sizes, shard)), 2):
        if held_out is not None:
            evidence = held_out.look_up(order, level)
            spill.save(plan.path("evidence", shard, order), *evidence)
        if lower is not None:
            found = adjust_noting_repeats(
                plan.method,
                lower.ngrams(order - 1),
                lower.opening(),
                [level.links(plan.cutoffs)],
                model_order=plan.order,
                vocab_size=int(plan.bounds[-1]),
            )
            shard_repeats.save_places(plan, shard, found)
            write(order - 1, lower)
        lower = level
    write(order, level)
    return statistics


def _gathered(plan: Plan, runs: Sequence[Path], sizes: Sequence[int], shard: int) -> U32:
    merged = WindowCounts(plan.order, min(sizes[shard], plan.capacity))
    for path in runs:
        rows = spill.load_part(path, shard, np.uint32).reshape(-1, plan.order + 1)
        if merged.add(rows) < len(rows):
            plan.refuse(sizes)
    return merged.rows()


def _levels(plan: Plan, rows: U32) -> Iterator[ShardLevel]:
    """The raw counts of each order from 2."""
    weights, ngram_of = rows[:, -1].copy(), rows[:, -2].copy()  # a unigram's number is its word
    items = np.arange(len(rows), dtype=np.uint32)
    groups, keys = np.zeros_like(items), np.empty_like(items)
    sort_groups(items, groups, ngram_of, keys)
    word, allowed = None, None
    for order in range(2, plan.order + 1):
        sort_groups(items, groups, rows[:, plan.order - order].copy(), keys)
        counts, link, token, shorter, offsets, kept = name_contexts(
            items, groups, keys, weights, ngram_of
        )
        items, groups, keys = items[:kept], groups[:kept], keys[:kept]
        word = link if word is None else word.take(link)
        if (words := plan.cutoffs.words) is not None:
            suffix_allowed = word < words if allowed is None else allowed.take(link)
            allowed = suffix_allowed & (token < words).repeat(np.diff(offsets))
        stored = plan.cutoffs.stored(order, counts, allowed)
        level = ShardLevel(word, counts, link, np.zeros(0, np.bool_), token, shorter, offsets)
        stored = plan.cutoffs.without_markers(stored, counts, word, level.opening())
        yield level if stored is None else level._replace(stored=stored)


class _HeldOut:
    """Follows the held-out tokens back through a shard's contexts, one order at a time."""

    def __init__(self, plan: Plan) -> None:
        self._words = next(spill.load(plan.path("held-out")))
        self._places = np.flatnonzero(self._words != BOS_ID)
        self._numbers = np.arange(len(self._places), dtype=np.int64)
        self._contexts = np.zeros(len(self._places), np.int64)

    def look_up(self, order: int, level: ShardLevel) -> Evidence:
        earlier = self._words[np.maximum(self._places - (order - 1), 0)]
        contexts = _find_pairs(level.shorter, level.token, self._contexts, earlier)
        known = contexts >= 0
        self._places, self._numbers = self._places[known], self._numbers[known]
        self._contexts = contexts = contexts[known]

        sizes = np.diff(level.offsets)
        owners = np.arange(len(sizes), dtype=np.uint32).repeat(sizes)
        ngrams = _find_pairs(owners, level.word, contexts, self._words[self._places])
        totals = np.add.reduceat(level.counts, level.offsets[:-1], dtype=np.uint32)[contexts]
        frequency = np.where(ngrams >= 0, level.counts[ngrams], 0) / totals
        return Evidence(self._numbers, frequency, totals, sizes[contexts])


def _find_pairs(firsts: U32, seconds: U32, wanted_firsts: I64, wanted_seconds: U32) -> I64:
    """The place of each wanted pair among sorted ones, or -1."""
    pairs = np.append(firsts.astype(np.int64) << 32 | seconds, np.iinfo(np.int64).max)
    wanted = wanted_firsts << 32 | wanted_seconds
    places = pairs.searchsorted(wanted)
    return np.where(pairs[places] == wanted, places, -1)
