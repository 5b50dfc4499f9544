"""Reading, mixing, pruning and writing models as ngram does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from onegin.edit import interpolation
from onegin.edit.pruning import Pruning, prune, without_low_probs
from onegin.edit.restriction import truncated, with_words
from onegin.errors import OptionError
from onegin.exchange.arpa_writer import sections_of, write_arpa
from onegin.kinds.loading import as_ngram_model, load
from onegin.kinds.ngram.saving import require_markers
from onegin.query.language_model import engine_of
from onegin.system.output import replacing
from onegin.table.table import Table
from onegin.text.ids import UNK

_ROUNDING = 1e-4  # Printed weights may sum to a little over 1.


class Arpa(NamedTuple):
    table: Table
    unk_spelling: str


def read_model(path: str, order: int, words: Sequence[bytes] | None) -> Arpa:
    """Without the n-grams that are longer than `order`, or that hold other `words`."""
    model = as_ngram_model(load(path, spell=False), "be read as SRILM reads ARPA")
    backend = engine_of(model).verified()
    require_markers(backend.markers, "arpa")
    table = backend.table("be read by ngram")
    if order < table.order:
        table = truncated(table, order)
    if words is not None:
        table = with_words(table, words)
    return Arpa(table, backend.training.get("unk_spelling", UNK))


def mix_weights(main: float, further: Sequence[float]) -> list[float]:
    """Those of -lm, -mix-lm, and the further models. -mix-lm gets what the others leave."""
    rest = 1 - math.fsum([main, *further])
    if rest < -_ROUNDING:
        raise OptionError(f"-lambda and -mix-lambdaN sum to {1 - rest:g}. Bring that to 1 or less.")
    return [main, max(rest, 0), *further]


def mixed(parts: Sequence[Arpa], weights: Sequence[float], threads: int) -> Arpa:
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


def write_model(model: Arpa, path: str, threads: int) -> None:
    sections = sections_of(model.table, None, model.unk_spelling)
    with replacing(path) as stream:
        write_arpa(sections, stream, threads)
