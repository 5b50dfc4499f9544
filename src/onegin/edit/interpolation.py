"""Linear interpolation as one backoff table: the static interpolation of SRILM (Stolcke 2002).

The mix holds every n-gram of every part, with the weighted sum of the parts' probabilities. What
they give to a context's other words is shared out by the mix's own lower order.

A part that lacks the context h gives a word what it gives after the suffix h'. So

    p(w | h) = p(w | h') + the sum, over the parts i that have h, of λi (pi(w | h) - pi(w | h'))

and no part is asked about the contexts that only others have. Among many parts, those are most.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from onegin.edit.automaton import ROOT, STEP, sum_by_context, word_probs
from onegin.edit.backoffs import renormalised
from onegin.edit.components import joined
from onegin.edit.gaps import loads_in_kenlm
from onegin.edit.part_reader import Gains, PartReader
from onegin.estimate.counting import contexts_of
from onegin.system.arrays import F32, F64, I64, U32, Signed
from onegin.system.progress import stage
from onegin.system.threads import in_order, run_all, spans
from onegin.table.level import Level, index_type, offset_type
from onegin.table.rows import owners, rows_at
from onegin.table.suffix_links import link_order, with_suffixes
from onegin.table.table import Table

_CANCELLED = 1e-6  # A sum that falls to this share of its first term has lost digits that matter.


class _Sums(NamedTuple):
    """Of the order that was built last, before any rounding to float32."""

    links: Signed  # for each n-gram, its suffix in the order below, or -1
    prob: F64  # for each n-gram
    total: F64  # for each context, in the order below: the sum of its whole distribution


def mix(tables: Sequence[Table], weights: Sequence[float], threads: int) -> Table:
    """The weights sum to 1. A table of weight 0 is left out, with the words that only it has."""
    vocab, parts = joined([table for table, weight in zip(tables, weights, strict=True) if weight])
    readers = [
        PartReader(part, weight, len(vocab), threads)
        for part, weight in zip(parts, filter(None, weights), strict=True)
    ]
    sums = _Sums(np.full(len(vocab), ROOT, np.int64), np.zeros(len(vocab)), np.zeros(1))
    for reader in readers:
        unigrams = reader.model.levels[0]
        sums.prob[reader.places] += reader.weight * word_probs(unigrams.prob, unigrams.word)
        sums.total[ROOT] += reader.weight * reader.model.total[ROOT]
    levels, leftover = [Level(np.arange(len(vocab), dtype=np.uint32), _log_probs(sums.prob))], []
    for _ in range(1, max(part.table.order for part in parts)):
        levels[-1].backoff = _mean_backoffs(levels, readers, threads)
        _add_ngrams(levels, readers, threads)
        sums = _summed(levels, readers, sums, threads)
        leftover.append(_store(levels, sums, threads))
    del readers, sums
    table = renormalised(vocab, levels, leftover, threads)
    return table if loads_in_kenlm(table, threads) else with_suffixes(table, threads)


def _in_spans(work: Callable[[slice], None], size: int, threads: int) -> None:
    """Arithmetic on a whole order at once would use one thread, and leave the cache each step."""
    run_all(work, spans(size, STEP), threads)


def _mean_backoffs(levels: list[Level], readers: list[PartReader], threads: int) -> F32:
    """A guess at the last level's weights. A part that lacks a context counts as a weight of 1."""
    order, size = len(levels) + 1, len(levels[-1].word)
    weighted, present, mean = np.zeros(size), np.zeros(size), np.empty(size, np.float32)
    whole = 0.0  # summed as `present` is, so that weights of 0 give exactly 0, and of 1 exactly 1

    def add(reader: PartReader, span: slice) -> None:
        weighted[reader.places[span]] += reader.weight * reader.backoffs(order, span)
        present[reader.places[span]] += reader.weight

    def divide(span: slice) -> None:
        absent = whole - present[span]
        with np.errstate(divide="ignore"):
            mean[span] = np.log10((weighted[span] + absent) / (present[span] + absent))

    for reader in readers:
        whole += reader.weight
        if order <= reader.model.order:
            _in_spans(partial(add, reader), len(reader.places), threads)
    _in_spans(divide, size, threads)
    return mean


def _add_ngrams(levels: list[Level], readers: list[PartReader], threads: int) -> None:
    """Add the next order, with every part's n-grams and as yet no probabilities."""
    order = len(levels) + 1
    readers = [reader for reader in readers if order <= reader.model.order]
    tasks = [(reader, span) for reader in readers for span in spans(reader.size(order), STEP)]
    runs = in_order(lambda task: task[0].keys(order, task[1]), tasks, threads)
    keys = np.concatenate([np.zeros(0, np.int64), *runs])
    keys.sort()
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    keys = keys[is_first]  # each n-gram once
    sizes = np.bincount(keys >> 32, minlength=len(levels[-1].word))
    levels[-1].children = np.append(0, sizes.cumsum()).astype(offset_type(len(keys)))
    levels.append(Level(keys.astype(np.uint32), np.empty(len(keys), np.float32)))

    def find(reader: PartReader, places: Signed, span: slice) -> None:
        places[span] = keys.searchsorted(reader.keys(order, span))

    for reader in readers:
        if order < reader.model.order:
            places = np.empty(reader.size(order), index_type(len(keys)))
            _in_spans(partial(find, reader, places), len(places), threads)
            reader.places = places


def _summed(levels: list[Level], readers: list[PartReader], below: _Sums, threads: int) -> _Sums:
    """The sums for the last of the levels. Moves the readers on to it."""
    order = len(levels)
    active = [reader for reader in readers if order <= reader.model.order]
    links = link_order(levels, order, below.links, threads)
    lower = _of_suffixes(below.prob, links, threads)
    sums = _Sums(links, lower.copy(), _of_suffixes(below.total, below.links, threads))

    def add_total_gains(reader: PartReader, span: slice) -> None:
        sums.total[reader.matched[span]] += reader.total_gains(span)

    for reader in active:
        _in_spans(partial(add_total_gains, reader), len(reader.matched), threads)
    _add_gains(levels, active, sums.prob, threads)

    # Pruning leaves sums with no first term, and tiny probabilities leave little of one.
    lower *= _CANCELLED
    doubtful = ~(sums.prob >= lower)
    doubtful |= np.isnan(sums.total).repeat(np.diff(levels[-2].children).astype(np.int64))
    _ask_every_part(levels, readers, np.flatnonzero(doubtful), sums, threads)
    return sums


def _of_suffixes(values: F64, links: Signed, threads: int) -> F64:
    """NaN where the suffix is absent, which is a link of -1."""
    padded, result = np.append(values, np.nan), np.empty(len(links))

    def take(span: slice) -> None:
        result[span] = padded.take(links[span])

    _in_spans(take, len(links), threads)
    return result


def _store(levels: list[Level], sums: _Sums, threads: int) -> F64:
    """Round the last level's probabilities into it. Returns each context's leftover mass."""
    children, leftover = levels[-2].children, np.empty(len(sums.total))

    def store(contexts: slice) -> None:
        offsets = children[contexts.start : contexts.stop + 1]
        ngrams = slice(int(offsets[0]), int(offsets[-1]))
        levels[-1].prob[ngrams] = _log_probs(sums.prob[ngrams])
        stored = sum_by_context(owners(offsets), sums.prob[ngrams], len(offsets) - 1)
        # A total is NaN only for a context with no continuations, whose leftover is not used.
        leftover[contexts] = np.nan_to_num(sums.total[contexts] - stored)

    _in_spans(store, len(leftover), threads)
    return leftover


def _add_gains(levels: list[Level], readers: list[PartReader], prob: F64, threads: int) -> None:
    def tasks() -> Iterator[tuple[PartReader, U32, slice]]:
        for reader in readers:
            own_ids = reader.part.own_ids(len(levels[0].word))
            yield from ((reader, own_ids, run) for run in reader.runs(levels[-2]))

    def work(task: tuple[PartReader, U32, slice]) -> tuple[PartReader, Gains]:
        reader, own_ids, run = task
        return reader, reader.gains(levels, own_ids, run)

    matched = {reader: [reader.matched[:0]] for reader in readers}
    states = {reader: [reader.states[:0]] for reader in readers}
    with stage(f"Mixing {len(levels)}-grams", None) as advance:
        for reader, gains in in_order(work, tasks(), threads):
            prob[gains.ngrams] += gains.prob  # Here, in one order, whatever the threads.
            if len(levels) < reader.model.order:
                matched[reader].append(gains.matched)
                states[reader].append(gains.states)
            advance(1)
    for reader in readers:
        reader.matched = np.concatenate(matched.pop(reader))
        reader.states = np.concatenate(states.pop(reader))


def _ask_every_part(
    levels: list[Level], readers: list[PartReader], ngrams: I64, sums: _Sums, threads: int
) -> None:
    """Set the sums of these n-grams, and of their contexts, by the definition."""

    def work(span: slice) -> F64:
        rows = rows_at(levels, len(levels), ngrams[span])
        result = np.zeros((2, len(rows)))
        for reader in readers:
            result += reader.read(rows, reader.part.own_ids(len(levels[0].word)))
        return result

    tasks = spans(len(ngrams), STEP)
    for span, (prob, total) in zip(tasks, in_order(work, tasks, threads), strict=True):
        contexts = contexts_of(levels[-2].children, ngrams[span])
        sums.prob[ngrams[span]], sums.total[contexts] = prob, total


def _log_probs(prob: F64) -> F32:
    with np.errstate(divide="ignore"):
        # KenLM refuses a log probability that rounding has put above 0.
        return np.minimum(np.log10(prob), 0).astype(np.float32)
