"""The words that a search looks ahead to: the model's or a lexicon's, and the hotwords."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from onegin.decoding._prefixes import Hotwords, PrefixTrie
from onegin.decoding._wording import Wording, possible
from onegin.decoding.label_tokens import label_tokens
from onegin.decoding.labels import Labels
from onegin.decoding.recordings import read_lines
from onegin.decoding.unspaced import (
    seams,
    split_at_seams,
    with_spaces_at_seams,
    without_spaces_at_seams,
)
from onegin.errors import InputError, InputTypeError, real_number, warn
from onegin.query.backend import Backend
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.arrays import F64, U32
from onegin.text.ids import MARKERS, OOV_ID, START_ID, UNK_ID
from onegin.text.vocabulary import Vocabulary

WordSource = Iterable[str] | str | os.PathLike[str]
HotwordSource = Iterable[str] | Mapping[str, float]
Fold = Callable[[str], str]

HOTWORD_WEIGHT = 10.0  # nats, as in pyctcdecode
MAX_WEIGHT = 1e6


class Dictionary:
    """Labels, words and hotwords are all compared in one case, which is the model's."""

    def __init__(
        self, labels: Labels, model: LanguageModel | None, lexicon: list[str] | None
    ) -> None:
        self._arguments = labels, model, lexicon
        self._latest_hotwords: tuple[object, Hotwords] = ([], Hotwords(b"", np.zeros(0)))
        self.is_closed = lexicon is not None
        engine = None if model is None else engine_of(model)
        backend: Backend | None = None if engine is None else engine.backend
        vocab = None if backend is None else backend.vocab
        known = vocab[len(MARKERS) :] if vocab is not None and vocab.has_strings else []
        self._fold = _case_fold(labels, vocab, known)

        folded = [self._fold(text) for text in labels.texts]
        self._letters = set("".join(folded))
        if any(labels.starts_word):
            self._letters.add(" ")
        self._lexicon = None
        if lexicon is not None:
            self._lexicon = set(split_at_seams(self._fold(" ".join(lexicon))))
        pieces = None if engine is None else label_tokens(labels, folded, engine, known)
        scores_words = backend is not None and pieces is None

        words = lexicon or (known if scores_words else [])
        trie = PrefixTrie(self._lines(words))
        ids, best = np.full(trie.size, OOV_ID, np.uint32), np.zeros(trie.size)
        ids[trie.ends] = UNK_ID
        if backend is not None and scores_words:
            word_ids = _ids_of(known) if lexicon is None else self._ids(lexicon, backend, known)
            scores = _unigram_scores(backend, word_ids)
            best.fill(-np.inf)
            np.maximum.at(best, trie.ends, scores)
            # Where "The" and "the" share a node, the likelier stands for both.
            winners = scores == best[trie.ends]
            ids[trie.ends[winners]] = word_ids[winners]
            trie.spread_best(best)
        self._warn_unless_spelled(words)
        are_unlisted = scores_words and not words  # a KenLM file that was built without them

        self.wording = Wording(
            labels.texts,
            folded=folded,
            starts_word=labels.starts_word,
            trie=trie,
            ids=ids,
            best=best,
            closed=self.is_closed,
            words_span_seams=are_unlisted or any(map(seams, words)),
        )
        if engine is None:
            return
        self.wording.use_model(engine.backend)
        if pieces is not None:
            self.wording.score_labels(pieces)
        else:
            self.wording.score_words(
                speller=engine.encoder.speller,
                lookup=None if engine.backend.vocab.has_strings else engine.backend.vocab.lookup,
                unknown=_unigram_scores(engine.backend, np.array([UNK_ID], np.uint32))[0],
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Dictionary, self._arguments

    def hotwords(self, given: HotwordSource) -> Hotwords:
        """The automaton. The latest is kept, since callers pass one list with every recording."""
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputTypeError(
                "hotwords must be a list of words or phrases, or a mapping from them to weights, "
                f"not {type(given).__name__}."
            )
        wanted = given if isinstance(given, list | dict | tuple) else _copied(given)
        latest, automaton = self._latest_hotwords
        if wanted != latest:
            automaton = self._automaton(wanted)
            self._latest_hotwords = (_copied(wanted), automaton)
        return automaton

    def _automaton(self, given: HotwordSource) -> Hotwords:
        phrases = _strings(given, "hotword")
        weights = np.full(len(phrases), HOTWORD_WEIGHT)
        if isinstance(given, Mapping):
            weights[:] = [checked_weight(f"the weight of {key!r}", given[key]) for key in phrases]
        texts = self._as_labels_spell(phrases)
        has_words = np.fromiter(map(bool, texts), bool, len(texts))
        lines = [f" {text} " for text in map(with_spaces_at_seams, texts) if text]
        return Hotwords(self._lines(lines), weights[has_words])

    def _as_labels_spell(self, phrases: list[str]) -> list[str]:
        """Folded, with a warning of any that cannot be written.

        They are handled as one text, since thousands of calls take longer than a short recording.
        """
        joined = "\n".join([*map(" ".join, map(str.split, phrases)), ""])
        if "’" not in self._letters and "'" in self._letters:  # as with most labels
            joined = joined.replace("’", "'")
        texts = self._fold(without_spaces_at_seams(joined)).split("\n")[:-1]
        if self._obstacle(" ".join(texts)):
            texts = list(map(self._in_labels_case, texts))
            self._warn_unless_writable(phrases, texts)
        return texts

    def _in_labels_case(self, folded: str) -> str:
        """Even where case is kept, the labels may have a letter in only one."""
        return next(filter(self._spells, [folded, folded.lower(), folded.upper()]), folded)

    def _spells(self, folded: str) -> bool:
        return self._letters.issuperset(folded) or not self._lacking(folded)

    def _lacking(self, folded: str) -> list[str]:
        """The characters that no label has, and that byte pieces cannot make either."""

        def as_bytes(letter: str) -> str:
            return letter.encode(errors="surrogatepass").decode("ascii", "surrogateescape")

        unlabelled = (letter for letter in folded if letter not in self._letters)
        return [letter for letter in unlabelled if not self._letters.issuperset(as_bytes(letter))]

    def _obstacle(self, folded: str) -> str | None:
        """Why the search can never write this text, if it cannot."""
        if not self._spells(folded):
            return f"no label has {self._lacking(folded)[0]!r}. Spell it as it is spoken"
        if self._lexicon is not None and not self._lexicon.issuperset(split_at_seams(folded)):
            return "it is not in the lexicon. Add its words there"
        return None

    def _warn_unless_writable(self, phrases: list[str], texts: list[str]) -> None:
        obstacles = zip(phrases, map(self._obstacle, texts), strict=True)
        if lost := [(phrase, obstacle) for phrase, obstacle in obstacles if obstacle]:
            (phrase, obstacle), *others = lost
            more = f" {len(others):,} more cannot be written either." if others else ""
            warn(f"the hotword {phrase!r} can never be written: {obstacle}, or leave it out.{more}")

    def _warn_unless_spelled(self, words: list[str]) -> None:
        if words and not any(map(self._spells, map(self._fold, words))):
            whose = "lexicon" if self.is_closed else "model"
            warn(f"the labels spell none of the {whose}'s words, such as {words[0]!r}.")

    def _lines(self, texts: list[str]) -> bytes:
        joined = "\n".join([*texts, ""])
        if joined.count("\n") > len(texts):  # A token that holds a line feed is never spoken.
            joined = "".join(text.replace("\n", " ") + "\n" for text in texts)
        return self._fold(joined).encode(errors="surrogatepass")

    def _ids(self, words: list[str], backend: Backend, known: list[str]) -> U32:
        """The model's id for each word of a lexicon, in any case, or UNK_ID."""
        scores = _unigram_scores(backend, _ids_of(known))
        likeliest_last = np.argsort(scores, kind="stable").tolist()
        by_folded = {self._fold(known[at]): at + len(MARKERS) for at in likeliest_last}
        folded = map(self._fold, words)
        ids = np.array([by_folded.get(w) or backend.vocab.id_of(w) for w in folded], np.uint32)
        ids[ids == OOV_ID] = UNK_ID
        return ids


def lexicon_words(lexicon: WordSource) -> list[str]:
    """From a list of words, or a file whose lines each begin with one, as flashlight's do."""
    if isinstance(lexicon, str | os.PathLike):
        words = [line.split()[0] for line in read_lines(os.fspath(lexicon))]
    elif isinstance(lexicon, Iterable):
        words = " ".join(_strings(lexicon, "word of a lexicon")).split()
    else:
        raise InputTypeError(
            f"a lexicon must be a list of words or a file, not {type(lexicon).__name__}."
        )
    if not words:
        raise InputError("the lexicon has no words. Leave it out to allow any word.")
    return words


def checked_weight(name: str, value: object) -> float:
    wanted = f"from {-MAX_WEIGHT:,.0f} to {MAX_WEIGHT:,.0f}"
    return real_number(name, value, wanted, lambda weight: abs(weight) <= MAX_WEIGHT)


def _copied(given: HotwordSource) -> HotwordSource:
    """What compares equal to the hotwords until their owner changes them."""
    if isinstance(given, Mapping):
        return dict(given)
    return given if isinstance(given, tuple) else list(given)


def _strings(items: Iterable[str], name: str) -> list[str]:
    strings = list(items)
    for item in strings:
        if not isinstance(item, str):
            raise InputTypeError(f"each {name} must be a string, not {item!r}.")
    return strings


def _ids_of(known: list[str]) -> U32:
    return np.arange(len(MARKERS), len(MARKERS) + len(known), dtype=np.uint32)


def _unigram_scores(backend: Backend, ids: U32) -> F64:
    sentences = np.column_stack([np.full(len(ids), START_ID, np.uint32), ids])
    return possible(backend.score_ids(sentences.ravel())[0][1::2])


def _lower(text: str) -> str:
    # A label cannot know that its sigma will be a word's last letter.
    return text.lower().replace("ς", "σ")


def _case_fold(labels: Labels, vocab: Vocabulary | None, known: list[str]) -> Fold:
    """Case is kept only if both the labels and the model tell upper from lower."""
    written = "".join(labels.texts)
    if vocab is not None and not vocab.has_strings:
        # The words cannot be listed, so see in which case the model has most short ones.
        letters = sorted(set(written))[:100]
        short = [*letters, *map("".join, itertools.product(letters, repeat=2))]
        folds: list[Fold] = [str, str.lower, str.upper]
        return max(folds, key=lambda fold: sum(fold(word) in vocab for word in short))
    if _has_both_cases(written) and (vocab is None or _has_both_cases("".join(known))):
        return str
    return str.upper if sum(map(str.isupper, known)) > sum(map(str.islower, known)) else _lower


def _has_both_cases(text: str) -> bool:
    letters = set(text) - {"ß"}  # Upper-case German keeps it.
    return any(map(str.isupper, letters)) and any(map(str.islower, letters))
