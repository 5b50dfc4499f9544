"""The walk that turning a trie round begins with, in either direction."""

from collections.abc import Iterator

import numpy as np

from onegin.system.arrays import I64
from onegin.system.threads import spans
from onegin.table import _trie


def by_word(firsts: I64, sizes: I64, step: int) -> Iterator[tuple[I64, I64]]:
    """Word i has a run of `sizes[i]` n-grams from `firsts[i]`. Take those runs in turn.

    Gives batches of `step` n-grams: their places, and their words, which rise.
    """
    starts = np.append(0, np.cumsum(sizes))
    shifts = firsts - starts[:-1]
    for span in spans(int(starts[-1]), step):
        words = _trie.parents(starts.view(np.uint64), span.start, span.stop)
        yield np.arange(span.start, span.stop, dtype=np.int64) + shifts[words], words
