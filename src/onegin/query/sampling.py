"""Sampling one token at a time, for what a backend's own sampler does not cover."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onegin.errors import real_number, whole_number
from onegin.query.backend import Backend, Sampler, best_first
from onegin.query.deadline import check_time
from onegin.system.arrays import F64, I64, U32, U64
from onegin.text.ids import EOS_ID, OOV_ID, UNK_ID

_REMEMBERED_CHOICES = 1 << 21  # tokens, over all the contexts whose choices are kept
# Below these a sampler that rejects would draw too often, or lose its sums to rounding.
_LEAST_TOP_P = 0.05
_LEAST_TOP_P_TEMPERATURE = 0.01
_MAX_PROPOSALS = 100  # for one token; then the whole distribution settles the draw


@dataclass(frozen=True)
class Shape:
    """What is done to a distribution, in this order, before a token is drawn from it."""

    allow_unk: bool
    temperature: float  # 0 is greedy
    top_k: int | None
    top_p: float  # 1 keeps every token

    @classmethod
    def checked(
        cls, allow_unk: bool, temperature: float, top_k: int | None, top_p: float | None
    ) -> "Shape":
        temperature = real_number(
            "temperature", temperature, "from 0 to 1e100", lambda t: 0 <= t <= 1e100
        )
        if top_k is not None:
            top_k = whole_number("top_k", top_k, 1)
        if top_p is not None:
            top_p = real_number("top_p", top_p, "above 0 and at most 1", lambda p: 0 < p <= 1)
        if temperature > 0:  # Any lower is greedy but for ties, and dividing by it could overflow.
            temperature = max(temperature, 1e-30)
        return cls(bool(allow_unk), temperature, top_k, top_p or 1.0)

    @property
    def greedy(self) -> bool:
        return self.temperature == 0 or self.top_k == 1


def own_sampler(backend: Backend, shape: Shape) -> Sampler | None:
    """The backend's fast sampler, if it has one that covers this shape."""
    extreme = shape.top_p < _LEAST_TOP_P or shape.temperature < _LEAST_TOP_P_TEMPERATURE
    whole = not shape.greedy and shape.top_k is None and (shape.top_p == 1 or not extreme)
    return backend.sampler(shape.temperature, shape.allow_unk) if whole else None


class StepSampler:
    """Draws from any backend, by asking it for each context's distribution."""

    refusals = 0

    def __init__(self, backend: Backend, shape: Shape) -> None:
        self._backend = backend
        self._shape = shape
        self._remembered: dict[tuple[bytes, frozenset[int], float], tuple[U32, F64]] = {}
        self._remembered_size = 0

    def cost(self, top_p: float) -> int:
        return 100

    def sentences(
        self, history: U32, seeds: U64, min_tokens: int, max_tokens: int, top_p: float
    ) -> tuple[U32, I64]:
        limits = min_tokens, max_tokens, top_p
        drawn = [self._sentence(history, seed, *limits) for seed in seeds.tolist()]
        ids = np.fromiter(itertools.chain.from_iterable(drawn), np.uint32)
        return ids, np.cumsum([len(sentence) for sentence in drawn], dtype=np.int64)

    def _sentence(
        self, history: U32, seed: int, min_tokens: int, max_tokens: int, top_p: float
    ) -> list[int]:
        generator = random.Random(seed)
        ids = np.concatenate([history, np.empty(max_tokens, np.uint32)])
        end = len(history)
        never = frozenset([] if self._shape.allow_unk else [UNK_ID])
        for length in range(max_tokens):
            check_time()
            banned = never | {EOS_ID} if length < min_tokens else never
            context = ids[max(end - self._backend.context_length, 0) : end]
            ids[end] = token = self._draw(context, banned, top_p, generator)
            end += 1
            if token in (EOS_ID, OOV_ID):
                break
        return list(map(int, ids[len(history) : end]))

    def _draw(
        self, context: U32, banned: frozenset[int], top_p: float, generator: random.Random
    ) -> int:
        choices, cumulative = self._choices(context, banned, top_p)
        if not len(choices):
            return OOV_ID
        target = generator.random() * cumulative[-1]
        return int(choices[cumulative[:-1].searchsorted(target, side="right")])

    def _choices(self, context: U32, banned: frozenset[int], top_p: float) -> tuple[U32, F64]:
        """The tokens that may come next, and their cumulative weights."""
        key = context.tobytes(), banned, top_p
        if key not in self._remembered:
            if self._remembered_size > _REMEMBERED_CHOICES:
                self._remembered, self._remembered_size = {}, 0
            ids, weights = self._shaped(context, list(banned), top_p)
            self._remembered[key] = ids, weights.cumsum()
            self._remembered_size += len(ids) + len(context) + 32
        return self._remembered[key]

    def _shaped(self, context: U32, banned: list[int], top_p: float) -> tuple[U32, F64]:
        shape = self._shape
        count = 1 if shape.greedy else shape.top_k
        if count is None:
            scores = self._backend.log_distribution(context)
            scores[banned] = -np.inf
            ids = np.flatnonzero(scores > -np.inf).astype(np.uint32)
            scores = scores[ids]
        else:
            ids, scores = self._backend.top(context, count + len(banned))
            allowed = np.ones(len(ids), bool)
            for token in banned:
                allowed &= ids != token
            ids, scores = ids[allowed][:count], scores[allowed][:count]
        if len(ids) < 2:
            return ids, np.ones(len(ids))
        weights = np.exp((scores - scores.max()) * (math.log(10) / shape.temperature))
        if top_p == 1:
            return ids, weights
        total = weights.sum()
        # Tokens below this weight cannot fill the tail between them, so they need no sorting.
        heavy = weights >= (1 - top_p) * total / len(ids)
        ids, weights = best_first(ids[heavy], weights[heavy])
        size = weights.cumsum().searchsorted(top_p * total) + 1
        return ids[:size], weights[:size]


class MixtureSampler(StepSampler):
    """Draws at temperature 1 from a mixture's parts, with no distribution built for each token.

    `propose` draws a token after a context from the whole model, and those that are banned are
    rejected. Top-p must rank every token, so it takes the general path.
    """

    def __init__(
        self, backend: Backend, allow_unk: bool, propose: Callable[[U32, random.Random], int]
    ) -> None:
        super().__init__(backend, Shape(allow_unk, temperature=1, top_k=None, top_p=1))
        self._propose = propose
        self._vocab_size = len(backend.vocab)

    def cost(self, top_p: float) -> int:
        return 20 if top_p == 1 else super().cost(top_p)

    def _draw(
        self, context: U32, banned: frozenset[int], top_p: float, generator: random.Random
    ) -> int:
        if top_p == 1:
            for _ in range(_MAX_PROPOSALS):
                token = self._propose(context, generator)
                # A damaged file can give any id.
                if token < self._vocab_size and token not in banned:
                    return token
        return super()._draw(context, banned, top_p, generator)
