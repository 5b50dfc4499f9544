"""Training a model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from onegin.errors import MissingFileError, OptionError, whole_number
from onegin.estimate.methods import DEFAULT, checked_cutoffs, choose_method
from onegin.estimate.recipe import Recipe
from onegin.loading import load
from onegin.model import Model, choose_format, warn_of_lost_tokenizer
from onegin.output import StrPath, check_writable, path_name, refuse_overwriting
from onegin.parallel import thread_count
from onegin.progress import shown
from onegin.scale.budget import Budget, available, checked_memory
from onegin.scale.destination import SLICED_FORMATS, Destination
from onegin.scale.training import train_here, train_on_cluster
from onegin.text.corpus import AnyCorpus, Corpus, CorpusLike, as_corpus
from onegin.text.ids import MAX_ORDER
from onegin.text.limits import VocabularyLimits, WordList
from onegin.text.tokenizer import Tokenizer, as_tokenizer

DEFAULT_ORDER = 3


def train(
    corpus_or_counts: CorpusLike,
    order: int | None = None,
    *,
    smoothing: str = DEFAULT,
    k: float | None = None,
    interpolate: bool | None = None,
    tune: CorpusLike | None = None,
    tokenizer: Tokenizer | StrPath | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    vocab: WordList | None = None,
    prune: Iterable[int] = (),
    threads: int | None = None,
    memory: int | str | None = None,
    temp_dir: StrPath | None = None,
    client: Any = None,
    output: StrPath | None = None,
    format: str | None = None,
    progress: bool = False,
) -> Model:
    """Train a model on a path, a `read(...)`, or any iterable of sentences.

    Args:
        order: The length of the longest n-gram, from 1 to 64. The default is 3.
        smoothing: "modified-kneser-ney", "kneser-ney", "absolute", "katz", "witten-bell",
            "jelinek-mercer", "add-k" or "mle".
        k: What add-k adds to each count. The default, 1, is Laplace smoothing.
        interpolate: False gives the backoff form of a method that has both.
        tune: Held-out text, on which jelinek-mercer fits its weights.
        tokenizer: A `Tokenizer` or its kind. The default splits on white space.
        min_count: Words seen less often become `<unk>`.
        max_vocab: Keep this many of the commonest words, besides the three markers.
        vocab: A fixed vocabulary, as words or as a file of them.
        prune: By order, drop n-grams seen this often or less. The last value repeats.
        threads: The default is every core that this process may use. The model is the same.
        memory: The most to use, in bytes or as "400M"; with `client`, by each worker. The default
            is what this process may have. What does not fit is spilled, and the model is the same.
        temp_dir: Where to spill. The default is the output's folder, or else the system's.
        client: A `dask.distributed.Client`. Its workers must see the files and `temp_dir`.
        output: Write the model there. A native file is then returned mapped.
        format: The output's, as in `Model.save`.
        progress: Show a progress bar, if standard error is a terminal.
    """
    order = DEFAULT_ORDER if order is None else whole_number("order", order, 1, MAX_ORDER)
    splitter = Tokenizer() if tokenizer is None else as_tokenizer(tokenizer)
    recipe = Recipe(
        order,
        choose_method(smoothing, k, interpolate, tuned=tune is not None),
        checked_cutoffs(prune, order),
        None if tune is None else as_corpus(tune),
        splitter,
        VocabularyLimits.checked(min_count, max_vocab, vocab, splitter),
    )
    corpus, threads, limit = (
        as_corpus(corpus_or_counts),
        thread_count(threads),
        checked_memory(memory),
    )
    to = _destination(output, format, temp_dir, recipe, corpus)
    if to.format not in SLICED_FORMATS and (limit or client is not None):
        raise OptionError(
            f"the {to.format} format is built whole in memory, so it cannot keep to a budget or "
            "be written by Dask. Train to a native file, and convert that."
        )
    with shown(progress):
        if client is None:
            trained = train_here(recipe, corpus, Budget.of(limit or available(), threads), to)
        else:
            trained = train_on_cluster(recipe, corpus, client, limit, to)
        model = Model(trained.table, splitter, trained.record)
        if to.path is not None and not trained.is_written:
            model._save(to.path, to.format, threads)
        elif to.format != "onegin":
            warn_of_lost_tokenizer(splitter)
    return cast(Model, load(to.path)) if to.path and to.can_map else model


def _destination(
    output: StrPath | None, format: str | None, temp_dir: StrPath | None, recipe: Recipe,
    corpus: AnyCorpus,
) -> Destination:  # fmt: skip
    folder = None if temp_dir is None else path_name(temp_dir)
    if folder is not None and not Path(folder).is_dir():
        raise MissingFileError(f"{folder}: there is no such folder for temporary files. Make it.")
    if output is None:
        if format is not None:
            raise OptionError("format is that of the output. Give an output too.")
        return Destination(None, "onegin", folder)
    check_writable(output)
    for each in (corpus, recipe.tune):
        refuse_overwriting(output, each.files if isinstance(each, Corpus) else ())
    return Destination(path_name(output), choose_format(output, format), folder)
