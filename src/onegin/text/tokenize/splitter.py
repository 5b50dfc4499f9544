"""What each kind of tokenizer does. The public `Tokenizer` holds one of these."""

import dataclasses
import re
from collections.abc import Callable, Container
from functools import cached_property
from typing import Any, ClassVar

from onegin.text._scan import Scanner
from onegin.text.block import Block
from onegin.text.characters import Kind, classify
from onegin.text.ids import BOS, EOS, MARKER_SPELLINGS
from onegin.text.strings import line_bytes, shared_start, utf8
from onegin.text.tokenize._rewriting import straightened
from onegin.text.tokenize.markers import Respeller
from onegin.text.tokenize.normal_forms import composed
from onegin.text.tokenize.web_text import normalised_lines

FIRST_RULES, LATEST_RULES = 1, 2
_DOTTED_I = "i\u0307"  # what `str.lower` makes of the Turkish İ
_TO_LAST_START = re.compile(f".*{BOS}", re.DOTALL)
_TO_LAST_BREAK = re.compile(rf".*(?:{BOS}|{EOS}(?=\s*\S))", re.DOTALL)


class Splitter:
    """As it stands, this splits on white space. Each kind overrides what it does otherwise.

    `rules` is a version. A file stores it, so that a model splits text as it did in training.
    Whatever changes the tokens of any text needs a new one. Version 2 brought these:

    - `MARKER_SPELLINGS` are markers in training. Before, only queries took them so, but for <UNK>.
    - <s> or </s> in mid-line parts two sentences. Before, it was dropped.
    - `words` straightens quotes, and keeps addresses, mentions, tags and numbers such as .5 whole.
    - İ is lower-cased to i.
    - A character that a BPE model lacks is <unk>. Before, it could vanish.
    - A word in which a tokenizer.json finds an unknown piece is spelled.
    """

    kind: ClassVar[str]
    composes: ClassVar[bool] = False
    """Whether text is brought to Unicode's composed form, NFC, first."""
    gives_words: ClassVar[bool] = True
    """Whether a token is a whole word, and not a character or a piece of a word."""
    joins_by_spaces: ClassVar[bool] = False
    """Whether text is just its tokens with a space between each two."""
    keeps_spaces: ClassVar[bool] = False
    """Whether a space is a token of its own."""
    word_character: ClassVar[str] = r"[^\s\0]"
    """A pattern for what is not white space."""
    straightens_quotes: ClassVar[bool] = False
    """Whether curly quotation marks and apostrophes become straight ones."""
    token_spellings: ClassVar[dict[str, str]] = {}
    """Ready-made tokens that stand for others, besides the markers."""

    def __init__(
        self,
        lowercase: bool,
        punctuation: bool,
        embedded: bytes = b"",
        *,
        rules: int = LATEST_RULES,
        normalize: str | None = None,
    ) -> None:
        self.lowercase = lowercase
        self.punctuation = punctuation
        self.normalize = normalize
        self.embedded = embedded  # a subword model's file, which is stored with the settings
        self.file: str | None = None  # where `embedded` was read from, if by this process
        self.rules = rules
        self.parts_sentences = rules > FIRST_RULES
        self._straightens = self.straightens_quotes and rules > FIRST_RULES
        self._ready_made = Scanner("tokenized", version=rules)
        self.scanner = self._new_scanner()

    def _new_scanner(self) -> Scanner:
        return Scanner(self.kind, self.punctuation, self.rules)

    def settings(self) -> dict[str, Any]:
        settings = {
            "kind": self.kind,
            "lowercase": self.lowercase,
            "punctuation": self.punctuation,
            "rules": self.rules,
        }
        # Only if it is set, so that older releases read every file that they can read rightly.
        return settings | {"normalize": self.normalize} if self.normalize else settings

    @cached_property
    def respeller(self) -> Respeller:
        """For text that a model learns from."""
        if self.rules == FIRST_RULES:
            return Respeller({}, None)
        return self.respeller_beside(())

    def respeller_beside(self, vocab: Container[str]) -> Respeller:
        """For queries. A spelling that a model has as a word, as an ARPA file may, stays one."""
        spellings = MARKER_SPELLINGS | self.token_spellings
        if self.rules == FIRST_RULES:
            del spellings["<UNK>"]
        spellings = {old: new for old, new in spellings.items() if old not in vocab}
        is_spaced = self.joins_by_spaces and self.punctuation and self.rules > FIRST_RULES
        return Respeller(spellings, self.word_character if is_spaced else None)

    @property
    def for_spelling(self) -> "Splitter":
        """What splits text for a score in which unknown tokens are spelled, and so need text."""
        return self

    def can_spell(self, words: bytes) -> bool:
        """Whether none of these words, end to end, has a character that only older rules keep."""
        if self._straightens and straightened(words) != words:
            return False
        return not (self.lowercase and self.rules > FIRST_RULES and _DOTTED_I.encode() in words)

    @property
    def only_splits(self) -> bool:
        """Whether tokens are just what lies between spaces, which a file need not record."""
        return self.joins_by_spaces and self.punctuation and not (self.lowercase or self.normalize)

    @property
    def normaliser(self) -> Callable[[bytes], bytes] | None:
        """What makes one line ready for `scanner`, or None if it is ready as it is."""
        return self.normalised if self.lowercase or self.composes or self.normalize else None

    def normalised(self, text: bytes) -> bytes:
        if self.normalize:
            text = normalised_lines(text, self.normalize)
        if not (self.composes or self.lowercase):
            return text
        if text.isascii():
            return text.lower() if self.lowercase else text
        if self._straightens:
            text = straightened(text)
        decoded = self._lowered(text.decode())
        return (composed(decoded, text) if self.composes else decoded).encode()

    def _lowered(self, text: str) -> str:
        if not self.lowercase:
            return text
        return text.lower() if self.rules == FIRST_RULES else text.lower().replace(_DOTTED_I, "i")

    def prepared(self, block: Block, respeller: Respeller | None = None) -> tuple[Scanner, Block]:
        """The block made ready for scanning, and the scanner that finds its tokens."""
        block = (respeller or self.respeller).block(block)
        if block.tokenized:
            return self._ready_made, block
        return self.scanner, self._scannable(block)

    def _scannable(self, block: Block) -> Block:
        return dataclasses.replace(block, text=self.normalised(block.text))

    def sentence(self, text: str) -> list[str]:
        """The tokens of a whole sentence. Here and in `fragment`, text is already respelled."""
        return self.scanner.split(self.normalised(line_bytes(text)) + b"\n")

    def fragment(self, text: str, bos: bool = False) -> list[str]:
        """The tokens of part of a sentence (its start, if `bos`), whose end spaces can matter."""
        return self.scanner.split(self.normalised(line_bytes(text)))

    def _last_sentence(self, text: str) -> tuple[bool, str]:
        """Whether a marker opens a sentence in this text; and what follows the last that does."""
        text = self.normalised(line_bytes(text)).decode()
        earlier = (_TO_LAST_BREAK if self.parts_sentences else _TO_LAST_START).match(text)
        return (True, text[earlier.end() :]) if earlier else (False, text)

    def single(self, token: str) -> str:
        """One token, spelled as the vocabulary would have it."""
        utf8(token)
        return self._single(self.respeller.token(token))

    def _single(self, token: str) -> str:
        return self.normalised(token.encode()).decode()

    def is_token(self, token: str) -> bool:
        """Whether this names one token, even if no model has seen it and it could be split."""
        return False

    def word_starts(self, prefix: str) -> list[str]:
        """How a token may begin if it is to complete this half-typed word."""
        prefixes = [prefix]
        if self.lowercase and prefix.endswith("Σ"):  # Only a whole word would end in ς.
            prefixes.append(prefix[:-1] + "σ")
        return [start for each in prefixes for start in self._token_starts(each)]

    def _token_starts(self, prefix: str) -> list[str]:
        return [self.single(prefix)]

    def joined(self, tokens: list[str]) -> str:
        return " ".join(tokens)

    def continuation(
        self, prompt: str, before: list[str], tokens: list[str], *, finished: bool = False
    ) -> str:
        """The prompt as it was typed, whose tokens are `before`, and then the new `tokens`.

        Spaces at the prompt's end go if a mark such as a comma comes next. Unless the text is
        `finished`, more may be added to it.
        """
        rest = self._added_text(prompt, before, tokens, finished)
        if self.keeps_spaces or not prompt[-1:].isspace():
            return prompt + rest
        if before and rest and classify(ord(rest[0])) == Kind.PUNCTUATION:
            return prompt.rstrip(" ") + rest
        return prompt + rest.removeprefix(" ")

    def _added_text(self, prompt: str, before: list[str], tokens: list[str], finished: bool) -> str:
        whole, start = self.joined(before + tokens), self.joined(before)
        return whole[shared_start(whole, start) :]
