"""Restoring Czech accents with `choose`, against the same search in Python over KenLM."""

import re
import unicodedata
import warnings
from functools import partial
from typing import Any

import onegin
from benchmarks import commands
from benchmarks.agreement import same
from benchmarks.corpus import read_lines, unpacked_packages
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

ORDER = 6
FORMS = ["aá", "cč", "dď", "eéě", "ií", "nň", "oó", "rř", "sš", "tť", "uúů", "yý", "zž"]
ALTERNATIVES = {letter: list(forms) for forms in FORMS for letter in forms}


def accents(space: Workspace) -> list[Row]:
    import kenlm

    sayings = read_lines(space.text("czech.txt", _sayings))
    training = [line for number, line in enumerate(sayings) if number % 10]
    # KenLM cannot spell, so neither side does.
    with warnings.catch_warnings(action="ignore", category=onegin.OneginWarning):
        model = onegin.train(training, ORDER, tokenizer="chars", spell=False)
    arpa, probing = space.scratch / "czech.arpa", space.scratch / "czech.probing"
    model.save(arpa)
    commands.build_binary(arpa, probing)
    peer = kenlm.Model(str(probing))
    rows = [[ALTERNATIVES.get(letter, [letter]) for letter in line] for line in sayings[::10]]
    spaced = [[["▁"] if slot == [" "] else slot for slot in row] for row in rows]

    def with_onegin() -> list[str]:
        return [model.choose(row)[0].text for row in rows]

    def with_kenlm() -> list[str]:
        return [_viterbi(peer, kenlm.State, row).replace("▁", " ") for row in spaced]

    # Two readings can tie, and then either is right.
    pairs = zip(with_onegin(), with_kenlm(), strict=True)
    differing = sum(abs(model.score(ours) - model.score(theirs)) > 1e-4 for ours, theirs in pairs)
    same("sayings restored otherwise", differing, 0)
    ours, theirs = in_turn(space.runs, partial(call, with_onegin), partial(call, with_kenlm))
    each = 1e9 / sum(map(len, rows))
    return [
        Row(
            f"Restoring Czech accents with `choose`, order {ORDER}",
            "ns a character",
            ours.seconds * each,
            "Viterbi search in Python over KenLM",
            theirs.seconds * each,
        )
    ]


def _viterbi(model: Any, new_state: Any, slots: list[list[str]]) -> str:
    start, score = new_state(), model.BaseScore
    model.BeginSentenceWrite(start)
    column: dict[Any, tuple[float, str]] = {start: (0.0, "")}
    for slot in slots:
        following: dict[Any, tuple[float, str]] = {}
        for state, (total, text) in column.items():
            for letter in slot:
                after = new_state()
                extended = total + score(state, letter, after)
                held = following.get(after)
                if held is None or extended > held[0]:
                    following[after] = extended, text + letter
        column = following
    best = max(column, key=lambda state: column[state][0] + score(state, "</s>", start))
    return column[best][1]


def _sayings() -> str:
    """A saying on each line, in lower case."""
    with unpacked_packages(["fortunes-cs"]) as unpacked:
        files = sorted(unpacked.glob("usr/share/games/fortunes/cs/*.u8"))
        text = "\n%\n".join(file.read_text("utf-8") for file in files if "-sk" not in file.name)
    sayings = unicodedata.normalize("NFC", text.lower()).split("\n%\n")
    lines = (" ".join(re.findall(r"[\w.,;:!?]+", saying)) for saying in sayings)
    return "".join(f"{line}\n" for line in lines if line)
