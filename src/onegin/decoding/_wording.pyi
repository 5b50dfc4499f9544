from collections.abc import Sequence
from typing import final

from onegin.decoding._prefixes import PrefixTrie
from onegin.query.backend import Backend
from onegin.system.arrays import F64, U32
from onegin.text._lexicon import Lookup
from onegin.text._speller import Speller

@final
class Wording:
    def __init__(
        self,
        written: Sequence[str],
        *,
        folded: Sequence[str],
        starts_word: Sequence[bool],
        trie: PrefixTrie,
        ids: U32,
        best: F64,
        closed: bool,
        words_span_seams: bool,
    ) -> None: ...
    def use_model(self, backend: Backend) -> None: ...
    def score_words(self, *, speller: Speller, lookup: Lookup | None, unknown: float) -> None: ...
    def score_labels(self, pieces: list[list[int]]) -> None: ...

def possible(scores: F64) -> F64: ...
