"""The stages of training in shards, in their order. Each one's input goes when it is done."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from onegin.system.arrays import I64
from onegin.training.budget import bytes_for_window
from onegin.training.destination import Destination
from onegin.training.recipe import Recipe
from onegin.training.shards import estimates, shard_counts, shard_words, slices, spill
from onegin.training.shards.plan import MAX_WINDOWS, Plan
from onegin.training.shards.runners import Runner

# A shard of this many tokens sorts mostly in cache. But every shard reads a piece from every
# other, so shards grow, as far as memory allows, once there would be more than this many.
SHARD_TOKENS = 1 << 19
SHARDS = 128


def train_in_shards(
    folder: Path,
    recipe: Recipe,
    runner: Runner,
    encoded: Sequence[shard_words.Encoded],
    outputs: Sequence[Destination],
) -> None:
    """From the parts' ids to a model at each of `outputs`."""
    budget = runner.budget
    fitting = min(budget.share * 3 // 4 // bytes_for_window(recipe.order), MAX_WINDOWS)
    shard_tokens = min(max(sum(part.tokens for part in encoded) // SHARDS, SHARD_TOKENS), fitting)
    settle = partial(shard_words.settle_vocabulary, folder, recipe, budget, shard_tokens)
    [(bounds, cutoffs)] = runner.map(
        "Sorting words", settle, [[part.numberings for part in encoded]]
    )
    plan = Plan(folder, recipe.order, recipe.method, cutoffs, budget, bounds)

    memory, statistics = _count(plan, runner, encoded, shard_tokens) if plan.order > 1 else ([], [])
    [fitted] = runner.map("Fitting", partial(estimates.fit, plan, recipe), [statistics])
    plan = dataclasses.replace(plan, method=fitted.method)
    sent = runner.map("Estimating", partial(estimates.estimate_shard, plan), plan.shards, memory)
    spill.discard(folder, "counts")

    largest = np.maximum(np.sum(sent, axis=0, dtype=np.int64).max(axis=0), np.diff(bounds)).tolist()
    if max(largest) > plan.capacity:
        plan.refuse(largest)
    memory = [plan.memory_for(size) for size in largest]
    assemble = partial(slices.assemble, plan, fitted.vocab_size)
    sizes = np.array(runner.map("Assembling", assemble, plan.shards, memory), np.int64)
    spill.discard(folder, "contexts")
    spill.discard(folder, "ngrams")

    write = partial(slices.write_model, slices.Slices(plan, sizes), recipe, fitted)
    for output in outputs:
        runner.map("Writing", write, [output])


def _count(
    plan: Plan, runner: Runner, encoded: Sequence[shard_words.Encoded], shard_tokens: int
) -> tuple[list[int], list[I64]]:
    """The memory that each shard needs, and the counts of counts of each order from 2."""
    stretches = [each for part in encoded for each in part.stretches(8 * shard_tokens)]
    shuffle = partial(shard_counts.shuffle, plan, 2 * shard_tokens)
    memory = [plan.memory_for(shard_tokens)] * len(stretches)
    written = runner.map("Shuffling", shuffle, list(enumerate(stretches)), memory)
    runs = [run for task in written for run in task]
    spill.discard(plan.folder, "ids")

    sizes = np.sum([run.sizes for run in runs], axis=0).tolist()
    memory = [plan.memory_for(size) for size in sizes]
    count = partial(shard_counts.count_shard, plan, [run.path for run in runs], sizes)
    statistics = runner.map("Counting", count, plan.shards, memory)
    spill.discard(plan.folder, "windows")
    return memory, list(np.sum(statistics, axis=0))
