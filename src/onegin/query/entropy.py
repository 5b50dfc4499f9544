"""How uncertain a model is of the next token."""

import numpy as np

from onegin.query._chain import ChainScorer
from onegin.query._entropy import ChainEntropy
from onegin.query.backend import Backend
from onegin.query.evaluation import BITS_PER_LOG10
from onegin.query.prediction import log_distribution, scores_after
from onegin.system.arrays import F64, U32

_LONGEST_REMEMBERED = 64  # tokens; an index's longer histories seldom come twice
_PASSES_BEFORE_UNPACKING = 256  # over the vocabulary; a few queries are not worth unpacking for


class Entropies:
    """The entropy of `log_distribution` after any number of histories. It is for one thread."""

    def __init__(self, backend: Backend) -> None:
        backend.require_probabilities("give a surprisal or an entropy")
        self._backend = backend
        scorer = backend.scorer
        self._chains = ChainEntropy(scorer) if isinstance(scorer, ChainScorer) else None
        self._known: dict[bytes, float] = {}

    def after(self, history: U32) -> float:
        """In bits."""
        recent = history[max(len(history) - self._backend.context_length, 0) :]
        if len(recent) > _LONGEST_REMEMBERED:
            return self._bits(recent)
        key = recent.tobytes()
        if key not in self._known:
            is_long_job = len(self._known) == _PASSES_BEFORE_UNPACKING
            if is_long_job and (scorer := self._backend.unpacked_scorer()):
                self._chains = ChainEntropy(scorer)
            self._known[key] = self._bits(recent)
        return self._known[key]

    def _bits(self, history: U32) -> float:
        if self._chains is None:
            entropy = _entropy(log_distribution(self._backend, history))
        else:
            mass, entropy = self._chains.after(history)
            if shares := self._backend.short_shares(history):
                # All words are scaled alike, and then a few gain a share.
                scaled = scores_after(self._backend, history, shares.words) + shares.log_rest
                entropy = 10.0**shares.log_rest * (entropy - shares.log_rest * mass)
                entropy += _entropy(np.log10(10.0**scaled + shares.shares)) - _entropy(scaled)
        return max(0.0, entropy * BITS_PER_LOG10)  # Rounding can take a certainty below zero.


def _entropy(log10_probs: F64) -> float:
    """The sum of -p log10 p."""
    possible = log10_probs[log10_probs > -np.inf]
    return -float((np.exp(possible * np.log(10)) * possible).sum())
