"""What a kind of model must offer. Every query, and the file around it, is written once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from onegin.query._chain import ChainScorer
from onegin.query._scoring import LOG_ZERO, Scorer
from onegin.query.encoder import QueryEncoder
from onegin.query.scored import Encoded, Scored
from onegin.query.short_contexts import Shares, ShortContexts
from onegin.storage.container import Container, Parts
from onegin.system.arrays import F64, I64, U8, U32, U64
from onegin.system.threads import in_order
from onegin.text.block import Block
from onegin.text.ids import BOS_ID, EOS_ID, OOV_ID, START_ID, UNK_ID
from onegin.text.marker_set import ALL_MARKERS, MarkerSet
from onegin.text.vocabulary import Vocabulary

Match = tuple[int, list[tuple[int, float]]]
"""The length of the n-gram that gave a token's score, and the `backoffs` on the way down to it."""


class Sampler(Protocol):
    @property
    def refusals(self) -> int:
        """How many tokens it has drawn so far that a guard then turned down."""

    def cost(self, top_p: float) -> int:
        """Roughly how long a token takes, where the fastest sampler takes 1."""

    def sentences(
        self, history: U32, seeds: U64, min_tokens: int, max_tokens: int, top_p: float
    ) -> tuple[U32, I64]:
        """One continuation of the history for each seed, end to end, and where each ends.

        </s> is banned from the first `min_tokens` draws. A continuation stops after </s>, after
        `max_tokens` draws, or with OOV_ID where no token that is allowed is possible.
        To bound its memory, a sampler may answer only the first seeds, but at least one.
        """


class Backend(ABC):
    """The arrays of one kind of model.

    A history is the ids of one sentence so far, from its <s> if it has one. It may hold OOV_ID.
    """

    kind: ClassVar[str]
    """Its name in a file's header, and in the registry."""
    encoder_type: ClassVar[type[QueryEncoder]] = QueryEncoder
    scorer: Scorer | None = None
    """A compiled way to score, if the kind has one. It gives exactly the kind's own scores."""
    markers: MarkerSet = ALL_MARKERS
    """Those that it was trained with. No query adds any other."""
    short: ShortContexts | None = None
    """Counts that correct a short context in mid-sentence. Scoring and sampling never use them."""

    def __init__(self, vocab: Vocabulary, context_length: int) -> None:
        self.vocab = vocab
        self.context_length = context_length  # how many tokens back a prediction can look

    @abstractmethod
    def log_distribution(self, history: U32) -> F64:
        """A new array of each id's log10 probability after the history; minus infinity for <s>."""

    @abstractmethod
    def parts(self) -> Parts:
        """What a file must hold for `read` to make this again."""

    @classmethod
    @abstractmethod
    def read(cls, stored: Container) -> Self:
        """Check types and sizes only, and raise ValueError: the arrays may be mapped and huge."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether the arrays agree with each other. This may read all of them."""

    def absent_markers(self) -> frozenset[int]:
        """Which of UNK_ID and EOS_ID the model lacks, as another toolkit's may.

        Their scores only stand in for a probability, so a perplexity leaves them out.
        """
        return frozenset()

    def sums_to_one(self) -> bool:
        """Whether every distribution is known to, but for rounding."""
        return False

    def require_probabilities(self, action: str) -> None:  # noqa: B027
        """Refuse if the model's scores are not probabilities, which it needs to do `action`."""

    def describe(self) -> dict[str, Any]:
        """The kind's own part of `info`."""
        return {"kind": self.kind}

    # The rest are fast paths, or extras, that a kind may leave as they are.

    def score_ids(self, ids: U32) -> tuple[F64, U8]:
        """Each id's log10 probability, and the length of the n-gram that gave it.

        Each sentence begins with <s> or START_ID, where both are 0. OOV_ID scores as <unk>.
        """
        if self.scorer is not None:
            return self.scorer.score_block(ids)
        scores, matched = np.zeros(len(ids)), np.zeros(len(ids), np.uint8)
        first = 0  # of the sentence's history
        for at, token in enumerate(ids.tolist()):
            if token in (BOS_ID, START_ID):
                first = at if token == BOS_ID else at + 1
                continue
            history = ids[max(first, at - self.context_length) : at]
            scores[at] = self.log_distribution(history)[UNK_ID if token == OOV_ID else token]
            matched[at] = min(len(history) + 1, np.iinfo(np.uint8).max)
        return scores, matched

    def score_blocks(
        self, blocks: Iterable[Block], encode: Callable[[Block], Encoded], threads: int
    ) -> Iterator[Scored]:
        """One pass over a text. A kind that remembers earlier sentences overrides this."""

        def score(block: Block) -> Scored:
            text = encode(block)
            return Scored.of(text, *self.score_ids(text.ids))

        return in_order(score, blocks, threads)

    def short_shares(self, history: U32) -> Shares | None:
        """What `short` holds for this very history, if anything."""
        if self.short is None or len(history) >= self.context_length:
            return None
        return self.short.after(history, len(self.vocab))

    def short_distribution(self, history: U32) -> F64 | None:
        """What replaces `log_distribution` for a short context; None if nothing does."""
        shares = self.short_shares(history)
        return None if shares is None else shares.applied(self.log_distribution(history))

    def short_score(self, history: U32, token: int, score: float) -> float:
        """The token's entry in `short_distribution`, given its plain score; or else that score."""
        shares = self.short_shares(history)
        return score if shares is None else shares.applied_to(token, score)

    def top(self, history: U32, count: int) -> tuple[U32, F64]:
        """The likeliest `count` (at least 1) ids and their scores, as `best_first` orders them."""
        return likeliest(self.log_distribution(history), count)

    def backoffs(self, history: U32, matched: int) -> list[tuple[int, float]]:
        """The (context length, log10 weight) paid on the way down to an n-gram of this length."""
        return []

    def trace(self, ids: U32, matched: U8) -> Iterable[Match]:
        """How each id of one text was found. `matched` is from `score_ids`, and stops at 255."""
        first = 0  # of the sentence's history
        for at, (token, length) in enumerate(zip(ids.tolist(), matched.tolist(), strict=True)):
            if token in (BOS_ID, START_ID):
                first = at if token == BOS_ID else at + 1
            history = ids[max(first, at - self.context_length) : at]
            yield length, self.backoffs(history, length)

    def shares(self, ids: U32) -> dict[str, F64]:
        """For a mixture: each named part's fraction of each id's probability."""
        return {}

    def unpacked_scorer(self) -> ChainScorer | None:
        """If `scorer` cannot list continuations: one that can, made by reading the whole model."""
        return None

    def sampler(self, temperature: float, allow_unk: bool) -> Sampler | None:
        return None


def absent_markers(scorer: Scorer) -> frozenset[int]:
    """Toolkits give LOG_ZERO or less to a marker that they have not estimated."""
    scores = scorer.score_block(np.array([START_ID, UNK_ID, START_ID, EOS_ID], np.uint32))[0]
    unigrams = {UNK_ID: scores[1], EOS_ID: scores[3]}
    return frozenset(marker for marker, score in unigrams.items() if -np.inf < score <= LOG_ZERO)


def best_first(ids: U32, scores: F64) -> tuple[U32, F64]:
    """By falling score and then by rising id, without those that are impossible."""
    order = np.lexsort((ids, -scores))[: np.count_nonzero(scores > -np.inf)]
    return ids[order], scores[order]


def likeliest(scores: F64, count: int) -> tuple[U32, F64]:
    """The head of a log distribution."""
    chosen = scores > -np.inf
    # Partitioning is slow when most values are equal, as the -inf of an unsmoothed model are.
    pool = scores if 2 * np.count_nonzero(chosen) > len(scores) else scores.compress(chosen)
    if (cut := len(pool) - count) > 0:
        chosen &= scores >= np.partition(pool, cut)[cut]
    ids = np.flatnonzero(chosen).astype(np.uint32)
    ids, scores = best_first(ids, scores[ids])
    return ids[:count], scores[:count]
