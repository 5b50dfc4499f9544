"""Counts to a backoff table: the recursion that every smoothing method shares.

    interpolated    p(w | h) = α(w | h) + γ(h) p(w | h')
    backoff         p(w | h) = α(w | h) if hw was seen, and otherwise γ(h) p(w | h') / Z(h)

h' is h without its first token, and Z(h) is the sum of p(w | h') over the words unseen after h.
See Chen and Goodman (1998), section 2.8.

Everything stays float64 until the final store, and floats are summed only within one context, so
the result does not depend on how the work is divided.
"""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from onegin.errors import InputError
from onegin.estimate._counting import count_links, follow_links
from onegin.estimate._logarithm import store_log10
from onegin.estimate.counting import CountLevel, Ngrams, openings
from onegin.estimate.cutoffs import Cutoffs
from onegin.estimate.repeats import Repeats, find_repeats, short_contexts, strongest, with_rows
from onegin.estimate.smoothing.method import MAX_COUNT_OF_COUNTS, Contexts, LowerCounts, Smoothing
from onegin.system.arrays import F32, F64, I64, U32, Mask, Unsigned
from onegin.system.progress import stage
from onegin.system.threads import in_order, run_all, spans
from onegin.table.level import Level
from onegin.table.rows import context_spans, keep_only
from onegin.text.marker_set import MarkerSet

_STEP = 1 << 15  # n-grams in one task: its float64 temporaries stay in cache
# Where a context's words leave less than this of the lower order, that is rounding error.
_NO_MASS = 1e-9


class Estimation:
    """Raw counts on their way to a table. Each order is estimated in place, when it is needed."""

    def __init__(
        self, counted: list[CountLevel], method: Smoothing, cutoffs: Cutoffs, threads: int
    ) -> None:
        """Fits the method. Empties `counted`, to free each order when it is done."""
        self._method, self._threads = method, threads
        self._stored, opening = cutoffs.stored_by_order(counted), openings(counted)
        words = cutoffs.vocabulary(self._stored[0])
        self._kept = [words, *self._stored[1:]]

        counted[0].count[cutoffs.markers.never_predicted] = 0

        def adjust(k: int) -> list[Repeats]:
            level, above, stored = counted[k], counted[k + 1], self._stored[k]
            if k:
                ngrams = Ngrams(k + 1, level.count, level.link, counted[k - 1].children, stored)
            else:
                ngrams = Ngrams.unigrams(level.count, stored)
            links = [cutoffs.links(above.link, above.word, opening[k + 1])]
            return adjust_noting_repeats(
                method,
                ngrams,
                opening[k],
                links,
                model_order=len(counted),
                vocab_size=len(counted[0].count),
            )

        # Each thread holds a copy of an order's counts, and four take no more than counting did.
        found = in_order(adjust, reversed(range(len(counted) - 1)), min(threads, 4))
        repeats = strongest(itertools.chain.from_iterable(found), len(counted))
        sizes = [
            len(level.word) if mask is None else int(np.count_nonzero(mask))
            for level, mask in zip(counted, self._kept, strict=True)
        ]
        self.short = short_contexts([with_rows(part, counted) for part in repeats], sizes)
        higher = counted[1:] if method.needs_counts_of_counts else []
        statistics = list(in_order(counts_of_counts, [each.count for each in higher], threads))
        self._lower, _ = estimate_unigrams(
            method, counted[0].count, self._stored[0], words, statistics, markers=cutoffs.markers
        )

        # New memory costs as much as the arithmetic, so the probabilities replace the counts, and
        # the backoffs replace the links once those are spent.
        self.levels = [
            Level(each.word, each.count.view(np.float32), each.link.view(np.float32), each.children)
            for each in counted
        ]
        self.levels[-1] = Level(self.levels[-1].word, self.levels[-1].prob)
        self._waiting = counted[1:]
        self._abandoned = threading.Event()
        counted.clear()

    @property
    def keeps_all(self) -> bool:
        """Whether `levels`, once estimated, are the table itself."""
        return all(mask is None for mask in self._kept)

    def reach(self, order: int) -> None:
        """Make the probabilities up to this order ready, and the backoffs below it."""
        for next_order in range(len(self.levels) - len(self._waiting) + 1, order + 1):
            below, level = self.levels[next_order - 2], self._waiting.pop(0)
            stored = self._stored[next_order - 1]
            ngrams = Ngrams(next_order, level.count, level.link, below.children, stored)
            self._lower, _ = estimate_order(
                self._method,
                ngrams,
                self._lower,
                below.backoff,
                is_top=not self._waiting,
                threads=self._threads,
                abandoned=self._abandoned,
            )

    @contextmanager
    def in_background(self) -> Iterator[Callable[[int], None]]:
        """Estimate while the caller does something else. Gives what to call in place of `reach`."""
        if self._threads == 1:
            yield self.reach
            return

        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            orders = [pool.submit(self.reach, k) for k in range(1, len(self.levels) + 1)]
            try:
                yield lambda order: orders[order - 1].result()
            except BaseException:
                self._abandoned.set()  # Ctrl-C or a full disk need not wait for the rest.
                raise

    def finish(self) -> list[Level]:
        with stage("Estimating", sum(len(level.word) for level in self.levels)) as advance:
            for order, level in enumerate(self.levels, 1):
                self.reach(order)
                advance(len(level.word))
        return keep_only(self.levels, self._kept)


def adjust_counts(
    method: Smoothing, counts: U32, opening: slice | Mask, links_above: Iterable[U32]
) -> None:
    """Replace the raw counts of an order below the top by those that the method uses.

    Kneser-Ney's is the number of different tokens before hw (Chen and Goodman, section 2.7), which
    is the number of links to hw from the order above. Nothing comes before <s>, so the n-grams
    that begin with it, `opening`, stay raw (Heafield and others 2013, "adjusted counts").
    """
    if method.lower_counts is LowerCounts.RAW:
        return
    raw = counts[opening].copy()
    counts[:] = 0
    counts[opening] = raw
    if method.lower_counts is LowerCounts.CONTINUATION:
        for links in links_above:
            count_links(links, counts)


def adjust_noting_repeats(
    method: Smoothing,
    ngrams: Ngrams,
    opening: slice | Mask,
    links_above: Iterable[U32],
    *,
    model_order: int,
    vocab_size: int,
) -> list[Repeats]:
    """As `adjust_counts`, and gives the occurrences that continuation counts leave out."""
    raw = ngrams.counts.copy() if method.lower_counts is LowerCounts.CONTINUATION else None
    adjust_counts(method, ngrams.counts, opening, links_above)
    if raw is None:
        return []
    return find_repeats(raw, ngrams, model_order=model_order, vocab_size=vocab_size)


def counts_of_counts(counts: Unsigned) -> I64:
    """How many n-grams have each count. The last entry is for all that are larger."""
    histogram = np.zeros(MAX_COUNT_OF_COUNTS + 2, np.int64)
    for span in spans(len(counts), 8 * _STEP):
        capped = np.minimum(counts[span], len(histogram) - 1).astype(np.uint8)
        histogram[1:] += [np.count_nonzero(capped == c) for c in range(1, len(histogram))]
    return histogram


def estimate_unigrams(
    method: Smoothing,
    counts: U32,
    stored: Mask | None,
    words: Mask | None,
    statistics: list[I64],
    *,
    markers: MarkerSet,
) -> tuple[F64, F32]:
    """Fit the method, and begin the recursion from the uniform distribution over `words`.

    `statistics` has the counts of counts of each order from 2. Returns what `estimate_order` does.
    """
    members = np.ones(len(counts)) if words is None else words.astype(np.float64)
    members[markers.never_predicted] = counts[markers.never_predicted] = 0
    if not (vocab_size := int(np.count_nonzero(members))):
        raise InputError(
            "no word is left, and no marker, so the model could predict nothing. "
            "Lower the cut-offs, or give more text."
        )
    method.fit([counts_of_counts(counts), *statistics], vocab_size)
    unigrams = Ngrams.unigrams(counts, stored)
    return estimate_order(method, unigrams, members / vocab_size, np.empty(1, np.float32))


def estimate_order(
    method: Smoothing,
    ngrams: Ngrams,
    lower: F64,
    backoff: F32,
    *,
    is_top: bool = False,
    threads: int = 1,
    abandoned: threading.Event | None = None,
) -> tuple[F64, F32]:
    """The n-grams' probabilities, for the order above; and their log10, which replace the counts.

    The links lead into `lower`. The log10 of each context's weight goes into `backoff`.
    """
    order, counts, links, offsets, stored = ngrams
    exact = np.empty(0 if is_top else len(counts))
    prob = counts.view(np.float32)

    def work(cut: tuple[int, int]) -> None:
        if abandoned and abandoned.is_set():
            return
        first, last = cut
        span = slice(int(offsets[first]), int(offsets[last]))
        mask = None if stored is None else stored[span]
        contexts = Contexts(order, counts[span], offsets[first : last + 1], mask)
        with np.errstate(divide="ignore", invalid="ignore"):
            p, weight = _smooth(method, contexts, follow_links(lower, links[span]))
        store_log10(p, prob[span])
        store_log10(weight, backoff[first:last])
        if not is_top:
            exact[span] = p

    run_all(work, itertools.pairwise(context_spans(offsets, _STEP)), threads)
    return exact, prob


def _smooth(method: Smoothing, contexts: Contexts, lower: F64) -> tuple[F64, F64]:
    """Each n-gram's probability and each context's backoff weight."""
    kept, denominators = method.discount_given(contexts, lower)
    if contexts.stored is not None:
        kept = kept * contexts.stored
    # A context with no continuations divides by 1 and so passes everything down.
    denominators = denominators + (denominators == 0)
    gamma = np.maximum(denominators - contexts.sum(kept), 0) / denominators
    alpha = kept / contexts.spread(denominators)
    if method.fixed_backoff is not None:
        return alpha, np.full_like(gamma, method.fixed_backoff)
    if method.interpolate or (contexts.order == 1 and method.interpolates_unigrams):
        return alpha + contexts.spread(gamma) * lower, gamma

    # Backoff form: γ(h) goes only to the words that the context lacks. If it lacks
    # none that the lower order can give, the mass returns to the seen ones, as in interpolation.
    seen = kept > 0
    unclaimed = 1 - contexts.sum(lower * seen)  # Z(h)
    exhausted = unclaimed < _NO_MASS
    weight = gamma / np.where(exhausted, 1, unclaimed)
    receives = ~seen | (contexts.spread(unclaimed) < _NO_MASS)
    return alpha + contexts.spread(weight) * lower * receives, weight
