"""A model of one fixed order."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from onegin.errors import OptionError, whole_number
from onegin.kinds.ngram.fixed_order import FixedOrder
from onegin.kinds.ngram.plain import PlainTable
from onegin.kinds.ngram.saving import save_model
from onegin.kinds.ngram.unnormalised import table_kind
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel
from onegin.system.arrays import F32, F64, U32
from onegin.system.output import StrPath
from onegin.system.progress import shown
from onegin.system.threads import thread_count
from onegin.table.markov_chain import LongRun, long_run
from onegin.table.table import Table
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits, WordList


class Model(LanguageModel):
    """An n-gram model. Get one from `train` or `load`.

    >>> model = onegin.train(["the cat sat", "the cat ran", "the dog sat"], 2, smoothing="mle")
    >>> model
    <Model of order 2 with 16 n-grams>
    """

    _engine: Engine[FixedOrder]
    _backend: FixedOrder

    @property
    def order(self) -> int:
        """The length of the longest n-gram."""
        return self._backend.order

    def ngrams(self, order: int) -> Iterator[tuple[tuple[str, ...], float, float]]:
        """The tokens, log10 probability and log10 backoff weight of each n-gram of one order.

        >>> next(model.ngrams(2))
        (('<s>', 'the'), 0.0, 0.0)
        """
        order = whole_number("order", order, 1, self.order)
        return _listed(self._backend.vocab, order, self._backend.ngrams(order, 4096))

    def stationary(self) -> F64:
        """Each token's share of an endless text, in the order of `vocab`.

        One sentence follows another, and `</s>` counts as a token.

        >>> round(float(model.stationary()[model.vocab.index("the")]), 3)
        0.25
        """
        return self._long_run.shares.copy()

    def entropy_rate(self) -> float:
        """The bits that a token of that text takes, on average.

        >>> round(model.entropy_rate(), 3)  # log2(3) bits for a sentence of four tokens
        0.396
        """
        return self._long_run.entropy_rate

    @cached_property
    def _long_run(self) -> LongRun:
        self._backend.require_probabilities("be run as a chain")
        return long_run(self._engine.verified().table("be run as a chain"), thread_count(None))

    def prune(
        self,
        *,
        threshold: float | None = None,
        size: int | None = None,
        context_prob: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Model":
        """A smaller model, by Stolcke's relative-entropy pruning. Give `threshold` or `size`.

        Args:
            threshold: Drop each n-gram whose loss raises perplexity by less than this share.
            size: Keep this many n-grams. That includes the unigrams, which all stay.
            context_prob: How likely a context is taken to be: "chain-rule", as in SRILM, or
                "stationary", which is the default for a model known to be Kneser-Ney.

        >>> onegin.train(["the cat sat", "the dog ran"], 3).prune(size=10)
        <Model of order 3 with 10 n-grams>
        """
        from onegin.edit.pruning import Pruning, prune  # Scoring need not wait for the edits.

        training = self._backend.training
        options = Pruning.checked(threshold, size, context_prob, training.get("smoothing"))
        with shown(progress):
            table = prune(
                self._engine.verified().table("be pruned"), options, thread_count(threads)
            )
        record = training | {"entropy_pruning": options.record()}
        return Model(self._engine.around(PlainTable(table, record)))

    def restrict(self, *, vocab: WordList | None = None, order: int | None = None) -> "Model":
        """A model with fewer words or a lower order, in which every context still sums to 1.

        Args:
            vocab: The words to keep, or a file of them. They keep their odds after any context.
                The markers always stay, and a word that the model lacks is not added.
            order: The length of the longest n-grams to keep.

        >>> model.restrict(vocab=["the", "cat", "sat"], order=1)
        <Model of order 1 with 6 n-grams>
        """
        from onegin.edit.restriction import rescaled, truncated, with_words

        if vocab is None and order is None:
            raise OptionError("restricting takes a vocab, an order or both. Give one.")
        self._backend.require_probabilities("be restricted")
        table = self._engine.verified().table("be restricted")
        if order is not None:
            table = truncated(table, whole_number("order", order, 1, self.order))
        if vocab is not None:
            words = VocabularyLimits.checked(1, None, vocab, self.tokenizer, None)
            table = rescaled(with_words(table, words.fixed or ()), thread_count(None))
        record = self._backend.training | {"restricted": True}
        return Model(self._engine.around(PlainTable(table, record)))

    def save(
        self,
        path: StrPath,
        *,
        format: str | None = None,
        bits: int | None = None,
        unk: str | None = None,
    ) -> None:
        """Write the model as "onegin", "hashed", "arpa", "kenlm" (probing) or "kenlm-trie".

        A "hashed" file is a native one that scores fastest, and is slower to predict and generate.
        With no `format`, a name in .arpa or .lm means ARPA, and one in .klm or .binary KenLM's.
        A further .gz, .bz2, .xz or .zst compresses the file. Only a model, counts or an empty file
        is replaced, and a write that fails leaves it whole.

        `bits`, from 4 to 16 and usually 8, gives a compact "onegin" file, in which each weight is
        rounded to that many bits. Without it, even a compact model is written as a plain table.
        It quantises a "kenlm-trie" in the same way.

        `unk` is how an ARPA file spells the unknown word, such as "<UNK>".

        >>> model.save("cats.arpa.gz")
        """
        save_model(self._engine, path, format, threads=None, bits=bits, unk=unk)

    def __repr__(self) -> str:
        return f"<Model of order {self.order} with {sum(self._backend.sizes):,} n-grams>"


def table_model(
    table: Table,
    tokenizer: Tokenizer | None,
    training: dict[str, Any],
    *,
    spell: bool | None,
    made_from: Iterable[str] = (),
) -> Model:
    backend = table_kind(training)(table, training)
    engine: Engine[FixedOrder] = Engine(backend, tokenizer, spell=spell)
    engine.made_from = tuple(made_from)
    return Model(engine)


def _listed(
    vocab: Vocabulary, order: int, batches: Iterator[tuple[U32, F32, F32]]
) -> Iterator[tuple[tuple[str, ...], float, float]]:
    for rows, prob, backoff in batches:
        words = iter(vocab.lexicon.words(rows.ravel()))
        weights = prob.tolist(), backoff.tolist() or [0.0] * len(prob)
        yield from zip(zip(*[words] * order, strict=True), *weights, strict=True)
