import numpy as np
import pytest

import onegin
from onegin.estimate.smoothing.catalogue import METHODS

pytestmark = pytest.mark.filterwarnings("ignore:the model gives this text")


@pytest.mark.parametrize("bos", [False, True])
def test_distribution_is_prob_token_by_token(model, source, contexts, bos):
    for context in contexts:
        distribution = model.distribution(context, bos=bos)
        probs = [model.prob(token, context, bos=bos) for token in model.vocab]
        np.testing.assert_allclose(distribution, probs, rtol=1e-5)
        if source in METHODS:  # an imported model is taken as written
            assert distribution.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("top", [1, 3, 10, 10**9])
@pytest.mark.parametrize("prefix", ["", "w1", "l"])
def test_predict_is_the_sorted_head(model, contexts, top, prefix):
    for context in contexts:
        for bos in (False, True):
            pairs = zip(model.vocab, model.distribution(context, bos=bos), strict=True)
            possible = [(token, p) for token, p in pairs if p > 0 and token.startswith(prefix)]
            head = sorted(possible, key=lambda pair: -pair[1])[:top]
            found = model.predict(context, top=top, prefix=prefix, bos=bos)
            assert [each.token for each in found] == [token for token, _ in head]
            assert [each.prob for each in found] == pytest.approx([p for _, p in head])


def test_maximum_likelihood_answers_zero_with_a_hint():
    model = onegin.train(["a b", "b c"], 2, smoothing="mle")
    with pytest.warns(UserWarning, match="smoothing"):
        assert model.prob("c", "a") == 0
    assert model.score("a zork") == -np.inf
    assert model.evaluate(["a c"]).perplexity == np.inf
    assert model.predict("a") == [("b", 1)]
    assert model.prob("b", "zork") == pytest.approx(2 / 6)


@pytest.mark.filterwarnings("ignore:.*are unknown")
def test_unseen_contexts_and_words_give_numbers(model, source, contexts):
    sentences = [context[::-1] for context in contexts if context]
    result = model.evaluate(sentences)
    numbers = [*model.score_many(sentences), result.perplexity, result.perplexity_without_oov]
    assert result.oov == 1
    assert not np.isnan(numbers).any()
    assert np.isfinite(numbers).all() == (source != "mle")


@pytest.mark.parametrize("ask", [onegin.Model.evaluate, onegin.Model.score_many])
def test_over_a_third_unknown_gives_a_warning(tiny, tmp_path, recwarn, ask):
    tiny.save(tmp_path / "lower.arpa")
    model = onegin.load(tmp_path / "lower.arpa")
    ask(model, ["A b c"])
    assert not recwarn
    with pytest.warns(onegin.OneginWarning, match="40% of the tokens are unknown.*lower-cased"):
        ask(model, ["A b c", "B c"])


@pytest.mark.filterwarnings("ignore:the counts cannot give discounts")
@pytest.mark.parametrize("kind", ["words", "chars"])
def test_the_probability_of_several_tokens_is_their_product(kind):
    model = onegin.train(["She was happy.", "She was sad."], tokenizer=kind)
    whole, start = (model.score(text, eos=False) for text in ("She was happy.", "She was"))
    assert model.prob(" happy.", "She was", bos=True) == pytest.approx(10 ** (whole - start))
    assert model.prob("She was", bos=True) == pytest.approx(10**start)


def test_a_string_in_the_vocabulary_is_one_token():
    model = onegin.train([["in", "New York"]], smoothing="mle")
    assert model.prob("New York", "in") == 1
