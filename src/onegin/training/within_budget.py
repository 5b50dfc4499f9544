"""Inputs to counts to estimates to the destination, within a budget of memory.

Text is counted in memory while it fits, and otherwise in shards. Each function here has written the
model to its destination when it returns.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from onegin.errors import OptionError
from onegin.estimate.counting import MAX_TOKENS, count_ngrams
from onegin.estimate.merging import merged
from onegin.kinds.ngram.plain import PlainTable
from onegin.storage.container import read_container
from onegin.storage.mapping import map_file
from onegin.system.progress import stage
from onegin.system.renaming import OPEN_FILES_ARE_LOCKED, move_into_place
from onegin.system.scratch import temporary_folder
from onegin.text.block import gathered
from onegin.text.numbering import (
    Encoder,
    Piece,
    joined,
    refuse_lone_tokens,
    require_text,
    warn_of_stray_markers,
)
from onegin.text.read.corpus import AnyCorpus
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training.budget import (
    Budget,
    bytes_for_tuning,
    bytes_in_memory,
    memory_of_words,
    only_while,
)
from onegin.training.destination import SLICED_FORMATS, Destination
from onegin.training.inputs import Inputs
from onegin.training.opening_counts import require_room
from onegin.training.recipe import Recipe, Trained
from onegin.training.tuning_text import MAX_TUNING_TOKENS

if TYPE_CHECKING:
    from onegin.training.shards.runners import Runner
    from onegin.training.shards.shard_words import Encoded


def train_from_counts(recipe: Recipe, inputs: Inputs, to: Destination, threads: int) -> Trained:
    order, limits = recipe.order, recipe.limits
    merges = len(inputs.counts) > 1 or limits != VocabularyLimits()
    require_room(inputs.budget, inputs.counts, order, merges=merges)
    trie = merged([inputs.summed(order, threads).linked(order, threads)], limits, threads)
    levels, vocab = trie.expendable(), trie.vocab
    del trie
    return to.estimate(recipe, levels, vocab, threads)


def train_here(recipe: Recipe, corpus: AnyCorpus, budget: Budget, to: Destination) -> Trained:
    budget = budget.beside_libraries(corpus, recipe.tokenizer, to.path)
    budget = budget.beside_word_list(recipe.limits)
    corpus, recipe = budget.bounding(corpus), replace(recipe, tune=budget.bounding(recipe.tune))
    tuning = 0 if recipe.tune is None else bytes_for_tuning(MAX_TUNING_TOKENS, recipe.order)
    encoder = Encoder(recipe.tokenizer, corpus.keep_empty)
    held: list[Piece] = []
    tokens = 0

    def fits() -> bool:
        needed = bytes_in_memory(tokens, recipe.order) + memory_of_words(encoder.numberings)
        return needed + tuning <= budget.room and tokens <= MAX_TOKENS

    with ExitStack() as stack, ExitStack() as reading:
        blocks = gathered(corpus.blocks(reading.enter_context(stage("Reading", corpus.size))))
        for piece in encoder.pieces(only_while(fits, blocks), budget.threads):
            held.append(piece)
            tokens += len(piece.ids)
            del piece  # The last would keep its thread's words in memory.
        if fits():
            reading.close()
            if recipe.needs_sequences:
                refuse_lone_tokens(corpus, tokens, encoder.sentences)
            ids, vocab, counts = joined(encoder, held, corpus, recipe.limits, budget.threads)
            levels = count_ngrams(ids, counts, recipe.order, budget.threads)
            del ids
            return to.estimate(recipe, levels, vocab, budget.threads)

        from onegin.training.shards import runners, shard_words, spill

        folder = stack.enter_context(temporary_folder(to.scratch))
        with spill.disk_errors(folder):
            encoded = shard_words.spill_text(folder, budget, 0, encoder, blocks, held)
        reading.close()
        _check_text(corpus, recipe, [encoded])
        staged = _staged(to, stack) if to.can_map else to
        native_file = _from_encoded(folder, recipe, runners.Threads(budget), [encoded], staged)
        trained = _finished(native_file, recipe, staged, to)
        if to.format not in SLICED_FORMATS:
            to.export(trained, budget.threads)
        return trained


def train_on_cluster(
    recipe: Recipe, corpus: AnyCorpus, client: object, memory: int | None, to: Destination
) -> Trained:
    from onegin.system import cluster
    from onegin.training.shards import corpus_parts, runners, shard_words, spill

    files = corpus_parts.for_workers(corpus)
    if recipe.tune is not None:
        recipe = replace(recipe, tune=corpus_parts.for_workers(recipe.tune))
    if to.path is not None and to.file is None:
        raise OptionError(f"Dask's workers cannot write to {to.path}. Name a file.")
    runner = runners.Workers(client, memory)
    budget = runner.budget.beside_libraries(corpus, recipe.tokenizer, to.path)
    runner.budget = budget = budget.beside_word_list(recipe.limits)
    files, recipe = budget.bounding(files), replace(recipe, tune=budget.bounding(recipe.tune))
    with ExitStack() as stack:
        folder = stack.enter_context(temporary_folder(to.scratch))
        cluster.require_shared(client, folder)
        staged = _staged(to, stack)
        if staged.file:
            cluster.require_shared(client, staged.file.parent)
        encode = partial(shard_words.encode_part, folder, recipe, runner.budget)
        tasks = list(enumerate(corpus_parts.divide(files, 4 * runner.threads)))
        with spill.disk_errors(folder):
            encoded = runner.map("Reading", encode, tasks)
        _check_text(corpus, recipe, encoded)
        files.wrapped.update(*(part.wrapped for part in encoded))
        native_file = _from_encoded(folder, recipe, runner, encoded, staged)
        return _finished(native_file, recipe, staged, to)


def _staged(to: Destination, stack: ExitStack) -> Destination:
    """The same in a temporary folder beside it, where no other process writes."""
    if not (to.path and to.file):
        return to
    beside = stack.enter_context(temporary_folder(to.file.parent))
    return replace(to, path=str(beside / Path(to.path).name))


def _finished(native_file: str, recipe: Recipe, staged: Destination, to: Destination) -> Trained:
    """Map the model while it is surely this run's own, and then put it in its place."""
    if staged is to or not (staged.file and to.file):
        return _mapped(native_file, recipe)
    if OPEN_FILES_ARE_LOCKED and to.can_map:  # Once it was mapped, it could not be moved.
        move_into_place(staged.file, to.file)
        return _mapped(str(to.path), recipe)
    trained = _mapped(native_file, recipe)
    move_into_place(staged.file, to.file)
    return trained


def _check_text(corpus: AnyCorpus, recipe: Recipe, encoded: Sequence["Encoded"]) -> None:
    tokens = sum(part.tokens for part in encoded)
    require_text(corpus, tokens)
    if recipe.needs_sequences:
        refuse_lone_tokens(corpus, tokens, sum(part.sentences for part in encoded))


def _from_encoded(
    folder: Path, recipe: Recipe, runner: "Runner", encoded: Sequence["Encoded"], to: Destination
) -> str:
    """Write the model, if its format allows that in slices. Returns a file that can be mapped."""
    from onegin.training.shards import pipeline, spill

    warn_of_stray_markers(sum(part.stray_markers for part in encoded))
    outputs = [to] if to.path and to.format in SLICED_FORMATS else []
    if not to.can_map:
        outputs.append(Destination(str(folder / "model"), "onegin", None))
    with spill.disk_errors(folder):
        pipeline.train_in_shards(folder, recipe, runner, encoded, outputs)
    return str(outputs[-1].path)


def _mapped(path: str, recipe: Recipe) -> Trained:
    # Not `load`: its model would refer to the file, which may be a temporary one.
    stored = read_container(path, map_file(path).content)
    table = PlainTable.read(stored).table("be returned")
    return Trained(
        table, recipe.tokenizer, stored.settings["training"], recipe.spell, stored.checksum
    )
