from collections.abc import Callable

from onegin.system.arrays import F64, I64, U8, U32
from onegin.text._lexicon import Lookup
from onegin.text._scan import Scanner
from onegin.text._speller import Speller

LOG_ZERO: int

class Scorer:
    def score_block(self, ids: U32) -> tuple[F64, U8]: ...

class SentenceScorer:
    def __init__(
        self,
        scanner: Scanner,
        lookup: Lookup,
        scorer: Scorer,
        speller: Speller | None,
        respell: Callable[[bytes], bytes],
        normalise: Callable[[bytes], bytes] | None,
    ) -> None: ...
    def score(self, sentence: object, bos: bool, eos: bool) -> float | None: ...

def sentence_totals(ids: U32, scores: F64) -> tuple[I64, F64, F64, I64]: ...
