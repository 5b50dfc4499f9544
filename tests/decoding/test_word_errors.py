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


@pytest.mark.parametrize(
    ("heard", "said", "expected"),
    [
        ("我们去背京", "我们去北京", (1, 5)),
        ("東京 へ 行く", "東京へ\u3000行く", (0, 5)),
        ("我用IPAD打", "我用 iPhone 打", (1, 4)),
        ("서울에 간다", "서울로 간다", (1, 2)),
    ],
)
def test_a_character_of_a_script_without_spaces_is_a_word(heard, said, expected):
    assert word_errors([heard], [said]) == expected


def test_a_curly_apostrophe_is_no_error_but_a_missing_one_is():
    assert word_errors(["IT'S ANNE'S", "its"], ["it’s Anne’s", "it’s"]) == (1, 3)
