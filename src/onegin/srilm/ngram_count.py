"""ngram-count: estimating a model from text."""

from collections.abc import Sequence
from itertools import pairwise

from onegin.estimate.counting import CountLevel, openings
from onegin.estimate.cutoffs import Cutoffs
from onegin.estimate.merging import CountTrie, merged
from onegin.estimate.recursion import Estimation, adjust_counts, counts_of_counts
from onegin.exchange.arpa_writer import ABSENT
from onegin.kenlm.byte_lines import plain_tokenizer
from onegin.srilm.arpa_models import Arpa, check_outputs, pruned, write_model
from onegin.srilm.discounting import ByOrder, OrderSettings
from onegin.srilm.words import Unknown, read_vocab, training_text, write_vocab
from onegin.system.arrays import Mask
from onegin.system.threads import thread_count
from onegin.table.rows import keep_only, owners
from onegin.table.table import Table
from onegin.text.ids import UNK_ID
from onegin.text.marker_set import MarkerSet
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training.inputs import Inputs


def run_ngram_count(
    text: str,
    orders: Sequence[OrderSettings],
    *,
    unknown: Unknown,
    vocab: str | None,
    discounts_from_raw: bool,
    prune: float | None,
    lm_output: str | None,
    vocab_output: str | None,
) -> None:
    """The outputs are those of -lm and -write-vocab."""
    check_outputs([lm_output, vocab_output], inputs=[text, vocab])
    words, threads = None if vocab is None else read_vocab(vocab), thread_count(None)
    counts = _count_text(text, len(orders), words, unknown, threads)
    if vocab_output:
        write_vocab(vocab_output, counts.vocab, unknown, ())
    if lm_output:
        table = _estimate(
            counts, orders, unknown, discounts_from_raw=discounts_from_raw, threads=threads
        )
        model = pruned(Arpa(table, unknown.spelling), prune, low_probs=False, threads=threads)
        write_model(model, lm_output, threads)


def _count_text(
    path: str, order: int, vocab: Sequence[bytes] | None, unknown: Unknown, threads: int
) -> CountTrie:
    """Words outside any `vocab` are counted as <unk>."""
    inputs = Inputs(
        training_text(path, unknown), [], plain_tokenizer(), None, is_tokenizer_chosen=True
    )
    counts = inputs.summed(order, threads).trie
    if vocab is None:
        return counts
    fixed = tuple(word for word in vocab if word != unknown.encoded)
    return merged([counts], VocabularyLimits(fixed=fixed), threads)


def _estimate(
    counts: CountTrie,
    orders: Sequence[OrderSettings],
    unknown: Unknown,
    *,
    discounts_from_raw: bool,
    threads: int,
) -> Table:
    """Uses up the `counts`."""
    levels = list(counts.levels)
    markers = MarkerSet(bos=True, eos=True, unk=unknown.is_word)
    _forget_unpredicted(levels, markers)
    statistics = [counts_of_counts(level.count) for level in levels]
    for k, opening in enumerate(openings(levels)[:-1]):
        adjust_counts(orders[k].method, levels[k].count, opening, [levels[k + 1].link])
    _forget_unpredicted(levels, markers)
    if not discounts_from_raw:
        statistics = [counts_of_counts(level.count) for level in levels]

    cut = [max(order.min_count - 1, 0) for order in orders]
    listed = _listed(levels, cut)
    method = ByOrder([order.method for order in orders], statistics)
    estimation = Estimation(
        levels, method, Cutoffs(cut, fixed_vocab=True, markers=markers), threads
    )
    estimation.reach(len(orders))
    estimated = keep_only(estimation.levels, listed)
    if not unknown.is_word:
        estimated[0].prob[UNK_ID] = ABSENT
    return Table(counts.vocab, estimated)


def _forget_unpredicted(levels: Sequence[CountLevel], markers: MarkerSet) -> None:
    """<s> is no event. In a closed vocabulary, nor is any n-gram that holds <unk>."""
    levels[0].count[markers.never_predicted] = 0
    if markers.unk:
        return
    has_unk = levels[0].word == UNK_ID
    for below, level in pairwise(levels):
        has_unk = has_unk[owners(below.children)] | (level.word == UNK_ID)
        level.count[has_unk] = 0


def _listed(levels: Sequence[CountLevel], cut: Sequence[int]) -> list[Mask | None]:
    """The n-grams above each order's cut-off, their contexts, and every unigram.

    A context that is itself cut gets the probability that backing off would give it.
    """
    masks = [level.count > most for level, most in zip(levels, cut, strict=True)]
    for k in reversed(range(1, len(levels) - 1)):
        masks[k][owners(levels[k].children)[masks[k + 1]]] = True
    return [None, *masks[1:]]
