"""The counts for short contexts, on their way from the shards to the model.

Files:
    repeats.S.K   shard S's `Repeats` of order K, by their places; absent if it has none
    repeated.S.K  the same, by their rows of tokens. The unigrams' are with shard 0.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from onegin.estimate.counting import contexts_of
from onegin.estimate.repeats import Repeats
from onegin.system.arrays import U32
from onegin.training.shards import spill
from onegin.training.shards.plan import Plan


def save_places(plan: Plan, shard: int, parts: Iterable[Repeats]) -> None:
    for part in parts:
        spill.save(plan.path("repeats", shard, part.order), part.ngrams, part.extra, part.total)


def save_unigrams(plan: Plan, parts: Iterable[Repeats]) -> None:
    for part in parts:
        rows = part.ngrams.astype(np.uint32)[:, None]
        spill.save(plan.path("repeated", 0, 1), rows, part.extra, part.total)


def save_rows(plan: Plan, shard: int, contexts: U32, offsets: U32, word: U32) -> None:
    """`contexts` has a row of tokens for each context of one order."""
    order = contexts.shape[1] + 1
    if (path := plan.path("repeats", shard, order)).exists():
        places, extra, total = spill.load(path)
        rows = np.column_stack([contexts[contexts_of(offsets, places)], word[places]])
        spill.save(plan.path("repeated", shard, order), rows, extra, total)


def load_rows(plan: Plan) -> Iterator[Repeats]:
    for order in range(1, plan.order):
        for shard in plan.shards:
            if (path := plan.path("repeated", shard, order)).exists():
                yield Repeats(order, *spill.load(path))
