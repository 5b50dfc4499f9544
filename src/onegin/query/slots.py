"""The slots that `choose` is given: checking them, and turning their alternatives into ids."""

import math
import numbers
import reprlib
from collections.abc import Iterable, Mapping, Set
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from onegin.errors import InputError, InputTypeError
from onegin.query._choosing import Slot
from onegin.query.backend import Backend
from onegin.query.encoder import QueryEncoder
from onegin.text.ids import BOS, EOS, EOS_ID, MARKERS, OOV_ID
from onegin.text.strings import utf8
from onegin.text.tokenize.built_in import VISIBLE_SPACE

Slots = Iterable[str | Iterable[str] | Mapping[str, float] | None]

_CACHED = 4096  # slots, and alternatives
_MAX_WEIGHT = 1e100  # so that no sum of them overflows


class _Arc(NamedTuple):
    ids: list[int]
    spelling: float
    spaces: int


class SlotEncoder:
    def __init__(self, backend: Backend, encoder: QueryEncoder, *, spell: bool) -> None:
        self._backend = backend
        self._encoder = encoder
        self._spell = spell
        # The same few slots come back in every sentence, and encoding costs more than the search.
        self._arcs = lru_cache(_CACHED)(self._new_arcs)
        self._unweighted = lru_cache(_CACHED)(self._new_unweighted)
        spelled = self.spelling([VISIBLE_SPACE]) if encoder.splitter.keeps_spaces else 0.0
        self.space = encoder.vocab.id_of(VISIBLE_SPACE), spelled
        self._ends = {True: _closing([EOS_ID]), False: _closing([])}

    def encode(self, slots: Slots, eos: bool) -> list[Slot]:
        """The slots, and then one more that ends the sentence."""
        if isinstance(slots, str | bytes | Mapping | Set) or not isinstance(slots, Iterable):
            raise InputTypeError(
                f"slots must be a list, not {type(slots).__name__}. "
                'Give one such as ["She was", ["vary", "very"], None].'
            )
        slots = list(slots)  # A generator's own errors must not pass for those below.
        encoded: list[Slot] = []
        unweighted = self._unweighted
        try:
            for slot in slots:
                encoded.append(unweighted(*slot) if type(slot) is list else self._any_slot(slot))
        except (InputError, InputTypeError) as error:
            raise type(error)(f"slot {len(encoded) + 1}: {error}") from None
        except TypeError as error:  # from the cache, which cannot hash a list
            raise InputTypeError(
                f"slot {len(encoded) + 1}: each alternative must be a str ({error})."
            ) from None
        if not encoded:
            raise InputError("there are no slots to choose from. Give at least one.")
        return [*encoded, self._ends[bool(eos)]]

    def spelling(self, tokens: list[str]) -> float:
        """The log10 probability that spelling the unknown ones takes."""
        vocab, speller = self._encoder.vocab, self._encoder.speller
        unknown = [token for token in tokens if self._spell and vocab.id_of(token) == OOV_ID]
        return sum(speller.log10_prob(token.encode()) for token in unknown)

    def _any_slot(self, slot: Any) -> Slot:
        if isinstance(slot, str):
            return self._unweighted(slot)
        if slot is None:
            return self._blank
        if isinstance(slot, Mapping):
            return self._slot({text: _weight(text, weight) for text, weight in slot.items()})
        if isinstance(slot, bytes) or not isinstance(slot, Iterable):
            raise InputTypeError(
                f"expected a str, a list of them, a mapping to weights or None, "
                f"not {type(slot).__name__}."
            )
        # A set's order differs from run to run, and ties must not.
        return self._unweighted(*(sorted(slot, key=str) if isinstance(slot, Set) else slot))

    def _new_unweighted(self, *texts: str) -> Slot:
        return self._slot(dict.fromkeys(texts, 0.0))

    def _slot(self, weights: dict[str, float], *, is_blank: bool = False) -> Slot:
        if not weights:
            raise InputError('it has no alternatives. For "nothing here", give an empty string.')
        opening, later = zip(*map(self._arcs, weights), strict=True)
        arcs = opening + later
        given = list(weights.values())
        return Slot(
            tuple(weights),
            weights=np.array(given),
            ids=np.array([token for arc in arcs for token in arc.ids], np.uint32),
            starts=np.cumsum([0, *(len(arc.ids) for arc in arcs)], dtype=np.int64),
            gains=np.add([arc.spelling for arc in arcs], given * 2),
            spaces=np.array([arc.spaces for arc in arcs], np.int64),
            is_blank=is_blank,
        )

    def _new_arcs(self, text: str) -> tuple[_Arc, _Arc]:
        """How it reads first and later. There GPT-2 has other pieces, and `chars` keeps spaces."""
        utf8(text)
        encoder = self._encoder
        first = encoder.tokens(text, whole=True)
        if BOS in first or EOS in first:
            raise InputError(
                f"{reprlib.repr(text)} holds a sentence marker. The slots are one sentence, so "
                "leave it out: bos and eos add the markers."
            )
        later = first if encoder.splitter.gives_words else encoder.tokens(text, whole=False)
        if not encoder.splitter.keeps_spaces:
            return self._arc(first), self._arc(later)
        if not first:
            return self._arc([]), self._arc([], spaces=len(later))
        spaces = max(len(encoder.tokens(text, whole=False, bos=True)) - len([BOS, *first]), 0)
        return self._arc(first, spaces), self._arc(later[: len(later) - spaces], spaces)

    def _arc(self, tokens: list[str], spaces: int = 0) -> _Arc:
        ids = [self._encoder.vocab.id_of(token) for token in tokens]
        return _Arc(ids, self.spelling(tokens), spaces)

    @cached_property
    def _blank(self) -> Slot:
        """Every token, likeliest first, because a pruned search tries only the first few."""
        vocab, splitter = self._encoder.vocab, self._encoder.splitter
        unigrams = self._backend.log_distribution(np.zeros(0, np.uint32))[len(MARKERS) :]
        ids = (np.argsort(-unigrams, kind="stable") + len(MARKERS)).astype(np.uint32)
        tokens = vocab.lexicon.words(ids)
        if not splitter.gives_words or not tokens:
            texts = [splitter.joined([token]) for token in tokens]
            # Slots are parted by spaces, so a piece from the middle of a word cannot fill one.
            if not splitter.keeps_spaces:
                texts = [text for text in texts if len(self._encoder.tokens(text, False)) == 1]
            if not texts:
                raise InputError(
                    "a blank stands for one token, and this model has none that can be a word. "
                    "List the alternatives instead."
                )
            return self._slot(dict.fromkeys(texts, 0.0), is_blank=True)
        arcs = 2 * len(ids)
        return Slot(
            tuple(tokens),
            weights=np.zeros(len(ids)),
            ids=np.tile(ids, 2),
            starts=np.arange(arcs + 1, dtype=np.int64),
            gains=np.zeros(arcs),
            spaces=np.zeros(arcs, np.int64),
            is_blank=True,
        )


def _closing(ids: list[int]) -> Slot:
    return Slot(
        ("",),
        weights=np.zeros(1),
        ids=np.array(ids * 2, np.uint32),
        starts=np.arange(3, dtype=np.int64) * len(ids),
        gains=np.zeros(2),
        spaces=np.zeros(2, np.int64),
    )


def _weight(text: str, weight: Any) -> float:
    """Minus infinity is the log of 0, and rules an alternative out."""
    is_number = isinstance(weight, numbers.Real) and not isinstance(weight, bool)
    if is_number and (weight == -math.inf or abs(weight) < _MAX_WEIGHT):
        return float(weight)
    raise InputError(
        f"the weight of {reprlib.repr(text)} must be a number, the log10 of a probability, "
        f"not {reprlib.repr(weight)}."
    )
