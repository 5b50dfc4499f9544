"""A kind of model is one class and one line in the registry. Everything else comes with it."""

import math
import pickle
import pkgutil

import pytest
from click.testing import CliRunner

import onegin
from onegin.cli import program
from onegin.kinds import registry
from onegin.query.engine import Engine
from onegin.query.language_model import engine_of
from tests.kinds.bigram_kind import DenseBigrams

TEXT = ["a b", "a b", "a c"]
# Five tokens can come next, so add-one gives (count + 1) / (total + 5).
A_B = (3 + 1) / (3 + 5) * (2 + 1) / (3 + 5) * (2 + 1) / (2 + 5)


@pytest.fixture
def backend(monkeypatch):
    entry = registry.Entry("tests.kinds.bigram_kind:DenseBigrams")
    monkeypatch.setitem(registry.KINDS, DenseBigrams.kind, entry)
    return DenseBigrams.counted(engine_of(onegin.index(TEXT)).backend.vocab, TEXT)


@pytest.fixture
def path(backend, tmp_path):
    registry.public_model(Engine(backend, onegin.Tokenizer())).save(tmp_path / "dense.onegin")
    return tmp_path / "dense.onegin"


@pytest.mark.parametrize(("name", "entry"), registry.KINDS.items())
def test_each_line_names_its_kind(name, entry):
    assert pkgutil.resolve_name(entry.backend).kind == name
    assert issubclass(pkgutil.resolve_name(entry.public), onegin.LanguageModel)


def test_it_loads_and_scores(path):
    model = onegin.load(path)
    assert model.info()["kind"] == "dense-bigrams"
    assert model.score("a b") == pytest.approx(math.log10(A_B))
    assert model.score_many(["a b", "z"]) == pytest.approx([math.log10(A_B), math.log10(1 / 8 / 5)])
    assert model.evaluate(["a b"]).perplexity == pytest.approx(A_B ** (-1 / 3))
    assert [score.ngram for score in model.explain("a b", eos=False)] == [("<s>", "a"), ("a", "b")]
    assert pickle.loads(pickle.dumps(model)).score("a b") == model.score("a b")


def test_it_predicts_and_samples(path):
    model = onegin.load(path)
    assert model.predict("a", top=1) == [("b", pytest.approx(3 / 8))]
    assert model.prob("c", "a") == pytest.approx(2 / 8)
    assert model.complete("a", top=1)[0].text == "a b"
    assert model.generate(temperature=0) == "a b"
    firsts = [text[:1] for text in model.generate_many(700, seed=1, max_tokens=1)]
    assert firsts.count("a") == pytest.approx(400, abs=40)  # 4/7, since <unk> is left out


def test_it_filters(path, tmp_path):
    kept = tmp_path / "kept.txt"
    onegin.filter_documents(onegin.load(path), ["c a", "a b"], kept, keep=0.5, max_oov=0)
    assert kept.read_text() == "a b\n"


def test_another_kind_can_wrap_it(path, tmp_path):
    adaptive = onegin.adapt(path)
    adaptive.save(tmp_path / "adaptive.onegin")
    loaded = onegin.load(tmp_path / "adaptive.onegin")
    assert loaded.info()["base"] == "dense-bigrams"
    assert loaded.score("a b a b") == adaptive.score("a b a b")


def test_it_is_verified(backend, path):
    def verify():
        return CliRunner().invoke(program.onegin, ["info", "--verify", str(path)])

    assert verify().exit_code == 0
    backend.counts[0, 0] = -1
    Engine(backend, None).write(path)
    assert "its arrays disagree" in verify().stderr


def test_a_job_that_needs_a_table_names_the_file_and_its_kind(tmp_path):
    path = tmp_path / "cats.onegin"
    onegin.index(["the cat sat"]).save(path)
    refusal = "cats.onegin: this Index is not one table of n-grams, so it cannot be mixed"
    with pytest.raises(TypeError, match=refusal):
        onegin.mix([path, path])
