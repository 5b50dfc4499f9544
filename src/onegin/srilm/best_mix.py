"""compute-best-mix: a mix's weights, from each model's `ngram -ppl -debug 2` on one text."""

from collections.abc import Callable, Sequence

import numpy as np

from onegin.edit.automaton import from_log10
from onegin.edit.mixture_weights import em_rounds
from onegin.errors import InputError
from onegin.srilm.words import split_lines
from onegin.system.arrays import F64


def run_best_mix(
    paths: Sequence[str], start: Sequence[float], precision: float, note: Callable[[str], object]
) -> str:
    """The line that gives the best weights. `note` is told of each round of the search."""
    probs = _read_probs(paths)
    weights = np.divide(start, np.sum(start))
    for number, better in enumerate(em_rounds(probs, weights, precision), 1):
        ppl = _mixed_perplexity(probs, weights)
        note(f"iteration {number}, lambda = {_in_brackets(weights)}, ppl = {ppl:g}")
        weights = better
    return f"{probs.shape[1]} non-oov words, best lambda {_in_brackets(weights)}"


def _read_probs(paths: Sequence[str]) -> F64:
    """A row for each file, and a column for each token that some model can give."""
    rows = [_log10_probs(path) for path in paths]
    for path, row in zip(paths, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{path} scores {len(row):,} tokens, but {paths[0]} scores {len(rows[0]):,}. "
                "Run every model on the same text."
            )
    probs = np.array([from_log10(row) for row in rows])
    if not probs.any():
        raise InputError("every token has probability 0 in every file. Measure on other text.")
    return probs[:, probs.any(axis=0)]


def _log10_probs(path: str) -> F64:
    # p( word | context ...) = [2gram] 0.01653415 [ -1.781618 ]
    fields = [
        line[line.index(b"[", 5) + 1]
        for lines in split_lines(path)
        for line in lines
        if line[0] == b"p(" and line[2:3] == [b"|"] and b"[" in line[5:-1]
    ]
    advice = "Give the output of `ngram -ppl TEXT -debug 2`."
    if not fields:
        raise InputError(f"{path}: holds no word probabilities. {advice}")
    try:
        scores = np.array([float(field) for field in fields])
    except ValueError:
        scores = np.array([np.nan])
    if np.isnan(scores).any():
        raise InputError(f"{path}: one of its log probabilities is not a number. {advice}")
    return scores


def _mixed_perplexity(probs: F64, weights: F64) -> float:
    return float(np.exp(-np.log(np.einsum("p,pt", weights, probs)).mean()))


def _in_brackets(weights: F64) -> str:
    return "(" + " ".join(f"{weight:g}" for weight in weights) + ")"
