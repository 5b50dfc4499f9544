"""What raw counts say about held-out text, for a smoothing method to tune on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onegin.errors import warn
from onegin.estimate.counting import CountLevel
from onegin.system.arrays import F64, I64, U32, Unsigned
from onegin.table.rows import descend
from onegin.text.ids import BOS_ID

_SURELY_NEW = 50  # where fresh text would bring this many new n-grams, none at all is no accident


class Evidence(NamedTuple):
    """For one order, the held-out tokens w whose context h was counted. At order 1 that is all."""

    tokens: I64  # their places among the held-out tokens, without <s>
    frequency: F64  # c(hw) / c(h)
    totals: Unsigned  # c(h)
    distinct: Unsigned  # how many different tokens followed h


def unigram_evidence(raw_counts: U32, held_out: U32) -> Evidence:
    counts = raw_counts.copy()
    counts[BOS_ID] = 0
    total, distinct = counts.sum(dtype=np.uint64), np.uint32(np.count_nonzero(counts))
    frequency = counts[held_out[held_out != BOS_ID]] / total
    size = len(frequency)
    tokens = np.arange(size, dtype=np.int64)
    return Evidence(tokens, frequency, np.full(size, total), np.full(size, distinct))


def gather_evidence(levels: Sequence[CountLevel], held_out: U32) -> list[Evidence]:
    """Look up whole sentences of ids in raw counts."""
    predicted = held_out != BOS_ID
    numbers = predicted.cumsum(dtype=np.int64) - 1
    evidence = [unigram_evidence(levels[0].count, held_out)]
    nodes = held_out.astype(np.int64)  # the n-gram that ends at each place
    for order in range(2, len(levels) + 1):
        contexts = np.where(predicted, np.roll(nodes, 1), -1)
        nodes = descend(levels, order, contexts, held_out)
        below, level = levels[order - 2], levels[order - 1]
        seen = contexts >= 0
        known = contexts[seen]
        distinct = below.children[known + 1] - below.children[known]
        matches = np.zeros(len(held_out))
        matches[nodes >= 0] = level.count[nodes[nodes >= 0]]
        used = distinct > 0
        # Every occurrence of a context has a continuation, so its count is their total.
        totals = below.count[known[used]]
        evidence.append(
            Evidence(numbers[seen][used], matches[seen][used] / totals, totals, distinct[used])
        )
    singletons = np.count_nonzero(levels[-1].count == 1)
    warn_unless_held_out(evidence[-1], singletons / levels[0].count.sum(dtype=np.int64))
    return evidence


def warn_unless_held_out(top: Evidence, singleton_rate: float) -> None:
    # By Good (1953), fresh text brings new n-grams at the rate of the singletons.
    if top.frequency.all() and len(top.tokens) * singleton_rate > _SURELY_NEW:
        warn(
            "the text to tune on seems to be part of the training text, so the weights will "
            "trust the counts far too much. Tune on text that was held out."
        )
