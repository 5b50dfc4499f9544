"""Which of the counted n-grams a model stores. The mass of the others joins γ(h)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onegin.errors import OptionError, whole_number
from onegin.estimate.counting import MAX_COUNT, CountLevel, openings
from onegin.system.arrays import U32, Mask
from onegin.text.ids import EOS_ID, MARKERS
from onegin.text.marker_set import ALL_MARKERS, MarkerSet


@dataclass(frozen=True)
class Cutoffs:
    """A mask from here is true for each n-gram that is stored, or None if all of them are."""

    counts: Sequence[int]  # by order: n-grams that were seen this often or less are cut
    fixed_vocab: bool = False  # whether a word stays in the vocabulary when its unigram is cut
    words: int | None = None  # n-grams are cut unless all their ids are below this
    markers: MarkerSet = ALL_MARKERS

    def stored(self, order: int, raw_counts: U32, allowed: Mask | None) -> Mask | None:
        """`allowed` is for the n-grams that the limit on `words` leaves."""
        if not self.counts[order - 1]:
            return allowed
        frequent = raw_counts > self.counts[order - 1]
        return frequent if allowed is None else frequent & allowed

    def stored_unigrams(self, raw_counts: U32) -> Mask | None:
        allowed = None if self.words is None else np.arange(len(raw_counts)) < self.words
        stored = self.stored(1, raw_counts, allowed)
        if stored is not None:
            stored[: len(MARKERS)] = True
        return stored

    def stored_by_order(self, levels: Sequence[CountLevel]) -> list[Mask | None]:
        """Changes the counts, as `without_markers` does."""
        masks, opening = [self.stored_unigrams(levels[0].count)], openings(levels)
        for order, (below, level) in enumerate(pairwise(levels), 2):
            allowed = None
            if self.words is not None and (contexts := masks[-1]) is not None:
                allowed = contexts.repeat(np.diff(below.children)) & (level.word < self.words)
            stored = self.stored(order, level.count, allowed)
            masks.append(self.without_markers(stored, level.count, level.word, opening[order - 1]))
        return masks

    def without_markers(
        self, stored: Mask | None, counts: U32, word: U32, opening: slice | Mask
    ) -> Mask | None:
        """Cut the n-grams, of order 2 or more, that hold a marker which the model lacks.

        Text is always counted with <s> and </s>, so that one set of counts serves every model.
        Unlike the other cuts, these never occurred, so their `counts` are set to 0.
        """
        if (occurred := self._occurred(word, opening)) is None:
            return stored
        counts *= occurred
        return occurred if stored is None else stored & occurred

    def links(self, link: U32, word: U32, opening: slice | Mask) -> U32:
        """The suffix links of those n-grams that hold no such marker."""
        occurred = self._occurred(word, opening)
        return link if occurred is None else link[occurred]

    def _occurred(self, word: U32, opening: slice | Mask) -> Mask | None:
        """`word` has each n-gram's last token, and `opening` picks those that begin with <s>."""
        if self.markers.bos and self.markers.eos:
            return None
        occurred: Mask = np.ones(len(word), np.bool_) if self.markers.eos else word != EOS_ID
        if not self.markers.bos:
            occurred[opening] = False
        return occurred

    def vocabulary(self, stored_unigrams: Mask | None) -> Mask | None:
        """The words that the model keeps."""
        return None if self.fixed_vocab else stored_unigrams


def checked_cutoffs(prune: Iterable[int] | int | None, order: int) -> list[int]:
    """A cut-off for each order; the last one given repeats."""
    if isinstance(prune, str | bytes):
        raise OptionError(f"prune takes a count for each order, such as (0, 1, 1), not {prune!r}.")
    given = prune if isinstance(prune, Iterable) else [0 if prune is None else prune]
    cutoffs = [whole_number("each cut-off in prune", cutoff, 0, MAX_COUNT) for cutoff in given]
    if len(cutoffs) > order:
        raise OptionError(f"prune has {len(cutoffs)} cut-offs, but the order is {order}.")
    if cutoffs != sorted(cutoffs):
        raise OptionError(
            f"the cut-offs {cutoffs} fall as the order rises, which would keep n-grams whose "
            "contexts are gone. Give rising ones, such as 0, 1, 1."
        )
    return cutoffs + (cutoffs[-1:] or [0]) * (order - len(cutoffs))
