"""Sentences to subword pieces and back, with the markers kept out of the subword model's sight."""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import groupby

from onegin.errors import InputError, library_errors
from onegin.text._scan import Scanner
from onegin.text.block import SENTENCE_END, Block, pack_tokens
from onegin.text.ids import BOS, EOS, MARKERS, UNK
from onegin.text.strings import line_bytes, utf8
from onegin.text.tokenize.splitter import Splitter
from onegin.text.tokenize.word_cache import WordCache, WordRule

ADVICE = "Give a Hugging Face tokenizer.json or a SentencePiece .model, whole."
_MARKER = re.compile(f"({'|'.join(MARKERS)})")
_BARE_WORDS = Scanner("whitespace", punctuation=False)


class NewerFormatError(InputError):
    """A whole file, which the installed library is too old to read."""


class Subwords(Splitter, ABC):
    """A subword model, opened at first use: loading a language model needs no other library."""

    gives_words = False
    _is_open = False

    # What each library supplies. The last five are called only after `open`.

    @abstractmethod
    def _load(self) -> None:
        """Hand `embedded` to the library."""

    @abstractmethod
    def _encode(self, texts: list[str]) -> list[list[str]]:
        """Each text's pieces, with none added."""

    @abstractmethod
    def _decode(self, pieces: list[str]) -> str:
        """The text of pieces that the model has."""

    @abstractmethod
    def _has(self, piece: str) -> bool: ...

    @abstractmethod
    def _word_rule(self) -> WordRule | None:
        """How to split word by word, if that gives the same pieces as splitting whole lines."""

    def _as_one_piece(self, pieces: list[str]) -> str:
        """How these would be written if they were the start of one longer piece."""
        return "".join(pieces)

    def open(self, name: str = "the model's tokenizer") -> None:
        if not self.embedded:
            raise InputError(
                f"the tokens here are the pieces of a {self.kind} tokenizer, whose file only "
                "Onegin's own format can hold. Name that file with --tokenizer, or give "
                "--tokenizer whitespace for text that is already in pieces."
            )
        if not self._is_open:
            try:
                with library_errors(f"{name}: not a tokenizer that can be used", ADVICE):
                    self._load()
            except NewerFormatError as error:
                raise InputError(f"{name}: {error}") from error
            self._is_open = True

    def _new_scanner(self) -> Scanner:
        return self._ready_made

    @property
    def normaliser(self) -> Callable[[bytes], bytes]:
        return self._line_as_pieces

    def _line_as_pieces(self, line: bytes) -> bytes:
        return pack_tokens([self.sentence(line.decode())]).removesuffix(SENTENCE_END)

    def _scannable(self, block: Block) -> Block:
        text = self.normalised(block.text)
        if self.word_cache is None or block.continued:
            packed = pack_tokens(self._split(text.decode().split("\n"), block.continued))
        else:
            packed = self.word_cache.packed(text, self._split)
        # What follows the last line feed is nothing, or else an unfinished sentence.
        return dataclasses.replace(block, text=packed.removesuffix(SENTENCE_END), tokenized=True)

    @cached_property
    def word_cache(self) -> WordCache | None:
        if not self.punctuation:
            return None
        self.open()
        with library_errors("the tokenizer's settings cannot be read", ADVICE):
            rule = self._word_rule()
        return WordCache(rule) if rule else None

    def sentence(self, text: str) -> list[str]:
        return self._split([self.normalised(line_bytes(text)).decode()])[0]

    def fragment(self, text: str, bos: bool = False) -> list[str]:
        opened, rest = self._last_sentence(text)
        if bos or opened:  # A first word may have pieces of its own.
            return [BOS, *self._split([rest])[0]]
        return self._split([rest], continued=True)[0]

    def _single(self, token: str) -> str:
        """A piece as it is; or the one piece that has this text, where a space starts a word."""
        self.open()
        if token in MARKERS or not token.strip():
            return token
        text = token
        if self._has(token):
            text = self._after_word([token])
            if not self.lowercase or text == self._lowered(text):
                return token
        text = self._lowered(text)
        if text[0].isspace():
            text = self._word_gap + text.lstrip()
        elif text.isascii() and self._has(text):
            return text
        pieces = self._pieces([text])[0]
        return pieces[0] if len(pieces) == 1 and pieces[0] != UNK else token

    def is_token(self, token: str) -> bool:
        self.open()
        return self._has(token)

    def _token_starts(self, prefix: str) -> list[str]:
        """How a piece that starts with `prefix` is spelled, in mid-sentence and at the start."""
        prefix = self.normalised(utf8(prefix)).decode()
        word = prefix.strip()
        spellings = map(self._as_one_piece, self._pieces([self._word_gap + word, word]))
        return list(set(spellings) - {""}) or [prefix]

    def joined(self, tokens: list[str]) -> str:
        """The text. A marker is written as a word, and a token that is no piece as it is."""
        self.open()
        text = ""
        for known, run in groupby(tokens, lambda token: token not in MARKERS and self._has(token)):
            pieces = list(run)
            if known:
                text += self._after_word(pieces) if text else self._decode(pieces)
                continue
            for token in pieces:
                if token in MARKERS and not text.endswith(" "):
                    text += " "
                text += token
        # A model of byte pieces can draw part of a character.
        return text.replace("\ufffd", "").strip()

    def _split(self, lines: list[str], continued: bool = False) -> list[list[str]]:
        """Each line's tokens. If `continued`, the first line starts in mid-sentence."""
        if not self.punctuation:
            lines = [" ".join(_BARE_WORDS.split(line.encode())) for line in lines]
        lines = [line.replace("\0", " ").strip() for line in lines]
        if continued and lines[0]:
            lines[0] = self._word_gap + lines[0]
        if self.normalize:  # In a web page, <s> is a tag, which CCNet splits like any other text.
            return self._pieces(lines)
        marked = {i: line for i, line in enumerate(lines) if "<" in line and _MARKER.search(line)}
        for i in marked:
            lines[i] = ""
        sentences = self._pieces(lines)
        for i, line in marked.items():
            sentences[i] = self._around_markers(line, continued and i == 0)
        return sentences

    def _pieces(self, texts: list[str]) -> list[list[str]]:
        self.open()
        with library_errors("the tokenizer cannot split this text", "Use another tokenizer."):
            return self._encode(texts)

    def _around_markers(self, line: str, begun: bool) -> list[str]:
        tokens = []
        spaced = begun
        for part in _MARKER.split(line):
            spaced |= part[:1].isspace() or part in (BOS, EOS)
            if part in MARKERS:
                tokens.append(part)
            elif text := part.strip():
                gap = self._word_gap if begun and spaced else ""
                tokens += self._pieces([gap + text])[0]
            if part == UNK or (part.strip() and part not in MARKERS):
                begun, spaced = True, False
            elif part in (BOS, EOS) and self.parts_sentences:
                begun = False
        return tokens

    def _after_word(self, pieces: list[str]) -> str:
        """The text of pieces in mid-sentence: at the start, a decoder drops their first space."""
        word = self._some_word
        return self._decode(word + pieces)[len(self._decode(word)) :]

    @cached_property
    def _some_word(self) -> list[str]:
        return [piece for piece in self._pieces(["a"])[0] if piece != UNK]

    @cached_property
    def _word_gap(self) -> str:
        """What marks a word as mid-sentence: a space, if first words are spelled apart (GPT-2)."""
        once, twice = self._pieces(["a", "a a"])
        return "" if twice == once * 2 else " "
