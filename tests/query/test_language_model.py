import copy
import math
import multiprocessing
import operator
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.reduction import ForkingPickler

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin.cli.demo import builtin_text
from tests.conftest import replaces_a_mapped_file

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

TEXT = builtin_text()
KINDS = ["whitespace", "ascii-whitespace", "words", "chars"]
PIECES = ["the", "of", "The", " ", " ", "\t", "\xa0", "\u2028", "\x85", "\x1c", "\0", "\x0c", "."]
PIECES += ["<unk>", "<OOV>", "<", "é", "e\u0301", "日本", "😀", "▁", "x" * 40]
MARKERS = ["<s>", "</s>", "<SOS>", "<EOS>", "\n", "\r", "\ufeff"]


def texts(pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(codec="utf-8"), max_size=12).map(
        "".join
    )


@pytest.fixture(scope="module", params=KINDS)
def each_model(request):
    return onegin.train([*TEXT, "".join(PIECES)], 3, tokenizer=request.param)


@pytest.fixture(scope="module")
def model():
    return onegin.train(TEXT, 4, tokenizer=onegin.Tokenizer("words", lowercase=True))


@given(st.lists(texts(PIECES + MARKERS), max_size=4), st.booleans(), st.booleans())
def test_every_way_of_scoring_agrees(each_model, lines, bos, eos):
    ends = {"bos": bos, "eos": eos}
    expected = pytest.approx([each_model.score(line, **ends) for line in lines])
    explained = [each_model.explain(line, **ends) for line in lines]
    assert each_model.score_many(lines, **ends).tolist() == expected
    assert [sum(step.log10_prob for step in steps) for steps in explained] == expected


@given(texts(PIECES))
def test_a_score_is_the_product_of_its_probabilities(each_model, line):
    line = f"the {line}".replace("<OOV>", "<unk>")
    tokens = [*each_model.tokenizer.tokenize(line), onegin.EOS]
    probs = [each_model.prob(token, tokens[:i], bos=True) for i, token in enumerate(tokens)]
    expected = pytest.approx(sum(map(math.log10, probs)))
    result = each_model.evaluate([line, ""])
    assert each_model.score(line) == expected
    assert each_model.score(tokens) == expected
    spelling = sum(score.spelling for score in each_model.explain(line))
    assert result.log10_prob + spelling == expected
    assert (result.tokens, result.sentences) == (len(tokens), 1)


def test_threads_may_share_a_model(model):
    def work(i):
        texts = model.generate_many(3, seed=i, temperature=1 + i % 2, top_p=(None, 0.8)[i % 3 > 1])
        scores = model.score(TEXT[i]), model.score_many(TEXT[i : i + 50]).tolist()
        return scores, model.predict(TEXT[i][:20]), texts

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(120))) == [work(i) for i in range(120)]


@pytest.mark.parametrize("name", [None, "m.onegin", "m.onegin.gz", "m.arpa"])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_is_the_same_model(model, tmp_path, name, clone):
    if name:
        model.save(tmp_path / name)
        model = onegin.load(tmp_path / name, tokenizer=model.tokenizer)
    twin = clone(model)
    assert twin.score_many(TEXT).tolist() == model.score_many(TEXT).tolist()
    assert twin.generate(seed=1) == model.generate(seed=1)


@pytest.mark.usefixtures("always_mapped")
def test_a_spawned_process_can_score(model, tmp_path):
    model.save(tmp_path / "m")
    mapped = onegin.load(tmp_path / "m")
    assert len(ForkingPickler.dumps(mapped)) < 1000
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        scores = list(pool.map(operator.methodcaller("score", TEXT[0]), [model, mapped]))
    assert scores == [model.score(TEXT[0])] * 2


@pytest.mark.usefixtures("always_mapped")
@replaces_a_mapped_file
def test_a_pickle_never_turns_into_another_model(tmp_path):
    path = tmp_path / "m"
    onegin.train(["a b"]).save(path)
    first, size = onegin.load(path), path.stat().st_size
    by_path = ForkingPickler.dumps(first)
    onegin.train(["c d"]).save(path)
    assert path.stat().st_size == size
    with pytest.raises(onegin.OneginError, match="has changed"):
        pickle.loads(by_path)
    assert "a" in pickle.loads(ForkingPickler.dumps(first)).vocab


def test_changing_the_info_does_not_change_the_model(model):
    model.info()["discounts"].clear()
    assert len(model.info()["discounts"]) == 4


def test_the_library_does_not_import_the_command_line():
    code = "import onegin, sys; onegin.train(['a b']).score('a'); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"onegin", "click", "rich"} & set(run.stdout.split()) == {"onegin"}
