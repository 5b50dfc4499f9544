"""Giving a model a memory of the document."""

from onegin.errors import InputError, warn
from onegin.kinds.adaptive import weighting
from onegin.kinds.adaptive.cached import Cached
from onegin.kinds.loading import as_model
from onegin.kinds.registry import public_model
from onegin.query.backend import Backend
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import StrPath
from onegin.system.progress import shown
from onegin.text.read.corpus import AnyCorpus, CorpusLike, as_corpus


class AdaptiveModel(LanguageModel):
    """A base model with caches of the text so far. Get one from `adapt` or `load`.

    The caches begin empty in each call, and at each file or record. To give earlier sentences in
    a context, a prompt or a text to score, end each with a line break or `</s>`.
    """

    _backend: Cached

    def __repr__(self) -> str:
        return f"<AdaptiveModel over {public_model(Engine(self._backend.base, None))!r}>"


def adapt(
    model: LanguageModel | StrPath,
    *,
    tune: CorpusLike | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> AdaptiveModel:
    """Mix a model with decaying caches of the n-grams that the document has had so far.

    Args:
        model: Any model, or the path of its file. An adaptive one gives its base.
        tune: Held-out text, in its own order, on which to fit the caches' weights.
        threads: The default is every core that this process may use. The model is the same.
        progress: Show a progress bar, if standard error is a terminal.

    >>> model = onegin.adapt(onegin.train(["the cat sat", "the dog ran"], 2))
    >>> model.prob("dog", "the dog ran\\nthe") > model.prob("dog", "the cat sat\\nthe")
    True
    """
    held_out = None if tune is None else as_corpus(tune)
    with shown(progress):
        engine = engine_of(as_model(model))
        engine.backend.require_probabilities("be adapted")
        base = engine.verified()
        base.markers.require("bos", "eos", "unk", to="be adapted")
        if isinstance(base, Cached):
            base = base.base
        if held_out is None:
            cached = Cached(base, weighting.default_coefficients(), None)
        else:
            cached = _tuned(Engine(base, engine.stored_tokenizer), held_out, threads)
    return AdaptiveModel(engine.around(cached))


def _tuned(base: Engine[Backend], corpus: AnyCorpus, threads: int | None) -> Cached:
    evidence = weighting.gather(base.scored(corpus, threads=threads))
    if not len(evidence.base):
        raise InputError(
            f"{corpus.name}: there is no text here that the model finds possible. "
            "Tune on other text, or leave tune out."
        )
    if len(evidence.base) < weighting.MIN_TOKENS:
        warn(
            f"{corpus.name}: this is little text to tune on, so the default weights may do "
            f"better. Give at least {weighting.MIN_TOKENS:,} tokens, or leave tune out."
        )
    coefficients = weighting.fit(evidence)
    shares = evidence.weights(coefficients).mean(axis=1).round(4).tolist()
    return Cached(
        base.backend, coefficients, {"base_weight": shares[0], "cache_weights": shares[1:]}
    )
