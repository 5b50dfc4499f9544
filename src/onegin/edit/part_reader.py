"""One part of a mix, read along with the mix's own trie, an order at a time."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onegin.edit.automaton import ROOT, STEP, Automaton, from_log10, word_probs
from onegin.edit.components import Part
from onegin.system.arrays import F64, I64, U32, Signed
from onegin.table import _trie
from onegin.table.level import Level
from onegin.table.rows import context_spans, descend
from onegin.text.ids import OOV_ID, UNK_ID


class Gains(NamedTuple):
    """What a part's contexts add, with its weight, to what their suffixes give."""

    ngrams: I64  # of the mix, each once
    prob: F64  # for each, p(w | h) - p(w | h')
    matched: I64  # those of them that match a context of the part in full
    states: Signed  # for each, that context


class PartReader:
    """Keeps only the contexts of the mix that match one of the part's in full.

    They are the part's own, and those that become one when its unknown words are read as <unk>.
    """

    def __init__(self, part: Part, weight: float, joint_size: int, threads: int) -> None:
        self.part, self.weight = part, weight
        self.model = model = Automaton(part.table.levels, threads, "Reading")
        self._reads_unk = _has_unk_contexts(model.levels)
        # Where the mix has each of the part's n-grams, of the order that it built last.
        self.places: Signed = part.joint_ids.astype(np.int64)
        own_ids = part.own_ids(joint_size)
        # The mix's contexts of that order that match, and for each the part's own state.
        self.matched = np.flatnonzero(self._reads_unk | (own_ids != OOV_ID))
        unigrams = _with_unk(own_ids[self.matched])
        self.states: Signed = unigrams.astype(model.link.dtype) + model.starts[1]

    def size(self, order: int) -> int:
        return len(self.model.levels[order - 1].word)

    def keys(self, order: int, span: slice) -> I64:
        """Some of the part's n-grams: the mix's context above 32 bits, and the word below."""
        below, level = self.model.levels[order - 2 : order]
        contexts = _trie.parents(below.children, span.start, span.stop)
        keys: I64 = self.places.take(contexts).astype(np.int64) << 32
        keys |= self.part.joint_ids.take(level.word[span])
        return keys

    def backoffs(self, order: int, span: slice) -> F64:
        """The weights of the part's contexts below `order`, which lie at its `places`."""
        return from_log10(self.model.levels[order - 2].backoff[span])

    def total_gains(self, span: slice) -> F64:
        """For each matched context, how much more its distribution sums to than its suffix's."""
        total, states = self.model.total, self.states[span]
        gains: F64 = total.take(states) - total.take(self.model.link.take(states))
        return self.weight * gains

    def runs(self, below: Level) -> list[slice]:
        """The matched contexts, in runs that have about a task's worth of continuations."""
        sizes = below.children[self.matched + 1] - below.children[self.matched]
        offsets = np.append(np.uint64(0), sizes.cumsum(dtype=np.uint64))
        return list(itertools.starmap(slice, itertools.pairwise(context_spans(offsets, STEP))))

    def gains(self, levels: Sequence[Level], own_ids: U32, run: slice) -> Gains:
        """For every continuation that the mix, whose `levels` these are, has of these contexts."""
        model, order, contexts = self.model, len(levels), self.matched[run]
        starts = levels[-2].children[contexts].astype(np.int64)
        sizes = levels[-2].children[contexts + 1].astype(np.int64) - starts
        ngrams = np.arange(sizes.sum()) + (starts + sizes - sizes.cumsum()).repeat(sizes)
        own, states = own_ids.take(levels[-1].word.take(ngrams)), self.states[run].repeat(sizes)
        if not self._reads_unk:  # The words that it lacks gain nothing, and lead to no context.
            kept = np.flatnonzero(own != OOV_ID)
            ngrams, own, states = ngrams.take(kept), own.take(kept), states.take(kept)
        words, nodes = _with_unk(own), states.astype(np.int64) - model.starts[order - 1]
        _, lower = model.step(model.link.take(states), words, order - 2)
        prob = lower * from_log10(model.levels[order - 2].backoff.take(nodes))
        found = descend(model.levels, order, nodes, words)
        hits = np.flatnonzero(found >= 0)
        found = found.take(hits)
        prob[hits] = word_probs(model.levels[order - 1].prob.take(found), words.take(hits))
        gain = np.where(own == OOV_ID, 0, self.weight * (prob - lower))
        after = (found + model.starts[order]).astype(model.link.dtype)
        return Gains(ngrams, gain, ngrams.take(hits), after)

    def read(self, rows: U32, own_ids: U32) -> tuple[F64, F64]:
        """With the part's weight: each row's last word's probability, and its context's total."""
        model, after = self.model, np.full(len(rows), ROOT, np.int64)
        for length, column in enumerate(rows.T):
            # An n-gram of the top order is no context, but its suffix is.
            states = np.where(after >= model.starts[model.order], model.link.take(after), after)
            own = own_ids.take(column)
            after, prob = model.step(states, _with_unk(own), min(length, model.order - 1))
        prob[own == OOV_ID] = 0
        return self.weight * prob, self.weight * model.total.take(states)


def _with_unk(own_ids: U32) -> U32:
    return np.where(own_ids == OOV_ID, np.uint32(UNK_ID), own_ids)


def _has_unk_contexts(levels: Sequence[Level]) -> bool:
    """Whether <unk> in a history does more than cut it short."""
    if len(levels) == 1:
        return False
    first = levels[0]
    return bool(
        first.backoff[UNK_ID]
        or first.children[UNK_ID] < first.children[UNK_ID + 1]
        or any(UNK_ID in level.word for level in levels[1:-1])
    )
