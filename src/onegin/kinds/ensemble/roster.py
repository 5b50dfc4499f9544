"""Which parts an ensemble has. Each is a row: what it predicts, and from which features.

A feature is "w2" for the word two places back, or "c2" for that word's class. A chain lists
features in the order that they are added, so backing off drops them from its end.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

MAX_ORDER = 10
_MOST_DEFAULT_CLASSES = 1000
# The default numbers of classes, as multiples of the square root of the vocabulary's size.
_CLASS_SCALES = (0.5, 1.3, 3.2, 8.0)


class Chain(NamedTuple):
    features: tuple[str, ...]
    clustering: int | None = None  # which one gives the classes; None if only words are used


class Row(NamedTuple):
    name: str
    chain: Chain
    predicts_class: bool = False  # and then the word, by its share of the class

    @property
    def outcome_clustering(self) -> int | None:
        """The clustering whose classes it predicts; None if it predicts words."""
        return self.chain.clustering if self.predicts_class else None


class _Recipe(NamedTuple):
    name: str
    sees: str  # of each earlier token: "w" for the word, "c" for its class, "cw" for both in turn
    predicts_class: bool = False
    skips: int | None = None  # how far back the token is that it does not see


# It adds nothing to the refined parts on a large vocabulary, but characters need it.
_WORDS = _Recipe("words", "w")
_REFINED = _Recipe("refined", "cw")
_REFINED_CLASS = _Recipe("refined class", "cw", predicts_class=True)
_CLASS = _Recipe("class", "c", predicts_class=True)
# From the coarsest clustering to the finest. These were chosen on the Penn Treebank's validation
# text, where 16 more parts gained about 1%.
_TIERS = (
    (_REFINED, _Recipe("skip 1", "cw", skips=1)),
    (_REFINED, _REFINED_CLASS),
    (_CLASS, _Recipe("from classes", "c"), _Recipe("skip 2", "cw", skips=2)),
    (_REFINED_CLASS,),
)
_WITHOUT_CLASSES = (_Recipe("skip 1", "w", skips=1), _Recipe("skip 2", "w", skips=2))


def default_class_counts(vocab_size: int) -> list[int]:
    counts = {
        min(round(scale * math.sqrt(vocab_size)), _MOST_DEFAULT_CLASSES) for scale in _CLASS_SCALES
    }
    # With fewer than two words in a class, there is little to share.
    return sorted(count for count in counts if 2 <= count <= vocab_size // 2)


def rows(order: int, class_counts: Sequence[int]) -> list[Row]:
    """The parts for clusterings of these sizes. The plain n-gram model comes first."""
    recipes: list[tuple[_Recipe, int | None]] = [(_WORDS, None)]
    if not class_counts:
        recipes += [(recipe, None) for recipe in _WITHOUT_CLASSES]
    else:
        # Fewer clusterings than tiers serve several each, and more share a tier.
        by_size = sorted(range(len(class_counts)), key=class_counts.__getitem__)
        turns = max(len(_TIERS), len(by_size))
        recipes += [
            (recipe, by_size[turn * len(by_size) // turns])
            for turn in range(turns)
            for recipe in _TIERS[turn * len(_TIERS) // turns]
        ]
    table: dict[tuple[Chain, bool], Row] = {}  # At a low order, some recipes come to the same.
    for recipe, clustering in recipes:
        backs = [back for back in range(1, order) if back != recipe.skips]
        chain = Chain(tuple(f"{kind}{back}" for back in backs for kind in recipe.sees), clustering)
        if backs:
            row = Row(recipe.name + _label(clustering, class_counts), chain, recipe.predicts_class)
            table.setdefault((chain, recipe.predicts_class), row)
    return list(table.values())


def _label(clustering: int | None, class_counts: Sequence[int]) -> str:
    if clustering is None:
        return ""
    count = class_counts[clustering]
    earlier = class_counts[:clustering].count(count)
    return f" ({count}, #{earlier + 1})" if earlier else f" ({count})"
