"""Sampling in which each token must get past a guard."""

import random
from collections.abc import Callable, Iterator

import numpy as np

from onegin.query.backend import Backend
from onegin.query.copying import CopyGuard
from onegin.query.sampling import Shape, StepSampler, own_sampler
from onegin.system.arrays import U32
from onegin.text.ids import EOS_ID, OOV_ID

_QUICK_DRAWS = 16


class SteeredSampler(StepSampler):
    """Draws from the shaped distribution, less the tokens that the guard refuses.

    The guard is asked only about tokens that are drawn, since it may have to tokenize for each.
    """

    _guard: CopyGuard  # of the sentence being drawn

    def __init__(self, backend: Backend, shape: Shape, new_guard: Callable[[], CopyGuard]) -> None:
        super().__init__(backend, shape)
        self._new_guard = new_guard
        self._quick = own_sampler(backend, shape)

    def _sentence(
        self, history: U32, seed: int, min_tokens: int, max_tokens: int, top_p: float
    ) -> list[int]:
        self._guard = self._new_guard()
        return super()._sentence(history, seed, min_tokens, max_tokens, top_p)

    def _draw(
        self, context: U32, banned: frozenset[int], top_p: float, generator: random.Random
    ) -> int:
        refused = {OOV_ID, *banned}
        for token in self._offers(context, banned, top_p, generator):
            if token not in refused:
                if self._guard.takes(token):
                    return token
                refused.add(token)
                self.refusals += 1
        return OOV_ID

    def _offers(
        self, context: U32, banned: frozenset[int], top_p: float, generator: random.Random
    ) -> Iterator[int]:
        """Every possible token, so ordered that the first one of any set is a fair draw from it."""
        # A few independent draws nearly always do, and cost far less than a shuffle.
        if self._quick:
            seeds = np.frombuffer(generator.randbytes(8 * _QUICK_DRAWS), np.uint64)
            min_tokens = 1 if EOS_ID in banned else 0
            for some in (seeds[:1], seeds[1:]):
                tokens, _ = self._quick.sentences(context, some, min_tokens, 1, top_p)
                yield from tokens.tolist()
        else:
            for _ in range(_QUICK_DRAWS):
                yield super()._draw(context, banned, top_p, generator)
        choices, cumulative = self._choices(context, banned, top_p)
        # A weighted shuffle (Efraimidis and Spirakis): sort by exponential noise over weight.
        waits = np.random.default_rng(generator.getrandbits(64)).exponential(size=len(choices))
        with np.errstate(divide="ignore", over="ignore"):
            waits /= np.diff(cumulative, prepend=0)
        yield from choices[waits.argsort()].tolist()
        # All that top_k or top_p kept is refused, so the likeliest of the rest will have to do.
        count = len(choices)
        while count < len(self._backend.vocab):
            count = 16 * (count + 1)
            yield from self._backend.top(context, min(count, len(self._backend.vocab)))[0].tolist()
