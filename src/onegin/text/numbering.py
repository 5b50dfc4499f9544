"""A whole corpus to token ids, with the vocabulary that it brings."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from onegin.errors import InputError, warn
from onegin.system.arrays import I64, U32
from onegin.system.threads import in_order, run_all
from onegin.text import _ids
from onegin.text._lexicon import GrowingLexicon, Lexicon
from onegin.text.block import Block
from onegin.text.ids import EOS_ID, MARKERS, UNK_ID
from onegin.text.read.corpus import AnyCorpus
from onegin.text.tokenize.tokenizer import Adjustment, Tokenizer, splitter_of
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits

# Fewer sentences than this are a toy, which may have any shape.
_MANY_SENTENCES = 20


@dataclass
class Piece:
    """One block's ids, as the thread that read it numbered them."""

    ids: U32
    numbering: "Numbering"
    continued: bool  # as in Block
    inner_starts: I64  # the places in `ids` where a sentence starts in mid-line


class Numbering:
    """One thread's own ids and counts, so that threads share nothing while they read."""

    def __init__(self) -> None:
        self.lexicon = GrowingLexicon()
        self.counts: I64 = np.zeros(len(MARKERS), np.int64)
        self.final: U32 = np.zeros(0, np.uint32)  # the vocabulary's id for each of these
        self.stray_markers = 0

    def encode(self, block: Block, tokenizer: Tokenizer, keep_empty: bool) -> Piece:
        scanner, block = splitter_of(tokenizer).prepared(block)
        ids, inner_starts, stray, _ = self.lexicon.encode(
            scanner,
            block.text,
            bos=True,
            eos=True,
            keep_empty=keep_empty,
            continued=block.continued,
        )
        self.stray_markers += stray
        self._grow()
        _ids.tally(ids, self.counts)
        return Piece(ids, self, block.continued, inner_starts)

    def absorb(self, lexicon: Lexicon, counts: I64) -> U32:
        """Add another numbering's words and counts. Returns each one's id here."""
        moves = self.lexicon.ids_of(lexicon)
        self._grow()
        self.counts[moves] += counts[: len(moves)]
        return moves

    def _grow(self) -> None:
        if len(self.counts) < self.lexicon.size:
            self.counts = np.pad(self.counts, (0, 2 * self.lexicon.size - len(self.counts)))


class Encoder:
    """Reads blocks into pieces, and then settles the vocabulary that renumbers them."""

    def __init__(self, tokenizer: Tokenizer, keep_empty: bool) -> None:
        self._tokenizer = tokenizer
        self._keep_empty = keep_empty
        self._numberings: dict[int, Numbering] = {}

    def pieces(self, blocks: Iterable[Block], threads: int) -> Iterator[Piece]:
        return in_order(self._encode, blocks, threads)

    def _encode(self, block: Block) -> Piece:
        thread = threading.get_ident()
        if thread not in self._numberings:
            self._numberings[thread] = Numbering()
        return self._numberings[thread].encode(block, self._tokenizer, self._keep_empty)

    @property
    def numberings(self) -> list[Numbering]:
        return list(self._numberings.values())

    @property
    def stray_markers(self) -> int:
        return sum(numbering.stray_markers for numbering in self.numberings)

    @property
    def sentences(self) -> int:
        return sum(int(numbering.counts[EOS_ID]) for numbering in self.numberings)

    def clear(self) -> None:
        self._numberings.clear()

    def settle(self, limits: VocabularyLimits) -> tuple[Vocabulary, I64]:
        """The vocabulary and each token's count. Sets every numbering's `final`."""
        warn_of_stray_markers(self.stray_markers)
        merged, *others = self.numberings or [Numbering()]
        moves = [merged.absorb(other.lexicon, other.counts) for other in others]
        vocab, counts, merged.final = choose_vocabulary(merged, limits)
        for other, move in zip(others, moves, strict=True):
            other.final = merged.final[move]
        self.clear()
        return vocab, counts


def choose_vocabulary(seen: Numbering, limits: VocabularyLimits) -> tuple[Vocabulary, I64, U32]:
    """The vocabulary, its counts, and its id for each word that was seen.

    The markers come first, and the rest by falling count and then by bytes, so that ids depend
    on no line order, thread or shard.
    """
    words, counts = seen.lexicon, seen.counts[: seen.lexicon.size]
    if limits.fixed is None:
        candidates = np.flatnonzero(counts >= limits.min_count).astype(np.uint32)
    else:
        candidates = np.unique(np.array([words.id_of(word) for word in limits.fixed], np.uint32))
        counts = np.pad(counts, (0, words.size - len(counts)))
        _require_a_match(candidates, counts)
    ranked = _ids.ranked(words, candidates[candidates >= len(MARKERS)], counts)[: limits.max_vocab]
    if limits.listed is not None:
        is_listed = np.isin(ranked, [words.id_of(word) for word in limits.listed])
        ranked = np.concatenate([ranked[is_listed], ranked[~is_listed]])
    chosen = np.concatenate([np.arange(len(MARKERS), dtype=np.uint32), ranked])
    final = np.full(words.size, UNK_ID, np.uint32)
    final[chosen] = np.arange(len(chosen))
    kept = counts[chosen]
    kept[UNK_ID] += counts.sum() - kept.sum()
    return Vocabulary(Lexicon(*words.gather(chosen))), kept, final


def _require_a_match(listed: U32, counts: I64) -> None:
    if counts[len(MARKERS) :].any() and not counts[listed[listed >= len(MARKERS)]].any():
        raise InputError(
            "no word of the vocab is in the text, so all would be <unk>. List one word on each "
            "line, in the text's own case and encoding, and as the tokenizer would give it."
        )


def joined(
    encoder: Encoder, pieces: list[Piece], corpus: AnyCorpus, limits: VocabularyLimits, threads: int
) -> tuple[U32, Vocabulary, I64]:
    """Every sentence's ids between its markers, end to end; the vocabulary; and its counts.

    Empties `pieces`.
    """
    vocab, counts = encoder.settle(limits)
    require_text(corpus, counts.sum())
    return renumber(pieces, threads), vocab, counts


def renumber(pieces: list[Piece], threads: int) -> U32:
    """The pieces as one array of final ids. Empties the list, to free them as it goes."""
    ids = np.empty(sum(len(piece.ids) for piece in pieces), np.uint32)

    def places() -> Iterator[tuple[Piece, U32]]:
        end = len(ids)
        while pieces:
            piece = pieces.pop()
            yield piece, ids[end - len(piece.ids) : end]
            end -= len(piece.ids)

    def move(task: tuple[Piece, U32]) -> None:
        piece, place = task
        _ids.renumber(piece.ids, piece.numbering.final, place)

    run_all(move, places(), threads)
    return ids


def require_text(corpus: AnyCorpus, tokens: int) -> None:
    if not tokens:
        raise InputError(f"{corpus.name}: holds no text. Give at least one line with a token.")


def names_kind(tokenizer: Tokenizer | None) -> bool:
    """Whether the user has said what a token is."""
    return tokenizer is not None and not isinstance(tokenizer, Adjustment)


def refuse_lone_tokens(corpus: AnyCorpus, tokens: int, sentences: int) -> None:
    """Refuse text in which hardly any token follows another. `tokens` includes the markers."""
    words = tokens - 2 * sentences
    # A list of names has a few such as "Mary Ann".
    if sentences >= _MANY_SENTENCES and abs(words - sentences) <= 0.05 * sentences:
        raise InputError(
            f"{corpus.name}: its {sentences:,} sentences are each about one token, so there are no "
            "sequences to learn. For words or unspaced text, use --tokenizer chars. For running "
            "text, give a sentence on each line: in Python, a string or a list of its words. To "
            "take it as it is, use --tokenizer whitespace, or a model of order 1."
        )


def warn_of_stray_markers(count: int) -> None:
    if count:
        warn(
            f"dropped {count:,} <s> or </s> from the middle of a sentence. "
            "Put each sentence on its own line."
        )
