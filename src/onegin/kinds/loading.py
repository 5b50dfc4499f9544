"""Opening any kind of model, known by its content."""

import os
from typing import Any

import numpy as np

from onegin.errors import InputError, InputTypeError, OptionError, checked_flag
from onegin.exchange.kenlm_binary import header as kenlm_header
from onegin.kinds.ngram.foreign import open_arpa, open_kenlm
from onegin.kinds.ngram.model import Model
from onegin.kinds.registry import public_model, read_backend
from onegin.query.backend import Backend
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel, engine_of
from onegin.storage import container
from onegin.storage.opening import NATIVE, open_stored
from onegin.storage.source import Source
from onegin.storage.stored_text import read_tokenizer
from onegin.system.output import StrPath, path_name
from onegin.text.read.sniff import FileType
from onegin.text.tokenize.agreement import chosen_over
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer

_BINARY_FORMATS = {**NATIVE, FileType.KENLM: kenlm_header.size_limit}


# Most files hold a Model, so editors should offer its members. Any stands for the other kinds.
def load(
    path: StrPath, *, tokenizer: Tokenizer | StrPath | None = None, spell: bool | None = None
) -> Model | Any:
    """Open a model in Onegin's format, in ARPA or in a binary format of KenLM, compressed or not.

    Gives a `Model`, an `Index`, an `AdaptiveModel` or an `Ensemble`, whichever the file holds. A
    native or probing file of over 32 MB is mapped, so this is quick at any size. `tokenizer`
    replaces the file's own; a file that stores none splits on ASCII white space. `spell` says
    whether each unknown word gets its own share of `<unk>`. By default it is as stored, and other
    toolkits' files store none.

    >>> onegin.train(["the cat sat"], 2).save("cats.arpa")
    >>> onegin.load("cats.arpa").order
    2
    """
    chosen = None if tokenizer is None else as_tokenizer(tokenizer)
    return public_model(_open(path_name(path), chosen, checked_flag("spell", spell)))


def as_model(given: object) -> LanguageModel:
    """A model, or the one in a file."""
    model = load(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(model, LanguageModel):
        raise InputTypeError(f"expected a model or its path, not {type(model).__name__}.")
    return model


def as_ngram_model(given: object, action: str) -> Model:
    """The same, for an `action` that needs a table of n-grams."""
    model = as_model(given)
    if not isinstance(model, Model):
        source = engine_of(model).source
        place = f"{source.name}: " if source else ""
        raise InputTypeError(
            f"{place}this {type(model).__name__} is not one table of n-grams, so it cannot "
            f"{action}. Give a model that `train` made, or an ARPA file."
        )
    return model


def _reduce_for_pool(engine: Engine[Backend]) -> tuple[Any, ...]:
    """A pool's pickle is used at once, and its processes can share the pages of a mapped file."""
    source = engine.source
    if source and source.mapped and source.still_holds_model():
        return _reopen, (source.path, engine.stored_tokenizer, engine.spell, source.fingerprint)
    return engine.__reduce__()


def _reopen(
    path: str, tokenizer: Tokenizer | None, spell: bool | None, fingerprint: object
) -> Engine[Backend]:
    engine = _open(path, tokenizer, spell)
    if engine.source is None or engine.source.fingerprint != fingerprint:
        raise InputError(
            f"{path}: this file has changed since the model in it was sent to this process. "
            "Load it again."
        )
    return engine


def _open(path: str, tokenizer: Tokenizer | None, spell: bool | None) -> Engine[Backend]:
    engine = _as_stored(path, tokenizer)
    if spell and engine.encoder.splitter.normalize:
        raise OptionError(
            "with --normalize, scores are CCNet's, which does not spell. Leave out --spell."
        )
    if spell is not None:
        engine.spell = spell
    return engine


def _as_stored(path: str, tokenizer: Tokenizer | None) -> Engine[Backend]:
    with open_stored(path, _BINARY_FORMATS) as (source, content):
        if source.mapped:
            from multiprocessing.reduction import ForkingPickler

            ForkingPickler.register(Engine, _reduce_for_pool)
        if source.container:
            return _open_native(source.container, tokenizer, source)
        if isinstance(content, np.ndarray):
            engine = open_kenlm(source.name, content, tokenizer, source)
        else:
            engine = open_arpa(source.name, content, tokenizer, source)
    if tokenizer is None or (named := engine.stored_tokenizer) is None:
        return engine
    return Engine(engine.backend, chosen_over(named, None, engine.backend.vocab), engine.source)


def _open_native(
    stored: container.Container, tokenizer: Tokenizer | None, source: Source
) -> Engine[Backend]:
    if stored.kind == "counts":
        raise InputError(
            f"{stored.name}: these are n-gram counts, not a model. Make one from them with "
            "`onegin train`, or open them with onegin.load_counts."
        )
    with container.reading(stored.name):
        backend = read_backend(stored)
        if tokenizer is not None:
            tokenizer = chosen_over(tokenizer, read_tokenizer(stored), backend.vocab)
        spell = True if stored.settings.get("spell") else None
        return Engine(backend, tokenizer or read_tokenizer(stored), source, spell=spell)
