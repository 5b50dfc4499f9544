"""The surprisal of each word or phrase of a passage, however the tokenizer splits them."""

import math
from collections.abc import Iterable, Mapping, Set
from functools import cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from onegin.errors import InputTypeError
from onegin.query.backend import Backend
from onegin.query.engine import Engine
from onegin.query.entropy import Entropies
from onegin.query.evaluation import BITS_PER_LOG10
from onegin.query.notebook import html_table
from onegin.system.arrays import U32
from onegin.text.ids import BOS, OOV_ID, START_ID
from onegin.text.strings import shared_start


class RegionScore(NamedTuple):
    """One word or phrase of a passage, and how unexpected it is after those before it."""

    text: str
    bits: float
    """The surprisal: minus log2 of the probability of all its tokens."""
    entropy: float
    """In bits, before its first token. It is NaN for a region with no tokens."""
    tokens: tuple[str, ...]
    oov: int
    """How many of its tokens the model does not know."""


class RegionScores(list[RegionScore]):
    def _repr_html_(self) -> str:
        rows = [(each.text, f"{each.bits:.2f}", f"{each.entropy:.2f}", each.oov) for each in self]
        return html_table(["region", "bits", "entropy", "oov"], rows)


def checked_regions(regions: Iterable[str]) -> list[str]:
    if isinstance(regions, str | bytes | Mapping | Set) or not isinstance(regions, Iterable):
        raise InputTypeError(
            f"regions must be a list of words or phrases, not {type(regions).__name__}. "
            "For each word of a text, give text.split()."
        )
    regions = list(regions)
    for number, region in enumerate(regions, 1):
        if not isinstance(region, str):
            raise InputTypeError(
                f'region {number} is {type(region).__name__}, not text. Give a str, or "" for none.'
            )
    return regions


class RegionScorer:
    """Scores any number of passages, and remembers what they share. It is for one thread."""

    def __init__(self, engine: Engine[Backend], *, bos: bool) -> None:
        self._engine = engine
        self._bos = bos
        self._entropies = Entropies(engine.backend)
        self._opening_tokens = cache(self._tokens)
        self._inner_tokens = cache(self._tokens_after_a_word)

    def score(self, regions: list[str]) -> RegionScores:
        """The passage is the regions with a space between each two, tokenized as a whole."""
        texts = [region.strip() for region in regions]
        tokens, ids = self._engine.encoder.sentence(_joined(texts), self._bos, eos=False)
        scores = self._engine.backend.score_ids(ids)[0][1:].tolist()
        spelled = self._engine.spelling(tokens, ids[1:])
        token_ids = ids[1:].tolist()
        second_sentence = tokens.index(BOS) if BOS in tokens else len(tokens)
        results = RegionScores()
        spans = pairwise([0, *self._ends(texts, tokens)])
        for region, (start, end) in zip(regions, spans, strict=False):
            entropy = math.nan
            if start < end and start <= second_sentence:
                entropy = self._entropies.after(_history(ids, start))
            elif start < end:  # Only the encoder knows whether the model looks back past <s>.
                history = self._engine.encoder.history(tokens[:start], self._bos)
                entropy = self._entropies.after(history)
            bits = (0.0 - sum(scores[start:end]) - sum(spelled[start:end])) * BITS_PER_LOG10
            oov = token_ids[start:end].count(OOV_ID)
            results.append(RegionScore(region, bits, entropy, tuple(tokens[start:end]), oov))
        return results

    def _ends(self, texts: list[str], tokens: list[str]) -> list[int]:
        """Where each region ends among the passage's tokens. A space goes with what follows it."""
        if len(texts) < 2:
            return [len(tokens)]
        parts, has_begun = [], False
        for text in texts:
            parts.append(self._inner_tokens(text) if has_begun else self._opening_tokens(text))
            has_begun = has_begun or bool(parts[-1])
        if list(chain.from_iterable(parts)) == tokens:
            return list(accumulate(map(len, parts)))
        # The tokenizer looks across spaces, so a region ends where the text up to it stops
        # agreeing with the whole. A token that spans two regions then goes to the later.
        prefixes = (self._tokens(_joined(texts[:count])) for count in range(1, len(texts)))
        return [
            *accumulate((shared_start(prefix, tokens) for prefix in prefixes), max),
            len(tokens),
        ]

    def _tokens(self, text: str) -> list[str]:
        return self._engine.encoder.sentence(text, self._bos, eos=False)[0]

    def _tokens_after_a_word(self, text: str) -> list[str]:
        return self._tokens(_joined(["a", text]))[len(self._opening_tokens("a")) :]


def _joined(texts: list[str]) -> str:
    return " ".join(filter(None, texts))


def _history(ids: U32, place: int) -> U32:
    """What comes before the token at this place. The first id only opens the sentence."""
    return ids[1 if ids[0] == START_ID else 0 : place + 1]
