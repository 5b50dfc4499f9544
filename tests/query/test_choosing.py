"""`choose`, against trying every way through the slots."""

import itertools
import json
import math
import warnings

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import onegin
from onegin.query.engine import Engine
from onegin.query.language_model import engine_of
from tests.kinds.bigram_kind import DenseBigrams

TEXT = ["a b c", "a b ab", "b c", "c a b c", "ab a, b", "b b a"]
ALTERNATIVES = st.sampled_from(
    ["a", "b", "c", "A", "", " ", "a b", " b ", "c  a,", "z", "zq", "<unk>"]
)
SLOT = st.one_of(
    ALTERNATIVES,
    st.lists(ALTERNATIVES, min_size=1, max_size=3),
    st.dictionaries(ALTERNATIVES, st.floats(-3, 1), min_size=1, max_size=3),
    st.none(),
)
pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


def byte_level(folder):
    """As in GPT-2, a first word has other pieces than a later one."""
    pieces = [*"abcAzq,Ġ", "Ġa", "Ġb", "Ġc"]
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    vocab = {piece: number for number, piece in enumerate(pieces)}
    bpe = {"type": "BPE", "vocab": vocab, "merges": ["Ġ a", "Ġ b", "Ġ c"]}
    spec = {"version": "1.0", "pre_tokenizer": bytewise, "decoder": bytewise, "model": bpe}
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    return onegin.train(TEXT, 3, tokenizer=onegin.Tokenizer(folder / "tokenizer.json"))


def stored(folder, **options):
    onegin.train(TEXT, 3).save(folder / "model", **options)
    return onegin.load(folder / "model", spell=True)


KINDS = {
    "table": lambda _: onegin.train(TEXT, 4),
    "unigrams": lambda _: onegin.train(TEXT, 1),
    "unsmoothed": lambda _: onegin.train(TEXT, 2, smoothing="mle"),
    "unspelled": lambda _: onegin.train(TEXT, 2, spell=False),
    "words": lambda _: onegin.train(TEXT, 3, tokenizer=onegin.Tokenizer("words", lowercase=True)),
    "chars": lambda _: onegin.train(TEXT, 4, tokenizer="chars"),
    "subwords": byte_level,
    "hashed": lambda folder: stored(folder, format="hashed"),
    "compact": lambda folder: stored(folder, bits=8),
    "probing": lambda folder: stored(folder, format="kenlm"),
    "index": lambda _: onegin.index(TEXT),
    "index of chars": lambda _: onegin.index(TEXT, tokenizer="chars"),
    "adaptive": lambda _: onegin.adapt(onegin.train(TEXT, 2)),
    "plain": lambda _: onegin.LanguageModel(
        Engine(
            DenseBigrams.counted(engine_of(onegin.train(TEXT, 1)).backend.vocab, TEXT),
            None,
            spell=True,
        )
    ),
}


@pytest.fixture(scope="module", params=KINDS)
def kind(request, tmp_path_factory):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return request.param, KINDS[request.param](tmp_path_factory.mktemp("kind"))


def weighted(slot, name, model):
    if slot is None and name == "subwords":
        return {token[1:]: 0 for token in model.vocab[3:] if token.startswith("Ġ") and token[1:]}
    if slot is None:
        return {token.replace("▁", " "): 0 for token in model.vocab[3:]}
    if isinstance(slot, dict):
        return slot
    return dict.fromkeys([slot] if isinstance(slot, str) else slot, 0)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(SLOT, min_size=1, max_size=4), st.integers(1, 6), st.booleans(), st.booleans())
@example([[" ", "a "], [" ", "", "b"], None, [" b ", " ", "c"]], 6, True, True)
def test_equals_brute_force(kind, slots, top, bos, eos):
    name, model = kind
    rows = [weighted(slot, name, model) for slot in slots]
    scores = {}
    for picks in itertools.product(*rows):
        spaced = " ".join(pick.strip() for pick in picks if pick.strip())
        text = "".join(picks) if "chars" in name else spaced
        weight = sum(row[pick] for row, pick in zip(rows, picks, strict=True))
        scores[picks] = text, model.score(text, bos=bos, eos=eos) + weight
    best = sorted((score for _, score in scores.values() if score > -math.inf), reverse=True)
    choices = model.choose(slots, top=top, bos=bos, eos=eos)
    assert [choice.log10_prob for choice in choices] == pytest.approx(best[:top], abs=1e-5)
    assert len({choice.picks for choice in choices}) == len(choices)
    for picks, text, score in choices:
        assert (text, pytest.approx(score)) == scores[picks]


def test_an_arpa_file_does_not_prefer_unknown_words(tmp_path):
    onegin.train([*TEXT, *"defghijk"], 2, min_count=2).save(tmp_path / "model.arpa")
    model = onegin.load(tmp_path / "model.arpa")
    assert model.score("zzz") > model.score("ab")
    known, unknown = model.choose([["zzz", "ab"]], top=2)
    assert known.text == "ab"
    spelled = onegin.load(tmp_path / "model.arpa", spell=True)
    assert unknown.log10_prob == pytest.approx(spelled.score("zzz"))


def test_a_tie_goes_to_the_first_listed(tiny):
    assert tiny.choose([["a ", "a"], "b"])[0].picks == ("a ", "b")
    assert tiny.choose([["a", "a "], "b"])[0].picks == ("a", "b")


def test_a_score_is_that_of_the_joined_text():
    model = onegin.train(["café", "a <unk>"], 3, tokenizer="chars")
    for text in ("cafe\u0301", "a <unk>"):
        assert model.choose(list(text))[0].log10_prob == model.score(text)


def test_many_slots(tiny):
    assert tiny.choose(["a", ["d", "b"], "c"] * 5000)[0].picks == ("a", "b", "c") * 5000


def test_pruned_blanks_find_a_common_phrase():
    rare = [f"w{i} w{i + 1}" for i in range(2500)]
    model = onegin.train([*rare, *["so very glad indeed"] * 20], 3, smoothing="witten-bell")
    assert model.choose(["so", None, None, "indeed"])[0].text == "so very glad indeed"


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ([], "no slots"),
        ("a b", "must be a list, not str"),
        (["a", []], "slot 2: it has no alternatives"),
        ([{}], "slot 1: it has no alternatives"),
        ([{"a": "1"}], "weight of 'a' must be a number"),
        ([{"a": math.nan}], "weight of 'a' must be a number"),
        ([{"a": math.inf}], "weight of 'a' must be a number"),
        ([3], "slot 1: expected a str"),
        ([["a", None]], "slot 1: expected text"),
        ([[["a"]]], "slot 1: each alternative must be a str"),
        (["a </s> b"], "holds a sentence marker"),
    ],
)
def test_bad_slots(tiny, slots, message):
    with pytest.raises(onegin.OneginError, match=message):
        tiny.choose(slots)


def test_command(tiny, cli, tmp_path):
    tiny.save(tmp_path / "model")
    found = json.loads(cli("choose", tmp_path / "model", r"{d|a} ___ c{x|} \{", "--json").stdout)
    assert found[0]["picks"] == ["a", "b", "c", "{"]
    refused = cli("choose", tmp_path / "model", "a {b|c")
    assert refused.returncode
    assert "character 3 of the text: this { has no partner" in refused.stderr
