"""Reading, mixing, pruning and writing models, as ngram and ngram-count do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from onegin.edit import interpolation
from onegin.edit.pruning import Pruning, prune, without_low_probs
from onegin.edit.restriction import truncated, with_words
from onegin.exchange.arpa_writer import sections_of, write_arpa
from onegin.kinds.loading import as_ngram_model, load
from onegin.query.language_model import engine_of
from onegin.system.output import check_output, replacing
from onegin.table.table import Table
from onegin.text.ids import UNK


class Arpa(NamedTuple):
    table: Table
    unk_spelling: str


def read_model(path: str, order: int, words: Sequence[bytes] | None) -> Arpa:
    """Without the n-grams that are longer than `order`, or that hold other `words`."""
    model = as_ngram_model(load(path, spell=False), "be read as SRILM reads ARPA")
    backend = engine_of(model).verified()
    backend.markers.require("bos", "eos", to="be read by ngram")
    table = backend.table("be read by ngram")
    if order < table.order:
        table = truncated(table, order)
    if words is not None:
        table = with_words(table, words)
    return Arpa(table, backend.training.get("unk_spelling", UNK))


def mixed(parts: Sequence[Arpa], weights: Sequence[float], threads: int) -> Arpa:
    if len(parts) == 1:
        return parts[0]
    shares = [weight / math.fsum(weights) for weight in weights]
    table = interpolation.mix([part.table for part in parts], shares, threads)
    spellings = (part.unk_spelling for part in parts if part.unk_spelling != UNK)
    return Arpa(table, next(spellings, UNK))


def pruned(model: Arpa, threshold: float | None, *, low_probs: bool, threads: int) -> Arpa:
    table = model.table
    if threshold:
        table = prune(table, Pruning.checked(threshold, None, "chain-rule", None), threads)
    if low_probs and table.order > 1:
        table = without_low_probs(table, threads)
    return model._replace(table=table)


def check_outputs(outputs: Sequence[str | None], *, inputs: Sequence[str | None]) -> None:
    """Refuse what would otherwise fail only after the long work. None is a flag not given."""
    for output in filter(None, outputs):
        check_output(output, list(filter(None, inputs)))


def write_model(model: Arpa, path: str, threads: int) -> None:
    sections = sections_of(model.table, None, model.unk_spelling)
    with replacing(path) as stream:
        write_arpa(sections, stream, threads)
