"""KenLM's own binary files, read by Onegin and by KenLM."""

import numpy as np

import onegin
from benchmarks.agreement import close, same
from benchmarks.corpus import read_lines
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace


def probing_file(space: Workspace) -> list[Row]:
    import kenlm

    lines = read_lines(space.test)
    model, peer = onegin.load(space.kenlm_model), kenlm.Model(str(space.kenlm_model))
    # This first pass also maps in the pages that the timed ones read.
    scores, expected = model.score_many(lines), [peer.score(line) for line in lines]
    close("total log10 probability", float(scores.sum()), sum(expected))
    same("lines that differ", int(np.count_nonzero(~np.isclose(scores, expected, rtol=1e-4))), 0)
    every, one, theirs = in_turn(
        space.runs,
        lambda: call(lambda: model.score_many(lines)),
        lambda: call(lambda: model.score_many(lines, threads=1)),
        lambda: call(lambda: [peer.score(line) for line in lines]),
    )
    job, unit, each = "`score_many` on KenLM's probing file", "µs a line", 1e6 / len(lines)
    loop = "a loop of `kenlm.Model.score`", theirs.seconds * each
    return [
        Row(f"{job}, one thread", unit, one.seconds * each, *loop),
        Row(f"{job}, all cores", unit, every.seconds * each, *loop, min_ratio=2),
    ]
