"""Hypothesis strategies for tiny models of every kind."""

from hypothesis import strategies as st

import onegin
from tests.reference import METHODS_AND_FORMS


def lines_over(words):
    line = st.lists(st.sampled_from(words), min_size=1, max_size=7).map(" ".join)
    return st.lists(line, min_size=1, max_size=8)


LINES = lines_over([*"abcdez", "<unk>"])


@st.composite
def models(draw):
    words = draw(st.sampled_from(["ab", "abc", "cde", ["a", "d", "<unk>"]]))
    smoothing, interpolate = draw(st.sampled_from(METHODS_AND_FORMS))
    order = draw(st.sampled_from([3, 4, 5, 2, 1]))
    return onegin.train(
        draw(lines_over(words)), order, smoothing=smoothing, interpolate=interpolate
    )
