"""The coefficients that weigh the caches: their defaults, and fitting them to held-out text.

Where the base has weight 1, a cache that has seen the context has exp(coefficients · signals).
The weights are then scaled to sum to 1, which makes them a softmax.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from onegin.kinds.adaptive._caches import ORDERS, SIGNAL_COLUMNS, Caches
from onegin.kinds.adaptive.minimising import minimise
from onegin.query.scored import Scored
from onegin.system.arrays import F64, I64, Mask

# By default a cache heeds only the signals about itself. These were fitted on news, novels, plays
# and the benchmark corpus at once, in long documents and short, with no falling weights allowed.
_DEFAULTS = [
    # constant, mass, success, record: the signals, which _caches.pyx defines
    (-14.5, 1.09, 3.3, 0.0),
    (-9.9, 0.36, 4.9, 0.0),
    (-6.7, 0.1, 0.0, 10.6),
    (-4.1, 0.1, 0.0, 0.0),
    (-4.1, 0.1, 0.0, 1.2),
    (-3.3, 0.1, 0.7, 4.8),
]
MIN_TOKENS = 5_000  # with much less held-out text, the defaults do better
MAX_TOKENS = 200_000  # a hundred coefficients are settled by then
# How hard the fit is pulled to the defaults, which matters for a short text. A signal with a wide
# range is held harder: a short text shows only one end of that of the mass.
_L2_PENALTIES = {"constant": 1.0, "mass": 30.0, "success": 0.1, "record": 0.3, "surprise": 10.0}
_SHORT_DOCUMENTS = np.cumsum([0, *[1, 1, 2, 4, 8, 16] * 8])  # where they begin, in sentences


def default_coefficients() -> F64:
    constant, mass, success, record, surprise = SIGNAL_COLUMNS.values()
    coefficients = np.zeros((len(ORDERS), surprise.stop))
    for j, order in enumerate(ORDERS):
        columns = [constant[0], mass[j], success[j], record[max(order - 2, 0)]]
        coefficients[j, columns] = _DEFAULTS[j]
    return coefficients


@dataclass(frozen=True)
class Evidence:
    """All that a token's probability depends on, with a column for each token."""

    signals: F64
    base: F64  # its probability
    cached: F64  # that in each cache, or 0
    active: Mask  # whether each cache has seen the context

    def weights(self, coefficients: F64) -> F64:
        """The base's, and then each cache's."""
        # einsum, since the sums of BLAS can depend on its number of threads.
        logits = np.einsum("cs,st->ct", coefficients, self.signals).clip(-50, 50)
        odds = np.vstack([np.ones_like(self.base), np.exp(logits) * self.active])
        weights: F64 = odds / odds.sum(axis=0)
        return weights

    def loss(self, coefficients: F64) -> tuple[float, F64]:
        """Minus the natural log of the tokens' probability, and its gradient."""
        weights = self.weights(coefficients)
        parts = weights[1:] * self.cached
        probs = weights[0] * self.base + parts.sum(axis=0)
        gradient = np.einsum("ct,st->cs", weights[1:] - parts / probs, self.signals)
        return -float(np.log(probs).sum()), gradient


def gather(blocks: Iterable[Scored]) -> Evidence:
    """The evidence in text that the base has scored, thinned evenly to MAX_TOKENS.

    A long document says little about how one begins. So the first sentences are read a second
    time, as short documents.
    """
    coefficients = default_coefficients()
    caches, short_caches = Caches(coefficients), Caches(coefficients)
    rows = np.zeros((0, 2 + sum(coefficients.shape)))
    short_rows: list[F64] = []
    seen, sentences, share = 0, 0, 1.0
    for scored in blocks:
        new = _rows(caches, scored, scored.openings, len(scored.ids))
        # The golden ratio leaves no fixed step, which lines of one length could match.
        new[:, 0] = (seen + np.arange(len(new))) * ((math.sqrt(5) - 1) / 2) % 1
        seen += len(new)
        share = min(share, MAX_TOKENS / max(seen, 1))
        rows = np.vstack([rows[rows[:, 0] < share], new[new[:, 0] < share]])
        if sentences < _SHORT_DOCUMENTS[-1]:
            starts = scored.starts[np.append(scored.words > 0, True)]
            cuts = _SHORT_DOCUMENTS[sentences <= _SHORT_DOCUMENTS] - sentences
            openings, end = starts[cuts[cuts < len(starts)]], starts.take(cuts[-1], mode="clip")
            short_rows.append(_rows(short_caches, scored, openings, int(end)))
            sentences += len(starts) - 1
    columns = np.ascontiguousarray(np.vstack([rows, *short_rows]).T)
    _, (base,), cached, signals = np.split(columns, [1, 2, 2 + len(ORDERS)])
    return Evidence(signals, base, cached.clip(0), cached >= 0)


def _rows(caches: Caches, scored: Scored, openings: I64, end: int) -> F64:
    """For each token: a key for thinning, its probability in the base and caches, its signals."""
    scores = scored.token_scores[:end]
    signals, cached = caches.evidence(scored.ids[:end], scores, openings)
    base = 10.0 ** scores.clip(max=0)
    counted = np.repeat(scored.words > 0, np.diff(scored.starts))[:end] & (signals[:, 0] > 0)
    # A token that nothing can give says nothing about the weights.
    counted &= (base > 1e-200) | ((base >= 0) & (cached.max(axis=1) > 1e-200))
    return np.column_stack([base, base, cached, signals])[counted]


def fit(evidence: Evidence) -> F64:
    """The likeliest coefficients, under a Gaussian prior around the defaults."""
    prior = default_coefficients()
    penalties = np.array(
        [_L2_PENALTIES[name] for name, each in SIGNAL_COLUMNS.items() for _ in each]
    )
    # The signals are correlated. Searching in a whitened basis takes a tenth of the steps.
    moments = np.einsum("st,rt->sr", evidence.signals, evidence.signals)
    eigenvalues, eigenvectors = np.linalg.eigh(0.02 * moments + 2 * np.diag(penalties))
    basis = (eigenvectors / np.sqrt(eigenvalues)).T

    def objective(point: F64) -> tuple[float, F64]:
        change = point @ basis
        loss, gradient = evidence.loss(prior + change)
        penalty = float((penalties * change**2).sum())
        return loss + penalty, (gradient + 2 * penalties * change) @ basis.T

    tolerance = 1e-6 * len(evidence.base)
    coefficients: F64 = prior + minimise(objective, np.zeros_like(prior), tolerance) @ basis
    return coefficients.round(4)
