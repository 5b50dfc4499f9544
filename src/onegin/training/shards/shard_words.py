"""The first stages: text to files of ids, and their vocabularies to one.

Whenever the threads' words fill the budget, they are written out and numbered afresh. So only the
merged vocabulary has to fit, however many threads read.

Files:
    ids.P         one part's ids, as the threads that read it numbered them
    words.P.N     one such numbering's words and counts
    moves.P.N     where each of those went when the numberings were merged
    vocabulary    the final id of each merged word; and the vocabulary's counts, text and offsets
    held-out      the ids to tune on
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from onegin.errors import InputError
from onegin.estimate.counting import MAX_COUNT
from onegin.estimate.cutoffs import Cutoffs
from onegin.system.arrays import I64, U8, U32
from onegin.system.renaming import renamed_on_success
from onegin.text._lexicon import Lexicon
from onegin.text.block import Block, gathered
from onegin.text.ids import OOV_ID
from onegin.text.numbering import Encoder, Numbering, Piece, choose_vocabulary
from onegin.text.vocabulary import Vocabulary
from onegin.training.budget import (
    Budget,
    bytes_for_tuning,
    bytes_for_words,
    memory_of_words,
    only_while,
)
from onegin.training.recipe import Recipe
from onegin.training.shards import spill
from onegin.training.shards.corpus_parts import Part


@dataclass(frozen=True)
class Stretch:
    """Whole sentences in one part's file of ids."""

    part: int
    start: int
    pieces: list[tuple[int, int]]  # each one's numbering and length

    def ids(self, folder: Path) -> Iterator[U32]:
        """Piece by piece, as the vocabulary numbers them."""
        final = next(spill.load(folder / "vocabulary"))
        finals: dict[int, U32] = {}
        start = self.start
        with (folder / f"ids.{self.part}").open("rb") as file:
            for number, length in self.pieces:
                if number not in finals:
                    finals[number] = final[next(spill.load(folder / f"moves.{self.part}.{number}"))]
                yield finals[number].take(spill.read_at(file, 4 * start, length, np.uint32))
                start += length


@dataclass(frozen=True)
class Encoded:
    """What was written for one part."""

    part: int
    pieces: list[tuple[int, int, bool]]  # each one's numbering, length, and if it is `continued`
    numberings: int
    stray_markers: int
    sentences: int
    wrapped: frozenset[str] = frozenset()  # as in FileCorpus, for whoever gave out the part

    @property
    def tokens(self) -> int:
        return sum(length for _, length, _ in self.pieces)

    def stretches(self, tokens: int) -> list[Stretch]:
        stretches: list[Stretch] = []
        start = 0
        for number, length, continued in self.pieces:
            if not stretches or (start - stretches[-1].start >= tokens and not continued):
                stretches.append(Stretch(self.part, start, []))
            stretches[-1].pieces.append((number, length))
            start += length
        return stretches


def encode_part(folder: Path, recipe: Recipe, budget: Budget, task: tuple[int, Part]) -> Encoded:
    number, part = task
    encoder = Encoder(recipe.tokenizer, part.corpus.keep_empty)
    encoded = spill_text(folder, budget, number, encoder, gathered(part.blocks()), [])
    return replace(encoded, wrapped=frozenset(part.corpus.wrapped))


def spill_text(
    folder: Path,
    budget: Budget,
    part: int,
    encoder: Encoder,
    blocks: Iterator[Block],
    held: list[Piece],
) -> Encoded:
    """The pieces that are `held`, and then the rest of the blocks. Empties all three."""
    written: list[tuple[int, int, bool]] = []
    saved = stray_markers = sentences = 0

    def has_room() -> bool:
        return memory_of_words(encoder.numberings) <= budget.room // 2

    def one_round() -> int:
        numbers: dict[Numbering, int] = {}
        taken = (held.pop(0) for _ in range(len(held)))
        for piece in chain(taken, encoder.pieces(only_while(has_room, blocks), budget.threads)):
            file.write(piece.ids.data)
            number = numbers.setdefault(piece.numbering, saved + len(numbers))
            written.append((number, len(piece.ids), piece.continued))
        for numbering, number in numbers.items():
            counts = numbering.counts[: numbering.lexicon.size]
            spill.save(folder / f"words.{part}.{number}", *_arrays(numbering.lexicon), counts)
        return len(numbers)

    with renamed_on_success(folder / f"ids.{part}") as file:
        while count := one_round():
            saved += count
            stray_markers += encoder.stray_markers
            sentences += encoder.sentences
            encoder.clear()
    return Encoded(part, written, saved, stray_markers, sentences)


def _arrays(lexicon: Lexicon) -> tuple[U8, U32]:
    """Its text and offsets, without the room to grow."""
    offsets = lexicon.offsets[: lexicon.size + 1]
    return lexicon.text[: offsets[-1]], offsets


def _load_words(folder: Path, name: str) -> tuple[Lexicon, I64]:
    text, offsets, counts = spill.load(folder / f"words.{name}")
    return Lexicon(text, offsets, np.zeros(0, np.uint64)), counts


def _require_room(budget: Budget, merged: Lexicon, folder: Path, to_come: Sequence[str]) -> None:
    text, offsets = _arrays(merged)
    words, text_bytes = merged.size, len(text)
    if bytes_for_words(words, text_bytes) <= budget.room:
        return
    # So that the amount in the message is enough, count the words that would still be new.
    known = Lexicon(text, offsets)
    for name in to_come:
        lexicon, _ = _load_words(folder, name)
        new = known.ids_of(lexicon) == OOV_ID
        words += int(new.sum())
        text_bytes += int(np.diff(lexicon.offsets)[new].sum())
    what = f"the vocabulary, of up to {words:,} different tokens"
    budget.require(bytes_for_words(words, text_bytes), what, ", or use a subword tokenizer")


def settle_vocabulary(
    folder: Path, recipe: Recipe, budget: Budget, shard_tokens: int, numberings: Sequence[int]
) -> tuple[I64, Cutoffs]:
    """Merge each part's numberings. Returns the ids that divide the shards, and the cut-offs."""
    merged = Numbering()
    names = [f"{part}.{number}" for part, count in enumerate(numberings) for number in range(count)]
    for done, name in enumerate(names, 1):
        spill.save(folder / f"moves.{name}", merged.absorb(*_load_words(folder, name)))
        _require_room(budget.alone, merged.lexicon, folder, names[done:])
    vocab, counts, final = choose_vocabulary(merged, recipe.limits)
    del merged
    if counts.max() > MAX_COUNT:
        raise InputError(
            f"{vocab[int(counts.argmax())]!r} occurs {counts.max():,} times, and a count can be "
            f"at most {MAX_COUNT:,}. Train on parts of the text, and mix the models."
        )
    spill.save(folder / "vocabulary", final, counts, vocab.lexicon.text, vocab.lexicon.offsets)
    if (held_out := recipe.held_out(vocab)) is not None:
        budget.alone.require(bytes_for_tuning(len(held_out), recipe.order), "the text in --tune")
        spill.save(folder / "held-out", held_out)
    return _shard_bounds(counts, shard_tokens), recipe.cutoffs(vocab)


def _shard_bounds(counts: I64, shard_tokens: int) -> I64:
    """Runs of ids that occur no more than `shard_tokens` times, or else are a single token."""
    before = np.append(0, (counts + 1).cumsum())
    bounds = [0]
    while bounds[-1] < len(counts):
        end = int(before.searchsorted(before[bounds[-1]] + shard_tokens, side="right")) - 1
        bounds.append(max(end, bounds[-1] + 1))
    return np.array(bounds, np.int64)


def load_vocabulary(folder: Path, size: int | None = None) -> Vocabulary:
    """Its first `size` tokens."""
    _, _, text, offsets = spill.load(folder / "vocabulary")
    offsets = offsets[: None if size is None else size + 1]
    return Vocabulary(Lexicon(text[: offsets[-1]], offsets))


def load_counts(folder: Path) -> I64:
    _, counts, *_ = spill.load(folder / "vocabulary")
    return counts
