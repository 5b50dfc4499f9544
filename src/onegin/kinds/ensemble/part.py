"""One part of an ensemble: interpolated modified Kneser-Ney over the contexts of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onegin.errors import collected_warnings
from onegin.estimate.counting import Ngrams
from onegin.estimate.recursion import counts_of_counts, estimate_order, estimate_unigrams
from onegin.estimate.smoothing.modified_kneser_ney import ModifiedKneserNey
from onegin.kinds.ensemble.context_tree import ContextLevel, grouped
from onegin.system.arrays import F32, I64, U8, U32
from onegin.table._trie import descend
from onegin.text.marker_set import ALL_MARKERS


@dataclass
class OutcomeLevel:
    """What followed the contexts of one depth, sorted by context and then by outcome."""

    starts: U32  # where each context's outcomes begin; and one more
    outcome: U32  # a word, or a class
    prob: F32  # log10 p(outcome | context)
    backoff: F32  # log10, for each context; and last a 0, for the -1 of an unseen context


@dataclass
class Part:
    unigram: F32  # log10 p(outcome), with no context
    levels: list[OutcomeLevel]

    def score(self, contexts: Sequence[I64], outcomes: U32) -> tuple[F32, U8]:
        """Each outcome's log10 probability, and the depth of the context that gave it."""
        scores = self.unigram.take(outcomes, mode="clip")
        depths = np.zeros(len(outcomes), np.uint8)
        # Whatever followed a context also followed the shorter one, so the search only narrows.
        searched = np.arange(len(outcomes))
        for level, context in zip(self.levels, contexts, strict=True):
            scores += level.backoff.take(context)
            rows = descend(level.starts, level.outcome, context[searched], outcomes[searched])
            hits = np.flatnonzero(rows >= 0)
            searched = searched[hits]
            scores[searched] = level.prob[rows[hits]]
            depths[searched] += 1
        return scores, depths

    def log_distribution(self, contexts: Sequence[int]) -> F32:
        scores = self.unigram.copy()
        for level, context in zip(self.levels, contexts, strict=True):
            if context < 0:
                break
            scores += level.backoff[context]
            rows = slice(level.starts[context], level.starts[context + 1])
            scores.put(level.outcome[rows], level.prob[rows], mode="clip")
        return scores


def estimate_part(
    tree: Sequence[ContextLevel], contexts: Sequence[I64], outcomes: U32, size: int
) -> Part:
    """From each token's contexts by depth, and its outcome, which is less than `size`."""
    levels, links, counts = [], [], []
    rows, row_count = outcomes.astype(np.int64), size  # each token's, at the depth last counted
    statistics = []
    for depth, context in zip(tree, contexts, strict=True):
        starts, outcome, deeper = grouped(context, outcomes, len(depth.feature))
        goes_on = deeper >= 0
        link = np.zeros(len(outcome), np.uint32)
        link[deeper[goes_on]] = rows[goes_on]
        # Kneser-Ney's count is the number of longer contexts. One that the tree left out is one.
        ended = rows[~goes_on & (rows >= 0)]
        counts.append(np.bincount(np.append(link, ended), minlength=row_count).astype(np.uint32))
        links.append(link)
        levels.append((starts, outcome))
        rows, row_count = deeper, len(outcome)
    counts.append(np.bincount(rows[rows >= 0], minlength=row_count).astype(np.uint32))
    for count, context in zip(counts[1:], contexts, strict=True):
        statistics.append(counts_of_counts(count))
        statistics[-1][1] += np.count_nonzero(context < 0)  # The discounts depend on those too.

    method = ModifiedKneserNey(interpolate=True)
    # A few classes never have the rare counts that give discounts, and no user could mend that.
    with collected_warnings():
        lower, unigram = estimate_unigrams(
            method, counts[0], None, None, statistics, markers=ALL_MARKERS
        )
    part = Part(unigram, [])
    for k, (starts, outcome) in enumerate(levels):
        backoff = np.zeros(len(starts), np.float32)
        ngrams = Ngrams(k + 2, counts[k + 1], links[k], starts, None)
        lower, prob = estimate_order(method, ngrams, lower, backoff[:-1])
        part.levels.append(OutcomeLevel(starts, outcome, prob, backoff))
    return part
