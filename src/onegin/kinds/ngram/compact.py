"""The compact layout, as a backend that unpacks only the n-grams that a query needs."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from onegin.errors import InputError
from onegin.kinds.ngram._compact import PackedTrie
from onegin.kinds.ngram.fixed_order import ROUNDED, Listable
from onegin.kinds.ngram.packing import PackedLevel
from onegin.query.short_contexts import ShortContexts, read_short, short_arrays
from onegin.storage.container import Container, Parts
from onegin.storage.stored_text import is_vocabulary, read_vocabulary, vocabulary_arrays
from onegin.system.arrays import F32, I64, U32
from onegin.system.threads import spans
from onegin.table._building import words_rise
from onegin.table.level import Level, offset_type
from onegin.table.rows import owners
from onegin.table.table import Table
from onegin.text.vocabulary import Vocabulary

_ARRAYS = {
    "heads": np.uint64,
    "children": np.uint64,
    "records": np.uint32,
    "prob": np.float32,
    "backoff": np.float32,
}


class Compact(Listable):
    kind = "compact"
    scorer: PackedTrie

    def __init__(
        self,
        vocab: Vocabulary,
        levels: Sequence[PackedLevel],
        bits: int,
        contexts: Sequence[int],
        training: dict[str, Any],
        short: ShortContexts | None = None,
    ) -> None:
        """`contexts` is as `context_counts`, which would otherwise read every record."""
        training = training | {ROUNDED: True}
        super().__init__(vocab, PackedTrie(levels), [level.size for level in levels], training)
        self.levels = tuple(levels)
        self.bits = bits
        self.short = short
        self._contexts = list(contexts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Compact, (
            self.vocab,
            self.levels,
            self.bits,
            self._contexts,
            self.training,
            self.short,
        )

    def parts(self) -> Parts:
        settings = {
            "bits": self.bits,
            "ngrams": self.sizes,
            "contexts": self._contexts,
            "ranked_orders": sum(level.ranked for level in self.levels),
            "training": self.training,
        }
        arrays = vocabulary_arrays(self.vocab) | short_arrays(self.short)
        for order, level in enumerate(self.levels, 1):
            arrays |= {f"{order}.{name}": getattr(level, name) for name in _ARRAYS}
        return Parts(settings, arrays)

    @classmethod
    def read(cls, stored: Container) -> Self:
        vocab, settings = read_vocabulary(stored), stored.settings
        sizes = list(map(operator.index, settings["ngrams"]))
        contexts = list(map(operator.index, settings["contexts"]))
        if sizes[0] != len(vocab) or len(contexts) != len(sizes):
            raise ValueError("the counts disagree")
        levels = []
        for order, size in enumerate(sizes, 1):
            arrays = [stored.array(f"{order}.{name}", dtype) for name, dtype in _ARRAYS.items()]
            levels.append(PackedLevel(size, order <= settings["ranked_orders"], *arrays))
        bits = operator.index(settings["bits"])
        return cls(vocab, levels, bits, contexts, dict(settings["training"]), read_short(stored))

    def is_sound(self) -> bool:
        try:
            self.table("be verified")  # Unpacking checks the n-grams.
        except InputError:
            return False
        return is_vocabulary(self.vocab) and self.is_short_sound()

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"bits": self.bits}

    def context_counts(self) -> list[int]:
        return list(self._contexts)

    def ngrams(self, order: int, step: int) -> Iterator[tuple[U32, F32, F32]]:
        for span in spans(self.sizes[order - 1], step):
            nodes = np.arange(span.start, span.stop, dtype=np.int64)
            with _unpacking():
                rows = self._rows(order, nodes)
            weights = self.scorer.weights
            yield rows, weights(order, nodes), weights(order, nodes, backoff=True)

    def _rows(self, order: int, nodes: I64) -> U32:
        trie, prefixes = self.scorer, [nodes]
        for k in range(order, 1, -1):
            prefixes.insert(0, trie.contexts(k, prefixes[0]))
        columns = [prefixes[0].astype(np.uint32)]
        suffixes: dict[int, I64] = {}  # of the last prefix, by falling length
        for k, prefix in enumerate(prefixes[1:], 2):
            keys = trie.keys(k, prefix)
            if self.levels[k - 1].ranked:
                # A rank leads to the next shorter suffix, and so on down to a bigram's word.
                contexts, suffixes = suffixes, {}
                for length, context in contexts.items():
                    suffixes[length + 1] = trie.starts(length, context) + keys
                    keys = trie.keys(length + 1, suffixes[length + 1])
                suffixes[1] = keys.astype(np.int64)
            columns.append(keys)
        return np.column_stack(columns)

    def table(self, action: str) -> Table:
        levels: list[Level] = []
        links = np.zeros(0, np.int64)  # each n-gram's suffix, while the orders are ranked
        for order, packed in enumerate(self.levels, 1):
            nodes = np.arange(packed.size, dtype=np.int64)
            word = self.scorer.keys(order, nodes) if levels else nodes.astype(np.uint32)
            with _unpacking():
                if order == 2:
                    links = word.astype(np.int64)
                elif order > 2 and packed.ranked:
                    links = links[owners(levels[-1].children)]
                    links = levels[-2].children[links].astype(np.int64) + word
                    word = levels[-1].word[links]
            if levels and (
                word.max(initial=0) >= len(self.vocab)
                or not words_rise(word, levels[-1].children.astype(np.int64))
            ):
                raise _damaged()
            levels.append(level := Level(word, self.scorer.weights(order, nodes)))
            if order < self.order:
                offsets = np.append(self.scorer.starts(order, nodes), self.sizes[order])
                if offsets[0] or (offsets[1:] < offsets[:-1]).any():
                    raise _damaged()
                level.backoff = self.scorer.weights(order, nodes, backoff=True)
                level.children = offsets.astype(offset_type(self.sizes[order]))
        return Table(self.vocab, levels, has_suffixes=self.levels[-1].ranked, short=self.short)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except IndexError as error:
        raise _damaged() from error


def _damaged() -> InputError:
    return InputError("this compact model is damaged: its arrays disagree. Convert it again.")
