import pytest

from onegin.decoding.word_errors import word_errors


@pytest.mark.parametrize(
    ("heard", "errors"),
    [("THE  CAT SAT", 0), ("the bat sat", 1), ("cat sat down", 2), ("thecat sat", 2), ("", 3)],
)
def test_substitutions_deletions_and_insertions(heard, errors):
    assert word_errors([heard], ["the cat sat"]) == (errors, 3)


def test_the_rate_is_over_all_the_words():
    assert word_errors(["a", "b c d"], ["x", "b c d"]).rate == 1 / 4
    assert word_errors(["a"], [""]).rate is None


def test_a_curly_apostrophe_is_no_error_but_a_missing_one_is():
    assert word_errors(["IT'S ANNE'S", "its"], ["it’s Anne’s", "it’s"]) == (1, 3)
