"""Between a trie's levels and n-grams written out as rows of token ids."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from onegin.system.arrays import I64, U32, Mask, Unsigned
from onegin.table import _trie
from onegin.table.level import Level


class TrieLevel(Protocol):
    """A level of a table or of counts."""

    @property
    def word(self) -> U32: ...
    @property
    def children(self) -> Unsigned: ...


def owners(offsets: Unsigned) -> I64:
    """For each entry from `offsets[0]` to `offsets[-1]`, the number of the segment it is in."""
    return _trie.parents(offsets, int(offsets[0]), int(offsets[-1]))


def context_spans(offsets: Unsigned, step: int) -> list[int]:
    """Where to cut the contexts, so that each part has about `step` continuations."""
    targets = np.arange(step, int(offsets[-1]), step, dtype=offsets.dtype)
    return sorted({0, *offsets.searchsorted(targets).tolist(), len(offsets) - 1})


def rows_of(levels: Sequence[TrieLevel], order: int, span: slice) -> U32:
    """The token ids of some consecutive n-grams, one row each."""
    return rows_at(levels, order, np.arange(span.start, span.stop, dtype=np.int64))


def rows_at(levels: Sequence[TrieLevel], order: int, nodes: I64) -> U32:
    """The token ids of the n-grams at these places, which rise."""
    rows = np.empty((len(nodes), order), np.uint32)
    for k in reversed(range(order if len(nodes) else 0)):
        rows[:, k] = levels[k].word.take(nodes, mode="clip")
        if k:
            first, last = int(nodes[0]), int(nodes[-1])
            parents = _trie.parents(levels[k - 1].children, first, last + 1)
            nodes = parents.take(nodes - first, mode="clip")
    return rows


def descend(levels: Sequence[TrieLevel], order: int, contexts: I64, words: U32) -> I64:
    """The n-grams of `order` that these contexts and words make; -1 for those that are absent."""
    below, level = levels[order - 2], levels[order - 1]
    return _trie.descend(below.children, level.word, contexts, np.ascontiguousarray(words))


def find_rows(levels: Sequence[TrieLevel], rows: U32) -> I64:
    """Each row's place in its order, or -1."""
    nodes = rows[:, 0].astype(np.int64)
    for order in range(2, rows.shape[1] + 1):
        nodes = descend(levels, order, nodes, rows[:, order - 1])
    return nodes


def keep_only(levels: Sequence[Level], masks: Sequence[Mask | None]) -> list[Level]:
    """The levels without the n-grams that are masked out; None keeps a whole order.

    The contexts of the survivors must survive, and only the last of the unigrams may go.
    """
    result = []
    for level, mask, above in zip(levels, masks, [*masks[1:], None], strict=True):
        word, prob, backoff, children = level.word, level.prob, level.backoff, level.children
        if above is not None:
            survivors_before = np.zeros(len(above) + 1, children.dtype)
            np.cumsum(above, out=survivors_before[1:])
            children = survivors_before[children]
        if mask is not None:
            word, prob = word[mask], prob[mask]
            if len(children):
                backoff, children = backoff[mask], children[np.append(mask, True)]
        result.append(Level(word, prob, backoff, children))
    return result
