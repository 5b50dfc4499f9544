"""A model with caches, reading one long document. The peer is its own base."""

from benchmarks import commands as run
from benchmarks.corpus import count_tokens
from benchmarks.measure import BenchmarkError, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace


def caches(space: Workspace) -> list[Row]:
    adaptive = space.scratch / "adaptive.onegin"
    run.onegin("adapt", space.model, "-o", adaptive)
    cached, plain = in_turn(
        space.runs,
        lambda: run.evaluate(adaptive, space.test, "--threads", 1),
        lambda: run.evaluate(space.model, space.test, "--threads", 1),
    )
    ours, theirs = run.eval_perplexity(cached), run.eval_perplexity(plain)
    if ours >= theirs:
        raise BenchmarkError(f"the caches raised the perplexity from {theirs} to {ours}")
    millions = count_tokens(space.test) / 1e6
    job = f"Scoring a document of {millions:.2g}M tokens with caches, one thread"
    speeds = cached.seconds / millions, "Onegin without caches", plain.seconds / millions
    return [Row(job, "s a million tokens", *speeds, rival=False)]
