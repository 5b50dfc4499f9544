"""Onegin on KenLM's own files, and `onegin.kenlm` against the module that it stands in for."""

from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np

import onegin.kenlm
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
        Row(f"{job}, all cores", unit, every.seconds * each, *loop),
    ]


class WordByWord:
    """Scores through `BaseScore`, as a beam search does."""

    def __init__(self, module: ModuleType, path: Path) -> None:
        self.model = module.Model(str(path))
        self.states = module.State(), module.State()

    def total(self, sentences: list[list[str]]) -> float:
        model, (state, following), total = self.model, self.states, 0.0
        for words in sentences:
            model.BeginSentenceWrite(state)
            for word in words:
                total += model.BaseScore(state, word, following)
                state, following = following, state
        return total


def base_score(space: Workspace) -> list[Row]:
    import kenlm

    sentences = [[*line.split(" "), "</s>"] for line in read_lines(space.test)]
    files = {"Onegin's file": space.model, "KenLM's probing file": space.kenlm_model}
    loops = [WordByWord(onegin.kenlm, path) for path in files.values()]
    peer = WordByWord(kenlm, space.kenlm_model)
    # This first pass also maps in the pages that the timed ones read.
    expected = peer.total(sentences)
    for loop in loops:
        close("total log10 probability", loop.total(sentences), expected)
    sides = [partial(call, partial(each.total, sentences)) for each in (*loops, peer)]
    *ours, theirs = in_turn(space.runs, *sides)
    each = 1e9 / sum(map(len, sentences))
    return [
        Row(
            f"A Python loop of `BaseScore` on {name}",
            "ns a word",
            side.seconds * each,
            "`kenlm.Model.BaseScore`",
            theirs.seconds * each,
        )
        for name, side in zip(files, ours, strict=True)
    ]
