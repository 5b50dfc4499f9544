"""Entropy pruning, against its definition and against SRILM."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onegin
from onegin.edit import context_probs, pruning
from onegin.edit.automaton import Automaton
from tests.edit.small_models import LINES, by_backoff, models
from tests.edit.soundness import check_promise, check_sound, listing
from tests.inside import table_of

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
METHODS = st.sampled_from(pruning.CONTEXT_PROBS)
THRESHOLDS = st.sampled_from([1e-4, 1e-2, 0.1])


def size_of(model):
    return sum(model.info()["ngrams"])


def share_of(model, share):
    """The size that keeps every unigram, and this share of the other n-grams."""
    return round(len(model.vocab) + share * (size_of(model) - len(model.vocab)))


@settings(max_examples=70)
@given(models(), st.floats(0, 1), METHODS)
def test_a_size_is_met_and_the_model_stays_normalised(model, share, method):
    before = listing(model)
    for again in (False, True):  # The second time, suffixes may be absent.
        size = share_of(model, share)
        model = model.prune(size=size, context_prob=method)
        assert size_of(model) == size
        check_sound(model)
        if not again:
            assert all(before[t][0] == prob for t, (prob, _) in listing(model).items())


@given(models(), THRESHOLDS, METHODS)
def test_a_threshold_keeps_the_model_normalised(model, threshold, method):
    check_sound(model.prune(threshold=threshold, context_prob=method))


@given(models(), THRESHOLDS, METHODS, LINES)
def test_kenlm_scores_alike_after_a_threshold(check_in_kenlm, model, threshold, method, lines):
    check_in_kenlm(model.prune(threshold=threshold, context_prob=method), lines)


@settings(max_examples=70)
@given(models(), st.floats(0, 1), METHODS, LINES)
def test_kenlm_scores_alike_after_a_size(check_in_kenlm, model, share, method, lines):
    for _ in range(2):  # The second time, suffixes may be absent.
        model = model.prune(size=share_of(model, share), context_prob=method)
        check_in_kenlm(model, lines)


@given(models())
def test_an_ngram_is_worth_the_divergence_that_its_loss_causes(model):
    worth = pruning._relative_entropies(table_of(model), "chain-rule", 1)[1][1:]
    ngrams = listing(model)
    for tokens, value in list(zip(ngrams, worth, strict=True))[len(model.vocab) :]:
        context = tokens[:-1]
        old, new = (
            np.array([by_backoff(model, (*history, word)) for word in model.vocab])
            for history in (context, context[1:])
        )
        kept = [(*context, word) in ngrams and word != tokens[-1] for word in model.vocab]
        lacking = ~np.array(kept)
        new = np.where(kept, old, new * old[lacking].sum() / new[lacking].sum())
        divergence = old[old > 0] @ np.log(old[old > 0] / new[old > 0])
        chain = math.prod(
            by_backoff(model, (*context[:k], "</s>" if word == "<s>" else word))
            for k, word in enumerate(context)
        )
        assert value == pytest.approx(chain * divergence, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("threshold", [0, 0.01])
def test_stationary_probabilities_are_those_of_the_markov_chain(monkeypatch, threshold):
    monkeypatch.setattr(context_probs, "_ROUNDS", 200)
    lines = ["a b a c", "b a c c a", "c b", "a b a b a c", "b"]
    model = onegin.train(lines, 4).prune(threshold=threshold)
    assert table_of(model).has_suffixes == (not threshold)
    shares = {("<s>",): 1.0}
    for _ in range(60):
        moved = {}
        for history, share in shares.items():
            for word, prob in zip(model.vocab, model.distribution(history), strict=True):
                after = ("<s>",) if word == "</s>" else (*history, word)[-3:]
                if prob:
                    moved[after] = moved.get(after, 0) + share * prob
        shares = moved
    excess = np.zeros(1 + size_of(model), np.float32)

    def note(part):
        excess[part.states] = part.prob - 10.0 ** part.log_backoff[part.owner] * part.lower

    probs = context_probs.stationary(Automaton(table_of(model).levels, 1, "", note), excess, 1)
    for context, prob in zip(listing(model), probs[1:], strict=False):
        expected = sum(s for h, s in shares.items() if h[-len(context) :] == context)
        assert prob == pytest.approx(expected, abs=1e-5), context


def test_it_keeps_the_ngrams_that_srilm_keeps(data, check_in_kenlm):
    folder = data / "estimated/republic"
    ours = onegin.load(folder / "srilm_katz.arpa.gz").prune(threshold=1e-5)
    theirs = onegin.load(folder / "srilm_katz_pruned_1e-5.arpa.gz")
    assert listing(ours).keys() == listing(theirs).keys()
    text = folder / "republic.txt.gz"
    assert ours.evaluate(text).perplexity == pytest.approx(theirs.evaluate(text).perplexity, 1e-5)
    check_promise(ours)
    check_in_kenlm(ours, ["the state is just", "and what of the soul"])


def test_kneser_ney_gets_the_better_estimate_whatever_the_threads(data, tmp_path):
    model, test = onegin.train(data / "ptb/valid.txt.gz", 4), data / "ptb/test.txt.gz"
    default = model.prune(size=15_000, threads=3)
    assert default.info()["entropy_pruning"] == {"size": 15_000, "context_prob": "stationary"}
    stolcke = model.prune(size=15_000, context_prob="chain-rule")
    assert default.evaluate(test).perplexity < 0.99 * stolcke.evaluate(test).perplexity
    default.save(tmp_path / "three")
    model.prune(size=15_000, threads=1).save(tmp_path / "one")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


@pytest.mark.parametrize("method", pruning.CONTEXT_PROBS)
def test_imported_models(imported, method):
    lines = imported.generate_many(20, seed=1, max_tokens=10)
    whole = imported.prune(threshold=0, context_prob=method)
    assert whole.score_many(lines) == pytest.approx(imported.score_many(lines), abs=1e-4)
    size = (size_of(imported) + len(imported.vocab)) // 2
    half = imported.prune(size=size, context_prob=method)
    assert size_of(half) == size
    assert not np.isnan(list(listing(half).values())).any()
    check_promise(half)


def test_a_nearly_certain_word_leaves_the_others_possible():
    model = onegin.train(
        ["the same line again"] * 3, 19, tokenizer="chars", smoothing="witten-bell"
    )
    sure = onegin.train(["abcdefghij"] * 2000, 10, tokenizer="chars", smoothing="witten-bell")
    for each, line in (model, "the same line agaim"), (sure, "abcdefghia"):
        assert each.prune(threshold=0).score(line) == pytest.approx(each.score(line), abs=0.01)
        assert onegin.mix([each, each]).score(line) == pytest.approx(each.score(line), abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a threshold"),
        ({"threshold": 1e-7, "size": 9}, "either a threshold"),
        ({"threshold": -1}, "threshold must be a number of at least 0"),
        ({"threshold": math.nan}, "threshold must be"),
        ({"size": 7.5}, "size must be a whole number"),
        ({"size": 4}, "below the model's 5 unigrams"),
        ({"size": 9, "context_prob": "katz"}, "Choose from chain-rule, stationary"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(onegin.OneginError, match=message):
        onegin.train(["a b"]).prune(**options)


def test_files_that_cannot_be_edited(data, tmp_path):
    path = tmp_path / "damaged"
    onegin.train(["a b c"]).save(path)
    path.write_bytes(path.read_bytes()[:-8] + b"\xff" * 8)
    for file, message in (path, "damaged"), (data / "kenlm-binary/carol_probing_bigram.bin", "be "):
        with pytest.raises(onegin.OneginError, match=message):
            onegin.load(file).prune(threshold=1e-5)
        with pytest.raises(onegin.OneginError, match=message):
            onegin.mix([file, file])
