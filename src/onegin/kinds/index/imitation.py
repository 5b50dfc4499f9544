"""New sentences from the n-grams of an index: grow one at random, and keep it if it passes."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate
from random import Random

import numpy as np

from onegin.errors import InputError
from onegin.kinds.index._growing import Grower
from onegin.kinds.index.anchors import Anchor, Phrase
from onegin.kinds.index.habits import Habits
from onegin.kinds.index.splicing import Splicer
from onegin.kinds.index.suffix_backend import SuffixBackend
from onegin.query.engine import Engine
from onegin.system.arrays import U32
from onegin.text.ids import BOS_ID, EOS_ID

MAX_TOKENS = 1000
MAX_TRIES = 20_000  # for each sentence
# markovify's test of originality: the longest run of words that may come from the corpus.
_COPIED_PERCENT, _COPIED_WORDS = 70, 15
_ASCII_WORD = re.compile("[!-~]+")


class Flaw(IntEnum):
    """Why a sentence is passed over, in the order of the checks."""

    LONG = 0
    SHORT = 1
    LACKS_WORDS = 2
    COPIED = 3
    UNPAIRED = 4
    NOT_WHOLE = 5
    REPEATED = 6


class UnmetLimitsError(InputError):
    """No sentence passed, though one might at a lower order."""


@dataclass(frozen=True, kw_only=True)
class Request:
    order: int
    anchors: list[Anchor]
    min_tokens: int
    max_chars: int | None
    original: bool


class Imitator:
    def __init__(
        self, engine: Engine[SuffixBackend], habits: Habits, request: Request, seed: int | None
    ) -> None:
        self._backend, self._splitter = engine.backend, engine.encoder.splitter
        self._habits, self._request, self._chance = habits, request, Random(seed)
        # Growing from the rarest words often meets the commoner ones with no splice.
        root = min(request.anchors, key=lambda each: sum(each.counts.values()))
        self._roots, self._weights = list(root.counts), list(accumulate(root.counts.values()))
        required = sum(max(map(len, anchor.counts)) for anchor in request.anchors)
        usual = habits.usual_tokens + request.min_tokens + required
        self._longest = min(request.max_chars or usual, 2 * MAX_TOKENS)
        self._grower = Grower(
            self._backend.suffixes, request.order, self._longest + 2, self._chance.getrandbits(64)
        )
        self._splicer = Splicer(request.order, self._grown_from, self._chance)
        # An empty prompt asks for nothing.
        self._asked = [anchor for anchor in request.anchors if (BOS_ID,) not in anchor.counts]
        self._made: dict[str, None] = {}  # a set that keeps its order

    def sentences(self, count: int) -> list[str]:
        flaws: list[Flaw] = []
        while len(self._made) < count:
            result = self._attempt()
            if isinstance(result, str):
                self._made[result] = None
                flaws.clear()
            else:
                flaws.append(result)
                if len(flaws) == MAX_TRIES:
                    raise UnmetLimitsError(self._complaint(count, Counter(flaws)))
        return list(self._made)

    def _attempt(self) -> str | Flaw:
        request, root = self._request, self._roots[0]
        if len(self._roots) > 1:
            [root] = self._chance.choices(self._roots, cum_weights=self._weights)
        ids = self._grower.grow(root)
        if ids is None:
            return Flaw.LONG
        if len(self._asked) > 1 and not self._has_anchors((BOS_ID, *ids.tolist(), EOS_ID)):
            spliced = self._splicer.sentence(self._asked)
            if spliced is None or not self._has_anchors(spliced):
                return Flaw.LACKS_WORDS
            ids = np.array(spliced[1:-1], np.uint32)
            if len(ids) > self._longest:
                return Flaw.LONG
        if len(ids) < max(request.min_tokens, 1):
            return Flaw.SHORT
        if request.original and self._is_copied(ids):
            return Flaw.COPIED
        return self._checked_text(ids)

    def _has_anchors(self, sentence: Phrase) -> bool:
        return all(anchor.span_in(sentence) for anchor in self._asked)

    def _grown_from(self, anchor: Anchor) -> Phrase | None:
        [root] = self._chance.choices(list(anchor.counts), list(anchor.counts.values()))
        ids = self._grower.grow(root)
        return None if ids is None else (BOS_ID, *ids.tolist(), EOS_ID)

    def _checked_text(self, ids: U32) -> str | Flaw:
        text = self._splitter.joined(self._backend.vocab.lexicon.words(ids))
        if self._request.max_chars is not None and len(text) > self._request.max_chars:
            return Flaw.LONG
        if (outside := self._habits.pairing.outside(text)) is None:
            return Flaw.UNPAIRED
        if not self._habits.is_whole(text, outside) or self._garbles_words(text, ids):
            return Flaw.NOT_WHOLE
        return Flaw.REPEATED if text in self._made else text

    def _is_copied(self, ids: U32) -> bool:
        if self._splitter.gives_words:
            allowed = min(len(ids) * _COPIED_PERCENT // 100, _COPIED_WORDS)
            return self._grower.copies(ids, allowed + 1)
        whole = _with_markers(ids)
        return self._grower.copies(whole, len(whole))

    def _garbles_words(self, text: str, ids: U32) -> bool:
        """Chinese goes by character, but the English words and addresses in it must stay whole."""
        if not (self._habits.is_unspaced and self._splitter.keeps_spaces):
            return False
        marked, count = _with_markers(ids), self._backend.count
        # Each is looked up with the token before it and then the one after, so no part will do.
        return not all(
            count(marked[start : end + 1]) and count(marked[start + 1 : end + 2])
            for start, end in (word.span() for word in _ASCII_WORD.finditer(text))
        )

    def _complaint(self, count: int, flaws: Counter[Flaw]) -> str:
        """Names the check that stopped the most, and the last that any sentence reached."""
        [(commonest, _)] = flaws.most_common(1)
        causes = [self._cause(flaw, flaws[flaw]) for flaw in sorted({commonest, max(flaws)})]
        found = f"only {len(self._made):,} of {count:,} sentences" if self._made else "no sentence"
        order, reasons = self._request.order, "; and ".join(causes)
        return f"found {found} at order {order}. Of {MAX_TRIES:,} tries, {reasons}."

    def _cause(self, flaw: Flaw, times: int) -> str:
        request = self._request
        freer = "a lower order or more text" if request.order > 2 else "more text"
        limit = f"max_chars={request.max_chars}" if request.max_chars else f"{self._longest} tokens"
        options = " and ".join(anchor.option for anchor in self._asked)
        cause, remedy = {
            Flaw.LONG: (f"ran past {limit}", "a larger max_chars"),
            Flaw.SHORT: (f"fell short of min_tokens={request.min_tokens}", "a smaller one"),
            Flaw.LACKS_WORDS: (f"could not join {options}", f"one alone, or {freer}"),
            Flaw.COPIED: ("copied the text", f"{freer}, or turn off `original`"),
            Flaw.UNPAIRED: ("left a quotation mark or bracket unpaired", freer),
            Flaw.NOT_WHOLE: ("were not one whole sentence", freer),
            Flaw.REPEATED: ("repeated an earlier sentence", f"a smaller count, or {freer}"),
        }[flaw]
        return f"{times:,} {cause} (try {remedy})"


def _with_markers(ids: U32) -> U32:
    return np.array([BOS_ID, *ids.tolist(), EOS_ID], np.uint32)
