"""Estimating the model that lmplz would, and writing it as lmplz does."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from onegin.arrays import Mask
from onegin.estimate.counting import CountLevel, count_ngrams
from onegin.estimate.estimation import estimate
from onegin.estimate.recipe import Recipe, shortened
from onegin.formats.arpa_writer import write_arpa
from onegin.output import replacing
from onegin.table.table import Table
from onegin.text._lexicon import Lexicon
from onegin.text.corpus import Corpus
from onegin.text.encoding import encode_corpus
from onegin.text.ids import BOS_ID, MARKERS, OOV_ID
from onegin.text.vocabulary import Vocabulary


def text_to_arpa(
    corpus: Corpus, recipe: Recipe, words: Iterable[bytes] | None, arpa: str, header: bool,
    threads: int,
) -> list[int]:  # fmt: skip
    """Returns the number of n-grams of each order. Those with other than these `words` are cut."""
    if words is None:
        table, record = recipe.from_text(corpus, threads)
    else:
        table, record = _limited(corpus, recipe, words, threads)
    table.levels[0].prob[BOS_ID] = 0  # so that a literal <s> at a sentence's start costs little
    with replacing(arpa) as stream:
        if header:
            name = "stdin" if corpus.files == ("-",) else " ".join(corpus.name.splitlines())
            stream.write(
                f"# Input file: {name}\n"
                f"# Token count: {record['tokens'] - record['sentences']}\n"
                "# Smoothing: Modified Kneser-Ney\n".encode(errors="backslashreplace")
            )
        write_arpa(table, stream, threads)
    return table.sizes


def _limited(
    corpus: Corpus, recipe: Recipe, words: Iterable[bytes], threads: int
) -> tuple[Table, dict[str, int]]:
    """Unlike a fixed vocabulary, this counts the other words as themselves, and then cuts them."""
    ids, vocab, counts = encode_corpus(corpus, recipe.tokenizer, recipe.limits, threads)
    listed = np.fromiter(map(vocab._lookup.id_of, words), np.uint32)
    unwanted = np.ones(len(vocab), bool)
    unwanted[listed[listed != OOV_ID]] = unwanted[: len(MARKERS)] = False
    # Only the last words of a vocabulary can be cut.
    old_ids = np.argsort(unwanted, kind="stable").astype(np.uint32)
    ids = np.argsort(old_ids).astype(np.uint32)[ids]
    vocab = Vocabulary(Lexicon(*vocab._lexicon.gather(old_ids)))
    counted = count_ngrams(ids, counts[old_ids], recipe.order, threads)
    del ids
    allowed = list(_made_of_first(counted, int(np.count_nonzero(~unwanted))))
    levels = estimate(counted, recipe.method, recipe.cutoffs, False, threads, allowed)
    table = Table(shortened(vocab, len(levels[0].word)), levels, has_suffixes=True)
    return table, recipe.record(counts)


def _made_of_first(levels: Sequence[CountLevel], size: int) -> Iterator[Mask]:
    """For each order, the n-grams that hold only the first `size` words."""
    mask = levels[0].word < size
    yield mask
    for below, level in pairwise(levels):
        mask = mask.repeat(np.diff(below.children)) & (level.word < size)
        yield mask
