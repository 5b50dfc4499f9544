"""A mix's weights, fitted to held-out text by expectation-maximisation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onegin.edit.automaton import from_log10
from onegin.edit.components import joined
from onegin.errors import InputError
from onegin.query.backend import absent_markers
from onegin.query.encoder import QueryEncoder
from onegin.query.hints import check_unknown
from onegin.query.scored import perplexity
from onegin.system.arrays import F64, I64
from onegin.system.progress import stage
from onegin.system.threads import in_order
from onegin.table.table import Table
from onegin.text.block import Block, whole_sentences
from onegin.text.ids import BOS_ID, EOS_ID, OOV_ID, UNK_ID
from onegin.text.numbering import require_text
from onegin.text.read.corpus import AnyCorpus
from onegin.text.tokenize.tokenizer import Tokenizer

_MAX_TOKENS = 250_000  # for EM: a few weights are settled long before this
_MAX_ROUNDS = 2000
_SETTLED = 1e-7  # the largest change of a weight in the last round


@dataclass(frozen=True)
class Fit:
    """One entry for each part. The last two are what `evaluate` gives for that part alone."""

    weights: list[float]
    perplexities: list[float]
    oov: list[int]


class _Scores(NamedTuple):
    """Of one block of the held-out text."""

    probs: F64  # by part and token; 0 for a word that only other parts know
    totals: F64  # by part, the log10 probability of the block
    measured: I64  # by part, the tokens in that total
    oov: I64  # by part
    words: I64  # a pair: the words that no part knows, and all the words


def fit(tables: Sequence[Table], tokenizer: Tokenizer, corpus: AnyCorpus, threads: int) -> Fit:
    vocab, parts = joined(tables)
    encoder = QueryEncoder(tokenizer, vocab)

    def score(block: Block) -> _Scores:
        ids = encoder.block(block, bos=True, eos=True).ids
        counted = ids != BOS_ID
        if not corpus.keep_empty:
            counted[1:] &= (ids[1:] != EOS_ID) | (ids[:-1] != BOS_ID)
        unknown = ids == OOV_ID
        probs, totals, measured, oov = [], [], [], []
        for part in parts:
            own = part.own_ids(len(vocab))[np.where(unknown, UNK_ID, ids)]
            scores, lacking = part.table.trie.score_block(own)[0][counted], (own == OOV_ID)[counted]
            probs.append(np.where(lacking, 0, from_log10(scores)))
            absent = list(absent_markers(part.table.trie))
            kept = ~np.isin(np.where(lacking, UNK_ID, own[counted]), absent)
            totals.append(scores[kept].sum())
            measured.append(kept.sum())
            oov.append(lacking.sum() + unknown.sum())
        words = np.array([unknown.sum(), (counted & (ids != EOS_ID)).sum()])
        return _Scores(np.array(probs), np.array(totals), np.array(measured), np.array(oov), words)

    with stage("Tuning", corpus.size) as advance:
        blocks = list(in_order(score, whole_sentences(corpus.blocks(advance)), threads))
    tokens = sum(block.probs.shape[1] for block in blocks)
    require_text(corpus, tokens)
    probs, totals, measured, oov, words = zip(*blocks, strict=True)
    check_unknown(*np.sum(words, axis=0).tolist())
    # A token that no part can give says nothing about the weights.
    evidence = np.concatenate([each[:, each.any(axis=0)] for each in probs], axis=1)
    if not evidence.size:
        raise InputError(
            f"{corpus.name}: every model gives each of its tokens a probability of zero. "
            "Tune on other text, or give the weights."
        )
    *_, weights = em_rounds(_sample(evidence), np.full(len(parts), 1 / len(parts)), _SETTLED)
    perplexities = map(
        perplexity, np.sum(totals, axis=0).tolist(), np.sum(measured, axis=0).tolist()
    )
    return Fit(weights.tolist(), list(perplexities), np.sum(oov, axis=0).tolist())


def _sample(evidence: F64) -> F64:
    """Tokens from all through the text, at no fixed step, which lines of one length could match."""
    tokens = evidence.shape[1]
    if tokens <= _MAX_TOKENS:
        return evidence
    golden = (math.sqrt(5) - 1) / 2
    return evidence[:, (np.arange(_MAX_TOKENS) * golden % 1 * tokens).astype(np.int64)]


def em_rounds(probs: F64, weights: F64, settled: float) -> Iterator[F64]:
    """The weights after each round of EM (Jelinek and Mercer 1980), until none moves by `settled`.

    `probs` has a row for each part i and a column for each token.
    Each round sets weight[i] to the mean, over the tokens, of the part's posterior probability:
    weight[i] p[i] / (the sum over j of weight[j] p[j]).
    """
    probs = np.ascontiguousarray(probs / probs.max(axis=0))
    for _ in range(_MAX_ROUNDS):
        # einsum, since the sums of BLAS can depend on its number of threads.
        posteriors = weights * np.einsum("pt,t", probs, 1 / np.einsum("p,pt", weights, probs))
        previous, weights = weights, posteriors / posteriors.sum()
        yield weights
        if np.abs(weights - previous).max() < settled:
            return
