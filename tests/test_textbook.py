"""The textbook's definition of a language model, and its examples.

A model of Markov order k gives each context of k tokens a distribution over the vocabulary and
the end marker. A sentence gets the product of those over its tokens and that marker.
"""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import onegin
from onegin import BOS, EOS, UNK
from tests.reference import METHODS_AND_FORMS

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
every_form = pytest.mark.parametrize(("smoothing", "interpolate"), METHODS_AND_FORMS)
cut_or_not = pytest.mark.parametrize("prune", [(), (0, 1, 1)], ids=["whole", "cut"])

TEXT = [tuple(sentence) for sentence in ["a", "b", "a", "ab", "ba", "ab", "aab", "abab", "b"]]
WORDS = ["a", "b", UNK]


def sentences_up_to(length):
    return [s for n in range(length + 1) for s in itertools.product(WORDS, repeat=n)]


def padded_ngrams(sentence, k):
    tokens = (*[BOS] * k, *sentence, EOS)
    return [tokens[i : i + k + 1] for i in range(len(sentence) + 1)]


@pytest.mark.parametrize("k", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("added", [0, 1, Fraction(1, 4)], ids=["mle", "laplace", "add-a-quarter"])
def test_k_start_pads_give_the_same_sentence_probabilities(k, added):
    ngrams = Counter(ngram for sentence in TEXT for ngram in padded_ngrams(sentence, k))
    contexts = Counter(ngram[:-1] for ngram in ngrams.elements())

    def probability(ngram):
        kept = ngrams[ngram] + added
        return kept and Fraction(kept) / (contexts[ngram[:-1]] + added * len([*WORDS, EOS]))

    options = {"smoothing": "add-k", "k": float(added)} if added else {"smoothing": "mle"}
    sentences = sentences_up_to(4)
    found = 10 ** onegin.train(TEXT, k + 1, **options).score_many(sentences)
    wanted = [float(math.prod(map(probability, padded_ngrams(s, k)))) for s in sentences]
    np.testing.assert_allclose(found, wanted, rtol=1e-5)


@every_form
def test_a_sentence_is_the_product_over_its_tokens_and_the_end_marker(smoothing, interpolate):
    model = onegin.train(TEXT, 3, smoothing=smoothing, interpolate=interpolate)
    for sentence in sentences_up_to(3):
        tokens = (BOS, *sentence, EOS)
        factors = [model.prob(tokens[i], tokens[max(i - 2, 0) : i]) for i in range(1, len(tokens))]
        assert 10 ** model.score(sentence) == pytest.approx(math.prod(factors), rel=1e-5)


@every_form
@cut_or_not
def test_every_context_seen_or_not_has_a_distribution(smoothing, interpolate, prune):
    model = onegin.train(TEXT, 3, smoothing=smoothing, interpolate=interpolate, prune=prune)
    for context in itertools.product([BOS, *WORDS, "new"], [*WORDS, "new"]):
        assert sum(model.prob(token, context) for token in [*WORDS, EOS]) == pytest.approx(1)


@every_form
@cut_or_not
def test_the_probabilities_of_all_sentences_approach_1(smoothing, interpolate, prune):
    model = onegin.train(TEXT, 3, smoothing=smoothing, interpolate=interpolate, prune=prune)
    ended, going_on, totals = 0.0, {(BOS,): 1.0}, []
    # Long sentences are too many to list, so the beginnings that end alike are followed as one.
    for _ in range(100):
        ended += sum(p * model.prob(EOS, context) for context, p in going_on.items())
        totals.append(ended)
        longer = Counter()
        for context, p in going_on.items():
            for word in WORDS * (p > 1e-8):
                longer[context[-1], word] += p * model.prob(word, context)
        going_on = longer
    assert (10 ** model.score_many(sentences_up_to(5))).sum() == pytest.approx(totals[5], abs=1e-5)
    assert totals[1] < totals[5] < totals[-1] == pytest.approx(1, abs=1e-5)


def test_a_sentence_beats_its_shuffle_which_beats_gibberish(data):
    words = onegin.Tokenizer("words", lowercase=True)
    model = onegin.train(data / "text/tinyshakespeare.txt", tokenizer=words)
    sentence, chance = ["the", "cat", "sat", "on", "the", "mat"], random.Random(0)
    shuffle = np.median(model.score_many([chance.sample(sentence, 6) for _ in range(25)]))
    # All have six tokens, so the totals compare as the scores per token do.
    assert model.score(sentence) > shuffle > model.score("xq zvb kjw pfft grk wug")


def test_e_is_the_likeliest_character_after_th(data):
    model = onegin.train(data / "text/tinyshakespeare.txt", tokenizer="chars")
    assert model.predict("th", top=1)[0].token == "e"


def test_angeles_follows_los_and_opens_no_sentence(data):
    model = onegin.train(data / "ptb/train.txt.gz")
    assert model.prob("angeles", "los") > 10_000 * model.prob("angeles", bos=True) > 0


def test_markovs_count_of_1913(data):
    """Markov found 8,638 vowels in 20,000 letters, and 0.128 for a vowel after a vowel."""
    poem = (data / "text/onegin_opening.txt").read_text("utf-8")
    letters = [c for c in poem[poem.index("Мой дядя") :].lower() if "а" <= c <= "я" or c == "ё"]
    kinds = ["V" if c in "аеёийоуыэюя" else "C" for c in letters if c not in "ъь"][:20_000]
    model = onegin.train(["".join(kinds)], 2, smoothing="mle", tokenizer="chars")
    assert round(model.prob("V") * 20_001) == 8_640  # in this edition; the one more is </s>
    assert model.prob("V", "V") == pytest.approx(0.1285, abs=1e-4)
