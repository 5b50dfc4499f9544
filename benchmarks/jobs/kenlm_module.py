"""`onegin.kenlm`, against the module that it stands in for."""

from functools import partial
from pathlib import Path
from types import ModuleType

import onegin.kenlm
from benchmarks.agreement import close
from benchmarks.corpus import read_lines
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace


class Decoder:
    """Scores word by word, as a beam search does."""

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
    decoders = [Decoder(onegin.kenlm, path) for path in files.values()]
    peer = Decoder(kenlm, space.kenlm_model)
    # This first pass also maps in the pages that the timed ones read.
    expected = peer.total(sentences)
    for decoder in decoders:
        close("total log10 probability", decoder.total(sentences), expected)
    sides = [partial(call, partial(each.total, sentences)) for each in (*decoders, peer)]
    *ours, theirs = in_turn(space.runs, *sides)
    each = 1e9 / sum(map(len, sentences))
    return [
        Row(
            f"a Python loop of `BaseScore`, on {name}",
            "ns a word",
            side.seconds * each,
            "`kenlm.Model.BaseScore`",
            theirs.seconds * each,
            min_ratio=0.77,  # at most 1.3 times its time
        )
        for name, side in zip(files, ours, strict=True)
    ]
