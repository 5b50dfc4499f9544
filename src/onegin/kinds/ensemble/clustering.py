"""Classes of words that have the same neighbours, found by the exchange algorithm."""

import numpy as np

from onegin.kinds.ensemble._exchanging import Exchanger, Side
from onegin.system.arrays import I64, U32
from onegin.text.ids import MARKERS

# <unk>, <s> and </s> have the first ids, and each is a class of its own.
RESERVED = len(MARKERS)
# The counts of pairs of classes take 24 bytes each, so 400 MB at this limit.
MAX_CLASSES = 4096
PASSES = 10
# A kernel cannot be interrupted, so it is given this many words at a time.
WORDS_AT_ONCE = 4096


def cluster(ids: U32, vocab_size: int, classes: int, seed: int = 0) -> U32:
    """The class of each token id, for a text whose `ids` hold <s> and </s>.

    `classes` includes the reserved three, and must be more than that. Classes are numbered in the
    order of their first ids, and none is empty, so there are fewer if the text has too few words.
    """
    counts = np.bincount(ids, minlength=vocab_size).astype(np.int64)
    words = (RESERVED + np.flatnonzero(counts[RESERVED:])).astype(np.uint32)
    class_of = np.minimum(np.arange(vocab_size, dtype=np.uint32), RESERVED)
    if not len(words):
        return class_of
    classes = min(classes, RESERVED + len(words))
    # Unlike a Generator's methods, the raw stream is the same in every version of NumPy.
    shuffled = words[np.argsort(np.random.PCG64(seed).random_raw(len(words)), kind="stable")]
    class_of[shuffled] = RESERVED + np.arange(len(words)) % (classes - RESERVED)

    exchanger = _exchanger(ids, counts, class_of, classes)
    batches = np.split(words, range(WORDS_AT_ONCE, len(words), WORDS_AT_ONCE))
    for _ in range(PASSES):
        moved = sum(exchanger.improve(batch, RESERVED) for batch in batches)
        if not moved:
            break

    # A word that the text lacks is most like its rarest word.
    unseen = RESERVED + np.flatnonzero(counts[RESERVED:] == 0)
    class_of[unseen] = class_of[words[np.argmin(counts[words])]]
    _, first_ids, dense = np.unique(class_of, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_ids)).astype(np.uint32)[dense]


def _exchanger(ids: U32, counts: I64, class_of: U32, classes: int) -> Exchanger:
    size = len(counts)
    bigrams, times = np.unique(ids[:-1].astype(np.int64) * size + ids[1:], return_counts=True)
    first, second = np.divmod(bigrams, size)
    differ = first != second
    repeats = np.zeros(size, np.int64)
    repeats[first[~differ]] = times[~differ]
    first, second, times = first[differ], second[differ], times[differ].astype(np.int64)

    def side(words: I64, neighbours: I64) -> Side:
        by_word = np.argsort(words, kind="stable")
        starts = np.searchsorted(words[by_word], np.arange(size + 1)).astype(np.int64)
        return Side(starts, neighbours[by_word].astype(np.uint32), times[by_word], classes)

    return Exchanger(side(second, first), side(first, second), counts, repeats, class_of)
