"""Scoring held-out text, against KenLM's probing model, its fastest."""

import math
from pathlib import Path

import onegin
from benchmarks import commands as run
from benchmarks.agreement import close
from benchmarks.corpus import count_tokens, read_lines
from benchmarks.jobs.kenlm_layer import WordByWord
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

CALLED_LINES = 10_000


def perplexity(space: Workspace) -> list[Row]:
    return _against_query(space, space.model, "default file", copies=5)


def hashed(space: Workspace) -> list[Row]:
    return _against_query(space, space.hashed_model, "hashed file", copies=25)


def _against_query(space: Workspace, model: Path, name: str, copies: int) -> list[Row]:
    """On one thread and on all. The test text has 2M tokens, so it is repeated."""
    text = space.text(f"{copies}.txt", lambda: space.test.read_text(encoding="utf-8") * copies)
    probing = space.kenlm_model
    one, every, theirs = in_turn(
        space.runs,
        lambda: run.evaluate(model, text, "--threads", 1),
        lambda: run.evaluate(model, text),
        lambda: run.query(probing, text),
    )
    job = f"Perplexity of {copies * count_tokens(space.test) / 1e6:.2g}M tokens, {name}"
    rows = []
    for ours, threads in ((one, "one thread"), (every, "all cores")):
        close("perplexity", run.eval_perplexity(ours), run.query_perplexity(theirs))
        rows.append(Row(f"{job}, {threads}", "s", ours.seconds, "`query`", theirs.seconds))
    return rows


def score_loop(space: Workspace) -> list[Row]:
    import kenlm

    lines = read_lines(space.test)
    model, peer = onegin.load(space.model), kenlm.Model(str(space.kenlm_model))
    # This first pass also maps in the pages that the timed ones read.
    spelled, expected = sum(map(model.score, lines)), sum(map(peer.score, lines))
    close("total log10 probability", spelled, model.score_many(lines).sum())
    close("the same, unspelled", model.evaluate(lines).log10_prob, expected)
    ours, theirs = in_turn(
        space.runs,
        lambda: call(lambda: [model.score(line) for line in lines]),
        lambda: call(lambda: [peer.score(line) for line in lines]),
    )
    each = 1e6 / len(lines)
    return [
        Row(
            "A Python loop of `model.score(line)`",
            "µs a line",
            ours.seconds * each,
            "`kenlm.Model.score`",
            theirs.seconds * each,
        )
    ]


def prob(space: Workspace) -> list[Row]:
    """`BaseScore` does less: it is handed a state, where `prob` looks up its whole context."""
    import kenlm

    # KenLM cannot spell, so neither side does.
    model, peer = onegin.load(space.model, spell=False), WordByWord(kenlm, space.kenlm_model)
    sentences = [line.split() for line in read_lines(space.test)[:CALLED_LINES]]
    queries = [
        (word, ["<s>", *words[:at]][1 - model.order :])
        for words in sentences
        for at, word in enumerate(words)
    ]

    def ours() -> float:
        return sum(math.log10(model.prob(word, context)) for word, context in queries)

    def theirs() -> float:
        return peer.total(sentences)

    close("total log10 probability", ours(), theirs())
    our_run, their_run = in_turn(space.runs, lambda: call(ours), lambda: call(theirs))
    each = 1e6 / len(queries)
    return [
        Row(
            "One call of `model.prob` with a list of tokens",
            "µs",
            our_run.seconds * each,
            "`kenlm.Model.BaseScore`, given a state",
            their_run.seconds * each,
        )
    ]
