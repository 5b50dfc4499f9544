"""A table with fewer words, or a lower order."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from onegin.edit.automaton import ROOT, Automaton
from onegin.query._scoring import LOG_ZERO
from onegin.system.arrays import F32, F64, Mask
from onegin.table.level import Level, table_bytes
from onegin.table.rows import keep_only, owners
from onegin.table.table import Table
from onegin.text._lexicon import Lexicon
from onegin.text.ids import BOS_ID, MARKERS, OOV_ID
from onegin.text.vocabulary import Vocabulary


def truncated(table: Table, order: int) -> Table:
    """Each context that stays has the distribution that it had, so nothing needs rescaling."""
    *lower, top = table.levels[:order]
    levels = [*lower, Level(top.word, top.prob)]
    short = table.short.shorter_than(order - 1) if table.short else None
    short = short.beside(table_bytes(table.sizes[:order])) if short else None
    return Table(table.vocab, levels, table.has_suffixes, short)


def with_words(table: Table, words: Iterable[bytes]) -> Table:
    """The markers, and the n-grams made of these words, with their weights as they were.

    The counts for short contexts are left behind: they are shares of all the old words.
    """
    ids = np.fromiter(map(table.vocab.lookup.id_of, words), np.uint32)
    is_kept = np.arange(len(table.vocab)) < len(MARKERS)
    is_kept[ids[ids != OOV_ID]] = True
    if is_kept.all():
        return table
    masks: list[Mask] = [is_kept]
    for below, level in pairwise(table.levels):
        is_context_kept = masks[-1].repeat(np.diff(below.children).astype(np.int64))
        masks.append(is_context_kept & is_kept[level.word])
    levels = keep_only(table.levels, masks)
    new_ids = np.cumsum(is_kept, dtype=np.uint32) - np.uint32(1)
    for level in levels:
        level.word = new_ids[level.word]
    lexicon = Lexicon(*table.vocab.lexicon.gather(np.flatnonzero(is_kept).astype(np.uint32)))
    return Table(Vocabulary(lexicon), levels, table.has_suffixes)


def rescaled(table: Table, threads: int) -> Table:
    """Each context's distribution over its sum Z(h), which keeps the odds between its words.

        p'(w | h) = p(w | h) / Z(h)        backoff'(h) = backoff(h) Z(h') / Z(h)

    A context with no probability left backs off with all of it.
    """
    model = Automaton(table.levels, threads, "Normalising")
    is_empty = model.total == 0
    log_total = np.log10(np.where(is_empty, 1, model.total))
    divisors = np.full(table.sizes[0], log_total[ROOT])
    levels = []
    for order, old in enumerate(table.levels, 1):
        level = Level(old.word, _divided(old, divisors), children=old.children)
        if order < table.order:
            states = model.states(order)
            suffixes = model.link[states]
            backoff = old.backoff + log_total[suffixes] - log_total[states]
            level.backoff = backoff.astype(np.float32)
            level.backoff[is_empty[suffixes]] = -np.inf
            level.backoff[is_empty[states] | (np.diff(old.children) == 0)] = 0
            divisors = log_total[states][owners(old.children)]
        levels.append(level)
    return Table(table.vocab, levels, table.has_suffixes, table.short)


def _divided(level: Level, log_divisors: F64) -> F32:
    """The numbers that only stand for "never" stay as they are."""
    is_never = (level.word == BOS_ID) | (level.prob <= LOG_ZERO)
    prob = np.where(is_never, level.prob, np.minimum(level.prob - log_divisors, 0))
    return prob.astype(np.float32)
