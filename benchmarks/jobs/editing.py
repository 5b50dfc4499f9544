"""Pruning and mixing the 5-gram."""

import json

from benchmarks import commands as run
from benchmarks.agreement import same
from benchmarks.measure import BenchmarkError, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace


def prune_and_mix(space: Workspace) -> list[Row]:
    """The other model of the mix is a 5-gram of the test text."""
    other, pruned, mixed = (space.scratch / f"{name}.onegin" for name in ("a", "pruned", "mixed"))
    run.train(space.test, other)
    counts = run.model_counts(space.model)
    size = max(sum(counts) // 10, counts[0])
    pruning, mixing = in_turn(
        space.runs,
        lambda: run.onegin(
            "prune", space.model, "--size", size, "-o", pruned, "--json", writes=pruned
        ),
        lambda: run.onegin("mix", space.model, other, "-o", mixed, writes=mixed),
    )
    same("n-grams after pruning", sum(json.loads(pruning.stdout)["ngrams"]), size)
    # With half the weight, the model of the test text bounds the mix's perplexity on that text.
    ours, alone = (run.eval_perplexity(run.evaluate(m, space.test)) for m in (mixed, other))
    if not alone < ours < 2 * alone:
        raise BenchmarkError(f"the mix has perplexity {ours}, and its better part {alone}.")
    return [
        Row("Pruning the 5-gram to a tenth", "s", pruning.seconds),
        Row("Mixing the 5-gram with one of the held-out text", "s", mixing.seconds),
    ]
