"""The words that a sentence must have, as phrases of the corpus that it can grow from."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np

from onegin.errors import InputError
from onegin.kinds.index.suffix_backend import SuffixBackend
from onegin.query.encoder import Text
from onegin.query.engine import Engine
from onegin.text.ids import BOS_ID, EOS_ID

Phrase = tuple[int, ...]
_OCCURRENCES = 5000  # the most that are searched for a sentence's end
_CLOSING_TOKENS = 6  # the most marks between a last word and </s>
# An apostrophe within a word does not end it: "don" is not in "don't".
_WORD_START, _WORD_END = r"(?<![^\W_])(?<![^\W_]['’])", r"(?![^\W_])(?!['’][^\W_])"


@dataclass(frozen=True)
class Anchor:
    option: str
    counts: dict[Phrase, int]
    """Each way that the author wrote the words, and how often."""

    def span_in(self, sentence: Phrase) -> range | None:
        """Where the sentence has the words, if it does."""
        for phrase in self.counts:
            if phrase[0] in sentence:
                for start in range(sentence.index(phrase[0]), len(sentence)):
                    if sentence[start : start + len(phrase)] == phrase:
                        return range(start, start + len(phrase))
        return None


class AnchorFinder:
    def __init__(self, engine: Engine[SuffixBackend], order: int) -> None:
        self._encoder, self._backend, self._order = engine.encoder, engine.backend, order

    def start(self, prompt: Text) -> Anchor:
        tokens = self._encoder.tokens(prompt, whole=False, bos=True)
        ids = [i for i in self._encoder.ids(tokens).tolist() if i != BOS_ID]
        return self._anchor(
            "prompt",
            [(BOS_ID, *ids)],
            f"no sentence of the text can begin with {prompt!r}. Check its capitals and "
            "punctuation, shorten it, or give it as `contains`.",
        )

    def middle(self, words: Text) -> Anchor:
        return self._anchor(
            "contains",
            self._spellings("contains", words),
            f"the text does not have {words!r}. Check its capitals, or try fewer words.",
        )

    def end(self, words: Text) -> Anchor:
        spellings = self._spellings("ends_with", words, last=True)
        return self._anchor(
            "ends_with",
            [phrase + ending for phrase in spellings for ending in self._endings(phrase)],
            f"no sentence of the text ends with {words!r}. Try `contains`, or other words.",
        )

    def _anchor(self, option: str, phrases: list[Phrase], complaint: str) -> Anchor:
        counts = {phrase: count for phrase in phrases if (count := self._rarest_count(phrase))}
        if not counts:
            raise InputError(f"{option}: {complaint}")
        return Anchor(option, counts)

    def _rarest_count(self, phrase: Phrase) -> int:
        """How often the corpus has the rarest of its n-grams."""
        if BOS_ID in phrase[1:] or EOS_ID in phrase[:-1]:
            return 0
        ids, size = np.array(phrase, np.uint32), min(self._order, len(phrase))
        return min(self._backend.count(ids[i : i + size]) for i in range(len(ids) - size + 1))

    def _spellings(self, option: str, words: Text, last: bool = False) -> list[Phrase]:
        """Where only spaces part tokens, a word may have punctuation stuck to either side."""
        tokens = self._encoder.tokens(words, whole=False)
        if not tokens:
            raise InputError(f"{option} has no tokens. Give at least one, or leave it out.")
        ids = self._encoder.ids(tokens).tolist()
        if not self._encoder.splitter.joins_by_spaces:
            return [tuple(ids)]
        start = _WORD_START if tokens[0][0].isalnum() else ""
        end = _WORD_END if tokens[-1][-1].isalnum() else ""
        if last:
            end = r"[\W_]*$"
        if len(tokens) == 1:
            return [(i,) for i in self._matching(start, tokens[0], end)]
        firsts, lasts = self._matching(start, tokens[0], "$"), self._matching("^", tokens[-1], end)
        return [(first, *ids[1:-1], final) for first, final in product(firsts, lasts)]

    def _matching(self, before: str, word: str, after: str) -> list[int]:
        vocab, pattern = self._backend.layout.vocab, re.compile(before + re.escape(word) + after)
        tokens = vocab.lexicon.words(np.arange(len(vocab), dtype=np.uint32))
        found = [i for i, token in enumerate(tokens) if word in token and pattern.search(token)]
        return [i for i in found if i not in (BOS_ID, EOS_ID)]

    def _endings(self, phrase: Phrase) -> list[Phrase]:
        """Each run of marks, perhaps none, that leads from the phrase to </s>."""
        layout, context = self._backend.layout, np.array(phrase[1 - self._order :], np.uint32)
        text = layout.sorted.text
        endings: dict[Phrase, None] = {(EOS_ID,): None}
        positions = layout.sorted.positions.between(*self._backend.suffixes.rows(context))
        for position in positions[:: len(positions) // _OCCURRENCES + 1].tolist():
            start = position + len(context)
            following = text.between(start, start + _CLOSING_TOKENS).tolist()
            if EOS_ID in following:
                marks = following[: following.index(EOS_ID)]
                if not any(letter.isalnum() for i in marks for letter in layout.vocab[i]):
                    endings[(*marks, EOS_ID)] = None
        return list(endings)
