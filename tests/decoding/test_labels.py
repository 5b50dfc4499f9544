"""Each toolkit's alphabet is understood, and one that cannot be is refused."""

import json

import pytest

from onegin import OneginError
from onegin.decoding.labels import Labels


def drawn(labels):
    """Each column's text, after a space if it ends the word before it."""
    pairs = zip(labels.texts, labels.starts_word, strict=True)
    return [f" {text}" if starts else text for text, starts in pairs]


@pytest.mark.parametrize(
    ("names", "blank", "expected"),
    [
        pytest.param(["<pad>", "<s>", "<unk>", "|", "E"], 0, ["", "", "", " ", "E"], id="wav2vec2"),
        pytest.param(["a", "|", "[UNK]", "[PAD]"], 3, ["a", " ", "", ""], id="fine-tuned"),
        pytest.param([" ", "a", "-"], 3, [" ", "a", "-", ""], id="NeMo"),
        pytest.param(["-", "|", "E"], 0, ["", " ", "E"], id="torchaudio"),
        pytest.param(["<pad>", "<blank>", "<space>", "_"], 1, ["", "", " ", "_"], id="ESPnet"),
        pytest.param(["_", " ", "|"], 0, ["", " ", "|"], id="a bar beside a space"),
        pytest.param(["⁇", "", "a"], 1, ["", "", "a"], id="pyctcdecode"),
        pytest.param(["▁⁇▁", "▁", "▁a", "b", "|"], 5, ["", " ", " a", "b", "|", ""], id="pieces"),
        pytest.param(["[PAD]", "a", "##b", "#"], 0, ["", " a", "b", " #"], id="WordPiece"),
    ],
)
def test_usual_spellings(names, blank, expected):
    labels = Labels.of(names)
    assert (labels.blank, drawn(labels)) == (blank, expected)


@pytest.mark.parametrize(
    ("blank", "expected"), [("*", ["a", ""]), (0, ["", "*"]), (2, ["a", "*", ""])]
)
def test_a_chosen_blank(blank, expected):
    assert drawn(Labels.of(["a", "*"], blank)) == expected


@pytest.mark.parametrize("content", [["<pad>", "é", "|"], {"|": 2, "<pad>": 0, "é": 1}])
def test_a_file_or_its_contents(content, tmp_path):
    path = tmp_path / "vocab.json"
    path.write_text(json.dumps(content, ensure_ascii=False), "utf-8-sig")
    assert drawn(Labels.of(path)) == drawn(Labels.of(content)) == ["", "é", " "]


@pytest.mark.parametrize(
    ("labels", "blank", "message"),
    [
        (["a", "b", "a"], None, "'a' is repeated, in columns 0 and 2"),
        (["a"], "<b>", "the blank '<b>' is not among the labels"),
        (["a"], 2, "the blank 2 is not among the labels"),
        ({"a": 0, "b": 2}, None, "no label has column 1"),
        ({"a": 0, "b": 0}, None, "no label has column 1"),
        ({"eng": {"a": 0}, "b": 1}, None, "map each label to its column"),
        ([], None, "no labels"),
        (["a", 1], None, "column 1 must be a string"),
        ({"a", "b"}, None, "not set"),
        ("no-such-vocab.json", None, "cannot read"),
    ],
)
def test_bad_labels(labels, blank, message):
    with pytest.raises(OneginError, match=message):
        Labels.of(labels, blank)


@pytest.mark.parametrize("content", [b"a\nb\n", b'{"eng": ["a"]}', b"\xff"])
def test_a_bad_file_is_named(content, tmp_path):
    (tmp_path / "vocab.json").write_bytes(content)
    with pytest.raises(OneginError, match=r"vocab\.json: .* a list of labels"):
        Labels.of(tmp_path / "vocab.json")
