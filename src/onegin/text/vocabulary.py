"""A model's tokens, in id order."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np

from onegin.errors import InputError
from onegin.system.threads import spans
from onegin.text._lexicon import Lexicon, Lookup
from onegin.text.ids import OOV_ID


class Vocabulary(Sequence[str]):
    """Tokens and their ids, with the tables that kernels use. Users get a `VocabularyView`."""

    has_strings = True  # A KenLM file may hold only the hashes of its words.

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.lookup: Lookup = lexicon

    def __len__(self) -> int:
        return self.lexicon.size

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return self.lexicon.words(np.arange(*index.indices(len(self))).astype(np.uint32))
        if not -len(self) <= index < len(self):
            raise IndexError(f"no token has id {index}: the vocabulary holds {len(self):,}")
        return self.lexicon.words(np.array([range(len(self))[index]], np.uint32))[0]

    def __iter__(self) -> Iterator[str]:
        for span in spans(len(self), 4096):
            yield from self[span]

    def __contains__(self, token: object) -> bool:
        return isinstance(token, str) and self.id_of(token) != OOV_ID

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        ours, theirs = self.lexicon, other.lexicon
        same_sizes = np.array_equal(ours.offsets, theirs.offsets)
        return same_sizes and np.array_equal(ours.text, theirs.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.lexicon.text, self.lexicon.offsets)

    def id_of(self, token: str) -> int:
        return self.lookup.id_of(token.encode(errors="surrogatepass"))


def _unpickle(text: Any, offsets: Any) -> Vocabulary:
    return Vocabulary(Lexicon(text, offsets))


class VocabularyView(Sequence[str]):
    """The tokens that a model knows, as a sequence: `<unk>`, `<s>`, `</s>`, and then the words."""

    def __init__(self, vocab: Vocabulary) -> None:
        self._vocab = vocab

    def __len__(self) -> int:
        return len(self._vocab)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._vocab[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocab)

    def __contains__(self, token: object) -> bool:
        return token in self._vocab

    def index(self, token: str, start: int = 0, stop: int | None = None) -> int:
        """The token's id, which is its place in a `distribution`."""
        if token in self and (place := self._vocab.id_of(token)) in range(len(self))[start:stop]:
            return place
        raise InputError(f"{token!r} is not in the vocabulary.")

    def __eq__(self, other: object) -> bool:
        return self._vocab == other._vocab if isinstance(other, VocabularyView) else NotImplemented

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} tokens>"
