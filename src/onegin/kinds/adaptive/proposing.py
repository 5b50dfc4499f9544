"""Drawing from an adaptive model: choose the base or a cache, and then a token from it."""

from collections import deque
from random import Random

import numpy as np

from onegin.kinds.adaptive._caches import Caches
from onegin.query.backend import Backend, Sampler
from onegin.query.encoder import opened
from onegin.system.arrays import U32
from onegin.text.ids import BOS_ID

# A call to the base costs more than several of its tokens. So it draws this many ahead, and they
# serve for as long as the text follows them.
_DRAWN_AHEAD = 8
_NEW_DOCUMENT = np.zeros(1, np.int64)


class Proposer:
    """Follows one document as it grows. It is not for threads to share."""

    def __init__(self, base: Backend, base_sampler: Sampler, caches: Caches) -> None:
        self._base, self._base_sampler, self._caches = base, base_sampler, caches
        self._read: bytes | None = None  # the history that the caches hold
        self._sentence_start = 0  # in that history
        self._proposed: tuple[int, float] | None = None  # by the base after it, with its score
        self._ahead: deque[tuple[int, float]] = deque()  # what the base drew after that
        self._generator: Random | None = None  # that drew them

    def propose(self, history: U32, generator: Random) -> int:
        if generator is not self._generator:  # A sentence must depend on its own seed alone.
            self._generator, self._proposed = generator, None
        self._catch_up(history)
        self._proposed = None
        cached = self._caches.draw(generator.random)
        if cached is not None:
            return cached
        if not self._ahead:
            self._draw_ahead(history, generator)
        self._proposed = self._ahead.popleft()
        return self._proposed[0]

    def _catch_up(self, history: U32) -> None:
        known, self._read = self._read, history.tobytes()
        last = history.item(-1) if len(history) else BOS_ID
        one_longer = last != BOS_ID and self._read[: -history.itemsize] == known
        if one_longer and self._proposed and self._proposed[0] == last:
            self._caches.take(*self._proposed)
            return
        self._ahead.clear()
        if one_longer:
            scores, _ = self._base.score_ids(opened(self._base_context(history, extra=1)))
            self._caches.take(last, scores[-1])
        elif self._read != known:
            ids = opened(history)
            self._caches.rescore(ids, *self._base.score_ids(ids), _NEW_DOCUMENT)
            starts = np.flatnonzero(history == BOS_ID)
            self._sentence_start = int(starts[-1]) if len(starts) else 0

    def _draw_ahead(self, history: U32, generator: Random) -> None:
        context = self._base_context(history, extra=0)
        seed = np.array([generator.getrandbits(64)], np.uint64)
        ids, _ = self._base_sampler.sentences(context, seed, 0, _DRAWN_AHEAD, 1.0)
        scores, _ = self._base.score_ids(np.concatenate([opened(context), ids]))
        self._ahead.extend(zip(ids.tolist(), scores[-len(ids) :].tolist(), strict=True))

    def _base_context(self, history: U32, extra: int) -> U32:
        """As much of the last sentence as the base can look back over, and `extra` tokens more."""
        start = max(len(history) - self._base.context_length - extra, self._sentence_start)
        return history[start:]
