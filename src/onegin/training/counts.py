"""Raw n-gram counts, as an object."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onegin.errors import InputError, InputTypeError, whole_number
from onegin.estimate.counting import tokens_at
from onegin.query.encoder import Text
from onegin.system.output import StrPath
from onegin.system.threads import thread_count
from onegin.table.rows import find_rows
from onegin.text.ids import BOS_ID, EOS_ID, OOV_ID
from onegin.text.tokenize.tokenizer import Tokenizer, splitter_of
from onegin.text.vocabulary import VocabularyView
from onegin.training.count_store import CountStore, added, common_order, common_tokenizer


class Counts:
    """How often each n-gram up to some order occurred. Get them from `count` or `load_counts`.

    They never change. `counts["the cat"]` looks one up, `a + b` adds them, and `train` takes them
    in place of text.

    >>> counts = onegin.count(["the cat sat"], 2) + onegin.count(["the cat ran"], 2)
    >>> counts["the cat"], counts["cat sat"], "sat the" in counts
    (2, 1, False)
    """

    def __init__(self, store: CountStore) -> None:
        self._store = store

    @property
    def order(self) -> int:
        """The length of the longest n-gram."""
        return self._store.order

    @property
    def tokenizer(self) -> Tokenizer:
        return self._store.encoder.tokenizer

    @property
    def vocab(self) -> VocabularyView:
        return VocabularyView(self._store.trie.vocab)

    def __getitem__(self, ngram: Text) -> int:
        """The count of a `str`, which the tokenizer splits, or of a sequence of tokens."""
        tokens = self._store.encoder.tokens(ngram, whole=False)
        if not tokens:
            raise InputError(f"there is no token in {ngram!r} to look up. Give at least one.")
        if len(tokens) > self.order:
            raise InputError(
                f"{' '.join(tokens)[:80]!r} has {len(tokens)} tokens, but these counts are of "
                f"order {self.order}. For longer n-grams, count at a higher order."
            )
        ids, levels = self._store.encoder.ids(tokens), self._store.trie.levels
        place = -1 if OOV_ID in ids else find_rows(levels, ids[None])[0]
        return 0 if place < 0 else int(levels[len(ids) - 1].count[place])

    def __contains__(self, ngram: Text) -> bool:
        return self[ngram] > 0

    def __iter__(self) -> Iterator[Any]:
        raise InputTypeError(
            "counts are neither text nor a list. To list them, use most_common(order, top=None)."
        )

    def most_common(
        self, order: int | None = None, top: int | None = 10
    ) -> list[tuple[tuple[str, ...], int]]:
        """The tokens and counts of the commonest n-grams of one order, by default the highest.

        A `top` of None lists them all. Ties go to the n-gram that begins with commoner words.

        >>> onegin.count(["the cat sat", "a cat sat down"], 2).most_common(top=1)
        [(('cat', 'sat'), 2)]
        """
        order = self.order if order is None else whole_number("order", order, 1, self.order)
        levels = self._store.trie.levels[:order]
        counts = levels[-1].count
        top = len(counts) if top is None else whole_number("top", top, 0)
        # Only the few that can be among the top are sorted.
        least = np.partition(counts, -top)[-top] if 0 < top < len(counts) else 0
        ties = np.flatnonzero(counts == least)[: top if least else 0]
        places = np.concatenate([np.flatnonzero(counts > least), ties])
        falling = np.argsort(-counts[places].astype(np.int64), kind="stable")
        places = places[falling[:top]]
        lexicon = self._store.trie.vocab.lexicon
        columns = [lexicon.words(ids.copy()) for ids in tokens_at(levels, places).T]
        return list(zip(zip(*columns, strict=True), counts[places].tolist(), strict=True))

    def __add__(self, other: "Counts") -> "Counts":
        """The counts of both texts together. Orders and tokenizers must agree."""
        if not isinstance(other, Counts):
            return NotImplemented
        both = [self._store, store_of(other)]
        order, tokenizer = common_order(both), common_tokenizer(both, None)
        return Counts(added(both, order, tokenizer, thread_count(None)))

    def __radd__(self, other: object) -> "Counts":
        return self if isinstance(other, int) and not other else NotImplemented  # for sum()

    def __eq__(self, other: object) -> bool:
        """Whether the same n-grams have the same counts."""
        if not isinstance(other, Counts):
            return NotImplemented
        return (self.order, self.vocab) == (other.order, other.vocab) and all(
            np.array_equal(getattr(ours, name), getattr(theirs, name))
            for ours, theirs in zip(
                self._store.trie.levels, store_of(other).trie.levels, strict=True
            )
            for name in ("word", "count", "children")
        )

    def info(self) -> dict[str, Any]:
        """What `onegin info --json` prints.

        >>> onegin.count(["the cat sat"], 2).info()["ngrams"]
        [6, 4]
        """
        unigrams = self._store.trie.unigram_counts
        return {
            "kind": "counts",
            "order": self.order,
            "ngrams": self._store.trie.sizes,
            "tokens": int(unigrams.sum() - unigrams[BOS_ID]),
            "sentences": int(unigrams[EOS_ID]),
            "vocab_size": len(self.vocab),
            "tokenizer": splitter_of(self.tokenizer).settings(),
            "format": self._store.format,
            "file_bytes": self._store.file_bytes,
        }

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the counts as "onegin" or "srilm", which is text.

        With no `format`, a name in .txt, .tsv or .srilm means text. A further .gz, .bz2, .xz or
        .zst compresses the file. Only counts, a model or an empty file is replaced, and a write
        that fails leaves it whole.

        >>> onegin.count(["the cat sat"], 2).save("cat.srilm")
        >>> onegin.load_counts("cat.srilm").info()["format"]
        'srilm'
        """
        self._store.save(path, format, thread_count(None))

    def __reduce__(self) -> tuple[Any, ...]:
        trie = self._store.linked(self.order, thread_count(None))
        return Counts, (CountStore(trie, self._store.tokenizer),)

    def __repr__(self) -> str:
        return f"<Counts of order {self.order} with {sum(self._store.trie.sizes):,} n-grams>"


def store_of(counts: Counts) -> CountStore:
    """For the package's own use."""
    return counts._store  # noqa: SLF001
