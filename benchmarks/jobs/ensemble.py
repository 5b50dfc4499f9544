"""What an ensemble costs beside the plain 5-gram, on as much text as the Penn Treebank has."""

from functools import partial
from pathlib import Path

import onegin
from benchmarks import commands as run
from benchmarks.corpus import count_tokens
from benchmarks.measure import BenchmarkError, Run, call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

# The Treebank may not be redistributed. This share of the corpus has about its 0.9M tokens, and
# is cut to a vocabulary of the same size.
SHARE = 0.05
VOCABULARY = "--max-vocab", 10_000
LARGE_SHARE = 0.2  # near the most text that an ensemble takes


def small_ensemble(space: Workspace) -> list[Row]:
    text, test = space.sample(space.train, SHARE), space.sample(space.test, 10 * SHARE)
    mixed, plain = space.scratch / "ensemble.onegin", space.scratch / "plain.onegin"
    arpa, probing = space.scratch / "plain.arpa", space.scratch / "plain.probing"
    ours, theirs = in_turn(
        space.runs,
        lambda: _train(text, mixed),
        lambda: run.lmplz(text, arpa).then(run.build_binary(arpa, probing)),
    )
    run.train(text, plain, *VOCABULARY)
    # In this process, since start-up would be most of the plain model's time.
    scorers = [partial(onegin.load(path).evaluate, test, threads=1) for path in (mixed, plain)]
    better, worse = (score().perplexity for score in scorers)
    if better >= worse:
        raise BenchmarkError(f"the ensemble raised the perplexity from {worse} to {better}")
    slow, fast = in_turn(space.runs, *(partial(call, score) for score in scorers))
    millions, peer = count_tokens(test) / 1e6, "Onegin's plain 5-gram"
    speeds = slow.seconds / millions, peer, fast.seconds / millions
    sizes = mixed.stat().st_size / 1e6, peer, plain.stat().st_size / 1e6
    job = f"Training an ensemble on {count_tokens(text) / 1e6:.2g}M tokens"
    return [
        Row(job, "s", ours.seconds, f"a plain 5-gram by {run.BOTH_STEPS}", theirs.seconds),
        Row("Peak memory in that training", "MB", ours.peak_bytes / 1e6),
        Row("Size of that ensemble's file", "MB", *sizes, rival=False),
        Row("Scoring with it, one thread", "s a million tokens", *speeds, rival=False),
    ]


def large_ensemble(space: Workspace) -> list[Row]:
    text = space.sample(space.train, LARGE_SHARE)
    [ours] = in_turn(space.runs, partial(_train, text, space.scratch / "ensemble.onegin"))
    return [
        Row(f"Training an ensemble on {count_tokens(text) / 1e6:.2g}M tokens", "s", ours.seconds),
        Row("Peak memory in that training", "MB", ours.peak_bytes / 1e6),
    ]


def _train(text: Path, model: Path) -> Run:
    return run.onegin("ensemble", text, "-o", model, *VOCABULARY, writes=model)
