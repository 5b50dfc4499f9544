"""An ensemble is a whole language model, and a better one than its n-gram part."""

import pickle
import random
import warnings

import numpy as np
import pytest

import onegin
from onegin.kinds.ensemble import assembling
from onegin.text.tokenize.splitter import FIRST_RULES
from onegin.text.tokenize.tokenizer import with_rules

SLOTS = [("the", 3), ("big", 12), ("cat", 25), ("saw", 15), ("a", 3), ("hat", 25)]


def sentences(count, seed):
    chance = random.Random(seed)
    return [
        " ".join(f"{word}{chance.randrange(n)}" for word, n in SLOTS if chance.random() < 0.9)
        for _ in range(count)
    ]


TRAIN, VALID, TEST = sentences(300, 1), sentences(200, 2), sentences(100, 3)
CONTEXTS = ["", "<s>", "<s> the0", "the0 big1 cat2 saw3 a0", "zebra cat2", "hat1 hat1 hat1"]


@pytest.fixture(scope="module")
def model():
    return onegin.ensemble(TRAIN, tune=VALID)


@pytest.mark.parametrize("context", CONTEXTS)
def test_it_sums_to_one_and_scores_as_it_predicts(model, context):
    probs = model.distribution(context)
    assert probs.sum() == pytest.approx(1, abs=1e-5)
    each = [model.prob(token, context) for token in model.vocab]
    assert each == pytest.approx(probs, rel=1e-4)
    assert model.predict(context)[0].prob == pytest.approx(probs.max())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (["a"], {}),
        (["a b", "b a"], {"order": 2, "classes": [1, 1, 50]}),
        (["a b c", "c a"] * 20, {"order": 10, "classes": []}),
        (TRAIN, {"order": 3, "tokenizer": "chars"}),
        (TRAIN, {"order": 4, "min_count": 12}),
        (TRAIN, {"order": 3, "vocab": ["the0", "cat1", "unseen", "absent"], "classes": [2]}),
    ],
)
def test_any_text_gives_every_token_some_probability(text, options):
    probs = onegin.ensemble(text, **options).distribution(text[0], bos=True)
    assert probs.sum() == pytest.approx(1, abs=1e-5)
    assert np.flatnonzero(probs <= 0).tolist() == [1]  # <s>


def test_it_beats_the_plain_model_with_or_without_held_out_text(model):
    with warnings.catch_warnings(action="ignore"):
        plain = onegin.train(TRAIN, 5).evaluate(TEST).perplexity
    assert model.evaluate(TEST).perplexity < 0.8 * plain
    assert onegin.ensemble(TRAIN).evaluate(TEST).perplexity < 0.8 * plain


@pytest.mark.parametrize(("tokenizer", "lines"), [("words", 500), ("chars", 200)])
def test_it_beats_the_plain_model_on_a_little_prose(data, tokenizer, lines):
    text = list(onegin.read(data / "text" / "austen-emma.txt"))
    train, test = text[:lines], text[-300:]
    with warnings.catch_warnings(action="ignore"):
        plain = onegin.train(train, 5, tokenizer=tokenizer).evaluate(test)
    mixed = onegin.ensemble(train, tokenizer=tokenizer).evaluate(test)
    assert mixed.perplexity < plain.perplexity


def test_the_users_own_classes_share_their_counts():
    classes = {f"{word}{i}": word for word, n in SLOTS for i in range(n)}
    own = onegin.ensemble(TRAIN, 3, classes=[classes], tune=VALID)
    none = onegin.ensemble(TRAIN, 3, classes=[], tune=VALID)
    assert own.info()["classes"] == [len(SLOTS)]
    assert own.evaluate(TEST).perplexity < 0.9 * none.evaluate(TEST).perplexity


def test_a_score_is_the_same_alone_and_in_a_long_text(model, monkeypatch):
    monkeypatch.setattr("onegin.kinds.ensemble.mixture._STEP", 50)
    assert model.score_many(TEST) == pytest.approx([model.score(line) for line in TEST], abs=1e-9)


def test_explain_gives_each_parts_share(model):
    scores = model.explain("the0 zebra cat2")
    assert sum(score.log10_prob for score in scores) == pytest.approx(
        model.score("the0 zebra cat2")
    )
    assert scores[1].spelling < 0
    for score in scores:
        names, shares = zip(*score.shares, strict=True)
        assert set(names) == set(model.info()["weights"])
        assert sum(shares) == pytest.approx(1)
        assert list(shares) == sorted(shares, reverse=True)
    assert "largest shares" in scores._repr_html_()
    assert scores[0].ngram == ("<s>", "the0")


def test_it_generates_chooses_and_adapts(model):
    assert set(model.generate("the0 big1", seed=1).split()) > {"the0", "big1"}
    assert model.choose(["the0 big1", ["cat2", "the1"], "saw3"])[0].picks[1] == "cat2"
    adapted = onegin.adapt(model)
    assert adapted.distribution("the0 big1").sum() == pytest.approx(1, abs=1e-5)
    assert adapted.score_many(TEST[:1] * 20).sum() > model.score_many(TEST[:1] * 20).sum()


@pytest.mark.usefixtures("always_mapped")
@pytest.mark.parametrize("adapt", [False, True])
def test_a_file_and_a_pickle_give_the_same_scores(model, tmp_path, adapt):
    model = onegin.adapt(model) if adapt else model
    model.save(tmp_path / "model.onegin")
    loaded = onegin.load(tmp_path / "model.onegin")
    assert type(loaded) is type(model)
    for copy in loaded, pickle.loads(pickle.dumps(loaded)):
        assert copy.score_many(TEST).tolist() == model.score_many(TEST).tolist()


def test_the_bytes_do_not_depend_on_the_threads(tmp_path):
    for threads in 1, 3:
        onegin.ensemble(TRAIN, threads=threads).save(tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_arpa_cannot_hold_it(model, tmp_path):
    with pytest.raises(onegin.OneginError, match="cannot be ARPA"):
        model.save(tmp_path / "model.arpa")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 1}, "from 2 to 10"),
        ({"classes": 100}, "in a list"),
        ({"classes": {"the0": 1}}, "in a list"),
        ({"classes": [0]}, "classes must be a whole number"),
        ({"classes": [2] * 9}, "at most 8"),
        ({"classes": [{"zebra": 1}]}, "no word of the vocabulary"),
        ({"classes": [{"noun": ["cat1"]}]}, "from a word to the name or number"),
        ({"tune": [""]}, "no text to tune on"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(onegin.OneginError, match=message):
        onegin.ensemble(TRAIN, **options)


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(assembling, "MAX_TOKENS", 1000)
    with pytest.raises(onegin.OneginError, match="more than the 1,000 tokens"):
        onegin.ensemble(TRAIN)


@pytest.mark.parametrize("learn", [onegin.train, onegin.ensemble, onegin.word_classes])
def test_stray_markers_get_one_warning_as_in_training(learn):
    # Only the tokenizer of an older model drops them. A new one ends the sentence there.
    tokenizer = with_rules(onegin.Tokenizer(), FIRST_RULES)
    with pytest.warns(onegin.OneginWarning) as issued:
        learn([*TRAIN, "the0 <s> cat1", "the1 </s> cat2"], tokenizer=tokenizer)
    assert sum("dropped 2 <s> or </s>" in str(each.message) for each in issued) == 1


def test_little_text_to_tune_on_gets_a_warning():
    with pytest.warns(onegin.OneginWarning, match="little text to tune on"):
        onegin.ensemble(TRAIN, 2, tune=VALID[:5])
