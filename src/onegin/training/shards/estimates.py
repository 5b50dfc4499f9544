"""From the shards' counts to probabilities, sent on to slices by each n-gram's first token.

Files:
    unigrams      their probabilities in full, and as log10 for those that the model keeps
    contexts.S.K  rows of K - 1 tokens, a backoff and a number of n-grams, parted by slice
    ngrams.S.K    those n-grams, as rows of a word and a probability
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onegin.estimate.counting import Ngrams
from onegin.estimate.held_out import Evidence, unigram_evidence, warn_unless_held_out
from onegin.estimate.recursion import (
    adjust_noting_repeats,
    counts_of_counts,
    estimate_order,
    estimate_unigrams,
)
from onegin.estimate.smoothing.method import Smoothing
from onegin.system.arrays import F32, I64, U32
from onegin.text.ids import BOS_ID
from onegin.training.recipe import Recipe
from onegin.training.shards import shard_repeats, spill
from onegin.training.shards._shards import segment_places
from onegin.training.shards.plan import Plan
from onegin.training.shards.shard_counts import ShardLevel
from onegin.training.shards.shard_words import load_counts


@dataclass(frozen=True)
class Fitted:
    method: Smoothing
    record: dict[str, Any]
    vocab_size: int  # after any cut-off


def fit(plan: Plan, recipe: Recipe, statistics: list[I64]) -> Fitted:
    """The one global step. `statistics` has the counts of counts of each order from 2."""
    method, raw = recipe.method, load_counts(plan.folder)
    counts = raw.astype(np.uint32)
    if recipe.tune is not None:
        evidence = [unigram_evidence(counts, next(spill.load(plan.path("held-out"))))]
        evidence += [_joined_evidence(plan, order) for order in range(2, plan.order + 1)]
        singletons = (statistics or [counts_of_counts(counts)])[-1][1]
        warn_unless_held_out(evidence[-1], singletons / raw.sum())
        method.tune(evidence, len(raw) - 1)

    stored = plan.cutoffs.stored_unigrams(counts)
    words = plan.cutoffs.vocabulary(stored)
    if plan.order > 1:
        links = (_bigram_links(plan, shard) for shard in plan.shards)
        counts[recipe.markers.never_predicted] = 0
        found = adjust_noting_repeats(
            method,
            Ngrams.unigrams(counts, stored),
            slice(BOS_ID, BOS_ID + 1),
            links,
            model_order=plan.order,
            vocab_size=len(counts),
        )
        shard_repeats.save_unigrams(plan, found)
    exact, prob = estimate_unigrams(
        method, counts, stored, words, statistics, markers=recipe.markers
    )
    prob = prob if words is None else prob[words]
    spill.save(plan.path("unigrams"), exact, prob)
    return Fitted(method, recipe.record(raw), len(prob))


def _bigram_links(plan: Plan, shard: int) -> U32:
    arrays = spill.load(plan.path("counts", shard, 2))
    if plan.cutoffs.markers.bos:
        return next(arrays)  # A bigram's link is its word, so the rest need not be read.
    return ShardLevel(*arrays).links(plan.cutoffs)


def _joined_evidence(plan: Plan, order: int) -> Evidence:
    parts = [list(spill.load(plan.path("evidence", shard, order))) for shard in plan.shards]
    joined = Evidence(*map(np.concatenate, zip(*parts, strict=True)))
    in_text_order = joined.tokens.argsort()
    return Evidence._make(column.take(in_text_order) for column in joined)


def estimate_shard(plan: Plan, shard: int) -> U32:
    """Returns the rows that it sent: a column for each slice, and a row for each order."""
    lower = next(spill.load(plan.path("unigrams")))
    contexts = np.zeros((1, 2), np.uint32)
    sent = [np.zeros(len(plan.shards), np.int64)]
    for order in range(2, plan.order + 1):
        level = ShardLevel(*spill.load(plan.path("counts", shard, order)))
        ngrams = level.ngrams(order)
        backoff = np.empty(len(level.token), np.float32)
        lower, prob = estimate_order(
            plan.method, ngrams, lower, backoff, is_top=order == plan.order
        )
        word, offsets = level.word, level.offsets
        if (stored := ngrams.stored) is not None:
            word, prob = word[stored], prob[stored]
            offsets = np.append(np.uint32(0), stored.cumsum(dtype=np.uint32))[offsets]

        tokens = contexts[:, :-2].take(level.shorter, axis=0)
        contexts = np.column_stack([level.token, tokens, backoff.view(np.uint32), np.diff(offsets)])
        shard_repeats.save_rows(plan, shard, contexts[:, :-2], level.offsets, level.word)
        del tokens, level, ngrams
        sent.append(_send(plan, shard, contexts, offsets, word, prob))
    return np.array(sent, np.uint32)


def _send(plan: Plan, shard: int, contexts: U32, offsets: U32, word: U32, prob: F32) -> I64:
    order = contexts.shape[1] - 1
    by_slice, context_sizes = plan.by_shard(contexts[:, 0])
    contexts = contexts.take(by_slice, axis=0)
    spill.save_parted(plan.path("contexts", shard, order), contexts, context_sizes)

    sizes = contexts[:, -1].copy()
    del contexts
    places = segment_places(offsets.take(by_slice).astype(np.int64), sizes)
    ngrams = np.column_stack([word.take(places), prob.view(np.uint32).take(places)])
    ends = np.append(0, sizes.cumsum(dtype=np.int64))[context_sizes.cumsum()]
    ngram_sizes = np.diff(ends, prepend=0)
    spill.save_parted(plan.path("ngrams", shard, order), ngrams, ngram_sizes)
    return np.asarray(np.maximum(context_sizes, ngram_sizes))
