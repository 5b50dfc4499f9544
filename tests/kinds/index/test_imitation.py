"""`Index.imitate`, held to checks that are written here from the definitions."""

import random
import re
from collections import Counter

import pytest

import onegin
from onegin.kinds.index.pairing import Pairing

LINES = ["My old cat sat on the red mat.", "A big dog sat on his (new) bed!"]
CROSSED = ["My old cat sat on his (new) bed!", "A big dog sat on the red mat."]


def ngrams(sentences, n):
    return {tuple(s[i : i + n]) for s in sentences for i in range(len(s) - n + 1)}


def marked(sentences):
    return [["<s>", *sentence.split(), "</s>"] for sentence in sentences]


@pytest.fixture(scope="module")
def emma(data):
    sentences = list(onegin.read(data / "text/austen-emma.txt"))
    return sentences, onegin.index(sentences)


def test_sentences_from_a_novel_are_whole_paired_and_new(emma):
    sentences, index = emma
    made = index.imitate(1000, seed=1)
    assert len(set(made)) == 1000
    assert ngrams(marked(made), 3) <= ngrams(marked(sentences), 3)
    for text in made:
        assert text.count('"') % 2 == 0
        assert text.count("(") == text.count(")")
        assert re.search(r"""[.!?]["')_]*(--)?["']?$""", text)
        words = text.split()
        run = min(len(words) * 7 // 10, 15) + 1
        assert not any(index.count(list(ngram)) for ngram in ngrams([words], run))


def test_most_words_that_occur_once_give_a_sentence(emma):
    sentences, index = emma
    counts = Counter(re.findall(r"[A-Za-z0-9']+", " ".join(sentences)))
    once = [word for word, count in counts.items() if count == 1 and word.isalpha()]
    found = []
    for word in random.Random(1).sample(once, 50):
        try:
            [text] = index.imitate(contains=word, max_chars=280, seed=1)
        except onegin.OneginError:
            continue
        found.append(word in text and len(text) <= 280)
    assert all(found)
    assert len(found) >= 45


def test_a_seed_fixes_the_text(emma):
    _, index = emma
    assert index.imitate(5, seed=1) == index.imitate(5, seed=1) != index.imitate(5, seed=2)


@pytest.mark.parametrize("tokenizer", ["whitespace", "words"])
@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"prompt": "My old"}, 0),
        ({"contains": "new"}, 0),
        ({"contains": "red mat"}, 1),
        ({"ends_with": "bed"}, 0),
        ({"ends_with": "red mat."}, 1),
        ({"prompt": "A", "contains": "dog", "ends_with": "mat"}, 1),
        ({"max_chars": 29}, 1),
    ],
)
def test_limits(tokenizer, limits, expected):
    index = onegin.index(LINES, tokenizer=tokenizer)
    original = tokenizer == "whitespace"  # With marks as tokens, over 70% of one is copied.
    made = {index.imitate(seed=seed, original=original, **limits)[0] for seed in range(20)}
    assert made - set(LINES) == {CROSSED[expected]}


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"count": 3}, "only 2 of 3 sentences.*repeated an earlier"),
        ({"order": 4}, "copied the text .try a lower order"),
        ({"max_chars": 5}, "ran past max_chars=5"),
        ({"min_tokens": 20}, "short of min_tokens=20"),
        ({"contains": "ca"}, "contains: the text does not have 'ca'"),
        ({"contains": " "}, "contains has no tokens"),
        ({"ends_with": "cat"}, "no sentence of the text ends with 'cat'"),
        ({"prompt": "old"}, "can begin with 'old'"),
        ({"prompt": "My", "contains": "dog"}, "could not join .*contains"),
        ({"order": 1}, "order"),
    ],
)
def test_it_says_which_limit_failed(limits, message):
    with pytest.raises(onegin.OneginError, match=message):
        onegin.index(LINES).imitate(seed=1, **limits)


def test_english_words_within_chinese_stay_whole():
    index = onegin.index(["我用marina写的字。", "他用karin写的书。"], tokenizer="chars")
    made = {index.imitate(seed=seed)[0] for seed in range(20)}
    assert made == {"我用marina写的书。", "他用karin写的字。"}


def test_of_characters_only_the_whole_must_be_new():
    index = onegin.index(["marina", "karin"], tokenizer="chars")
    assert sorted(index.imitate(2, seed=1)) == ["karina", "marin"]


@pytest.mark.parametrize(
    "text",
    [
        '"Yes," said he,--"it is (I think) so."',
        "'Tis the Westons' house, isn't it?",
        "‘I don’t know,’ she said.",
        "«Он сказал: „нет“», – и ушел.",
        '他说"你好"，又说：「再见」。',
        "see you :) or not :-(",
    ],
)
def test_marks_that_pair(text):
    assert Pairing([text]).outside(text) is not None


@pytest.mark.parametrize(
    "text",
    ['"Yes, he said.', 'Yes," he said, "no.', '"Yes, "no."', "a (b] c", "a) (b", "'Go on", "《书"],
)
def test_marks_that_do_not(text):
    assert Pairing([]).outside(text) is None


@pytest.mark.parametrize("text", ["»Ja«, sagte er.", "”Ja”, sa han.", "привет))) как дела)"])
def test_marks_pair_in_the_authors_style(text):
    assert Pairing([]).outside(text) is None
    assert Pairing([text]).outside(text) is not None
