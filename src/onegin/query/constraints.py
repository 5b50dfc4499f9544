"""What a generated sentence must satisfy."""

import re
from dataclasses import dataclass, fields

import numpy as np

from onegin.errors import InputError, OptionError, whole_number
from onegin.query.copying import Original
from onegin.query.encoder import QueryEncoder
from onegin.system.arrays import Mask
from onegin.text.characters import Kind, classify
from onegin.text.strings import utf8
from onegin.text.tokenize.splitter import Splitter

MAX_TOKENS = 1_000_000


@dataclass(kw_only=True)
class Limits:
    """The options of `generate_many` that a sentence must meet. Making one checks them."""

    min_tokens: int
    max_tokens: int
    max_chars: int | None
    contains: str | None
    ends_with: str | None
    index: Original | None
    max_copy: int | None

    def __post_init__(self) -> None:
        for phrase in (self.contains, self.ends_with):
            if phrase is not None:
                utf8(phrase)
        if self.index is None and self.max_copy is not None:
            raise OptionError("max_copy needs an index of the text not to copy. Give index too.")
        if self.index is not None and self.max_copy is None:
            raise OptionError("an index is only used to limit copying. Give max_copy too.")
        self.min_tokens = whole_number("min_tokens", self.min_tokens, 0)
        self.max_tokens = whole_number("max_tokens", self.max_tokens, 1, MAX_TOKENS)
        if self.max_chars is not None:
            self.max_chars = whole_number("max_chars", self.max_chars, 1)
        if self.max_copy is not None:
            self.max_copy = whole_number("max_copy", self.max_copy, 1)

    def __str__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        del values["index"]
        return ", ".join(f"{name}={value!r}" for name, value in values.items() if value)


class Constraints:
    """The limits on the text, made ready for one model and one prompt."""

    def __init__(self, limits: Limits, encoder: QueryEncoder, prompt: str) -> None:
        self._max_chars = limits.max_chars
        self._splitter = encoder.splitter
        self._patterns: list[re.Pattern[str]] = []
        self.needed: list[Mask] = []  # a sentence with no token from one of these cannot pass
        if limits.min_tokens > limits.max_tokens:
            raise OptionError(f"{limits} cannot all be met. Raise max_tokens.")
        lengths = len(prompt) + limits.min_tokens, len(limits.contains or limits.ends_with or "")
        if limits.max_chars is not None and limits.max_chars < max(lengths):
            raise OptionError(f"{limits} cannot all be met after this prompt. Raise max_chars.")
        for name, phrase, ending in (
            ("contains", limits.contains, ""),
            ("ends_with", limits.ends_with, r"\Z"),
        ):
            if phrase and phrase.strip():
                self._patterns.append(_pattern(phrase.strip(), ending, encoder.splitter))
                self._require_words(name, phrase, encoder, prompt)

    @property
    def restrictive(self) -> bool:
        return self._max_chars is not None or bool(self._patterns)

    def allow(self, text: str) -> bool:
        if self._max_chars is not None and len(text) > self._max_chars:
            return False
        text = self._splitter.normalised(text.encode()).decode()  # as the patterns are
        return all(pattern.search(text) for pattern in self._patterns)

    def _require_words(self, name: str, phrase: str, encoder: QueryEncoder, prompt: str) -> None:
        if not encoder.splitter.gives_words:
            return
        typed = encoder.splitter.single(prompt)
        words = [word for word in encoder.tokens(phrase, whole=True) if word not in typed]
        # Each word takes a pass over the vocabulary, and the longest are likely to be the rarest.
        for word in sorted(words, key=len)[-3:]:
            holders = np.fromiter((word in token for token in encoder.vocab), bool)
            if not holders.any():
                raise InputError(
                    f"{name}={phrase!r} cannot be met: the model does not know {word!r}."
                )
            self.needed.append(holders)


def _pattern(phrase: str, ending: str, splitter: Splitter) -> re.Pattern[str]:
    """The phrase as whole words, unless the model writes characters."""

    def is_edge(character: str) -> bool:
        return not splitter.keeps_spaces and classify(ord(character)) in (Kind.LETTER, Kind.DIGIT)

    phrase = splitter.normalised(phrase.encode()).decode()
    before = r"(?<!\w)" if is_edge(phrase[0]) else ""
    after = r"(?!\w)" if is_edge(phrase[-1]) else ""
    pattern = before + re.escape(phrase) + after
    return re.compile(
        pattern + ending, re.IGNORECASE if splitter.lowercase or splitter.normalize else 0
    )
