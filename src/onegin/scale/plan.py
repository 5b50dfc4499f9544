"""What every stage after the vocabulary knows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onegin.arrays import I64, U32
from onegin.estimate.smoothing import Smoothing
from onegin.scale.budget import Budget, bytes_for_window
from onegin.scale.words import load_vocabulary

MAX_WINDOWS = 2**31 - 2  # in one shard, so that its hash table has 32-bit slots


@dataclass(frozen=True)
class Plan:
    folder: Path
    order: int
    method: Smoothing
    cutoffs: list[int]
    budget: Budget
    bounds: I64  # shard s, and slice s too, has the token ids from bounds[s] to bounds[s + 1]

    @property
    def shards(self) -> range:
        return range(len(self.bounds) - 1)

    def path(self, *name: object) -> Path:
        return self.folder / ".".join(map(str, name))

    def by_shard(self, tokens: U32) -> tuple[I64, I64]:
        """The order that puts these tokens' shards side by side, and how many fall in each."""
        numbers = np.array(self.shards, np.min_scalar_type(len(self.shards)))  # for a radix sort
        shards = numbers.repeat(np.diff(self.bounds)).take(tokens)
        return shards.argsort(kind="stable"), np.bincount(shards, minlength=len(numbers))

    def memory_for(self, windows: int) -> int:
        """A task on this many windows, with its few arrays over the vocabulary."""
        return windows * bytes_for_window(self.order) + 16 * int(self.bounds[-1])

    @property
    def capacity(self) -> int:
        """The most windows that a task can hold, if it runs alone."""
        room = self.budget.room - self.memory_for(0)
        return min(room // bytes_for_window(self.order), MAX_WINDOWS)

    def require_room(self, shard: int, windows: int) -> None:
        if windows > self.capacity:
            token = load_vocabulary(self.folder)[int(self.bounds[shard])]
            what = f"the largest shard, of up to {windows:,} n-grams around {token!r}"
            needed = max(self.memory_for(windows), self.budget.room + 1)
            self.budget.require(needed, what, ", or lower the order")
