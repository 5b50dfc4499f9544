"""Mixing models."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from onegin.edit import interpolation, mixture_weights
from onegin.errors import InputError, InputTypeError, OptionError, real_number
from onegin.kinds.loading import as_ngram_model
from onegin.kinds.ngram.fixed_order import FixedOrder
from onegin.kinds.ngram.model import Model, table_model
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import StrPath
from onegin.system.progress import shown
from onegin.system.threads import thread_count
from onegin.text.marker_set import MarkerSet
from onegin.text.read.corpus import CorpusLike, as_corpus
from onegin.text.tokenize.agreement import can_replace, newest
from onegin.text.tokenize.tokenizer import Tokenizer

MAX_MODELS = 2000
"""Each model is asked about all that the others have after its contexts, which is quadratic."""


def mix(
    models: Iterable[LanguageModel | StrPath],
    weights: Iterable[float] | None = None,
    *,
    tune: CorpusLike | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Model:
    """Interpolate n-gram models linearly, into one. `info()` gives its `weights` and `parts`.

    Orders and vocabularies may differ. A model gives probability 0 to a word that only others
    know, and reads that word as `<unk>` in a context.

    Args:
        models: Models, or the paths of their files.
        weights: One for each model, scaled to sum to 1. The default is equal weights.
        tune: Held-out text, on which the weights are fitted instead.
        threads: The default is every core that this process may use. The model is the same.
        progress: Show a progress bar, if standard error is a terminal.

    >>> cats, dogs = (onegin.train([text], 1, smoothing="mle") for text in ("cat", "dog"))
    >>> round(onegin.mix([cats, dogs], [3, 1]).prob("cat"), 3)  # 3/4 × 1/2
    0.375
    """
    if weights is not None and tune is not None:
        raise OptionError("give either the weights or text to tune them on, not both.")
    given = _listed(models, "models")
    check_count(len(given))
    shares = _shares([1] * len(given) if weights is None else _listed(weights, "weights"), given)
    held_out, threads = None if tune is None else as_corpus(tune), thread_count(threads)
    with shown(progress):
        parts = [engine_of(as_ngram_model(model, "be mixed")) for model in given]
        tokenizer, markers = _shared_tokenizer(parts), _shared_markers(parts)
        tables = [part.verified().table("be mixed") for part in parts]
        records: list[dict[str, Any]] = [
            {"order": part.backend.order, "smoothing": part.backend.training.get("smoothing")}
            for part in parts
        ]
        if held_out is not None:
            markers.require("eos", to="be mixed by tuning", advice="Give the weights.")
            fit = mixture_weights.fit(
                tables, tokenizer or parts[0].encoder.tokenizer, held_out, threads
            )
            shares = fit.weights
            for record, perplexity, oov in zip(records, fit.perplexities, fit.oov, strict=True):
                # The record is stored as JSON, which has no infinity.
                record.update(perplexity=perplexity if perplexity < math.inf else None, oov=oov)
        table = interpolation.mix(tables, shares, threads)
    methods = dict.fromkeys(str(record["smoothing"]) for record in records if record["smoothing"])
    smoothing = " + ".join(methods) or None
    training: dict[str, Any] = {"smoothing": smoothing, "weights": shares, "parts": records}
    training |= markers.record()
    spellings = {part.backend.training.get("unk_spelling") for part in parts}
    if len(spellings) == 1 and None not in spellings:
        training["unk_spelling"] = spellings.pop()
    inputs = (path for part in parts for path in part.inputs())
    spell = any(part.spell for part in parts) or parts[0].spell
    return table_model(table, tokenizer, training, spell=spell, made_from=inputs)


def check_count(count: int) -> None:
    if not count:
        raise OptionError("there are no models to mix. Give two or more.")
    if count > MAX_MODELS:
        raise OptionError(
            f"there are {count:,} models to mix, and the limit is {MAX_MODELS:,}. "
            "Mix them in groups and then mix those, or train on several of their texts together."
        )


def _listed(values: object, name: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping | Set):
        raise InputTypeError(f"expected a list of {name}, not {type(values).__name__}.")
    return list(values)


def _shares(weights: Sequence[object], models: Sequence[object]) -> list[float]:
    if len(weights) != len(models):
        raise OptionError(
            f"the number of weights, {len(weights)}, is not that of the models, {len(models)}. "
            "Give one weight for each."
        )
    numbers = [real_number("a weight", w, "of at least 0", lambda w: w >= 0) for w in weights]
    if not (total := math.fsum(numbers)):
        raise OptionError("every weight is 0. Give at least one model some weight.")
    return [number / total for number in numbers]


def _shared_markers(parts: Sequence[Engine[FixedOrder]]) -> MarkerSet:
    """The vocabulary is open if that of any part is."""
    each = [part.backend.markers for part in parts]
    shared = MarkerSet._make(map(any, zip(*each, strict=True)))
    needed = [name for name in ("bos", "eos") if name not in shared.record()]
    for markers in each:
        advice = "Train them all with the same markers."
        markers.require(*needed, to="be mixed with one that has that marker", advice=advice)
    return shared


def _shared_tokenizer(parts: Sequence[Engine[FixedOrder]]) -> Tokenizer | None:
    stored = [(k, own) for k, part in enumerate(parts, 1) if (own := part.stored_tokenizer)]
    if not stored:
        return None
    shared = newest([own for _, own in stored])
    first = next(k for k, own in stored if own is shared)
    for k, tokenizer in stored:
        if not can_replace(shared, tokenizer, parts[k - 1].backend.vocab):
            raise InputError(
                f"model {first} has {shared!r}, but model {k} has a different one, "
                f"{tokenizer!r}. Train them with one tokenizer; or, if their tokens do agree, "
                "name one when you load them."
            )
    return shared
