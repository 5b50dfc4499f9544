"""Making models, against lmplz and build_binary."""

import filecmp
import unicodedata
from functools import partial
from pathlib import Path

from benchmarks import commands as run
from benchmarks.agreement import close, same
from benchmarks.corpus import count_tokens
from benchmarks.measure import in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace


def train(space: Workspace) -> list[Row]:
    """KenLM's two programs are timed once, and serve as the peer of three commands."""
    model, arpa, probing = _outputs(space)
    our_arpa, converted = space.scratch / "onegin.arpa", space.scratch / "converted.onegin"
    to_model, to_arpa, lmplz, from_arpa, build_binary = in_turn(
        space.runs,
        lambda: run.train(space.train, model),
        lambda: run.train(space.train, our_arpa),
        lambda: run.lmplz(space.train, arpa),
        lambda: run.onegin("convert", arpa, converted, writes=converted),
        lambda: run.build_binary(arpa, probing),
    )
    counts, expected = run.arpa_counts(arpa), run.query_perplexity(run.query(probing, space.test))
    _check(model, space.test, counts, expected)
    _check(converted, space.test, counts, expected)
    same("n-gram counts in the ARPA file", run.arpa_counts(our_arpa), counts)
    found = run.query_perplexity(run.query(our_arpa, space.test))
    close("perplexity of the ARPA file, loaded by KenLM", found, expected)
    # Later jobs need these, and would otherwise run KenLM again.
    space.kept("kenlm.arpa", arpa.replace)
    space.kept("kenlm.probing", probing.replace)

    both, tokens = lmplz.then(build_binary), count_tokens(space.train)
    peer = f"`lmplz -S {run.LMPLZ_MEMORY}`, then `build_binary`"
    peaks = to_model.peak_bytes / tokens, peer, both.peak_bytes / tokens
    return [
        Row("Text to a model file", "s", to_model.seconds, run.BOTH_STEPS, both.seconds),
        Row("Peak memory in training", "bytes a token", *peaks),
        Row("Text to ARPA", "s", to_arpa.seconds, "`lmplz`", lmplz.seconds),
        Row("ARPA to a model file", "s", from_arpa.seconds, "`build_binary`", build_binary.seconds),
    ]


def to_trie(space: Workspace) -> list[Row]:
    our_trie, their_trie = space.scratch / "onegin.trie", space.scratch / "kenlm.trie"
    arpa = space.kenlm_arpa
    ours, theirs = in_turn(
        space.runs,
        lambda: run.onegin("build_binary", "trie", arpa, our_trie, writes=our_trie),
        lambda: run.build_binary(arpa, their_trie, "trie"),
    )
    same("the tries' sizes", our_trie.stat().st_size, their_trie.stat().st_size)
    found, expected = (
        run.query_perplexity(run.query(trie, space.test)) for trie in (our_trie, their_trie)
    )
    same("the tries' perplexities", found, expected)
    job = "ARPA to a KenLM trie"
    return [Row(job, "s", ours.seconds, "`build_binary trie`", theirs.seconds)]


def chars(space: Workspace) -> list[Row]:
    """KenLM is given text already split into characters, and is not charged for that."""
    model, arpa, probing = _outputs(space)
    spaced = _spaced(space, space.train)
    ours, theirs = in_turn(
        space.runs,
        lambda: run.train(space.train, model, "--tokenizer", "chars", order=6),
        lambda: run.lmplz(spaced, arpa, order=6).then(run.build_binary(arpa, probing)),
    )
    expected = run.query_perplexity(run.query(probing, _spaced(space, space.test)))
    _check(model, space.test, run.arpa_counts(arpa), expected)
    job = "Text to a model of characters, order 6"
    return [Row(job, "s", ours.seconds, run.BOTH_STEPS, theirs.seconds)]


def options(space: Workspace) -> list[Row]:
    """What one thread, another tokenizer or another smoothing method costs beside the default."""
    untuned = ["mle", "add-k", "witten-bell", "absolute", "kneser-ney", "katz"]
    methods: dict[str, list[object]] = {name: ["--smoothing", name] for name in untuned}
    held_out = space.sample(space.test, 0.1)
    methods["jelinek-mercer"] = ["--smoothing", "jelinek-mercer", "--tune", held_out]
    flags: dict[str, list[object]] = {
        "default": [],
        "one-thread": ["--threads", 1],
        "words": ["--tokenizer", "words"],
        **methods,
    }
    models = {name: space.scratch / f"{name}.onegin" for name in flags}
    sides = [partial(run.train, space.train, models[name], *flags[name]) for name in flags]
    runs = in_turn(space.runs, *sides)
    seconds = {name: each.seconds for name, each in zip(flags, runs, strict=True)}

    # The `words` tokenizer splits a few tokens differently, so its model is not compared.
    equal = filecmp.cmp(models["default"], models["one-thread"], shallow=False)
    same("being the file made on one thread", equal, True)
    counts = run.model_counts(models["default"])
    for name in methods:
        same(f"n-gram counts under {name}", run.model_counts(models[name]), counts)
    slowest = max(methods, key=seconds.__getitem__)
    jobs = {
        "one-thread": "Training on one thread",
        "words": "Training with the `words` tokenizer",
        slowest: f"Training with the slowest of {len(methods)} other methods, `{slowest}`",
    }
    return [
        Row(job, "s", seconds[name], "Onegin's defaults", seconds["default"], rival=False)
        for name, job in jobs.items()
    ]


def _outputs(space: Workspace) -> tuple[Path, Path, Path]:
    return space.scratch / "out.onegin", space.scratch / "out.arpa", space.scratch / "out.probing"


def _spaced(space: Workspace, text: Path) -> Path:
    def content() -> str:
        characters = unicodedata.normalize("NFC", text.read_text(encoding="utf-8"))
        lines = characters.replace(" ", "▁").splitlines()
        return "".join(" ".join(line) + "\n" for line in lines)

    return space.text(f"{text.stem}-spaced.txt", content)


def _check(model: Path, text: Path, counts: list[int], perplexity: float) -> None:
    same("n-gram counts", run.model_counts(model), counts)
    close("perplexity", run.eval_perplexity(run.evaluate(model, text)), perplexity)
