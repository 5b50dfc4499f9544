"""How likely each context is, by state: two estimates that need nothing but the model."""

from collections.abc import Iterator

import numpy as np

from onegin.arrays import F32, F64, I64
from onegin.edit.automaton import ROOT, STEP, Automaton, plain, predicted, shifted
from onegin.parallel import spans
from onegin.table import _trie
from onegin.text.ids import BOS_ID, EOS_ID

_ROUNDS = 8  # more change a pruned 5-gram's perplexity by well under 1%


def by_chain_rule(model: Automaton) -> F64:
    """Stolcke's estimate: p(a b c) = p(a) p(b | a) p(c | a b), with p(</s>) for a leading <s>."""
    probs = np.ones(len(model.total))
    for order, level in enumerate(model.levels[:-1], 1):
        for span, states, contexts in pieces(model, order):
            probs[states] = probs.take(contexts) * predicted(level.prob[span], level.word[span])
        if order == 1:
            probs[model.starts[1] + BOS_ID] = probs[model.starts[1] + EOS_ID]
    return probs


def stationary(model: Automaton, excess: F32) -> F64:
    """How often each context ends the history in the model's own text, by power iteration.

    The chain rule starts from the lower orders, which in Kneser-Ney do not say how common a word
    is. Each round here moves the text on by one token, predicted from its whole history.
    `excess` is, by state, what an n-gram's probability has above that of backing off.
    """
    probs = by_chain_rule(model)
    for _ in range(_ROUNDS):
        _restart_sentences(model, probs)
        probs = _after_one_token(model, _arrivals(model, probs), excess)
    _restart_sentences(model, probs)
    return probs


def pieces(model: Automaton, order: int) -> Iterator[tuple[slice, slice, I64]]:
    """Runs of one order's n-grams: their places in it, their states and their contexts' states."""
    for span in spans(len(model.levels[order - 1].word), STEP):
        contexts = np.full(span.stop - span.start, ROOT)
        if order > 1:
            contexts = _trie.parents(model.levels[order - 2].children, span.start, span.stop)
        yield span, shifted(span, model.starts[order]), contexts + model.starts[order - 1]


def _restart_sentences(model: Automaton, probs: F64) -> None:
    probs[model.starts[1] + BOS_ID] = probs[model.starts[1] + EOS_ID]
    for order, level in enumerate(model.levels[:-1], 1):
        probs[model.states(order)][level.word == EOS_ID] = 0
    probs /= float(probs[model.states(1)].sum()) or 1.0
    probs[ROOT] = 1


def _arrivals(model: Automaton, probs: F64) -> F64:
    """The weight on each context's own n-grams: of being the longest, or being backed off to."""
    arrivals = probs.copy()
    for order in range(model.order - 1, 0, -1):
        backoff = model.levels[order - 1].backoff
        for span in spans(len(backoff), STEP):
            states = shifted(span, model.starts[order])
            passed = arrivals[states] * plain(backoff[span])
            np.add.at(arrivals, model.link[states], passed - probs[states])
    return np.maximum(arrivals, 0, out=arrivals)


def _after_one_token(model: Automaton, arrivals: F64, excess: F32) -> F64:
    """An n-gram has its own probability, and the excess of all the longer ones that end in it."""
    probs = np.zeros(len(arrivals))
    for order in range(model.order, 0, -1):
        level = model.levels[order - 1]
        for span, states, contexts in pieces(model, order):
            weight = arrivals.take(contexts)
            gain = weight * excess[states]
            if order < model.order:
                gain += probs[states]
                probs[states] += weight * predicted(level.prob[span], level.word[span])
            np.add.at(probs, model.link[states], gain)
    return np.maximum(probs, 0, out=probs)
