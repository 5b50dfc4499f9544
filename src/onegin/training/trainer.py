"""Training a model."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from onegin.errors import OptionError, checked_flag, whole_number
from onegin.estimate.cutoffs import checked_cutoffs
from onegin.estimate.smoothing.catalogue import DEFAULT, choose_methods
from onegin.kinds.loading import load
from onegin.kinds.ngram.model import Model
from onegin.kinds.ngram.saving import require_markers
from onegin.kinds.ngram.unnormalised import no_probabilities
from onegin.query.language_model import engine_of
from onegin.system.memory import available_memory
from onegin.system.output import StrPath
from onegin.system.progress import shown
from onegin.system.threads import thread_count
from onegin.text.ids import MAX_ORDER
from onegin.text.marker_set import MarkerSet
from onegin.text.read.corpus import Corpus, CorpusLike, as_corpus
from onegin.text.read.job_files import files_of
from onegin.text.read.weight_column import checked_weights
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer
from onegin.text.vocabulary_limits import VocabularyLimits, WordList
from onegin.training.budget import Budget, checked_memory
from onegin.training.counts import Counts, store_of
from onegin.training.destination import SLICED_FORMATS, Destination, checked_destination
from onegin.training.inputs import Source, as_source, open_inputs, text_and_count_files
from onegin.training.recipe import Recipe, Trained
from onegin.training.within_budget import train_from_counts, train_here, train_on_cluster


def train(
    corpus_or_counts: CorpusLike | Counts,
    order: int | None = None,
    *,
    smoothing: str = DEFAULT,
    k: float | None = None,
    discount: float | None = None,
    lambdas: Iterable[float] | None = None,
    interpolate: bool | None = None,
    tune: CorpusLike | None = None,
    weights: Iterable[float] | Corpus | None = None,
    tokenizer: Tokenizer | StrPath | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    vocab: WordList | None = None,
    prune: Iterable[int] = (),
    bos: bool = True,
    eos: bool = True,
    unk: bool = True,
    spell: bool = True,
    threads: int | None = None,
    memory: int | str | None = None,
    temp_dir: StrPath | None = None,
    client: Any = None,
    output: StrPath | None = None,
    format: str | None = None,
    progress: bool = False,
) -> Model:
    """Train a model on a path, a `read(...)`, or any iterable of sentences; or on counts.

    Counts are `Counts`, or files of them among the paths. They give the same model as their text,
    but only in memory.

    Args:
        order: The length of the longest n-gram, from 1 to 64. The default is 3, or the counts'.
        smoothing: "modified-kneser-ney", "kneser-ney", "absolute", "katz", "witten-bell",
            "jelinek-mercer", "add-k", "mle" or "stupid-backoff".
        k: What add-k adds to each count. The default, 1, is Laplace smoothing.
        discount: What absolute and kneser-ney take from each count. The default is estimated.
        lambdas: For jelinek-mercer, a weight for each order, lowest first. They sum to 1.
        interpolate: False gives the backoff form of a method that has both.
        tune: Held-out text, on which jelinek-mercer fits its weights.
        weights: How many times each sentence, line or record counts, as whole numbers; or a
            column of them, as `read(path, field=...)`. They need training in memory.
        tokenizer: A `Tokenizer` or its kind. The default is the counts', or "whitespace".
        min_count: Words seen less often become `<unk>`.
        max_vocab: Keep this many of the commonest words, besides the three markers.
        vocab: A fixed vocabulary, as words or as a file of them.
        prune: By order, drop n-grams seen this often or less. The last value repeats.
        bos: False gives a model with no `<s>`, and no query adds one.
        eos: False gives a model with no `</s>`, and no query adds one.
        unk: False closes the vocabulary: an unknown word has probability 0.
        spell: Give each unknown word its own share of `<unk>`, by how it is spelled.
        threads: The default is every core that this process may use. The model is the same.
        memory: The most to use, in bytes or as "400M"; with `client`, by each worker. The default
            is what this process may have. What does not fit is spilled, and the model is the same.
        temp_dir: Where to spill. The default is the output's folder, or else the system's.
        client: A `dask.distributed.Client`. Its workers must see the files and `temp_dir`.
        output: Write the model there. A native file is then returned mapped.
        format: The output's, as in `Model.save`.
        progress: Show a progress bar, if standard error is a terminal.

    >>> model = onegin.train(["the cat sat", "the dog sat"], 2, smoothing="mle")
    >>> round(model.prob("cat", "the"), 3)
    0.5
    """
    order = None if order is None else whole_number("order", order, 1, MAX_ORDER)
    chosen = None if tokenizer is None else as_tokenizer(tokenizer)
    options = {"k": k, "discount": discount, "lambdas": lambdas, "tune": tune}
    [method] = choose_methods([smoothing], options, interpolate)
    source, held_out = as_source(corpus_or_counts), None if tune is None else as_corpus(tune)
    threads, limit = thread_count(threads), checked_memory(memory)
    if client is not None:
        refuse_counts_on_cluster(source)
    if weights is not None:
        check_weighted(source, is_in_memory=limit is None and client is None)
    files = files_of(source, held_out, chosen, vocab, weights)
    if isinstance(source, Counts):
        files += store_of(source).inputs()
    to = checked_destination(output, format, temp_dir, files)
    markers = MarkerSet.checked(bos=bos, eos=eos, unk=unk)
    require_markers(markers, to.format)
    if tune is not None:
        markers.require("bos", "eos", "unk", to="be tuned", advice="Leave out tune.")
    if method.fixed_backoff is not None and to.format != "onegin":
        raise no_probabilities(f"be saved as {to.format}")
    if to.format not in SLICED_FORMATS and (limit or client is not None):
        raise OptionError(
            f"the {to.format} format is built whole in memory, so it cannot keep to a budget or "
            "be written by Dask. Train to a native file, and convert that."
        )
    with shown(progress):
        budget = Budget.of(limit or available_memory(), threads)
        inputs = open_inputs(source, chosen, threads, budget if limit else None)
        if weights is not None:
            inputs = replace(inputs, weights=checked_weights(weights))
        within_budget = partial(budget.word_list, option="--vocab")
        order = order or inputs.order
        method.check_order(order)
        recipe = Recipe(
            order=order,
            method=method,
            prune=checked_cutoffs(prune, order),
            tokenizer=inputs.tokenizer,
            limits=VocabularyLimits.checked(
                min_count, max_vocab, vocab, inputs.tokenizer, source, within_budget
            ),
            tune=held_out,
            markers=markers,
            spell=checked_flag("spell", spell) is not False and not inputs.tokenizer.normalize,
            needs_sequences=order > 1 and not inputs.is_tokenizer_chosen,
        )
        if inputs.counts or inputs.text is None or weights is not None:
            trained = train_from_counts(recipe, inputs, to, threads)
        elif client is None:
            trained = train_here(recipe, inputs.text, budget, to)
        else:
            trained = train_on_cluster(recipe, inputs.text, client, limit, to)
    counted = [path for part in inputs.counts for path in part.inputs()]
    return _as_stored(trained, to) or trained.model(made_from=counted)


def _as_stored(trained: Trained, to: Destination) -> Model | None:
    """The model in its native file, unless another process has since written there too."""
    if not (to.path and to.can_map):
        return None
    model = cast(Model, load(to.path, spell=trained.spell))
    source = engine_of(model).source
    return model if source and source.fingerprint == trained.checksum else None


def check_weighted(source: Source, *, is_in_memory: bool) -> None:
    if not is_in_memory:
        raise OptionError(
            "text with weights is counted in this process's memory, so it cannot keep to a budget "
            "or run on Dask. Leave out --memory and the client or --scheduler."
        )
    if _has_counts(source):
        raise OptionError("weights are for sentences, and counts have none. Train on the text.")


def refuse_counts_on_cluster(source: Source) -> None:
    if _has_counts(source):
        raise OptionError(
            "training from counts is done in this process's memory, and not on Dask. "
            "Leave out the client or --scheduler, or train on the text."
        )


def _has_counts(source: Source) -> bool:
    return isinstance(source, Counts) or text_and_count_files(source)[1] is not None
