"""Gathering the occurrences that continuation counts leave out. See query/short_contexts.py.

Which are kept depends only on their counts, and not on how the work was divided.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from onegin.estimate.counting import CountLevel, Ngrams, contexts_of, tokens_at
from onegin.query.short_contexts import ShortContexts, priority
from onegin.system.arrays import I64, U32, U64, Mask
from onegin.table.level import table_bytes
from onegin.table.rows import context_spans

MIN_EXTRA = 4  # Gathering smaller ones slows training, and a large model has no room for them.
SMALL_VOCABULARY = 100  # In an exercise's few sentences, though, every occurrence matters.
MAX_IDS = 1 << 20  # entries times the model's order: they are sorted in memory, within any budget
_STEP = 1 << 16


class Repeats(NamedTuple):
    """Some n-grams of one order that occurred more often than their continuation counts say."""

    order: int
    ngrams: I64 | U32  # their places in a level, or else their rows of token ids
    extra: U32  # raw count less continuation count
    total: U64  # the raw count of the context

    def taken(self, chosen: Mask | I64) -> "Repeats":
        return Repeats(self.order, self.ngrams[chosen], self.extra[chosen], self.total[chosen])


def find_repeats(raw: U32, adjusted: Ngrams, *, model_order: int, vocab_size: int) -> list[Repeats]:
    """What the stored n-grams lost when their `raw` counts became continuation counts."""
    order, counts, _, offsets, stored = adjusted
    least = 1 if vocab_size <= SMALL_VOCABULARY else MIN_EXTRA

    def in_contexts(cut: tuple[int, int]) -> Repeats:
        bounds = offsets[cut[0] : cut[1] + 1]
        span = slice(int(bounds[0]), int(bounds[-1]))
        places = np.flatnonzero(raw[span] > least)
        # Without <s>, an n-gram may have followed no token. It must still leave p_KN some weight.
        extra = raw[span][places].astype(np.int64) - np.maximum(counts[span][places], 1)
        chosen = extra >= least
        if stored is not None:
            chosen &= stored[span][places]
        places = places[chosen] + span.start
        contexts, owners = np.unique(contexts_of(bounds, places), return_inverse=True)
        # Every other sum is that of a gap between two contexts. The last needs a place to begin.
        edges = np.column_stack([bounds[contexts], bounds[contexts + 1]]).ravel() - span.start
        padded = np.append(raw[span], np.uint32(0))
        totals = np.add.reduceat(padded, edges.astype(np.int64), dtype=np.uint64)[::2]
        return Repeats(order, places, extra[chosen].astype(np.uint32), totals[owners])

    cuts = itertools.pairwise(context_spans(offsets, _STEP))
    return strongest(map(in_contexts, cuts), model_order)


def strongest(parts: Iterable[Repeats], model_order: int) -> list[Repeats]:
    """One part for each order that has any: in all, at most one entry more than a model keeps."""
    limit = MAX_IDS // model_order + 1
    held: list[Repeats] = []
    size = 0
    for part in parts:
        held.append(part)
        size += len(part.extra)
        if size > limit + limit // 2:
            held, size = _cut_to(held, limit), limit
    return _cut_to(held, limit)


def _cut_to(parts: Sequence[Repeats], limit: int) -> list[Repeats]:
    if sum(len(part.extra) for part in parts) > limit:
        ranks = [priority(part.extra, part.total) for part in parts]
        kept = np.zeros(sum(map(len, ranks)), np.bool_)
        kept[np.argpartition(np.concatenate(ranks), -limit)[-limit:]] = True
        masks = np.split(kept, np.cumsum([len(each) for each in ranks])[:-1])
        parts = [part.taken(mask) for part, mask in zip(parts, masks, strict=True)]
    joined = []
    for order in sorted({part.order for part in parts if len(part.extra)}):
        columns = zip(*(part[1:] for part in parts if part.order == order), strict=True)
        joined.append(Repeats(order, *map(np.concatenate, columns)))
    return joined


def with_rows(part: Repeats, levels: Sequence[CountLevel]) -> Repeats:
    """From places in a trie's level to rows of token ids."""
    return part._replace(ngrams=tokens_at(levels[: part.order], part.ngrams))


def short_contexts(parts: Iterable[Repeats], sizes: Sequence[int]) -> ShortContexts | None:
    """What a table with this many n-grams of each order keeps of these rows."""
    kept = strongest(parts, len(sizes))
    if sum(len(part.extra) for part in kept) > MAX_IDS // len(sizes):
        # Chance chose among those that tie for the last place, so they all go.
        last = min(priority(part.extra, part.total).min() for part in kept)
        kept = [part.taken(priority(part.extra, part.total) > last) for part in kept]

    keys = np.zeros(0, np.int64)  # of the entries so far, rising: the context's node, and the word
    extra, total = np.zeros(0, np.uint32), np.zeros(0, np.uint64)
    for part in kept:
        nodes = np.zeros(len(part.extra), np.int64)
        found, ended = np.ones(len(nodes), np.bool_), np.append(keys, -1)
        for words in part.ngrams.T[:-1]:
            wanted = nodes << 32 | words
            places = keys.searchsorted(wanted)
            found &= ended[places] == wanted  # always, unless imported counts disagree
            nodes = places + 1
        new_keys = nodes << 32 | part.ngrams[:, -1].astype(np.int64)
        rising = np.flatnonzero(found)[new_keys[found].argsort()]
        keys = np.append(keys, new_keys[rising])
        extra, total = np.append(extra, part.extra[rising]), np.append(total, part.total[rising])
    if not len(keys):
        return None
    contexts, starts = np.unique(keys >> 32, return_index=True)
    short = ShortContexts(
        word=keys.astype(np.min_scalar_type(sizes[0] - 1)),
        extra=extra,
        node=contexts.astype(np.uint32),
        total=total[starts],
        offsets=np.append(starts, len(keys)).astype(np.uint32),
    )
    return short.beside(table_bytes(sizes))
