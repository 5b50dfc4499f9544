"""Training within a budget: in memory while the text fits, and otherwise in shards."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from onegin.errors import OptionError
from onegin.estimate.counting import MAX_TOKENS
from onegin.estimate.recipe import Recipe
from onegin.formats import native
from onegin.formats.container import map_file, read_container
from onegin.output import move_into_place
from onegin.progress import stage
from onegin.scale.budget import Budget, bytes_in_memory, memory_of_words
from onegin.scale.destination import SLICED_FORMATS, Destination
from onegin.table.table import Table
from onegin.text.corpus import AnyCorpus
from onegin.text.encoding import Encoder, Piece, require_text, warn_of_stray_markers


@dataclass(frozen=True)
class Trained:
    table: Table
    record: dict[str, Any]
    is_written: bool


def train_here(recipe: Recipe, corpus: AnyCorpus, budget: Budget, to: Destination) -> Trained:
    encoder = Encoder(recipe.tokenizer, corpus.keep_empty)
    with ExitStack() as stack, ExitStack() as reading:
        advance = reading.enter_context(stage("Reading", corpus.size))
        pieces = encoder.pieces(corpus.blocks(advance), budget.threads)
        held: list[Piece] = []
        if _all_fit(pieces, held, encoder, recipe.order, budget):
            reading.close()
            return Trained(*recipe.from_pieces(encoder, held, corpus, budget.threads), False)

        from onegin.scale import pipeline, runners, spill, words

        folder = stack.enter_context(spill.temporary_folder(to.scratch))
        taken = (held.pop(0) for _ in range(len(held)))
        encoded = words.spill_pieces(folder, budget, 0, encoder, chain(taken, pieces))
        reading.close()
        warn_of_stray_markers(encoded.stray_markers)
        require_text(corpus, encoded.tokens)
        outputs = _outputs(to, folder)
        pipeline.train_in_shards(folder, recipe, runners.Threads(budget), [encoded], outputs)
        return _mapped(outputs[-1], to.format in SLICED_FORMATS)


def _all_fit(
    pieces: Iterator[Piece], held: list[Piece], encoder: Encoder, order: int, budget: Budget
) -> bool:
    """Move pieces to `held` until they end, or are too many to train on in memory."""
    tokens = 0
    for piece in pieces:
        held.append(piece)
        tokens += len(piece.ids)
        needed = bytes_in_memory(tokens, order) + memory_of_words(encoder.numberings)
        if needed > budget.room or tokens > MAX_TOKENS:
            return False
    return True


def train_on_cluster(
    recipe: Recipe, corpus: AnyCorpus, client: object, memory: int | None, to: Destination
) -> Trained:
    from onegin.scale import cluster, parts, pipeline, runners, spill, words

    files = parts.for_workers(corpus)
    if recipe.tune is not None:
        recipe = recipe.tuned_on(parts.for_workers(recipe.tune))
    if to.path is not None and to.file is None:
        raise OptionError(f"Dask's workers cannot write to {to.path}. Name a file.")
    runner = runners.Workers(client, memory)
    with ExitStack() as stack:
        folder = stack.enter_context(spill.temporary_folder(to.scratch))
        cluster.require_shared(client, folder)
        staged = None
        if to.path and to.file:
            # A worker that is killed cannot remove its partial file, so that goes in a folder too.
            staged = (
                stack.enter_context(spill.temporary_folder(to.file.parent)) / Path(to.path).name
            )
            cluster.require_shared(client, staged.parent)
        encode = partial(words.encode_part, folder, recipe, runner.budget)
        tasks = list(enumerate(parts.divide(files, 4 * runner.threads)))
        encoded = runner.map("Reading", encode, tasks)
        warn_of_stray_markers(sum(part.stray_markers for part in encoded))
        require_text(corpus, sum(part.tokens for part in encoded))
        outputs = _outputs(replace(to, path=str(staged)) if staged else to, folder)
        pipeline.train_in_shards(folder, recipe, runner, encoded, outputs)
        if staged and to.file:
            move_into_place(staged, to.file)
        return _mapped(to if to.can_map else outputs[-1], True)


def _outputs(to: Destination, folder: Path) -> list[Destination]:
    """What to write. The last can be mapped."""
    asked = [to] if to.path and to.format in SLICED_FORMATS else []
    return asked if to.can_map else [*asked, Destination(str(folder / "model"), "onegin", None)]


def _mapped(native_file: Destination, is_written: bool) -> Trained:
    path = str(native_file.path)
    stored = read_container(path, map_file(path))
    return Trained(native.read_table(stored), stored.settings["training"], is_written)
