"""Rounding weights to a few values, each of which a short code then stands for."""

import heapq
import itertools
from dataclasses import dataclass

import numpy as np

from onegin.query._scoring import LOG_ZERO
from onegin.system.arrays import F32, F64, I64

_EXACT = (0, LOG_ZERO)


@dataclass(frozen=True)
class Codebook:
    """Code i stands for the weights from `floors[i]` up to the next floor."""

    floors: F32
    values: F32

    def codes(self, weights: F32) -> I64:
        return self.floors.searchsorted(weights, side="right") - 1


def codebook(weights: F32, size: int) -> Codebook:
    """At most `size` cells, each standing for its mean. 0, LOG_ZERO and infinities stay exact.

    The cell with the most squared error is cut at its mean, again and again. Unlike cells of equal
    population, that leaves no wide cell in the tails and puts an outlier by itself.
    """
    distinct, counts = np.unique(weights, return_counts=True)
    distinct += np.float32(0)  # either zero could have come first
    if len(distinct) <= size:
        return Codebook(distinct, distinct)
    values = distinct.astype(np.float64)
    exact = np.flatnonzero(np.isin(values, _EXACT) | ~np.isfinite(values))
    edges = sorted({0, len(values), *exact.tolist(), *(exact + 1).tolist()})
    if len(edges) - 1 > size:  # There are too few codes to spare any.
        edges = [0, len(values)]
    cells = sorted(_cell(values, counts, *ends) for ends in itertools.pairwise(edges))
    while len(cells) < size:
        _, start, stop, mean = heapq.heappop(cells)
        cut = start + 1 + int(values[start + 1 : stop - 1].searchsorted(mean))
        heapq.heappush(cells, _cell(values, counts, start, cut))
        heapq.heappush(cells, _cell(values, counts, cut, stop))
    starts, means = zip(*sorted((start, mean) for _, start, _, mean in cells), strict=True)
    return Codebook(distinct[list(starts)], np.array(means, np.float32))


def _cell(values: F64, counts: I64, start: int, stop: int) -> tuple[float, int, int, float]:
    """Minus its squared error, so that a heap gives the worst first; its ends; its mean."""
    if stop - start == 1:
        return np.inf, start, stop, float(values[start])
    values, counts = values[start:stop], counts[start:stop]
    # Not a dot product, whose rounding can depend on the threads of the BLAS.
    mean = float((values * counts).sum() / counts.sum())
    return -float(((values - mean) ** 2 * counts).sum()), start, stop, mean
