"""How text is split into tokens, and put back together."""

import dataclasses
import os
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from onegin.errors import InputError, InputTypeError, OptionError
from onegin.text._scan import Scanner
from onegin.text.block import Block

KINDS = ("whitespace", "ascii-whitespace", "words", "chars")
VISIBLE_SPACE = "▁"
_READY_MADE = Scanner("tokenized")


class Tokenizer:
    """Splits text into tokens. A model stores its own, so scoring always matches training.

    `kind` is "whitespace", "ascii-whitespace", "words" or "chars".
    """

    def __init__(
        self,
        kind: str | os.PathLike[str] = "whitespace",
        *,
        lowercase: bool = False,
        punctuation: bool = True,
    ) -> None:
        if kind not in KINDS:
            raise OptionError(f"there is no tokenizer {kind!r}. Choose from {', '.join(KINDS)}.")
        self._kind = str(kind)
        self._lowercase = bool(lowercase)
        self._punctuation = bool(punctuation)
        self._scanner = Scanner(self._kind, self._punctuation)

    @property
    def kind(self) -> str:
        return self._kind

    @property
    def lowercase(self) -> bool:
        return self._lowercase

    @property
    def punctuation(self) -> bool:
        return self._punctuation

    def tokenize(self, text: str) -> list[str]:
        """The tokens of one sentence."""
        return self._scanner.split(self._normalised(line_bytes(text)) + b"\n")

    def detokenize(self, tokens: Iterable[str]) -> str:
        """The tokens as a person would write them."""
        if self._kind == "chars":
            return "".join(tokens).replace(VISIBLE_SPACE, " ")
        return " ".join(tokens)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tokenizer):
            return NotImplemented
        return self._stored() == other._stored()

    def __hash__(self) -> int:
        return hash((self._kind, self._lowercase, self._punctuation))

    def __repr__(self) -> str:
        options = ", lowercase=True" * self._lowercase
        options += ", punctuation=False" * (not self._punctuation)
        return f"Tokenizer({self._kind!r}{options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_tokenizer, self._stored()

    @property
    def _only_splits(self) -> bool:
        """Whether tokens are just what lies between spaces, which a file need not record."""
        return self._kind in KINDS[:2] and self._punctuation and not self._lowercase

    @property
    def _gives_words(self) -> bool:
        return self._kind in KINDS[:3]

    @property
    def _normaliser(self) -> Callable[[bytes], bytes] | None:
        """What `_normalised` does, or None if it changes nothing."""
        return self._normalised if self._lowercase or self._kind in KINDS[2:] else None

    def _stored(self) -> tuple[dict[str, Any], bytes]:
        """The settings, and the bytes of an embedded subword model, for `restore_tokenizer`."""
        settings = {
            "kind": self._kind,
            "lowercase": self._lowercase,
            "punctuation": self._punctuation,
        }
        return settings, b""

    def _fragment(self, text: str) -> list[str]:
        """The tokens of part of a sentence, where a space at either end can matter."""
        return self._scanner.split(self._normalised(line_bytes(text)), trim=False)

    def _single(self, token: str) -> str:
        """One token, spelled as the vocabulary would have it."""
        token = self._normalised(utf8(token)).decode()
        return VISIBLE_SPACE if self._kind == "chars" and token.isspace() else token

    def _word_starts(self, prefix: str) -> list[str]:
        """How a token may begin if it is to complete this half-typed word."""
        return [self._single(prefix)]

    def _continuation(self, prompt: str, before: list[str], tokens: list[str]) -> str:
        """The prompt as it was typed, whose tokens are `before`, and then the new `tokens`."""
        whole = self.detokenize(before + tokens)
        rest = whole[len(os.path.commonprefix([whole, self.detokenize(before)])) :]  # noqa: RUF071
        if self._kind != "chars" and prompt[-1:].isspace():
            return prompt + rest[1:] if rest[:1] == " " else prompt + rest
        return prompt + rest

    def _prepared(self, block: Block) -> tuple[Scanner, Block]:
        """The block made ready for scanning, and the scanner that finds its tokens."""
        if block.tokenized:
            return _READY_MADE, block
        return self._scanner, dataclasses.replace(block, text=self._normalised(block.text))

    def _normalised(self, text: bytes) -> bytes:
        compose = self._kind in ("words", "chars")
        if not (compose or self._lowercase):
            return text
        if text.isascii():
            return text.lower() if self._lowercase else text
        decoded = text.decode().lower() if self._lowercase else text.decode()
        return (unicodedata.normalize("NFC", decoded) if compose else decoded).encode()


def restore_tokenizer(settings: dict[str, Any], embedded: bytes) -> Tokenizer:
    if settings["kind"] not in KINDS or embedded:
        raise InputError(f"the tokenizer {settings['kind']!r} is unknown. Upgrade Onegin.")
    return Tokenizer(**settings)


def as_tokenizer(tokenizer: Tokenizer | str | os.PathLike[str]) -> Tokenizer:
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer(tokenizer)


def utf8(text: str) -> bytes:
    if not isinstance(text, str):
        advice = " Decode it first." if isinstance(text, bytes) else ""
        raise InputTypeError(f"expected text as a str, not {type(text).__name__}.{advice}")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"character {error.start + 1} of the text is a lone surrogate, which is what decoding "
            "with the wrong encoding leaves. Decode the text with its own encoding."
        ) from None


def line_bytes(text: str) -> bytes:
    """One sentence as UTF-8, with its line ends as spaces."""
    return utf8(text).replace(b"\r\n", b" ").replace(b"\n", b" ")
