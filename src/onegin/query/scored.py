"""A block of sentences with its scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onegin.query._scoring import sentence_totals
from onegin.system.arrays import F64, I64, U8, U32, Mask
from onegin.text.block import Block
from onegin.text.ids import EOS_ID, OOV_ID, UNK_ID


def perplexity(log10_prob: float, tokens: int) -> float:
    exponent = -log10_prob / max(tokens, 1)
    return math.inf if exponent > 308 else 10.0**exponent


@dataclass(frozen=True)
class Encoded:
    """A block's lines as ids, blank ones included. Each begins with <s> or START_ID."""

    block: Block
    ids: U32
    inner_starts: I64  # the places in `ids` where a sentence starts in mid-line
    stray_markers: int
    spelled: F64  # the log10 probability of spelling each unknown word; empty if none was spelled

    def line_totals(self, token_scores: F64) -> tuple[I64, F64, F64, I64]:
        """As `sentence_totals`, with all the sentences of a line together."""
        ids = self.ids
        if len(self.inner_starts):
            ids = ids.copy()
            ids[self.inner_starts] = EOS_ID  # Any id that opens nothing will do: its score is 0.
        return sentence_totals(ids, token_scores)


@dataclass(frozen=True)
class Scored(Encoded):
    # For each token, as in Backend.score_ids:
    token_scores: F64
    matched: U8
    # For each line, which is one sentence unless markers part it:
    starts: I64  # with one more, for the end
    log10_prob_as_unk: F64  # with each unknown word as <unk>, as other toolkits score it
    log10_prob_without_oov: F64
    oov: I64

    @classmethod
    def of(cls, text: Encoded, token_scores: F64, matched: U8) -> "Scored":
        encoded = text.block, text.ids, text.inner_starts, text.stray_markers, text.spelled
        return cls(*encoded, token_scores, matched, *text.line_totals(token_scores))

    @cached_property
    def spelling(self) -> F64:
        """The log10 probability of spelling each line's unknown words."""
        if not len(self.spelled):
            return np.zeros(len(self.oov))
        lines = np.arange(len(self.oov)).repeat(self.oov)
        return np.asarray(np.bincount(lines, self.spelled, len(self.oov)), np.float64)

    @property
    def log10_prob(self) -> F64:
        return self.log10_prob_as_unk + self.spelling

    @cached_property
    def breaks(self) -> I64:
        """How many times `</s> <s>` parts each line."""
        lines = self.starts.searchsorted(self.inner_starts, side="right") - 1
        return np.bincount(lines, minlength=len(self.oov))

    @cached_property
    def tokens(self) -> I64:
        """How many tokens each line predicts."""
        sizes: I64 = np.diff(self.starts) - 1
        return sizes - self.breaks

    @cached_property
    def words(self) -> I64:
        """The same, without </s>."""
        ended: Mask = self.ids[self.starts[1:] - 1] == EOS_ID
        return self.tokens - ended - self.breaks

    def by_record(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each sentence, summed over each record. A line of plain text is its own."""
        return np.add.reduceat(values, self.block.documents) if self.block.has_records else values

    def without(self, markers: frozenset[int], *, spelled: bool = True) -> tuple[F64, I64]:
        """Each sentence's score and tokens, less the markers that the model lacks."""
        log10_prob, tokens = self.log10_prob_as_unk, self.tokens
        if markers:
            left_out = np.isin(np.where(self.ids == OOV_ID, UNK_ID, self.ids), list(markers))
            log10_prob = self.line_totals(np.where(left_out, 0, self.token_scores))[1]
            tokens = tokens - np.diff(np.append(0, left_out.cumsum())[self.starts])
        if spelled and UNK_ID not in markers:
            log10_prob = log10_prob + self.spelling
        return log10_prob, tokens

    def summaries(self, absent: frozenset[int]) -> Iterator[dict[str, Any]]:
        """What the command line and the web API report of each sentence or record."""
        columns = (self.log10_prob, self.tokens, self.oov, *self.without(absent))
        rows = zip(*(self.by_record(each).tolist() for each in columns), strict=True)
        for score, tokens, oov, total, counted in rows:
            yield {
                "log10_prob": score,
                "perplexity": math.inf if tokens and not counted else perplexity(total, counted),
                "tokens": tokens,
                "oov": oov,
            }

    @property
    def openings(self) -> I64:
        """The place among the ids at which each new document begins."""
        return self.starts[np.asarray(self.block.documents, np.int64)]
