"""The contexts that one chain of features had in the training text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onegin.kinds.ensemble.roster import Chain
from onegin.system.arrays import F32, I64, U32
from onegin.table._trie import descend
from onegin.text.ids import BOS_ID, START_ID, UNK_ID


def sentence_firsts(ids: U32) -> I64:
    """For each id, the place of the <s> or START_ID that opens its sentence."""
    opens = (ids == BOS_ID) | (ids == START_ID)
    return np.maximum.accumulate(np.where(opens, np.arange(len(ids), dtype=np.int64), 0))


class Windows(NamedTuple):
    """The tokens that a text predicts, each with those before it."""

    places: I64  # in the text's ids
    tokens: U32
    before: U32  # row k - 1 has the token k places back

    @classmethod
    def of(cls, ids: U32, length: int, vocab_size: int) -> "Windows":
        """Before a sentence, its <s> repeats. For START_ID that is `vocab_size`, which is no id."""
        # This takes in OOV_ID, and whatever a damaged vocabulary gives.
        known = np.where(ids >= vocab_size, np.uint32(UNK_ID), ids)
        known[ids == START_ID] = vocab_size
        places = np.flatnonzero((ids != BOS_ID) & (ids != START_ID))
        firsts = sentence_firsts(ids)[places]
        before = [known[np.maximum(places - back, firsts)] for back in range(1, length + 1)]
        return cls(places, known[places], np.array(before))

    def within(self, span: slice) -> "Windows":
        return Windows(self.places[span], self.tokens[span], self.before[:, span])

    def features(self, chain: Chain, clusterings: Sequence[U32]) -> list[U32]:
        """Each feature's value for each token."""
        values = [self.before[int(feature[1:]) - 1] for feature in chain.features]
        if chain.clustering is None:
            return values
        # No context has the class of START_ID either.
        class_of = np.append(clusterings[chain.clustering], np.uint32(START_ID))
        return [
            class_of.take(words) if feature[0] == "c" else words
            for feature, words in zip(chain.features, values, strict=True)
        ]


@dataclass
class ContextLevel:
    """The contexts of one depth, sorted by the context that they extend and then by feature."""

    starts: U32  # where the extensions of each context of the depth below begin; and one more
    feature: U32
    log_count: F32  # log10 of 1 + its occurrences; and last a 0, for the -1 of an unseen context


def grouped(owners: I64, values: U32, owner_count: int) -> tuple[U32, U32, I64]:
    """The different pairs, sorted: where each owner's begin, their values, and each input's pair.

    An input whose owner is -1 is left out, and its pair is -1.
    """
    used = np.flatnonzero(owners >= 0)
    keys, inverse = np.unique(owners[used] << 32 | values[used], return_inverse=True)
    starts = np.zeros(owner_count + 1, np.uint32)
    starts[1:] = np.bincount(keys >> 32, minlength=owner_count).cumsum()
    pairs = np.full(len(owners), -1, np.int64)
    pairs[used] = inverse
    return starts, keys.astype(np.uint32), pairs


def grow_tree(features: Sequence[U32]) -> tuple[list[ContextLevel], list[I64]]:
    """The tree, and what `find_contexts` would give for the same text.

    A context that occurred once is not extended. Longer ones could only repeat its one token, and
    would be much of the model.
    """
    levels, found = [], []
    contexts, size = np.zeros(len(features[0]), np.int64), 1
    for values in features:
        starts, feature, contexts = grouped(contexts, values, size)
        size = len(feature)
        counts = np.bincount(contexts[contexts >= 0], minlength=size + 1)
        levels.append(ContextLevel(starts, feature, np.log10(1 + counts).astype(np.float32)))
        found.append(contexts)
        contexts = np.where(counts[contexts] > 1, contexts, -1)
    return levels, found


def find_contexts(tree: Sequence[ContextLevel], features: Sequence[U32]) -> list[I64]:
    """By depth, each token's context, or -1 where the tree lacks it."""
    found, contexts = [], np.zeros(len(features[0]), np.int64)
    for level, values in zip(tree, features, strict=True):
        contexts = descend(level.starts, level.feature, contexts, values)
        found.append(contexts)
    return found
