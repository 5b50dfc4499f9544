"""What `ngram -ppl` prints. Scripts read it by field number, so even the spaces matter."""

import functools
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from onegin.query._scoring import LOG_ZERO
from onegin.query.scored import perplexity
from onegin.srilm.arpa_models import Arpa
from onegin.srilm.words import PAUSE, Unknown, split_lines
from onegin.text.ids import BOS, EOS, OOV_ID, START_ID, UNK, UNK_ID

_BOS, _EOS, _UNK = BOS.encode(), EOS.encode(), UNK.encode()
_UNSCORED = frozenset([_BOS, _EOS, PAUSE])
_REMEMBERED = 1 << 17  # words


class _Entry(NamedTuple):
    word: bytes  # as it is printed
    id: int
    is_unknown: bool
    is_event: bool  # false for the unknown word of a closed vocabulary


class _Token(NamedTuple):
    word: bytes
    log10_prob: float  # -inf for zero
    matched: int  # the length of the n-gram that gave it
    is_unknown: bool


@dataclass
class _Totals:
    sentences: int = 0
    words: int = 0
    oovs: int = 0
    zeroprobs: int = 0
    log10_prob: float = 0

    def add(self, sentence: Sequence[_Token]) -> None:
        self.sentences += 1
        self.words += len(sentence) - 1
        for token in sentence:
            if token.log10_prob > -math.inf:
                self.log10_prob += token.log10_prob
            elif token.is_unknown:
                self.oovs += 1
            else:
                self.zeroprobs += 1

    def lines(self) -> bytes:
        words = self.words - self.oovs - self.zeroprobs
        ppl, ppl1 = (
            f"{perplexity(self.log10_prob, tokens):.7g}" if tokens > 0 else "undefined"
            for tokens in (words + self.sentences, words)
        )
        return (
            f"{self.sentences} sentences, {self.words} words, {self.oovs} OOVs\n"
            f"{self.zeroprobs} zeroprobs, logprob= {self.log10_prob:.7g} ppl= {ppl} ppl1= {ppl1}\n"
        ).encode()


class Scorer:
    def __init__(self, model: Arpa, unknown: Unknown, vocab: Iterable[bytes]) -> None:
        """A word of `vocab` that the model lacks is no unknown word: it has probability 0."""
        self._model, self._unknown, self._listed = model, unknown, frozenset(vocab)
        self._entry = functools.lru_cache(_REMEMBERED)(self._look_up)

    def sentences(self, lines: Sequence[list[bytes]]) -> Iterator[list[_Token]]:
        """The tokens that each line predicts, which end with </s>."""
        bare = ([word for word in line if word not in _UNSCORED] for line in lines)
        sentences = [list(map(self._entry, [_BOS, *words, _EOS])) for words in bare]
        ids = np.array([entry.id for entries in sentences for entry in entries], np.uint32)
        # No context reaches back past a word that the model lacks.
        ids[ids == OOV_ID] = START_ID
        scores, matched = self._model.table.trie.score_block(ids)
        scores[(ids == START_ID) | (scores <= LOG_ZERO)] = -np.inf
        found = zip(scores.tolist(), matched.tolist(), strict=True)
        for entries in sentences:
            yield [
                _Token(entry.word, score if entry.is_event else -math.inf, length, entry.is_unknown)
                for entry, (score, length) in zip(entries, found, strict=False)
            ][1:]

    def _look_up(self, word: bytes) -> _Entry:
        if word == _UNK or (self._id(word) == OOV_ID and word not in self._listed):
            word = self._unknown.encoded
        is_unknown = word == self._unknown.encoded
        return _Entry(word, self._id(word), is_unknown, self._unknown.is_word or not is_unknown)

    def _id(self, word: bytes) -> int:
        """By the file's spelling, in which <unk> may be <UNK>."""
        if word == self._model.unk_spelling.encode():
            return UNK_ID
        return OOV_ID if word == _UNK else self._model.table.vocab.lookup.id_of(word)


def print_perplexity(scorer: Scorer, path: str, debug: int, stream: BinaryIO) -> None:
    """A `debug` of 1 adds each sentence's totals, and 2 each word's probability."""
    totals = _Totals()
    for lines in filter(None, split_lines(path)):
        for line, sentence in zip(lines, scorer.sentences(lines), strict=True):
            totals.add(sentence)
            if debug:
                own = _Totals()
                own.add(sentence)
                words = b"".join(_word_lines(sentence)) if debug > 1 else b""
                stream.write(b" ".join(line) + b"\n" + words + own.lines() + b"\n")
    stream.write(b"file " + os.fsencode(path) + b": " + totals.lines())


def _word_lines(sentence: Sequence[_Token]) -> Iterator[bytes]:
    context = _BOS + b" "
    for token in sentence:
        is_oov = token.is_unknown and token.log10_prob == -math.inf
        source = "OOV" if is_oov else f"{max(token.matched, 1)}gram"
        numbers = f"[{source}] {10**token.log10_prob:.7g} [ {token.log10_prob:.7g} ]"
        yield b"\tp( %s | %s) \t= %s\n" % (token.word, context, numbers.encode())
        context = token.word + b" ..."
