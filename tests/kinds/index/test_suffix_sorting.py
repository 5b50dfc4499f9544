"""Induced sorting against Python's own sort of the suffixes."""

import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onegin.kinds.index.suffix_sorting import sort


def assert_sorted(ids):
    positions = sort(np.array(ids, np.uint32), np.bincount(ids)).positions
    assert list(positions) == sorted(range(len(ids)), key=lambda start: ids[start:])


def fibonacci_word(steps):
    """Its shorter text is another such word, so the sort recurses as deep as it can."""
    shorter, longer = [0], [0, 1]
    for _ in range(steps):
        shorter, longer = longer, longer + shorter
    return longer


def test_every_short_text():
    for size in range(1, 8):
        for ids in product(range(3), repeat=size):
            assert_sorted(ids)


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=9), min_size=1), st.randoms())
def test_texts_of_repeated_phrases(phrases, chance):
    assert_sorted([token for phrase in chance.choices(phrases, k=60) for token in phrase])


@pytest.mark.parametrize(
    "ids",
    [[3] * 500, [1, 0] * 250, [*range(500)], [*range(500, 0, -1)], fibonacci_word(13)],
    ids=["one token", "two in turn", "rising", "falling", "fibonacci"],
)
def test_regular_texts(ids):
    assert_sorted(ids)


def test_large_ids_with_gaps_between_them():
    assert_sorted(random.Random(0).choices([0, 255, 256, 2**16 - 1, 2**16, 2**21], k=600))
