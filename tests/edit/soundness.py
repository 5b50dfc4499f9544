"""Ways to look at all that a small model holds, and what must be true of it after any edit."""

import itertools

import pytest

from tests.inside import table_of


def listing(model):
    return {
        tokens: (prob, backoff)
        for order in range(1, model.order + 1)
        for tokens, prob, backoff in model.ngrams(order)
    }


def contexts(model):
    """Every stored context, and every other one of up to two tokens."""
    stored = [tokens for tokens in listing(model) if len(tokens) < model.order]
    words = list(model.vocab)[:8]
    every = {(), *stored, *itertools.product(words, repeat=2)}
    return sorted(context for context in every if "<s>" not in context[1:])


def check_promise(model):
    ngrams = listing(model)
    assert table_of(model).has_suffixes == all(t[1:] in ngrams for t in ngrams if len(t) > 1)


def check_sound(model):
    for context in contexts(model):
        assert model.distribution(context).sum() == pytest.approx(1, abs=1e-5), context
    check_promise(model)
