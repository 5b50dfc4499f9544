"""What every kind of model offers. Checks the arguments, and leaves the work to the queries."""

import copy
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from onegin.errors import InputTypeError, whole_number
from onegin.query import completion, explanation, generation, prediction
from onegin.query._scoring import sentence_totals
from onegin.query.backend import Backend
from onegin.query.choosing import MAX_CHOICES, Choice, Chooser
from onegin.query.constraints import Limits
from onegin.query.copying import CountsPhrases, Original
from onegin.query.document_scores import DocumentScores, score_documents
from onegin.query.encoder import Text
from onegin.query.engine import Engine
from onegin.query.entropy import Entropies
from onegin.query.evaluation import Evaluation, evaluate
from onegin.query.hints import hint_at_smoothing
from onegin.query.notebook import html_table
from onegin.query.regions import RegionScore, RegionScorer, checked_regions
from onegin.query.sampling import Shape
from onegin.query.slots import Slots
from onegin.query.transition_matrix import Transitions, transitions
from onegin.storage.model_files import checked_format
from onegin.system.arrays import F64
from onegin.system.output import StrPath
from onegin.text.ids import BOS, BOS_ID, MARKERS, UNK_ID
from onegin.text.read.corpus import CorpusLike, as_corpus, as_rows
from onegin.text.strings import as_token, utf8
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.vocabulary import VocabularyView

_IMPOSSIBLE = -math.inf


class LanguageModel:
    """A probability distribution over sentences. It never changes, and threads may share it.

    A sentence or context is a `str`, which the tokenizer splits, or a sequence of tokens. A
    context is in mid-sentence unless `bos` is true or it begins with `<s>`.

    The examples on the methods use this model, whose probabilities are plain shares of counts:

    >>> model = onegin.train(["the cat sat", "the cat ran", "the dog sat"], 2, smoothing="mle")
    """

    def __init__(self, engine: Engine[Backend]) -> None:
        self._engine = engine
        self._backend = engine.backend
        self._encoder = engine.encoder
        self._markers = engine.backend.markers
        self._score_quickly = engine.sentence_scorer()
        self._prob_quickly = engine.token_scorer()

    @property
    def tokenizer(self) -> Tokenizer:
        return self._encoder.tokenizer

    @property
    def vocab(self) -> VocabularyView:
        return VocabularyView(self._backend.vocab)

    def save(self, path: StrPath) -> None:
        """Write the model as one native file. A write that fails leaves any old file whole.

        >>> onegin.index(["the cat sat"]).save("cats.onegin")
        """
        checked_format(path, inputs=self._engine.inputs(rewritten=True))
        self._engine.write(path)

    def info(self) -> dict[str, Any]:
        """What the model is, and how it was made.

        >>> model.info()["ngrams"]
        [8, 8]
        """
        source = self._engine.source
        return copy.deepcopy(self._backend.describe()) | {
            "vocab_size": len(self.vocab),
            "has_unk": self._markers.unk and UNK_ID not in self._backend.absent_markers(),
            "spell": bool(self._engine.spell),
            "tokenizer": self._encoder.splitter.settings(),
            "format": source.format if source else None,
            "file_bytes": source.size if source else None,
        }

    def prob(self, token: str | int, context: Text = (), *, bos: bool = False) -> float:
        """The probability of a token after a context. For text of several, their product.

        >>> round(model.prob("cat", "the"), 3)
        0.667
        """
        if (prob := self._prob_quickly(token, context, bos and self._markers.bos)) is not None:
            return prob
        history = self._encoder.history(context, bos)
        tokens = self._encoder.following(as_token(token), bos=history[-1:].tolist() == [BOS_ID])
        ids = self._encoder.ids(tokens)
        score = prediction.log_prob(self._backend, history, *ids)
        score += sum(self._engine.spelling(tokens, ids))
        if score == _IMPOSSIBLE and tokens != [BOS]:
            hint_at_smoothing()
        return float(np.float64(10.0) ** score)

    def score(self, sentence: Text, *, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos` and with `</s>` if `eos`.

        >>> round(10 ** model.score("the cat sat"), 3)  # 1 × 2/3 × 1/2 × 1
        0.333
        """
        total = self._score_quickly(sentence, bos, eos and self._markers.eos)
        if total is None:
            tokens, ids = self._encoder.sentence(sentence, bos, eos)
            total = float(sentence_totals(ids, self._backend.score_ids(ids)[0])[1].sum())
            total += sum(self._engine.spelling(tokens, ids[1:]))
        if total == _IMPOSSIBLE:
            hint_at_smoothing()
        return total

    def score_many(
        self, corpus: CorpusLike, *, bos: bool = True, eos: bool = True, threads: int | None = None
    ) -> F64:
        """The score of every line, blank ones included; with a `field`, of every record.

        >>> model.score_many(["the cat sat", "the dog ran"]).round(3).tolist()
        [-0.477, -inf]
        """
        blocks = self._engine.scored(
            as_rows(corpus), bos=bos, eos=eos, streamed=False, threads=threads
        )
        return np.concatenate([np.zeros(0), *(each.by_record(each.log10_prob) for each in blocks)])

    def score_documents(
        self, corpus: CorpusLike | Iterable[str | None], *, threads: int | None = None
    ) -> DocumentScores:
        r"""The figures of `filter_documents` as arrays, with each token's bits.

        Here a string is a document, whose lines are its sentences, and None is an empty one.

        >>> scores = model.score_documents(["the cat sat\nthe dog sat", None])
        >>> scores.tokens.tolist(), scores.token_bits[0].round(1).tolist()
        ([8, 0], [0.0, 0.6, 1.0, 0.0, 0.0, 1.6, 0.0, 0.0])
        """
        self._backend.require_probabilities("give a perplexity")
        return score_documents(self._engine, as_rows(corpus), threads)

    def evaluate(self, corpus: CorpusLike, *, threads: int | None = None) -> Evaluation:
        """The perplexity of a corpus.

        >>> round(model.evaluate(["the cat sat"]).perplexity, 3)  # the fourth root of 3
        1.316
        """
        self._backend.require_probabilities("give a perplexity")
        return evaluate(self._engine, as_corpus(corpus), getattr(self, "order", 1), threads)

    def distribution(self, context: Text = (), *, bos: bool = False) -> F64:
        """The probability of each token of `vocab` after a context. That of `<s>` is 0.

        >>> float(model.distribution("dog")[model.vocab.index("sat")])
        1.0
        """
        return 10.0 ** prediction.log_distribution(
            self._backend, self._encoder.history(context, bos)
        )

    def predict(
        self,
        context: Text = (),
        *,
        top: int = 10,
        prefix: str = "",
        bos: bool = False,
        markers: bool = True,
    ) -> list[prediction.Prediction]:
        """The likeliest next tokens that begin with `prefix`. Impossible ones are left out.

        `markers=False` leaves out `</s>` and `<unk>` too, as a keyboard would.

        >>> [(token, round(prob, 3)) for token, prob in model.predict("the")]
        [('cat', 0.667), ('dog', 0.333)]
        """
        utf8(prefix)
        history = self._encoder.history(context, bos)
        top = whole_number("top", top, 1)
        if markers:
            return prediction.predict(self._backend, self._encoder, history, top, prefix)
        found = prediction.predict(self._backend, self._encoder, history, top + 2, prefix)
        return prediction.Predictions([each for each in found if each.token not in MARKERS][:top])

    def transitions(self, tokens: Text | None = None, context: Text = ()) -> Transitions:
        """The probability of each of `tokens` after `context` and each of them.

        The default is the vocabulary, without any marker that cannot occur.

        >>> model.transitions(["the", "cat", "sat"]).probs.round(2).tolist()
        [[0.0, 0.67, 0.0], [0.0, 0.0, 0.5], [0.0, 0.0, 0.0]]
        """
        self._backend.require_probabilities("give a transition matrix")
        return transitions(self._engine, self.distribution, tokens, context)

    def explain(
        self, sentence: Text, *, bos: bool = True, eos: bool = True
    ) -> list[explanation.TokenScore]:
        """Each token's probability, and the n-gram and backoff weights that gave it.

        >>> [(score.token, round(score.bits, 2)) for score in model.explain("the cat sat")]
        [('the', 0.0), ('cat', 0.58), ('sat', 1.0), ('</s>', 0.0)]
        """
        tokens, ids = self._encoder.sentence(sentence, bos, eos)
        scores, matched = self._backend.score_ids(ids)
        if scores.min() == _IMPOSSIBLE:
            hint_at_smoothing()
        return explanation.explain(self._engine, tokens, ids, scores, matched)

    def entropy(self, context: Text = (), *, bos: bool = False) -> float:
        """The entropy of the next token, in bits: that of `distribution`.

        >>> round(model.entropy("cat"), 3)  # "sat" or "ran", as with a coin
        1.0
        """
        return Entropies(self._backend).after(self._encoder.history(context, bos))

    def surprisal(self, regions: Iterable[str], *, bos: bool = True) -> list[RegionScore]:
        """A score for each word or phrase of one passage, however many tokens it has.

        The passage is the regions with a space between each two. Their bits add up to its `score`
        without `</s>`.

        >>> [(each.text, round(each.bits, 2)) for each in model.surprisal(["the cat", "sat"])]
        [('the cat', 0.58), ('sat', 1.0)]
        """
        scores = RegionScorer(self._engine, bos=bos).score(checked_regions(regions))
        if any(math.isinf(score.bits) for score in scores):
            hint_at_smoothing()
        return scores

    def complete(
        self, prompt: Text = "", *, top: int = 5, max_tokens: int = 20
    ) -> list[completion.Completion]:
        """The likeliest sentences that begin with the prompt, by beam search.

        >>> model.complete("the dog")
        [Completion(text='the dog sat', log10_prob=0.0)]
        """
        top = whole_number("top", top, 1, completion.MAX_COMPLETIONS)
        max_tokens = whole_number("max_tokens", max_tokens, 0, 1000)
        start = generation.Prompt(prompt, self._encoder)
        return completion.complete(self._backend, start, top, max_tokens)

    def choose(
        self, slots: Slots, *, top: int = 1, bos: bool = True, eos: bool = True
    ) -> list[Choice]:
        """The likeliest ways through a row of slots, best first. Impossible ones are left out.

        A slot is a string, a list of alternatives, a mapping from alternatives to log10 weights,
        or None for any one token. Slots are joined by a space, but under `chars` by nothing.

        >>> model.choose(["the", ["cat", "dog"], "ran"])[0].text
        'the cat ran'
        >>> model.choose([None, {"cat": -2, "dog": 0}, None])[0].picks
        ('the', 'dog', 'sat')
        """
        top = whole_number("top", top, 1, MAX_CHOICES)
        choices = self._chooser.choose(slots, self.score, top=top, bos=bos, eos=eos)
        if not choices:
            hint_at_smoothing()
        return choices

    @cached_property
    def _chooser(self) -> Chooser:
        return Chooser(self._engine)

    def generate(
        self,
        prompt: Text = "",
        *,
        seed: int | None = None,
        max_tokens: int = 200,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        min_tokens: int = 0,
        max_chars: int | None = None,
        contains: str | None = None,
        ends_with: str | None = None,
        allow_unk: bool = False,
        index: "LanguageModel | None" = None,
        max_copy: int | None = None,
    ) -> Any:
        """One sentence that begins with the prompt. The options are those of `generate_many`.

        >>> model.generate("the", contains="ran", seed=1)
        'the cat ran'
        """
        return self.generate_many(
            1,
            prompt,
            seed=seed,
            max_tokens=max_tokens,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            min_tokens=min_tokens,
            max_chars=max_chars,
            contains=contains,
            ends_with=ends_with,
            allow_unk=allow_unk,
            index=index,
            max_copy=max_copy,
        )[0]

    def generate_many(
        self,
        count: int,
        prompt: Text = "",
        *,
        seed: int | None = None,
        max_tokens: int = 200,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        min_tokens: int = 0,
        max_chars: int | None = None,
        contains: str | None = None,
        ends_with: str | None = None,
        allow_unk: bool = False,
        index: "LanguageModel | None" = None,
        max_copy: int | None = None,
    ) -> list[Any]:
        """Sentences that begin with the prompt, each sampled until `</s>` or `max_tokens`.

        Each is a `str`; or a list of tokens, if the prompt is one.

        `temperature` (0 is greedy), `top_k` and `top_p` reshape each step, in that order. `<unk>`
        is left out unless `allow_unk`. Sentences with fewer than `min_tokens` new tokens, over
        `max_chars` characters, or without `contains` or `ends_with` are drawn again.

        With `max_copy`, no token is drawn that would end a run of more than that many from the
        corpus of `index`. An `Index` that generates is its own `index`, unless given another.

        >>> model.generate_many(2, "the dog")
        ['the dog sat', 'the dog sat']
        """
        return list(
            generated(
                self,
                count,
                prompt,
                seed=seed,
                max_tokens=max_tokens,
                temperature=temperature,
                top_k=top_k,
                top_p=top_p,
                min_tokens=min_tokens,
                max_chars=max_chars,
                contains=contains,
                ends_with=ends_with,
                allow_unk=allow_unk,
                index=index,
                max_copy=max_copy,
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._engine,)

    def _repr_html_(self) -> str:
        facts = {key: value for key, value in self._backend.describe().items() if value is not None}
        facts |= {"vocabulary": len(self.vocab), "tokenizer": self.tokenizer}
        return html_table([type(self).__name__, ""], facts.items())


def engine_of(model: LanguageModel) -> Engine[Any]:
    """How the rest of the package reaches what a model hides from its users."""
    return model._engine  # noqa: SLF001


def generated(
    model: LanguageModel,
    count: int,
    prompt: Text,
    *,
    seed: int | None,
    temperature: float,
    top_k: int | None,
    top_p: float | None,
    allow_unk: bool,
    index: LanguageModel | None,
    **other_limits: Any,
) -> Iterator[Any]:
    """The sentences of `generate_many`, as they are drawn. Every option must be given."""
    shape = Shape.checked(allow_unk, temperature, top_k, top_p)
    if seed is not None:
        seed = whole_number("seed", seed, -(2**63)) % 2**128
    engine = engine_of(model)
    engine.backend.require_probabilities("be sampled")
    limits_copying = other_limits["max_copy"] is not None
    if index is None and limits_copying and isinstance(engine.backend, CountsPhrases):
        index = model
    limits = Limits(index=None if index is None else _original(index), **other_limits)
    count, start = whole_number("count", count, 0), generation.Prompt(prompt, engine.encoder)
    return generation.generate(engine.backend, engine.encoder, start, count, seed, shape, limits)


def _original(index: object) -> Original:
    engine = engine_of(index) if isinstance(index, LanguageModel) else None
    if engine is None or not isinstance(engine.backend, CountsPhrases):
        raise InputTypeError(
            f"index must be an Index, not {type(index).__name__}. Make one with onegin.index, "
            "or open a saved one with onegin.load."
        )
    return Original(engine.encoder, engine.backend)
