"""The next token: one probability, or the likeliest few."""

from typing import NamedTuple

import numpy as np

from onegin.query.backend import Backend, best_first, likeliest
from onegin.query.encoder import QueryEncoder, opened
from onegin.query.notebook import html_table
from onegin.query.short_contexts import Shares
from onegin.system.arrays import F64, U32
from onegin.text.ids import BOS_ID, MARKERS


class Prediction(NamedTuple):
    """A token that may come next, and its plain probability."""

    token: str
    prob: float


class Predictions(list[Prediction]):
    def _repr_html_(self) -> str:
        return html_table(["token", "probability"], [(token, f"{p:.4g}") for token, p in self])


def log_distribution(backend: Backend, history: U32) -> F64:
    """Each id's log10 probability after a context that a user gave, which may be a short one."""
    scores = backend.short_distribution(history)
    return backend.log_distribution(history) if scores is None else scores


def log_prob(backend: Backend, history: U32, *tokens: int) -> float:
    """Of these tokens, one after another."""
    if tokens[0] == BOS_ID:
        return -np.inf
    recent = history[max(len(history) - backend.context_length, 0) :]
    ids = np.append(opened(recent), np.array(tokens, np.uint32))
    scores, _ = backend.score_ids(ids)
    first = len(ids) - len(tokens)
    if ids[0] != BOS_ID:
        for at in range(first, min(len(ids), backend.context_length + 1)):
            scores[at] = backend.short_score(ids[1:at], int(ids[at]), scores[at])
    return float(scores[first:].sum())


def scores_after(backend: Backend, history: U32, words: U32) -> F64:
    """Each word's log10 probability after the history, with no correction for a short context."""
    ngrams = np.column_stack([np.tile(opened(history), (len(words), 1)), words])
    return backend.score_ids(ngrams.ravel())[0].reshape(ngrams.shape)[:, -1]


def _top_with(shares: Shares, backend: Backend, history: U32, count: int) -> tuple[U32, F64]:
    """The head of a short context's distribution, without the cost of the whole vocabulary."""
    ids, scores = backend.top(history, count)
    contenders = shares.words
    if len(ids) == count < len(contenders):
        # A word outside that head gets no more from the table than the last one in it does.
        to_beat = np.partition(shares.shares, -count)[-count]
        contenders = contenders[shares.shares + 10.0 ** (shares.log_rest + scores[-1]) >= to_beat]
    ids = np.union1d(ids, contenders)
    ids, scores = best_first(ids, shares.applied_at(ids, scores_after(backend, history, ids)))
    return ids[:count], scores[:count]


def predict(
    backend: Backend, encoder: QueryEncoder, history: U32, top: int, prefix: str
) -> Predictions:
    lexicon = backend.vocab.lexicon
    if prefix:
        spellings = encoder.splitter.word_starts(prefix)
        matching = np.logical_or.reduce([lexicon.starting_with(s.encode()) for s in spellings])
        matching[: len(MARKERS)] = False
        # Masking the others with minus infinity would be five times slower: ties stall a partition.
        if not len(candidates := np.flatnonzero(matching).astype(np.uint32)):
            return Predictions()
        places, scores = likeliest(log_distribution(backend, history)[candidates], top)
        ids = candidates[places]
    elif shares := backend.short_shares(history):
        ids, scores = _top_with(shares, backend, history, top)
    elif (short := backend.short_distribution(history)) is not None:
        ids, scores = likeliest(short, top)
    else:
        ids, scores = backend.top(history, top)
    return Predictions(map(Prediction, lexicon.words(ids), (10.0**scores).tolist()))
