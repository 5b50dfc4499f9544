"""Counts from a list of n-grams, which may come in any order, repeat, and have gaps.

In whole sentences an n-gram occurs as often as its continuations do, unless it ends in </s>; and
as often as the n-grams that end in it, unless it begins with <s>. That fills the gaps, and shows
up lists that are not raw counts.
"""

from typing import NamedTuple

import numpy as np

from onegin.errors import InputError
from onegin.estimate._counting import sort_groups
from onegin.estimate.counting import CountLevel, openings, unigram_level
from onegin.estimate.merging import CountTrie, checked_counts, merged, merged_order
from onegin.system.arrays import I64, U32
from onegin.system.threads import run_all, spans
from onegin.table.rows import find_rows, rows_of
from onegin.table.suffix_links import find_suffixes
from onegin.text import _ids
from onegin.text.ids import EOS_ID
from onegin.text.numbering import Numbering, choose_vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits

_STEP = 1 << 16


class Listed(NamedTuple):
    """Some n-grams of one order."""

    rows: U32
    counts: U32  # 0 for a gap


def from_listed(
    name: str, words: Numbering, orders: list[Listed], threads: int
) -> tuple[CountTrie, str | None]:
    """The counts, and what they lack if they are not those of whole sentences.

    Overwrites `orders`, whose ids are those of `words`.
    """
    absent = [k for k, listed in enumerate(orders, 1) if not len(listed.counts)]
    unigrams = orders[0]
    sums = np.bincount(unigrams.rows[:, 0], unigrams.counts, words.lexicon.size)
    words.counts = sums.astype(np.int64)
    vocab, counts, final = choose_vocabulary(words, VocabularyLimits(min_count=0))
    for listed in orders[1:]:
        _ids.renumber(listed.rows.ravel(), final, listed.rows.ravel())
    levels = [unigram_level(checked_counts(counts))]
    while len(levels) < len(orders):
        _add_order(levels, orders, threads)
    orders.clear()
    trie = CountTrie(vocab, levels)
    is_whole = _fill_gaps(name, trie)
    flaw = None
    if not levels[0].count[EOS_ID]:
        flaw = "no n-gram ends in </s>, so a model of these will hardly end a sentence."
    elif not is_whole:
        flaw = (
            "some n-grams occur more often than the longer ones account for, so the file is cut "
            "off or was filtered. Smoothing needs the rare n-grams too, and will be poorer "
            "without them. Count the text again, if you have it."
        )
    elif (highest := max(absent, default=0)) > 2:
        flaw = (
            f"it lists no {highest}-grams, which alone would show any sentences of "
            f"length {highest - 2}. Such short sentences are left out. "
            "Write every order to keep them."
        )
    # Words whose counts were gaps have yet to find their rank.
    return merged([trie], VocabularyLimits(), threads), flaw


def _add_order(levels: list[CountLevel], orders: list[Listed], threads: int) -> None:
    """One step towards a level for each of `orders`.

    A level needs each n-gram's context and suffix in the level below. If the list left some out,
    they join that order as gaps, and its level is removed, so that the next step builds it again.
    """
    order = len(levels) + 1
    rows, counts = orders[order - 1]
    contexts, links = np.empty(len(rows), np.int64), np.full(len(rows), -1, np.int64)

    def locate(span: slice) -> None:
        contexts[span] = found = find_rows(levels, rows[span, :-1])
        if found.min() >= 0:
            links[span] = find_suffixes(levels, levels[-1].link, found, rows[span, -1])
        else:
            links[span] = find_rows(levels, rows[span, 1:])

    run_all(locate, spans(len(rows), _STEP), threads)
    gaps = np.concatenate([rows[contexts < 0, :-1], rows[links < 0, 1:]])
    if len(gaps):
        gaps, below = _distinct(gaps), orders[order - 2]
        orders[order - 2] = Listed(
            np.concatenate([below.rows, gaps]), np.pad(below.counts, (0, len(gaps)))
        )
        levels.pop()
    else:
        level, _ = merged_order(levels[-1], contexts, links.astype(np.uint32), counts, threads)
        levels.append(level)


def _distinct(rows: U32) -> U32:
    """`np.unique(rows, axis=0)`, which is many times slower."""
    items = np.arange(len(rows), dtype=np.uint32)
    groups, keys, is_new = np.zeros_like(items), np.empty_like(items), items == 0
    for column in rows.T:
        sort_groups(items, groups, column.copy(), keys)
        is_new[1:] |= keys[1:] != keys[:-1]
        np.cumsum(is_new, out=groups)
    firsts: U32 = items[is_new]
    return rows[firsts]


def _fill_gaps(name: str, trie: CountTrie) -> bool:
    """Returns whether the counts are those of whole sentences."""
    is_whole, opening = True, openings(trie.levels)
    for k in reversed(range(1, len(trie.levels))):
        level, above = trie.levels[k - 1], trie.levels[k]
        running = np.zeros(len(above.count) + 1, np.int64)
        np.cumsum(above.count, dtype=np.int64, out=running[1:])
        after = np.diff(running[level.children])
        before = np.bincount(above.link, above.count, len(level.count)).astype(np.int64)
        least = checked_counts(np.maximum(after, before))
        np.copyto(level.count, least, "unsafe", where=level.count == 0)
        if (level.count < least).any():
            raise _contradiction(name, trie, k, least)
        before[opening[k - 1]] = level.count[opening[k - 1]]
        continued = (after == level.count) | (level.word == EOS_ID)
        is_whole &= bool(continued.all() and (before == level.count).all())
    return is_whole


def _contradiction(name: str, trie: CountTrie, order: int, least: I64) -> InputError:
    counts = trie.levels[order - 1].count
    at = int((counts < least).argmax())
    tokens = trie.vocab.lexicon.words(rows_of(trie.levels, order, slice(at, at + 1))[0])
    return InputError(
        f"{name}: {' '.join(tokens)[:80]!r} has the count {counts[at]:,}, but longer n-grams hold "
        f"it {least[at]:,} times, so these are not raw counts. SRILM changes them under "
        "-kndiscount: write them without that, or keep only the highest order."
    )
