"""The long run of a model, against a chain over whole histories that is solved directly."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin.cli.demo import builtin_text
from onegin.table import markov_chain

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

texts = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=6)


def solved(model):
    """Each token's share, and the entropy rate."""
    vocab, room = list(model.vocab), model.order - 1
    words = [token for token in vocab if token not in ("<s>", "</s>")]
    opening = [("<s>", *rest) for size in range(room) for rest in product(words, repeat=size)]
    states = [*opening, *product(words, repeat=room)]
    rows = np.array([model.distribution(state) for state in states])
    matrix = np.zeros((len(states), len(states)))
    for at, state in enumerate(states):
        for token, prob in zip(vocab, rows[at], strict=True):
            after = (*state, token)[len(state) + 1 - min(room, len(state) + 1) :]
            matrix[at, 0 if token in ("<s>", "</s>") else states.index(after)] += prob
    equations = np.vstack([matrix.T - np.eye(len(states)), np.ones(len(states))])
    mass = np.linalg.lstsq(equations, np.eye(len(states) + 1)[-1], rcond=None)[0]
    bits = -(rows * np.log2(np.where(rows > 0, rows, 1))).sum(axis=1)
    return mass @ rows, mass @ bits


@pytest.mark.parametrize("few_states", [0, 600], ids=["stepping", "squaring"])
@given(
    text=texts,
    order=st.integers(1, 4),
    smoothing=st.sampled_from(["mle", "add-k", "witten-bell", "kneser-ney", "katz"]),
)
def test_it_equals_the_direct_solution(few_states, text, order, smoothing):
    model = onegin.train(text, order, smoothing=smoothing)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markov_chain, "_FEW_STATES", few_states)
        shares, rate = solved(model)
        assert model.stationary() == pytest.approx(shares, abs=1e-4)
        assert model.entropy_rate() == pytest.approx(rate, abs=1e-4)


def test_a_pruned_model_lacks_suffixes_and_still_agrees():
    rng = np.random.default_rng(1)
    text = [rng.choice(list("abc"), rng.integers(1, 9), p=[0.6, 0.3, 0.1]) for _ in range(60)]
    model = onegin.train(text, 4, smoothing="witten-bell").prune(size=30)
    shares, rate = solved(model)
    assert model.stationary() == pytest.approx(shares, abs=1e-4)
    assert model.entropy_rate() == pytest.approx(rate, abs=1e-4)


def test_an_unsmoothed_model_gives_back_its_texts_own_figures():
    text = builtin_text()[:300]
    model = onegin.train(text, 3, smoothing="mle")
    result = model.evaluate(text)
    assert model.entropy_rate() == pytest.approx(result.bits_per_token, rel=1e-4)
    assert model.stationary()[2] == pytest.approx(result.sentences / result.tokens, rel=1e-4)


def chain(*sequences):
    return onegin.train(sequences, 2, smoothing="mle", bos=False, eos=False)


@pytest.mark.parametrize("states", [2, 400])
def test_a_cycle_spends_as_long_in_each_state(states):
    model = chain([*range(states), 0])
    assert model.stationary()[3:] == pytest.approx(1 / states)
    assert model.entropy_rate() == 0


def test_a_chain_that_seldom_switches_is_still_exact():
    model = chain(["a"] * 30_000 + ["b"] * 10_000 + ["a"])
    assert model.stationary()[3:] == pytest.approx([0.75, 0.25], abs=1e-3)


def test_a_trap_takes_all_the_mass():
    model = chain(list("aababccc"))
    assert model.stationary()[model.vocab.index("c")] == pytest.approx(1)


@pytest.mark.parametrize("size", [2, 1000])
def test_parts_that_never_meet_have_no_single_answer(size):
    steps = np.random.default_rng(1).integers(size, size=20 * size)
    model = chain(steps, steps + size)
    for ask in (model.stationary, model.entropy_rate):
        with pytest.raises(onegin.OneginError, match="no single stationary distribution"):
            ask()


def test_stupid_backoff_is_no_chain():
    with pytest.raises(onegin.OneginError, match="stupid"):
        onegin.train(["a b"], 2, smoothing="stupid-backoff").stationary()


def test_too_large_a_model_is_refused(monkeypatch):
    monkeypatch.setattr(markov_chain, "MAX_NGRAMS", 5)
    with pytest.raises(onegin.OneginError, match="at most 5"):
        onegin.train(["a b c"], 2).stationary()
