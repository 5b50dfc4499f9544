"""Which documents stay, and the account of those that do not."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from onegin.errors import OptionError, real_number
from onegin.filtering.measures import OOV_RATE, PERPLEXITY
from onegin.system.arrays import F64, Mask


@dataclass(frozen=True)
class FilterReport:
    """What became of the documents. One that is dropped counts under its first reason."""

    documents: int = 0
    """Those that were scored, which is `kept` and `dropped` together. Bad records are apart."""
    kept: int = 0
    dropped: int = 0
    empty: int = 0
    """Dropped for having no word, and so no perplexity."""
    above_max_oov: int = 0
    below_min_perplexity: int = 0
    above_max_perplexity: int = 0
    outside_keep: int = 0
    bad: int = 0
    """Records that could not be read, and were skipped."""
    first_bad: str | None = None
    """Where the first of those was, and what was wrong."""
    cutoff: float | None = None
    """With `keep`, the highest perplexity that was kept; with `against` too, the difference."""


@dataclass(frozen=True)
class Limits:
    min_perplexity: float | None
    max_perplexity: float | None
    max_oov: float | None
    keep: float | None

    @classmethod
    def checked(cls, least: object, most: object, max_oov: object, keep: object) -> "Limits":
        def number(name: str, value: object, wanted: str, top: float) -> float | None:
            if value is None:
                return None
            if isinstance(value, float) and value == top:
                return top
            return real_number(name, value, wanted, lambda x: 0 <= x <= top)

        low = number("min_perplexity", least, "of at least 0", math.inf)
        high = number("max_perplexity", most, "of at least 0", math.inf)
        if low is not None and high is not None and low > high:
            raise OptionError(
                f"min_perplexity ({low:g}) is above max_perplexity ({high:g}), so nothing would "
                "be kept. Swap them."
            )
        share = "from 0 to 1, such as 0.2 for 20%"
        return cls(
            low, high, number("max_oov", max_oov, share, 1.0), number("keep", keep, share, 1.0)
        )

    @property
    def drops_nothing(self) -> bool:
        return self == Limits(None, None, None, None)

    def within(self, values: F64) -> tuple[Mask, Counter[str]]:
        """Which rows from `measure` are inside the bounds, and why others are not."""
        perplexity, oov_rate = values[:, PERPLEXITY], values[:, OOV_RATE]
        faults = {} if self.drops_nothing else {"empty": np.isnan(perplexity)}
        if self.max_oov is not None:
            faults["above_max_oov"] = oov_rate > self.max_oov
        if self.min_perplexity is not None:
            faults["below_min_perplexity"] = perplexity < self.min_perplexity
        if self.max_perplexity is not None:
            faults["above_max_perplexity"] = perplexity > self.max_perplexity
        kept, reasons = np.ones(len(values), bool), Counter[str]()
        for reason, fails in faults.items():
            reasons[reason] = int(np.count_nonzero(kept & fails))
            kept &= ~fails
        return kept, reasons


def checked_buckets(buckets: object) -> tuple[float, ...]:
    if buckets is None:
        return ()
    given = list(buckets) if isinstance(buckets, Iterable) and not isinstance(buckets, str) else []
    cutoffs = [
        real_number("a bucket's cut-off", each, "above 0", lambda x: x > 0) for each in given
    ]
    if not cutoffs or cutoffs != sorted(set(cutoffs)):
        raise OptionError(
            f"buckets must be rising perplexities, such as 340 and 520; not {buckets!r}."
        )
    return tuple(cutoffs)


@dataclass
class Cut:
    """Keeps all whose ranking is below `limit`, and the first `ties` documents that equal it."""

    limit: float
    ties: int

    def take(self, rankings: F64, candidates: Mask) -> Mask:
        tied = np.flatnonzero(candidates & (rankings == self.limit))[: self.ties]
        self.ties -= len(tied)
        kept: Mask = candidates & (rankings < self.limit)
        kept[tied] = True
        return kept


def best_fraction(parts: Sequence[F64], keep: float) -> list[Cut]:
    """For each part's rankings, the cut that leaves this share of them all, rounded up."""
    # In floats, 0.07 of 100 is a little over 7.
    count = math.ceil(Fraction(repr(keep)).limit_denominator(10**12) * sum(map(len, parts)))
    if not count:
        return [Cut(-math.inf, 0) for _ in parts]
    pooled = np.concatenate(parts)
    pooled.partition(count - 1)
    limit = float(pooled[count - 1])
    ties = count - int(np.count_nonzero(pooled < limit))
    cuts = []
    for part in parts:
        cuts.append(Cut(limit, min(ties, int(np.count_nonzero(part == limit)))))
        ties -= cuts[-1].ties
    return cuts
