import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onegin.table.codebooks import codebook


def rounded(weights, size):
    weights = np.array(weights, np.float32)
    book = codebook(weights, size)
    assert len(book.values) <= size
    return book.values[book.codes(weights)]


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=17, max_size=80))
def test_order_signs_zeros_and_infinities_survive(weights):
    weights = np.sort(np.array([*weights, 0, -np.inf, -1e-30, -99, -99.01], np.float32))
    result = rounded(weights, 16)
    assert (result[1:] >= result[:-1]).all()
    assert np.array_equal(np.sign(result), np.sign(weights))
    assert np.array_equal(np.isinf(result), np.isinf(weights))
    assert np.array_equal(result == -99, weights == -99)
    assert np.array_equal(rounded(result, 16), result)


def test_a_cell_stands_for_the_mean_of_its_n_grams():
    assert rounded([-9, -8, -8, -8, -2, -1], 2).tolist() == [-33 / 4] * 4 + [-3 / 2] * 2


def test_outliers_cost_the_others_no_precision():
    weights = np.append([-3e38, -100, -99], np.random.default_rng(0).uniform(-6, -1, 20_000))
    result = rounded(weights, 256)
    assert result[:3] == pytest.approx(weights[:3])
    assert np.abs(result - weights)[3:].max() < 5 / 200
