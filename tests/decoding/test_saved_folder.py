"""Folders laid out as pyctcdecode and Transformers save them."""

import json

import numpy as np
import pytest

import onegin

LABELS = ["", " ", "a", "c", "k", "t", "⁇"]
ATTRS = {"alpha": 0.7, "beta": 0.2, "unk_score_offset": -10.0, "score_boundary": True}
KAT = np.eye(len(LABELS))[[4, 2, 5]]
KAT[0, [3, 4]] = 0.4, 0.6


def write(path, content):
    path.write_text(json.dumps(content), "utf-8")


@pytest.fixture
def folder(tmp_path):
    inner = tmp_path / "language_model"
    inner.mkdir()
    write(tmp_path / "alphabet.json", {"labels": LABELS, "is_bpe": False})
    write(inner / "attrs.json", ATTRS)
    (inner / "unigrams.txt").write_text("cat\n")
    (inner / "._2gram.arpa").write_bytes(b"\0")
    onegin.train(["cat"], 2, smoothing="witten-bell").save(inner / "2gram.arpa")
    return tmp_path


def test_the_labels_the_model_and_the_weights_are_loaded(folder):
    loaded = onegin.Decoder.load(folder).decode(KAT, top=2)
    made = onegin.Decoder(LABELS, folder / "language_model/2gram.arpa", alpha=0.7, beta=0.2)
    assert loaded == made.decode(KAT, top=2)
    assert loaded[0].text == "cat"


@pytest.mark.parametrize("size", [7, 9])
def test_a_processor_with_no_language_model(tmp_path, size):
    write(tmp_path / "vocab.json", {label: i for i, label in enumerate(["[PAD]", *"|acktz"])})
    write(tmp_path / "added_tokens.json", {"<s>": 7, "</s>": 8})
    write(tmp_path / "config.json", {"vocab_size": size})
    probs = np.pad(KAT, [(0, 0), (0, size - 7)])
    assert onegin.Decoder.load(str(tmp_path)).decode(probs)[0].text == "kat"


def test_a_setting_that_is_not_followed_is_pointed_out(folder):
    write(folder / "language_model/attrs.json", ATTRS | {"score_boundary": False})
    with pytest.warns(onegin.OneginWarning, match="score_boundary"):
        onegin.Decoder.load(folder)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("alphabet.json", None, "neither alphabet.json nor vocab.json"),
        ("alphabet.json", "{", r"alphabet\.json: .* should be JSON"),
        ("language_model/attrs.json", '{"alpha": 1}', r"attrs\.json: .*beta"),
        ("language_model/2gram.arpa", None, "holds none"),
        ("language_model/other.bin", "", r"holds 2gram\.arpa, other\.bin"),
    ],
)
def test_a_damaged_folder(folder, name, content, message):
    if content is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(content)
    with pytest.raises(onegin.OneginError, match=message):
        onegin.Decoder.load(folder)


def test_a_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere: cannot read"):
        onegin.Decoder.load(tmp_path / "nowhere")


ENGLISH = {label: i for i, label in enumerate(["<pad>", *"|ackt"])}
GERMAN = {label: i for i, label in enumerate(["<pad>", *"|äckßz"])}


def test_a_nested_vocabulary_of_one_language_needs_no_choice(tmp_path):
    write(tmp_path / "vocab.json", {"deu": GERMAN})
    given = onegin.Decoder({"deu": GERMAN}), onegin.Decoder(tmp_path / "vocab.json")
    for decoder in (*given, onegin.Decoder.load(tmp_path)):
        assert decoder.decode(KAT)[0].text == "käß"


@pytest.mark.parametrize(("language", "columns", "text"), [("eng", 6, "kat"), ("deu", 7, "käß")])
def test_the_tokenizer_chooses_among_languages(tmp_path, language, columns, text):
    write(tmp_path / "vocab.json", {"eng": ENGLISH, "deu": GERMAN})
    write(tmp_path / "tokenizer_config.json", {"target_lang": language, "pad_token": "<pad>"})
    write(tmp_path / "config.json", {"vocab_size": len(ENGLISH)})
    assert onegin.Decoder.load(tmp_path).decode(KAT[:, :columns])[0].text == text


@pytest.mark.parametrize(("language", "cause"), [(None, r"\]\. "), ("fra", "target_lang 'fra'")])
def test_a_language_is_never_guessed(tmp_path, language, cause):
    write(tmp_path / "vocab.json", {"eng": ENGLISH, "deu": GERMAN})
    write(tmp_path / "tokenizer_config.json", {"target_lang": language})
    with pytest.raises(onegin.OneginError, match=rf"vocab\.json: .*'deu'.*{cause}.*set target_l"):
        onegin.Decoder.load(tmp_path)
    with pytest.raises(onegin.OneginError, match=r"vocab\.json: .* 2 languages.*vocab\['eng'\]"):
        onegin.Decoder(tmp_path / "vocab.json")
