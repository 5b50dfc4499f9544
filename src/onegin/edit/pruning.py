"""Relative-entropy pruning (Stolcke 1998, "Entropy-based pruning of backoff language models").

Every n-gram is judged alone, against the original model. The contexts of the survivors stay.
So do their suffixes, but only if KenLM could not load the model without them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from onegin.edit.automaton import Automaton, ContextRun, from_log10, sum_by_context, word_probs
from onegin.edit.backoffs import renormalised
from onegin.edit.context_probs import by_chain_rule, stationary
from onegin.edit.gaps import loads_in_kenlm
from onegin.errors import OptionError, real_number, whole_number
from onegin.system.arrays import F32, F64, Mask
from onegin.table.level import table_bytes
from onegin.table.rows import keep_only, owners
from onegin.table.suffix_links import with_suffixes
from onegin.table.table import Table

CONTEXT_PROBS = ("chain-rule", "stationary")


@dataclass(frozen=True)
class Pruning:
    """Checked options. One of `threshold` and `size` is None."""

    threshold: float | None
    size: int | None
    context_prob: str

    @classmethod
    def checked(
        cls, threshold: object, size: object, context_prob: str | None, smoothing: object
    ) -> "Pruning":
        if (threshold is None) == (size is None):
            raise OptionError(
                "pruning takes either a threshold, such as 1e-7, or a size in n-grams. Give one."
            )
        if context_prob is None:
            context_prob = "stationary" if "kneser-ney" in str(smoothing) else "chain-rule"
        if context_prob not in CONTEXT_PROBS:
            raise OptionError(
                f"there is no context_prob {context_prob!r}. "
                f"Choose from {', '.join(CONTEXT_PROBS)}."
            )
        if size is not None:
            return cls(None, whole_number("size", size, 1), context_prob)
        least = real_number("threshold", threshold, "of at least 0", lambda value: value >= 0)
        return cls(least, None, context_prob)

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


def prune(table: Table, options: Pruning, threads: int) -> Table:
    if options.size is not None and options.size < len(table.vocab):
        raise OptionError(
            f"a size of {options.size:,} is below the model's {len(table.vocab):,} unigrams, "
            "which are never pruned. Raise it, or train with a smaller vocabulary."
        )
    if table.order == 1:
        return table
    pruned = _pruned(table, options, threads)
    short = table.short.beside(table_bytes(pruned.sizes)) if table.short else None
    return Table(pruned.vocab, pruned.levels, pruned.has_suffixes, short)


def without_low_probs(table: Table, threads: int) -> Table:
    """Drop each n-gram that backing off would make likelier, unless it is a context that stays.

    A finite-state decoder takes the better of the two paths, so it would never use them.
    """
    gain = np.full(1 + sum(table.sizes), np.inf, np.float32)

    def measure(run: ContextRun) -> None:
        gain[run.states] = run.prob - from_log10(run.log_backoff).take(run.owner) * run.lower

    model = Automaton(table.levels, threads, "Pruning", measure)
    _protect(model, gain, suffixes=False)
    return _without(table, model, gain >= 0, threads)


def _pruned(table: Table, options: Pruning, threads: int) -> Table:
    model, cost = _relative_entropies(table, options.context_prob, threads)
    _protect(model, cost, suffixes=False)
    pruned = _without(table, model, _survivors(cost, options), threads)
    if loads_in_kenlm(pruned, threads):
        return pruned
    if not model.has_suffixes:
        table = with_suffixes(table, threads)
        model, cost = _relative_entropies(table, options.context_prob, threads)
    _protect(model, cost, suffixes=True)
    return _without(table, model, _survivors(cost, options), threads)


def _relative_entropies(table: Table, context_prob: str, threads: int) -> tuple[Automaton, F32]:
    """By state, the relative entropy in nats between the model and the model without it."""
    cost = np.full(1 + sum(table.sizes), np.inf, np.float32)
    excess = np.zeros(len(cost) if context_prob == "stationary" else 0, np.float32)

    def measure(run: ContextRun) -> None:
        backoff = from_log10(run.log_backoff).take(run.owner)
        lower_leftover = run.lower_leftover.take(run.owner)
        with np.errstate(all="ignore"):
            cost[run.states] = _divergence(run.prob, run.lower, backoff, lower_leftover)
            if len(excess):
                excess[run.states] = run.prob - backoff * run.lower

    model = Automaton(table.levels, threads, "Pruning", measure)
    with np.errstate(all="ignore"):
        probs = stationary(model, excess, threads) if len(excess) else by_chain_rule(model)
        for order in range(2, model.order + 1):
            for run in model.runs(order):
                cost[run] *= probs.take(model.contexts(order, run))
    # Not a number: a word that backing off cannot give, in a context that seems impossible.
    cost[np.isnan(cost)] = np.inf
    return model, cost


def _divergence(prob: F64, lower: F64, backoff: F64, lower_leftover: F64) -> F64:
    """What dropping each n-gram hw costs, before weighting by p(h): Stolcke's relative entropy.

    The word w then backs off, and the weight of h changes for the words that already did:

        p(w | h) log(p(w | h) / (new_backoff p(w | h'))) + leftover log(backoff / new_backoff)
    """
    leftover = backoff * lower_leftover
    new_backoff = (leftover + prob) / (lower_leftover + lower)
    dropped = np.where(prob > 0, prob * np.log(prob / (new_backoff * lower)), 0)
    others = np.where(leftover > 0, leftover * np.log(backoff / new_backoff), 0)
    divergence: F64 = np.maximum(dropped + others, 0)
    return divergence


def _protect(model: Automaton, cost: F32, suffixes: bool) -> None:
    """Raise the cost of each n-gram's context, and perhaps of its suffix, to at least its own."""
    for order in range(model.order, 2, -1):
        for run in model.runs(order):
            own = cost[run].copy()  # For a view, NumPy would copy the whole array.
            np.maximum.at(cost, model.contexts(order, run), own)
            if suffixes:
                np.maximum.at(cost, model.link[run], own)


def _survivors(cost: F32, options: Pruning) -> Mask:
    if options.size is None:
        # The threshold is a relative rise in perplexity, which is exp(relative entropy) - 1.
        least = math.log1p(options.threshold or 0)
        # Compared as doubles: NumPy 1 would otherwise round `least` to the costs' precision.
        is_costly: Mask = np.greater_equal(cost, least, signature="dd->?")
        return is_costly
    dropped = max(len(cost) - 1 - options.size, 0)  # ROOT is a state but no n-gram
    cut = np.partition(cost, dropped)[dropped]
    kept: Mask = cost > cut
    # Ties go to the lower states, so an n-gram never stays without its context.
    kept[np.flatnonzero(cost == cut)[: len(cost) - dropped - np.count_nonzero(kept)]] = True
    return kept


def _without(table: Table, model: Automaton, kept: Mask, threads: int) -> Table:
    """The kept n-grams, with weights that leave each context's total as it was."""
    masks = [kept[model.states(order)] for order in range(1, model.order + 1)]
    levels, leftover = keep_only(table.levels, masks), []
    for k, (old, new) in enumerate(zip(table.levels[:-1], levels, strict=False)):
        emptied = (np.diff(old.children) > 0)[masks[k]] & (np.diff(new.children) == 0)
        new.backoff[emptied] = 0
        above = word_probs(levels[k + 1].prob, levels[k + 1].word)
        stored = sum_by_context(owners(new.children), above, len(new.word))
        leftover.append(model.total[model.states(k + 1)][masks[k]] - stored)
    return renormalised(table.vocab, levels, leftover, threads)
