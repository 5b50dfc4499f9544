"""A table as an automaton: each n-gram is a state, linked to its longest suffix in the table.

The edits ask for a word's probability after every context. With these links that takes a search
or two, where scoring the n-gram from its first token would take one for each pair of orders.
They are the failure transitions of Allauzen, Mohri and Roark (2003), "Generalized algorithms for
constructing statistical language models". Below, h is a context and h' is its suffix.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from onegin.system.arrays import F32, F64, I64, U32, Signed
from onegin.system.progress import stage
from onegin.system.threads import in_order, spans
from onegin.table import _trie
from onegin.table.level import Level, index_type
from onegin.table.rows import context_spans, descend, owners
from onegin.table.suffix_links import suffix_links
from onegin.text.ids import BOS_ID

ROOT = 0  # the state of the empty context
STEP = 1 << 15  # n-grams in one task: its float64 temporaries stay in cache


@dataclass(frozen=True)
class ContextRun:
    """Consecutive contexts with their continuations. Probabilities are plain, not logarithms."""

    order: int  # of the continuations
    contexts: slice  # in the order below
    states: slice  # of the continuations
    # For each continuation:
    owner: I64  # its context, counted from the first of these
    prob: F64  # p(w | h)
    lower: F64  # p(w | h')
    # For each context:
    log_backoff: F32  # a view of the table's own
    lower_leftover: F64  # the sum of p(w | h') over the words that h lacks


class Automaton:
    """States are numbered through all the orders, from ROOT."""

    def __init__(
        self,
        levels: Sequence[Level],
        threads: int,
        title: str,
        visit: Callable[[ContextRun], None] | None = None,
    ) -> None:
        """Link the states in one pass up the orders, which is shown as the stage `title`.

        `visit` is called with every context, and may change its backoff weight.
        """
        self.levels = levels
        self.order = len(levels)
        sizes = [len(level.word) for level in levels]
        self.starts = [ROOT, *itertools.accumulate(sizes, initial=1)]  # by order, and the end
        # By state, that of the longest proper suffix that the table has.
        self.link: Signed = np.zeros(self.starts[-1], index_type(self.starts[-1]))
        # The sum of each context's distribution, as it is stored. Taking that for 1 would turn
        # the rounding of float32 into large errors in the small masses that are left over.
        self.total = np.empty(self.starts[-2])
        self.total[ROOT] = word_probs(levels[0].prob, levels[0].word).sum()

        self.has_suffixes = True
        self._visit = visit
        with stage(title, sum(sizes[1:])) as advance:
            for order, links in enumerate(suffix_links(levels, threads), 2):
                self.has_suffixes &= bool(links.min(initial=0) >= 0)
                cuts = itertools.pairwise(context_spans(levels[order - 2].children, STEP))
                for done in in_order(functools.partial(self._link, order, links), cuts, threads):
                    advance(done)

    def states(self, order: int) -> slice:
        return slice(self.starts[order], self.starts[order + 1])

    def runs(self, order: int) -> list[slice]:
        """One order's states, in runs of a task's size."""
        size = len(self.levels[order - 1].word)
        return [shifted(span, self.starts[order]) for span in spans(size, STEP)]

    def contexts(self, order: int, run: slice) -> I64:
        """The state of each n-gram's context."""
        if order == 1:
            return np.full(run.stop - run.start, ROOT, np.int64)
        span = shifted(run, -self.starts[order])
        nodes = _trie.parents(self.levels[order - 2].children, span.start, span.stop)
        return nodes + self.starts[order - 1]

    def probs(self, order: int, run: slice) -> F64:
        level, span = self.levels[order - 1], shifted(run, -self.starts[order])
        return word_probs(level.prob[span], level.word[span])

    def step(self, states: Signed, words: U32, longest: int) -> tuple[I64, F64]:
        """The state after each word, and the word's probability.

        The `states` are contexts of up to `longest` tokens, which is below the top order.
        """
        states = states.astype(np.int64)
        after, scores = np.empty(len(words), np.int64), np.zeros(len(words))
        # Each round tries the states of one order. A hit is done, and gets the state -1. A miss
        # pays the backoff weight and follows its link, to be tried again in a later round.
        for order in range(longest, 0, -1):
            here = np.flatnonzero(states >= self.starts[order])
            nodes = states[here] - self.starts[order]
            found = descend(self.levels, order + 1, nodes, words[here])
            hits, misses = np.flatnonzero(found >= 0), np.flatnonzero(found < 0)
            done, found = here[hits], found[hits]
            scores[done] += self.levels[order].prob.take(found)
            after[done], states[done] = found + self.starts[order + 1], -1
            here, nodes = here[misses], nodes[misses]
            scores[here] += self.levels[order - 1].backoff.take(nodes)
            states[here] = self.link.take(nodes + self.starts[order])
        here = np.flatnonzero(states == ROOT)
        found = words[here].astype(np.int64)
        scores[here] += self.levels[0].prob.take(found)
        after[here] = found + self.starts[1]
        return after, word_probs(scores, words)

    def _link(self, order: int, links: Signed, cut: tuple[int, int]) -> int:
        """Link the continuations of some contexts, and sum those. Returns how many they are."""
        first, last = cut
        below, level = self.levels[order - 2 : order]
        offsets = below.children[first : last + 1]
        span = slice(int(offsets[0]), int(offsets[-1]))
        contexts = shifted(slice(first, last), self.starts[order - 1])
        states = shifted(span, self.starts[order])
        owner, words, suffixes = owners(offsets), level.word[span], self.link[contexts]
        self.link[states] = links[span]
        self.link[states] += self.starts[order - 1]
        lower = word_probs(below.prob.take(links[span]), words)
        # Where pruning removed the suffix, back off to the longest one that is left.
        gaps = np.flatnonzero(links[span] < 0)
        self.link[states][gaps], lower[gaps] = self.step(
            suffixes.take(owner[gaps]), words[gaps], order - 2
        )
        prob, log_backoff = word_probs(level.prob[span], words), below.backoff[first:last]
        lower_stored = sum_by_context(owner, lower, last - first)
        lower_leftover = np.maximum(self.total.take(suffixes) - lower_stored, 0)
        if self._visit is not None:
            run = ContextRun(
                order=order,
                contexts=slice(first, last),
                states=states,
                owner=owner,
                prob=prob,
                lower=lower,
                log_backoff=log_backoff,
                lower_leftover=lower_leftover,
            )
            self._visit(run)
        stored = sum_by_context(owner, prob, last - first)
        self.total[contexts] = stored + from_log10(log_backoff) * lower_leftover
        return len(words)


def shifted(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def sum_by_context(owner: I64, values: F64, size: int) -> F64:
    return np.bincount(owner, values, size).astype(np.float64, copy=False)


def from_log10(log10: F32 | F64) -> F64:
    """10 to these powers. Capped, so that the wild numbers of an imported file cannot overflow."""
    result: F64 = np.exp(np.minimum(log10, 30, dtype=np.float64) * math.log(10))
    return result


def word_probs(log10_prob: F32 | F64, words: U32) -> F64:
    """Plain probabilities. That of <s> is 0, whatever a file says."""
    prob = from_log10(log10_prob)
    prob[words == BOS_ID] = 0
    return prob
