"""The layouts of a model file: their sizes, the price of the compact one, and opening one."""

from functools import partial
from pathlib import Path

import onegin
from benchmarks import commands as run
from benchmarks.agreement import close, same
from benchmarks.corpus import count_tokens
from benchmarks.measure import call, in_turn, process
from benchmarks.peers import kenlm_folder
from benchmarks.results import Row
from benchmarks.workspace import Workspace

# KenLM's smallest usual model: a quantised, array-compressed trie.
TRIE_OPTIONS = ("-q", "8", "-b", "8", "-a", "255", "trie")
TRIE = f"`{' '.join(TRIE_OPTIONS)}`"


def sizes(space: Workspace) -> list[Row]:
    counts = run.arpa_counts(space.kenlm_arpa)
    pairs = [
        ("Size of the default file", space.model, "KenLM's probing file", space.kenlm_model),
        ("Size of the hashed file", space.hashed_model, "KenLM's probing file", space.kenlm_model),
        (
            "Size of the compact file, at 8 bits",
            space.compact_model,
            f"KenLM's {TRIE}",
            _trie(space),
        ),
    ]
    rows = []
    for job, model, peer, their_model in pairs:
        same("n-gram counts", run.model_counts(model), counts)
        ours, theirs = (path.stat().st_size / sum(counts) for path in (model, their_model))
        rows.append(Row(job, "bytes an n-gram", ours, peer, theirs))
    return rows


def compact(space: Workspace) -> list[Row]:
    model, trie = space.compact_model, _trie(space)
    one, every, theirs = in_turn(
        space.runs,
        partial(run.evaluate, model, space.test, "--threads", 1),
        partial(run.evaluate, model, space.test),
        partial(run.query, trie, space.test),
    )
    exact = run.eval_perplexity(run.evaluate(space.model, space.test))
    drift = 100 * abs(run.eval_perplexity(every) / exact - 1)
    job = f"Perplexity of {count_tokens(space.test) / 1e6:.2g}M tokens, compact file"
    query = f"`query` on {TRIE}", theirs.seconds
    return [
        Row(f"{job}, one thread", "s", one.seconds, *query),
        Row(f"{job}, all cores", "s", every.seconds, *query),
        Row("How far the compact file's perplexity is from the exact one", "%", drift),
    ]


def _trie(space: Workspace) -> Path:
    build = kenlm_folder() / "bin/build_binary", "-T", space.scratch, *TRIE_OPTIONS
    return space.kept("kenlm.qtrie", lambda path: process(*build, space.kenlm_arpa, path))


def opening(space: Workspace) -> list[Row]:
    """Imports are done and the file is in the page cache. KenLM maps its file lazily."""
    import kenlm

    sentence = "The function returns a list of the words in the file ."
    config = kenlm.Config()
    config.load_method = kenlm.LoadMethod.LAZY
    model, probing = space.model, str(space.kenlm_model)

    def ours() -> float:
        return onegin.load(model).score(sentence)

    def theirs() -> float:
        return float(kenlm.Model(probing, config).score(sentence))

    close("the sentence's score", ours(), theirs(), digits=4)
    our_run, their_run = in_turn(space.runs, partial(call, ours), partial(call, theirs))
    return [
        Row(
            f"Opening a {model.stat().st_size / 1e6:.0f} MB model and scoring one sentence",
            "ms",
            our_run.seconds * 1e3,
            "`kenlm.Model`, lazy",
            their_run.seconds * 1e3,
        )
    ]
