"""Training a model."""

from collections.abc import Iterable

from onegin.errors import whole_number
from onegin.estimate.methods import DEFAULT, checked_cutoffs, choose_method
from onegin.estimate.recipe import Recipe
from onegin.model import Model
from onegin.output import StrPath
from onegin.parallel import thread_count
from onegin.progress import shown
from onegin.text.corpus import CorpusLike, as_corpus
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
    with shown(progress):
        table, record = recipe.from_text(as_corpus(corpus_or_counts), thread_count(threads))
    return Model(table, splitter, record)
