"""The public face of the tokenizers, and the list of their kinds."""

import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from onegin.errors import InputError, InputTypeError, OptionError
from onegin.text.strings import utf8
from onegin.text.tokenize.built_in import AsciiWhitespace, Characters, Whitespace, Words
from onegin.text.tokenize.splitter import FIRST_RULES, LATEST_RULES, Splitter
from onegin.text.tokenize.subword_models import HuggingFace, SentencePiece, read_subword_file
from onegin.text.tokenize.web_text import NORMALIZATIONS

BY_NAME = {each.kind: each for each in (Whitespace, AsciiWhitespace, Words, Characters)}
FROM_FILES = {each.kind: each for each in (HuggingFace, SentencePiece)}


class Tokenizer:
    """Splits text into tokens. A model stores its own, so scoring always matches training.

    `kind` is "whitespace", "ascii-whitespace", "words", "chars", or the path of a Hugging Face
    tokenizer.json or a SentencePiece model. With `punctuation` false, punctuation is dropped.
    `normalize` is "ccnet" or "datatrove": text is first normalised by that pipeline's rule, a
    document is scored as one sentence, and unknown words are not spelled.

    >>> onegin.Tokenizer("words", lowercase=True, punctuation=False).tokenize("Yes, Emma!")
    ['yes', 'emma']
    """

    _splitter: Splitter

    def __init__(
        self,
        kind: str | os.PathLike[str] = "whitespace",
        *,
        lowercase: bool = False,
        punctuation: bool = True,
        normalize: str | None = None,
    ) -> None:
        if normalize is not None and normalize not in NORMALIZATIONS:
            raise OptionError(
                f"normalize must be {' or '.join(NORMALIZATIONS)}, not {normalize!r}."
            )
        if isinstance(kind, str) and kind in BY_NAME:
            self._splitter = BY_NAME[kind](bool(lowercase), bool(punctuation), normalize=normalize)
        elif _is_path(kind):
            path = os.fsdecode(kind)
            library, content = read_subword_file(path)
            self._splitter = subwords = library(
                bool(lowercase), bool(punctuation), content, normalize=normalize
            )
            subwords.open(path)
            subwords.file = os.path.realpath(path)
        else:
            raise OptionError(
                f"there is no tokenizer {kind!r}. Choose from {', '.join(BY_NAME)}, or give the "
                "path of a tokenizer.json or a SentencePiece model."
            )

    @property
    def kind(self) -> str:
        """As it was given; for a file, "huggingface" or "sentencepiece"."""
        return self._splitter.kind

    @property
    def lowercase(self) -> bool:
        return self._splitter.lowercase

    @property
    def punctuation(self) -> bool:
        return self._splitter.punctuation

    @property
    def normalize(self) -> str | None:
        return self._splitter.normalize

    def tokenize(self, text: str) -> list[str]:
        """The tokens of one sentence.

        >>> onegin.Tokenizer("words").tokenize("Don't go, Emma.")
        ["Don't", 'go', ',', 'Emma', '.']
        """
        utf8(text)
        return self._splitter.sentence(self._splitter.respeller.text(text))

    def detokenize(self, tokens: Iterable[str]) -> str:
        """The tokens as a person would write them.

        >>> onegin.Tokenizer("words").detokenize(["Yes", ",", "Emma", "."])
        'Yes, Emma.'
        """
        return self._splitter.joined(_token_list(tokens))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tokenizer):
            return NotImplemented
        ours, theirs = self._splitter, splitter_of(other)
        return (ours.settings(), ours.embedded) == (theirs.settings(), theirs.embedded)

    def __hash__(self) -> int:
        return hash((self.kind, self.lowercase, self.punctuation))

    def __repr__(self) -> str:
        arguments = [f"<{self.kind} file>" if self.kind in FROM_FILES else repr(self.kind)]
        if self.lowercase:
            arguments.append("lowercase=True")
        if not self.punctuation:
            arguments.append("punctuation=False")
        if self.normalize:
            arguments.append(f"normalize={self.normalize!r}")
        if self._splitter.rules < LATEST_RULES:
            arguments.append(f"<rules {self._splitter.rules}>")
        return f"Tokenizer({', '.join(arguments)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_tokenizer, (self._splitter.settings(), self._splitter.embedded)


class Adjustment(Tokenizer):
    """Options given with no kind. They apply to a model's own tokenizer, or else to the default."""

    def over(self, own: Tokenizer | None) -> Tokenizer:
        own = own or self
        return _changed(
            own,
            lowercase=self.lowercase or own.lowercase,
            punctuation=self.punctuation and own.punctuation,
            normalize=self.normalize or own.normalize,
        )


def splitter_of(tokenizer: Tokenizer) -> Splitter:
    """How the rest of the package reaches what a `Tokenizer` hides from its users."""
    return tokenizer._splitter  # noqa: SLF001


def restore_tokenizer(settings: dict[str, Any], embedded: bytes) -> Tokenizer:
    """The tokenizer whose splitter has these `settings` and this embedded file."""
    kind = (FROM_FILES if embedded else BY_NAME | FROM_FILES).get(settings["kind"])
    if kind is None:
        raise InputError(f"the tokenizer {settings['kind']!r} is unknown. Upgrade Onegin.")
    settings = {"rules": FIRST_RULES} | settings  # The first release stored no version.
    if type(settings["rules"]) is not int or not FIRST_RULES <= settings["rules"] <= LATEST_RULES:
        raise InputError(f"the tokenizing rules {settings['rules']!r} are unknown. Upgrade Onegin.")
    if settings.get("normalize") not in (None, *NORMALIZATIONS):
        raise InputError(f"the normalization {settings['normalize']!r} is unknown. Upgrade Onegin.")
    tokenizer = Tokenizer.__new__(Tokenizer)
    options = {name: value for name, value in settings.items() if name != "kind"}
    options |= {flag: bool(options[flag]) for flag in ("lowercase", "punctuation")}
    tokenizer._splitter = kind(**options, embedded=embedded)  # noqa: SLF001
    return tokenizer


def with_rules(tokenizer: Tokenizer, rules: int) -> Tokenizer:
    return tokenizer if splitter_of(tokenizer).rules == rules else _changed(tokenizer, rules=rules)


def _changed(tokenizer: Tokenizer, **settings: object) -> Tokenizer:
    splitter = splitter_of(tokenizer)
    other = restore_tokenizer(splitter.settings() | settings, splitter.embedded)
    splitter_of(other).file = splitter.file
    return other


def as_tokenizer(tokenizer: Tokenizer | str | os.PathLike[str]) -> Tokenizer:
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer(tokenizer)


def _is_path(kind: object) -> bool:
    """Whether this is meant as a file, and not as a kind that is misspelt."""
    if not isinstance(kind, str):
        return isinstance(kind, os.PathLike)
    return bool(PurePath(kind).suffix or PurePath(kind).parent.name) or os.path.lexists(kind)


def _token_list(tokens: Iterable[str]) -> list[str]:
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise InputTypeError(f"expected a list of tokens, not {type(tokens).__name__}.")
    tokens = list(tokens)
    try:
        utf8("".join(tokens))
    except TypeError:
        raise InputTypeError("tokens must be strings. For an id, use model.vocab[id].") from None
    return tokens
