"""A table's n-grams and weights, as every layout of KenLM's needs them."""

from collections.abc import Sequence

import numpy as np

from onegin.errors import warn
from onegin.exchange.arpa_writer import require_plain_tokens
from onegin.query._scoring import LOG_ZERO
from onegin.system.arrays import F32, I64, U32
from onegin.table.level import Level
from onegin.table.suffix_links import with_suffixes
from onegin.table.table import Table

_USUAL_MAX_ORDER = 6


def writable_levels(table: Table, threads: int) -> Sequence[Level]:
    """With every suffix, and at least the two orders that KenLM takes."""
    if table.vocab.has_strings:
        require_plain_tokens(table.vocab, "KenLM's format")
    _warn_of_limits(table)
    if table.order > 1:
        return with_suffixes(table, threads).levels
    word, prob = table.levels[0].word, table.levels[0].prob
    below = Level(word, prob, np.zeros_like(prob), np.zeros(len(word) + 1, np.uint32))
    return below, Level(word[:0], prob[:0])


def stored_weights(level: Level, at: slice | I64) -> U32:
    """The bits of each n-gram's probability and, below the top order, of its backoff.

    A backoff of zero is negative where no longer n-gram begins with this one, so that a state may
    forget it.
    """
    prob = np.copysign(np.minimum(finite(level.prob[at]), 0), np.float32(-1))
    if not len(level.children):
        return prob.view(np.uint32)[:, None]
    backoff = finite(level.backoff[at]) + np.float32(0)
    backoff[(backoff == 0) & (level.children[1:][at] == level.children[at])] = -0.0
    return np.column_stack([prob, backoff]).view(np.uint32)


def finite(weights: F32) -> F32:
    # Decoders subtract scores, which minus infinity would make NaN.
    return np.where(weights == -np.inf, np.float32(LOG_ZERO), weights)


def _warn_of_limits(table: Table) -> None:
    if table.order > _USUAL_MAX_ORDER:
        warn(
            f"KenLM loads a model of order {table.order} only if it was compiled with "
            f"KENLM_MAX_ORDER={table.order} or more. The usual limit is {_USUAL_MAX_ORDER}."
        )
    if positive := sum(int(np.count_nonzero(level.prob > 0)) for level in table.levels):
        warn(f"KenLM's format has no positive log probabilities, so {positive:,} are written as 0.")
