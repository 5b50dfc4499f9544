"""Training an ensemble."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from onegin.errors import InputError, warn, whole_number
from onegin.estimate.counting import sentence_lengths
from onegin.kinds.ensemble import gating, roster
from onegin.kinds.ensemble.clustering import RESERVED
from onegin.kinds.ensemble.context_tree import Windows
from onegin.kinds.ensemble.groupings import Grouping, checked_groupings, clustering, numbered
from onegin.kinds.ensemble.members import Members, estimate_members
from onegin.kinds.ensemble.mixture import Mixture
from onegin.query.encoder import QueryEncoder
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel
from onegin.system.arrays import F64, U32, Mask
from onegin.system.output import StrPath
from onegin.system.progress import shown, stage
from onegin.system.threads import in_order, thread_count
from onegin.text.block import whole_sentences
from onegin.text.ids import EOS_ID, UNK_ID
from onegin.text.numbering import Encoder, joined, names_kind, refuse_lone_tokens
from onegin.text.read.corpus import AnyCorpus, CorpusLike, as_corpus
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits, WordList

MAX_TOKENS = 5_000_000  # with markers
# A few hundred coefficients are settled by this much text; more would only slow the fit.
MAX_TUNING_TOKENS = 100_000
MIN_TUNING_TOKENS = 1000
# Without `tune`, the last tenth of each of five stretches of the corpus is held out. Scattered
# sentences would be more like their neighbours than new text is.
_STRETCHES, _HELD_OUT_SHARE = 5, 0.1


class Ensemble(LanguageModel):
    """A mixture of models over words, word classes and skips. Get one from `ensemble` or `load`."""

    _backend: Mixture

    def __repr__(self) -> str:
        return f"<Ensemble of {len(self._backend.members.rows)} parts, {len(self.vocab):,} tokens>"


def ensemble(
    corpus: CorpusLike,
    order: int = 5,
    *,
    classes: Iterable[Grouping] | None = None,
    tune: CorpusLike | None = None,
    tokenizer: Tokenizer | StrPath | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    vocab: WordList | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Ensemble:
    """Train a mixture of Kneser-Ney models over words, word classes and skips.

    It predicts better than one n-gram model does, and is much larger and slower.

    Args:
        order: One more than the number of tokens that it looks back, from 2 to 10.
        classes: A list of numbers of classes to find, or of your own mappings from word to class.
            The default is chosen from the size of the vocabulary.
        tune: Held-out text for the weights. Without it they are fitted on a part of the corpus,
            and the whole corpus is then counted again.
        tokenizer: A `Tokenizer` or its kind. The default is "whitespace".
        min_count: Words seen less often become `<unk>`.
        max_vocab: Keep this many of the commonest words, besides the three markers.
        vocab: A fixed vocabulary, as words or as a file of them.
        threads: The default is every core that this process may use. The model is the same.
        progress: Show a progress bar, if standard error is a terminal.

    >>> animals = {"cat": "animal", "dog": "animal"}
    >>> model = onegin.ensemble(["a cat sat", "a dog ran", "it is so"], classes=[animals])
    >>> model.prob("sat", "a dog") > model.prob("sat", "it is")
    True
    """
    order = whole_number("order", order, 2, roster.MAX_ORDER)
    groupings = None if classes is None else checked_groupings(classes)
    text, held_out = as_corpus(corpus), None if tune is None else as_corpus(tune)
    chosen = as_tokenizer("whitespace" if tokenizer is None else tokenizer)
    limits = VocabularyLimits.checked(min_count, max_vocab, vocab, chosen, text)
    threads = thread_count(threads)
    with shown(progress):
        ids, words = _read(text, chosen, limits, threads)
        sentences = int(np.count_nonzero(ids == EOS_ID))
        if not names_kind(None if tokenizer is None else chosen):
            refuse_lone_tokens(text, len(ids), sentences)
        if groupings is None:
            groupings = [*roster.default_class_counts(len(words))]
        given = [g if isinstance(g, int) else numbered(g, words, chosen) for g in groupings]
        plan = _Plan(order, len(words), given, threads)
        if held_out is None:
            coefficients, weights = plan.fit_within(ids)
            members = plan.members(ids)
        else:
            tuning = _tuning_ids(held_out, QueryEncoder(chosen, words))
            members = plan.members(ids)
            coefficients, weights = plan.fit(members, tuning)
    training = {
        "classes": plan.class_counts,
        "weights": dict(zip([row.name for row in members.rows], weights, strict=True)),
        "tokens": len(ids) - sentences,
        "sentences": sentences,
    }
    return Ensemble(Engine(Mixture(words, members, coefficients, training), chosen, spell=True))


@dataclass(frozen=True)
class _Plan:
    order: int
    vocab_size: int
    groupings: Sequence[int | U32]  # a number of classes to find, or each id's class
    threads: int

    @property
    def class_counts(self) -> list[int]:
        return [
            each if isinstance(each, int) else int(each.max()) + 1 - RESERVED
            for each in self.groupings
        ]

    def members(self, ids: U32) -> Members:
        def find(i: int) -> U32:
            return clustering(self.groupings[i], ids, self.vocab_size, seed=i)

        clusterings = []
        with stage("Clustering", len(self.groupings)) as advance:
            for class_of in in_order(find, range(len(self.groupings)), self.threads):
                clusterings.append(class_of)
                advance(1)
        rows = roster.rows(self.order, self.class_counts)
        windows = Windows.of(ids, self.order - 1, self.vocab_size)
        return estimate_members(windows, self.vocab_size, clusterings, rows, self.threads)

    def fit(self, members: Members, ids: U32) -> tuple[list[F64], list[float]]:
        """The coefficients for held-out text, and each part's mean weight there."""
        windows = Windows.of(ids[:MAX_TUNING_TOKENS], self.order - 1, self.vocab_size)
        contexts = members.contexts(windows)
        signals = members.signals(contexts)
        coefficients = gating.fit(signals, members.probabilities(contexts, windows.tokens)[0])
        return coefficients, gating.weights(coefficients, signals).mean(axis=1).round(4).tolist()

    def fit_within(self, ids: U32) -> tuple[list[F64], list[float]]:
        """As `fit`, for a part of the corpus that neither the counts nor the classes have seen."""
        held = _held_out(ids)
        if held.all() or not held.any():  # The corpus is a few sentences, so the parts are equal.
            rows = roster.rows(self.order, self.class_counts)
            zeros = [np.zeros(gating.signal_count(len(row.chain.features))) for row in rows]
            return zeros, [round(1 / len(rows), 4)] * len(rows)
        is_known = np.bincount(ids[~held], minlength=self.vocab_size) > 0
        tuning = np.where(is_known[ids[held]], ids[held], np.uint32(UNK_ID))
        return self.fit(self.members(ids[~held]), tuning)


def _held_out(ids: U32) -> Mask:
    """Whole sentences, chosen by where their middles lie."""
    lengths = sentence_lengths(ids)
    within_stretch = (lengths.cumsum() - lengths / 2) * _STRETCHES / len(ids) % 1
    share = min(_HELD_OUT_SHARE, MAX_TUNING_TOKENS / len(ids))
    held: Mask = (within_stretch >= 1 - share).repeat(lengths)
    return held


def _read(
    text: AnyCorpus, tokenizer: Tokenizer, limits: VocabularyLimits, threads: int
) -> tuple[U32, Vocabulary]:
    encoder, pieces, tokens = Encoder(tokenizer, text.keep_empty), [], 0
    with stage("Reading", text.size) as advance:
        for piece in encoder.pieces(text.blocks(advance), threads):
            pieces.append(piece)
            tokens += len(piece.ids)
            if tokens > MAX_TOKENS:
                raise InputError(
                    f"{text.name}: has more than the {MAX_TOKENS:,} tokens that an ensemble takes. "
                    "Give part of the text, or train a plain n-gram model, which has no such limit."
                )
    return joined(encoder, pieces, text, limits, threads)[:2]


def _tuning_ids(text: AnyCorpus, encoder: QueryEncoder) -> U32:
    """The text's first sentences, until there are enough."""
    pieces, tokens = [], 0
    for block in whole_sentences(text.blocks()):
        ids = encoder.block(block, bos=True, eos=True).ids
        lengths = sentence_lengths(ids)
        pieces.append(ids[((lengths > 2) | text.keep_empty).repeat(lengths)])
        tokens += len(pieces[-1])
        if tokens >= MAX_TUNING_TOKENS:
            break
    if not tokens:
        raise InputError(f"{text.name}: holds no text to tune on. Give some held-out sentences.")
    if tokens < MIN_TUNING_TOKENS:
        warn(
            f"{text.name}: this is little text to tune on, so the weights may be poor. "
            f"Give at least {MIN_TUNING_TOKENS:,} tokens, or leave tune out."
        )
    return np.concatenate(pieces)
