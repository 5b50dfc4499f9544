"""Mixes, against interpolation token by token."""

import gzip
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onegin
from onegin.query.language_model import engine_of
from tests.edit.small_models import LINES, by_backoff, models
from tests.edit.soundness import check_promise, check_sound, listing

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
# Each is a model, its weight, and whether to prune it before it is mixed.
DRAWN = st.lists(st.tuples(models(), st.integers(1, 9), st.booleans()), min_size=1, max_size=3)


def weighted_sum(parts, weights, tokens):
    return sum(
        weight * by_backoff(part, tokens)
        for part, weight in zip(parts, weights, strict=True)
        if tokens[-1] in part.vocab
    )


def token_probs(model, lines):
    """Without spelling: a mix spells by its own vocabulary, whatever its weights."""
    scores = [score for line in lines for score in model.explain(line)]
    return 10 ** np.array([score.log10_prob - score.spelling for score in scores])


def parts_and_weights(drawn):
    parts = [model.prune(threshold=0.01) if pruned else model for model, _, pruned in drawn]
    return parts, np.array([weight for _, weight, _ in drawn])


@settings(max_examples=70)
@given(DRAWN)
def test_a_mix_stores_weighted_sums_and_is_normalised(drawn):
    parts, weights = parts_and_weights(drawn)
    mixed = onegin.mix(parts, weights)
    assert mixed.order == max(part.order for part in parts)
    assert mixed.info()["weights"] == pytest.approx(weights / weights.sum())
    ngrams, union = listing(mixed), set().union(*map(listing, parts))
    assert ngrams.keys() >= union
    if not any(pruned for _, _, pruned in drawn):
        assert ngrams.keys() == union
    for tokens in union:
        expected = weighted_sum(parts, weights / weights.sum(), tokens)
        assert 10 ** ngrams[tokens][0] == pytest.approx(expected, rel=1e-5)
    check_sound(mixed)
    check_sound(mixed.prune(threshold=0.003))


@given(DRAWN)
def test_a_mix_does_not_depend_on_how_its_work_is_cut(drawn):
    parts, weights = parts_and_weights(drawn)
    whole = listing(onegin.mix(parts, weights))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("onegin.edit.interpolation.STEP", 3)
        patch.setattr("onegin.edit.part_reader.STEP", 3)
        assert listing(onegin.mix(parts, weights, threads=2)) == whole


@settings(max_examples=70)
@given(DRAWN, LINES)
def test_kenlm_scores_a_mix_alike(check_in_kenlm, drawn, lines):
    mixed = onegin.mix(*parts_and_weights(drawn))
    check_in_kenlm(mixed, lines)
    check_in_kenlm(mixed.prune(threshold=0.003), lines)


def test_many_parts_take_memory_for_their_own_ngrams_alone():
    texts = [[" ".join(f"the w{n}.{i}" for i in range(40))] for n in range(200)]
    parts = [onegin.train(text, 3, smoothing="witten-bell", threads=1) for text in texts]
    tracemalloc.start()
    try:
        mixed = onegin.mix(parts, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 300 * sum(mixed.info()["ngrams"])  # A state for each part would take 800 bytes.
    expected = weighted_sum(parts, [1 / 200] * 200, ["w7.1", "the", "w7.2"])
    assert mixed.prob("w7.2", ["w7.1", "the"]) == pytest.approx(expected, rel=1e-5)


def test_a_tiny_probability_is_not_lost_beside_a_large_one_of_the_suffix(tmp_path):
    (path := tmp_path / "m.arpa").write_text(
        "\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n-99 <s> 0\n-0.3 </s>\n-0.3 a 0.3\n\n"
        "\\2-grams:\n-25 a a\n\n\\end\\\n"
    )
    assert np.log10(onegin.mix([path] * 3).prob("a", "a")) == pytest.approx(-25)


@given(st.lists(models(), min_size=2, max_size=3), LINES)
def test_tuned_weights_are_the_likeliest(parts, lines):
    mixed = onegin.mix(parts, tune=["", *lines])
    weights = np.array(mixed.info()["weights"])
    words = [word for line in lines for word in [*line.split(), "</s>"]]
    known = set().union(*(part.vocab for part in parts))
    probs = np.array(
        [token_probs(p, lines) * [w in p.vocab or w not in known for w in words] for p in parts]
    )
    probs = probs[:, probs.any(axis=0)]
    # At the optimum, no part's direction raises the likelihood.
    assert (probs / (weights @ probs)).mean(axis=1).max() < 1.001
    for part, record in zip(parts, mixed.info()["parts"], strict=True):
        alone = part.evaluate(lines)
        assert (record["perplexity"] or np.inf) == pytest.approx(alone.perplexity)
        assert record["oov"] == alone.oov


def test_news_and_novels(data, tmp_path):
    def news(name):
        return gzip.decompress((data / f"ptb/{name}.txt.gz").read_bytes()).decode().splitlines()

    words = onegin.Tokenizer("words", lowercase=True, punctuation=False)
    sentences = onegin.read(data / "text/austen-emma.txt", split="sentences")
    novel = [line for sentence in sentences if (line := " ".join(words.tokenize(sentence)))]
    texts = news("train"), novel[:-1000]
    tune, test = news("valid")[:500] + novel[-1000:-500], news("test")[:500] + novel[-500:]
    vocab = list(onegin.train(texts[0] + texts[1], 1, min_count=2).vocab)
    parts = [onegin.train(text, vocab=vocab) for text in texts]

    mixed = onegin.mix(parts, tune=tune, threads=3)
    weights, ours = mixed.info()["weights"], mixed.evaluate(test).perplexity
    exact = np.exp(-np.log(weights @ np.array([token_probs(p, test) for p in parts])).mean())
    assert ours < min(part.evaluate(test).perplexity for part in parts)
    assert ours < 1.02 * exact
    for tokens, prob, _ in list(mixed.ngrams(2))[::500]:
        assert 10**prob == pytest.approx(weighted_sum(parts, weights, tokens), rel=1e-5)
    mixed.save(tmp_path / "three")
    onegin.mix(parts, tune=tune, threads=1).save(tmp_path / "one")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()
    assert onegin.load(tmp_path / "one").info()["weights"] == weights


def test_imported_models(imported):
    lines = imported.generate_many(20, seed=1, max_tokens=10)
    doubled = onegin.mix([imported, imported], [1, 2])
    assert doubled.score_many(lines) == pytest.approx(imported.score_many(lines), abs=1e-4)
    parts = [onegin.train([*lines[:5], "new words"]), imported]
    mixed = onegin.mix(parts)
    check_promise(mixed)
    for tokens, (prob, backoff) in list(listing(mixed).items())[:2000]:
        assert not np.isnan(backoff)
        if "<s>" not in tokens[1:] and "</s>" not in tokens[:-1]:
            assert 10**prob == pytest.approx(min(weighted_sum(parts, [0.5] * 2, tokens), 1), 1e-4)


def test_a_model_of_weight_zero_is_left_out():
    first, second = onegin.train(["a b"], 2), onegin.train(["c d"], 3)
    assert listing(onegin.mix([first, second], [1, 0])).keys() == listing(first).keys()


def test_tokenizers(tmp_path):
    lower = onegin.train(["A b"], tokenizer=onegin.Tokenizer(lowercase=True))
    onegin.train(["a b"]).save(tmp_path / "bare.arpa")
    mixed = onegin.mix([tmp_path / "bare.arpa", lower], tune=["A B"])
    assert mixed.tokenizer == lower.tokenizer
    assert [part["oov"] for part in mixed.info()["parts"]] == [0, 0]
    assert engine_of(onegin.mix([tmp_path / "bare.arpa"] * 2)).stored_tokenizer is None
    with pytest.raises(onegin.OneginError, match=r"model 2 has .*lowercase.* model 3 has a diff"):
        onegin.mix([tmp_path / "bare.arpa", lower, onegin.train(["a b"])])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "no models"),
        ({"models": "model.arpa"}, "a list of models, not str"),
        ({"models": [3, 4]}, "a model or its path"),
        ({"weights": 0.5}, "a list of weights, not float"),
        ({"weights": [0.5]}, "one weight for each"),
        ({"weights": [1.5, -0.5]}, "at least 0"),
        ({"weights": [1, np.nan]}, "at least 0"),
        ({"weights": [0, 0]}, "every weight is 0"),
        ({"weights": [1, 1], "tune": ["a"]}, "not both"),
        ({"tune": [""]}, "holds no text"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(onegin.OneginError, match=message):
        onegin.mix(**{"models": [onegin.train(["a b"])] * 2} | options)


def test_too_many_models_are_refused_before_any_is_opened():
    with pytest.raises(onegin.OneginError, match="2,001 models to mix, and the limit is 2,000"):
        onegin.mix(["absent.onegin"] * 2001)
