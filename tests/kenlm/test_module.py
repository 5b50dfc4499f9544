"""onegin.kenlm answers as the kenlm module does."""

import copy
import itertools
import operator
import os
import pickle
import random
import sys

import pytest

import onegin
from onegin import kenlm
from onegin.kenlm import module as model_module


@pytest.fixture(scope="module", params=["arpa", "onegin", "probing", "trie"])
def pair(request, arpa, theirs, real_kenlm):
    path = arpa.with_suffix(f".{request.param}")
    if request.param == "onegin":
        onegin.load(arpa).save(path)
    elif request.param != "arpa":
        theirs("build_binary", "-S", "50M", request.param, arpa, path)
    return kenlm.Model(path), real_kenlm.Model(str(arpa))


@pytest.fixture(scope="module")
def model(arpa):
    return kenlm.Model(arpa)


@pytest.fixture(scope="module")
def sentences(lines):
    rng = random.Random(0)
    odd = ["<s>", "</s>", "<unk>", "<SOS>", "zzz", "é\u00a0x", "\t", "\n", "\r", "\v", "\x1c"]
    chosen = [line.split() for line in lines[7700:8300]]
    for words in chosen[::3]:
        words.insert(rng.randint(0, len(words)), rng.choice(odd))
    long = " ".join(lines[:150])
    return [*map(" ".join, chosen), long, f"{long} <s> First", "<s> <s>", "a " * 1021, "a " * 1022]


def walk(module, model, words, bos=True):
    """Each word's full score, and the state after it."""
    state = module.State()
    (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
    for word in words:
        before, state = state, module.State()
        full = model.BaseFullScore(before, word, state)
        assert model.BaseScore(before, word, module.State()) == full.log_prob
        yield (full.log_prob, full.ngram_length, full.oov), state


def assert_same(found, expected):
    found, expected = list(found), list(expected)
    assert [row[1:] for row in found] == [row[1:] for row in expected]
    assert all(abs(a[0] - b[0]) < 1e-5 for a, b in zip(found, expected, strict=True))


def test_sentences(pair, sentences):
    ours, real = pair
    for sentence, (bos, eos) in zip(sentences, itertools.cycle([(1, 1), (0, 1), (1, 0), (0, 0)])):
        assert_same(ours.full_scores(sentence, bos, eos), real.full_scores(sentence, bos, eos))
        expected = real.score(sentence, bos=bos, eos=eos)
        assert ours.score(sentence, bos=bos, eos=eos) == pytest.approx(expected, rel=2e-5)
        assert ours.perplexity(sentence.encode()) == pytest.approx(real.perplexity(sentence), 2e-4)


@pytest.mark.parametrize("bos", [True, False])
def test_states_score_and_merge_as_kenlms_do(pair, sentences, real_kenlm, bos):
    results = []
    for module, model in zip((kenlm, real_kenlm), pair, strict=True):
        words = ([word.decode() for word in line.encode().split()] for line in sentences)
        steps = [step for each in words for step in walk(module, model, each, bos)]
        first_equal = {}
        merged = [first_equal.setdefault(state, i) for i, (_, state) in enumerate(steps)]
        results.append(([score for score, _ in steps], merged))
    assert_same(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]


def test_the_rest_of_the_surface(pair, real_kenlm):
    ours, real = pair
    for word in ("the", b"the", "<s>", "</s>", "<unk>", "zzz", "", "the the"):
        assert (word in ours) == (word in real)
    assert ours.order == real.order
    assert ours
    for name in set(kenlm.__all__) - {"install"}:
        public = {key for key in dir(getattr(real_kenlm, name)) if not key.startswith("_")}
        assert public <= set(dir(ours if name.endswith("Model") else getattr(kenlm, name)))
    for kind in ("LoadMethod", "ARPALoadComplain"):
        for member in getattr(kenlm, kind):
            assert member == getattr(getattr(real_kenlm, kind), member.name)
    assert kenlm.Config().load_method == real_kenlm.Config().load_method


def test_paths_and_pickling(arpa, real_kenlm, monkeypatch):
    monkeypatch.chdir(arpa.parent)
    config = kenlm.Config()
    config.load_method = 0
    real = real_kenlm.Model(arpa.name)
    for path in (arpa.name, os.fsencode(arpa.name)):
        model = pickle.loads(pickle.dumps(kenlm.LanguageModel(path, config)))
        assert (model.path, repr(model)) == (real.path, repr(real))


@pytest.mark.parametrize("order", [1, 2, 7, 64])
@pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
def test_any_order_in_one_state_that_is_copied_on_the_way(lines, tmp_path, order):
    corpus = [" ".join(lines[start : start + 30]) for start in range(0, 120, 10)]
    trained = onegin.train(corpus, order)
    trained.save(tmp_path / "model")
    model, state, total = kenlm.Model(tmp_path / "model"), kenlm.State(), 0
    copiers = [copy.copy, copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))]
    copiers.append(kenlm.State.__deepcopy__)
    sentence = " ".join([*lines[:50], "zzz", *lines[:3]])
    model.BeginSentenceWrite(state)
    for word, copier in zip([*sentence.split(), "</s>"], itertools.cycle(copiers)):
        total += model.BaseScore(state, word, state)
        before, state = state, copier(state)
        assert (state, hash(state)) == (before, hash(before))
    spelling = sum(score.spelling for score in trained.explain(sentence))
    assert spelling < 0  # which this layer leaves out, as KenLM does
    assert total == pytest.approx(trained.score(sentence) - spelling, abs=1e-9)


def test_pruned_suffixes(tmp_path):
    (tmp_path / "arpa").write_text(
        "\\data\\\nngram 1=6\nngram 2=1\nngram 3=1\nngram 4=1\n\\1-grams:\n-1 <unk>\n-99 <s> -0.5\n"
        "-1 </s>\n-1 a -0.25\n-1 b -0.125\n-1 c\n\\2-grams:\n-0.5 <s> a\n"
        "\\3-grams:\n-0.25 <s> a b -2\n\\4-grams:\n-0.125 <s> a b c\n\\end\\\n"
    )
    # KenLM's layer fills in an ARPA file's suffixes, but maps a native file as it is.
    onegin.load(tmp_path / "arpa").save(tmp_path / "native")
    model = kenlm.Model(tmp_path / "native")
    assert [row[:2] for row, _ in walk(kenlm, model, "abc")] == [(-0.5, 2), (-0.25, 3), (-0.125, 4)]
    assert list(walk(kenlm, model, "abb"))[-1][0][:2] == (-2 - 0.125 - 1, 1)


@pytest.mark.parametrize("smoothing", ["witten-bell", "mle"])
@pytest.mark.parametrize("bits", [None, 8])
def test_the_impossible_has_a_finite_score(smoothing, bits, ours):
    onegin.train(["a b", "b"], 3, smoothing=smoothing).save("model", bits=bits)
    model = kenlm.Model("model")
    for sentence in ("a <s> b", "b a zzz"):
        scores = [row[0] for row in model.full_scores(sentence, eos=False)]
        assert scores == [row[0] for row, _ in walk(kenlm, model, sentence.split())]
        assert (min(scores) == -99) == (smoothing == "mle" or "<s>" in sentence)
    assert b"<s>=1 1 -99\t" in ours("query", "model", input=b"a <s>\n")


def test_states_are_ordered(model, lines):
    states = sorted({state for _, state in walk(kenlm, model, " ".join(lines[:8]).split())})
    assert len(states) > 10
    for (i, a), (j, b) in itertools.product(enumerate(states), repeat=2):
        for name in ("lt", "le", "eq", "ne", "gt", "ge"):
            assert getattr(operator, name)(a, b) is getattr(operator, name)(i, j)
    assert states[0] != "text"


def test_a_state_from_elsewhere_is_harmless(pair):
    state = kenlm.State()
    for length in (1, 3, 63):
        state.__setstate__(random.Random(length).randbytes(16 * length))
        assert pair[0].BaseFullScore(state, "the", state).ngram_length >= 1
    with pytest.raises(ValueError, match="not a pickled State"):
        state.__setstate__(bytes(16 * 64))


def test_text_goes_on_after_a_nul(model):
    assert model.score("First\0Citizen:") == model.score("First Citizen:")


def test_errors(model, text, tmp_path):
    for path in (text, tmp_path, tmp_path / "absent", "", "a\0b"):
        with pytest.raises(OSError):  # noqa: PT011
            kenlm.Model(path)
    for call in (
        lambda: kenlm.Model(None),
        lambda: model.score(["a"]),
        lambda: model.BaseScore(None, "a", kenlm.State()),
        lambda: model.BaseScore(kenlm.State(), None, kenlm.State()),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(NotImplementedError):
        kenlm.Model.__new__(kenlm.Model).score("a")


def test_a_model_with_no_fixed_order_is_refused(monkeypatch):
    monkeypatch.setattr(model_module, "load", lambda path: type("Index", (), {})())
    with pytest.raises(OSError, match="this Index is not one table of n-grams"):
        kenlm.Model("index")


def test_a_tokenizer_that_is_not_applied_is_named(text, tmp_path):
    onegin.train(text, 2, tokenizer="words").save(tmp_path / "model")
    with pytest.warns(onegin.OneginWarning, match="trained with Tokenizer.'words'"):
        kenlm.Model(tmp_path / "model")


def test_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    kenlm.install()
    assert __import__("kenlm") is kenlm


def test_the_module_shows_only_its_documented_names():
    assert dir(kenlm) == sorted(kenlm.__all__)
