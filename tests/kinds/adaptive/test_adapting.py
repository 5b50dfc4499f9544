"""Fitting an adaptive model, its file and its command."""

import csv
import json
import math
import pickle

import numpy as np
import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status
from onegin.kinds.adaptive import weighting
from onegin.kinds.adaptive.minimising import minimise
from onegin.query.language_model import engine_of
from onegin.text.read import lines as line_reading
from onegin.text.read.corpus import as_corpus
from tests.inside import backend_of

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

TEXT = list(builtin_text())
TRAIN, VALID, TEST = TEXT[:-900], TEXT[-900:-200], TEXT[-200:]


@pytest.fixture(scope="module")
def base():
    return onegin.train(TRAIN, 3, tokenizer="words")


def test_penn_treebank(data):
    train, valid, test = (data / f"ptb/{part}.txt.gz" for part in ("train", "valid", "test"))
    plain = onegin.train(train, 5)
    models = plain, onegin.adapt(plain), onegin.adapt(plain, tune=valid)
    perplexities = [model.evaluate(test).perplexity for model in models]
    assert perplexities == pytest.approx([141.2, 117.2, 114.5], abs=0.1)


def read_once(base, monkeypatch):
    """The evidence in VALID, without the second reading of its first sentences."""
    monkeypatch.setattr(weighting, "_SHORT_DOCUMENTS", np.zeros(1, np.int64))
    return weighting.gather(engine_of(base).scored(as_corpus(VALID), threads=1))


def test_fitting_sees_what_scoring_does(base, monkeypatch):
    model = onegin.adapt(base, tune=VALID)
    evidence = read_once(base, monkeypatch)
    result = model.evaluate(VALID)
    loss = evidence.loss(backend_of(model).coefficients)[0]
    assert loss == pytest.approx(-result.log10_prob * math.log(10))
    plain, untuned = (each.evaluate(VALID).perplexity for each in (base, onegin.adapt(base)))
    assert result.perplexity < untuned < plain


def test_a_long_text_is_thinned_whatever_its_blocks(base, monkeypatch):
    monkeypatch.setattr(weighting, "MAX_TOKENS", 2000)
    whole = weighting.gather(engine_of(base).scored(as_corpus(VALID), threads=1))
    monkeypatch.setattr(line_reading, "BLOCK_BYTES", 500)
    pieces = weighting.gather(engine_of(base).scored(as_corpus(VALID), threads=3))
    assert np.array_equal(whole.signals, pieces.signals)
    thinned = read_once(base, monkeypatch)
    assert len(thinned.base) == pytest.approx(2000, abs=10)


def test_minimise_finds_the_bottom_of_a_valley():
    def valley(point):
        across = point[1] - point[0] ** 2
        gradient = [2 * (point[0] - 1) - 40 * point[0] * across, 20 * across]
        return (point[0] - 1) ** 2 + 10 * across**2, np.array(gradient)

    assert minimise(valley, np.array([-1.0, 2.0]), 1e-14) == pytest.approx([1, 1], abs=1e-4)


def test_bad_arguments(base, tmp_path):
    with pytest.raises(TypeError, match="a model or its path"):
        onegin.adapt(TEXT)
    with pytest.raises(onegin.OneginError, match="no text"):
        onegin.adapt(base, tune=["", " "])
    with pytest.raises(onegin.OneginError, match="no text"):
        onegin.adapt(base, tune=[])
    with pytest.warns(onegin.OneginWarning, match="little text"):
        onegin.adapt(base, tune=TEST[:3])
    with pytest.raises(onegin.OneginError, match="cannot be ARPA"):
        onegin.adapt(base).save(tmp_path / "m.arpa")


@pytest.mark.parametrize(
    "kind",
    ["trained", "onegin", "arpa", "kenlm", "hashed", "compact", "index", "index file", "adaptive"],
)
def test_the_file_holds_any_base(base, kind, tmp_path):
    source, path = tmp_path / "base", tmp_path / "adaptive"
    if kind.startswith("index"):
        base = onegin.index(TRAIN, tokenizer="words")
    if kind in ("onegin", "arpa", "kenlm", "hashed", "compact"):
        base.save(source, **({"bits": 8} if kind == "compact" else {"format": kind}))
    elif kind in ("index file", "adaptive"):
        (onegin.adapt(base) if kind == "adaptive" else base).save(source)
    if source.exists():
        base = onegin.load(source, tokenizer="words")
    model = onegin.adapt(base, tune=TEST)
    model.save(path)
    loaded = onegin.load(path)
    loaded.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == path.read_bytes()
    if kind in ("kenlm", "compact"):
        assert path.stat().st_size < source.stat().st_size + 2000
    assert loaded.info() | {"format": None, "file_bytes": None} == model.info()
    expected = model.score_many(TEST).tolist()
    assert loaded.score_many(TEST).tolist() == expected
    assert pickle.loads(pickle.dumps(loaded)).score_many(TEST).tolist() == expected
    retuned = pickle.loads(pickle.dumps(onegin.adapt(loaded, tune=TEST)))
    assert retuned.score_many(TEST).tolist() == expected
    assert loaded.generate("A class\nA", seed=1) == model.generate("A class\nA", seed=1)


def test_a_kenlm_trie_as_base(data, tmp_path):
    with pytest.raises(onegin.OneginError, match="without its words"):
        onegin.adapt(data / "kenlm-binary/test_no_vocab.bin").save(tmp_path / "m")
    model, text = onegin.adapt(data / "kenlm-binary/carol.bin"), ["i have a good deal of will"] * 3
    model.save(tmp_path / "m")
    assert onegin.load(tmp_path / "m").evaluate(text) == model.evaluate(text)


def test_a_damaged_file_is_not_copied(base, tmp_path):
    onegin.adapt(base).save(path := tmp_path / "m")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(onegin.OneginError, match="checksum"):
        onegin.load(path).save(tmp_path / "copy")


def test_the_commands(base, tmp_path, monkeypatch, capsys):
    def run(command, status=0):
        assert exit_status(command.split()) == status
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    base.save("base")
    (tmp_path / "text").write_text("\n".join([*TEST, "a stray </s> marker"]), "utf-8")
    assert json.loads(run("adapt base --tune text -o m --json"))["cache_tuning"]["base_weight"] < 1
    expected = onegin.adapt(base, tune="text").score_many("text").tolist() * 2
    assert list(map(float, run("score m text text").split())) == pytest.approx(expected, abs=1e-5)
    rows = list(csv.DictReader(run("explain m -f text -f text").splitlines(), delimiter="\t"))
    assert sum(float(row["log10_prob"]) for row in rows) == pytest.approx(sum(expected))
    unspelled = sum(expected) - sum(float(row["spelling"]) for row in rows)
    assert json.loads(run("eval m text text --json"))["log10_prob"] == pytest.approx(unspelled)
    assert "adaptive" in run("info m --verify")
    for command in ("predict m the", "complete m the --max-tokens 2", "generate m --seed 1"):
        assert run(command).strip()
    run("adapt base -o m.arpa", 2)
    run("prune m --size 9000 -o pruned", 1)
