"""The checked options of one training run, and the step from counts in memory to a model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from onegin.errors import InputError
from onegin.estimate.counting import CountLevel
from onegin.estimate.cutoffs import Cutoffs
from onegin.estimate.held_out import gather_evidence
from onegin.estimate.recursion import Estimation
from onegin.estimate.smoothing.method import Smoothing
from onegin.kinds.ngram.model import Model, table_model
from onegin.kinds.ngram.plain import table_parts
from onegin.kinds.ngram.unnormalised import table_kind
from onegin.query.encoder import QueryEncoder
from onegin.query.short_contexts import ShortContexts
from onegin.storage.container import pieces_of
from onegin.storage.stored_text import write_native
from onegin.system.arrays import F32, I64, U32
from onegin.table.level import Level
from onegin.table.table import Table
from onegin.text._lexicon import Lexicon
from onegin.text.ids import EOS_ID, MARKERS, OOV_ID, UNK_ID
from onegin.text.marker_set import ALL_MARKERS, MarkerSet
from onegin.text.read.corpus import AnyCorpus
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training.tuning_text import sample_sentences


class Trained(NamedTuple):
    table: Table
    tokenizer: Tokenizer
    record: dict[str, Any]  # what the model file says of its training
    spell: bool
    checksum: str | None = None  # of its native file, once that is written

    def model(self, made_from: Iterable[str] = ()) -> Model:
        return table_model(
            self.table, self.tokenizer, self.record, spell=self.spell, made_from=made_from
        )


@dataclass(frozen=True, kw_only=True)
class Recipe:
    order: int
    method: Smoothing
    prune: list[int]  # a cut-off for each order
    tokenizer: Tokenizer
    limits: VocabularyLimits
    tune: AnyCorpus | None = None
    spell: bool = True
    markers: MarkerSet = ALL_MARKERS
    needs_sequences: bool = False  # whether to refuse text of one token a sentence

    def estimate(
        self, levels: list[CountLevel], vocab: Vocabulary, threads: int, path: str | None = None
    ) -> Trained:
        """The model of these raw counts. Writes a native file to any `path`. Empties `levels`."""
        unigram_counts = levels[0].count.astype(np.int64)
        if (held_out := self.held_out(vocab)) is not None:
            self.method.tune(gather_evidence(levels, held_out), len(vocab) - 1)
        estimation = Estimation(levels, self.method, self.cutoffs(vocab), threads)
        record, checksum = self.record(unigram_counts), None
        # The disk is about as slow as the arithmetic, so it is kept busy meanwhile. That needs the
        # arrays' sizes, which cut-offs leave open until the end.
        if path is not None and estimation.keeps_all:
            with estimation.in_background() as reach:
                pending = _pending_levels(estimation.levels, reach)
                checksum = self.write(path, vocab, pending, record, estimation.short)
        estimated = estimation.finish()
        table = Table(
            _shortened(vocab, len(estimated[0].word)),
            estimated,
            has_suffixes=True,
            short=estimation.short,
        )
        if path is not None and checksum is None:
            checksum = self.write(path, table.vocab, table.levels, record, table.short)
        return Trained(table, self.tokenizer, record, self.spell, checksum)

    def write(
        self,
        path: str,
        vocab: Vocabulary,
        levels: Sequence[Any],
        record: dict[str, Any],
        short: ShortContexts | None,
    ) -> str:
        """A native file, from levels whose arrays are whole or streamed. Gives the checksum."""
        parts = table_parts(vocab, levels, has_suffixes=True, training=record, short=short)
        return write_native(path, table_kind(record).kind, parts, self.tokenizer, spell=self.spell)

    def cutoffs(self, vocab: Vocabulary) -> Cutoffs:
        words = None
        if self.limits.listed is not None:
            ids = set(map(vocab.lookup.id_of, self.limits.listed)) - {OOV_ID}
            words = len(ids.union(range(len(MARKERS))))
        return Cutoffs(self.prune, self.limits.fixed is not None, words, self.markers)

    def held_out(self, vocab: Vocabulary) -> U32 | None:
        """The ids of the text to tune on, if there is any."""
        if self.tune is None:
            return None
        return sample_sentences(self.tune, QueryEncoder(self.tokenizer, vocab))

    def record(self, unigram_counts: I64) -> dict[str, Any]:
        """Call this after the method is fitted."""
        if not self.markers.unk and (unknown := unigram_counts[UNK_ID]):
            raise InputError(
                f"unk=False (--no-unk) closes the vocabulary, but <unk> stands for {unknown:,} of "
                "the text's tokens. Drop it; or drop min_count and max_vocab, list every word in "
                "vocab, and take any <unk> out of the text."
            )
        unpredicted = unigram_counts[self.markers.never_predicted].sum()
        return (
            self.method.settings()
            | self.markers.record()
            | {
                "prune": self.prune if any(self.prune) else [],
                "min_count": self.limits.min_count,
                "max_vocab": self.limits.max_vocab,
                "fixed_vocab": self.limits.fixed is not None,
                "tokens": int(unigram_counts.sum() - unpredicted),
                "sentences": int(unigram_counts[EOS_ID]),
                "unk_tokens": int(unigram_counts[UNK_ID]),
            }
        )


@dataclass(frozen=True)
class _Pending:
    """An array that is ready once its estimation has reached `order`."""

    array: F32
    reach: Callable[[int], None]
    order: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.array.dtype

    def __len__(self) -> int:
        return len(self.array)

    def pieces(self) -> Iterable[F32]:
        self.reach(self.order)
        return pieces_of(self.array)


def _pending_levels(levels: list[Level], reach: Callable[[int], None]) -> list[SimpleNamespace]:
    return [
        SimpleNamespace(
            word=level.word,
            children=level.children,
            prob=_Pending(level.prob, reach, order),
            backoff=_Pending(level.backoff, reach, order + 1),
        )
        for order, level in enumerate(levels, 1)
    ]


def _shortened(vocab: Vocabulary, size: int) -> Vocabulary:
    """The first `size` tokens. Words fall by count, so those that a cut-off drops are the last."""
    if size == len(vocab):
        return vocab
    return Vocabulary(Lexicon(*vocab.lexicon.gather(np.arange(size, dtype=np.uint32))))
