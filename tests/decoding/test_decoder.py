import itertools
import math
import pickle
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onegin
from onegin.decoding.beam_limits import MAX_BEAM
from onegin.decoding.decoder import Decoder
from onegin.errors import InputError, OneginError, OneginWarning
from onegin.exchange.kenlm_binary.trie_writer import TrieOptions
from onegin.kenlm.build_binary import write_binary

LETTERS = ["<pad>", " ", "a", "b"]
PIECES = ["<pad>", "▁a", "▁", "b", "ab", "<unk>"]
ALPHABET = ["<pad>", "|", *"acehorst"]
TINY = onegin.train(["a b ab", "ab a", "b b a ba", "a ab ab b"], order=3, smoothing="witten-bell")
TEXT = ["the cat sat", "the cat ate", "the rat sat", "a cat sat", "the cat sat here"]
CATS = onegin.train(TEXT, order=3, smoothing="witten-bell")


def heard(*frames):
    """A frame for each item, then a blank. An item is a label, or several, likeliest first."""
    rows = []
    for frame in frames:
        row = np.full(len(ALPHABET), -20.0)
        for rank, label in enumerate(frame):
            row[ALPHABET.index(label)] = -0.3 * rank
        rows += [row, [0.0] + [-20.0] * (len(ALPHABET) - 1)]
    return np.array(rows)


UNCLEAR_CAT = heard(*"the|c", "oa", *"t|sat")


def brute_force(labels, log_probs):
    """Each text's log probability, from every alignment."""
    totals = defaultdict(float)
    for path in itertools.product(range(len(labels)), repeat=len(log_probs)):
        written = [labels[column] for column, _ in itertools.groupby(path)]
        text = "".join(label for label in written if "<" not in label).replace("▁", " ")
        totals[" ".join(text.split())] += math.exp(sum(log_probs[range(len(path)), path]))
    return {text: math.log(prob) for text, prob in totals.items()}


def occurrences(phrase, text):
    return sum(f" {text} ".startswith(f" {phrase} ", at) for at in range(len(text)))


@pytest.mark.filterwarnings("ignore:the hotword .* not in the lexicon")
@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    labels=st.sampled_from([LETTERS, PIECES]),
    frames=st.integers(1, 6),
    seed=st.integers(0, 1000),
    model=st.sampled_from([TINY, None]),
    alpha=st.floats(0, 2),
    beta=st.floats(-2, 2),
    lexicon=st.sampled_from([None, ["a", "ab", "bb"]]),
    hotwords=st.dictionaries(st.sampled_from(["a", "a a", "a b", "bab", "b"]), st.floats(-3, 3)),
)
def test_without_pruning_it_equals_brute_force(
    *, labels, frames, seed, model, alpha, beta, lexicon, hotwords
):
    frames = frames if labels is LETTERS else min(frames, 4)
    log_probs = np.log(np.random.default_rng(seed).dirichlet(np.ones(len(labels)), frames))
    expected = {}
    for text, score in brute_force(labels, log_probs).items():
        if lexicon is None or set(text.split()) <= set(lexicon):
            expected[text] = score + sum(w * occurrences(p, text) for p, w in hotwords.items())
            if model is not None:
                expected[text] += alpha * math.log(10) * model.score(text)
                expected[text] += beta * len(text.split())

    decoder = Decoder(labels, model, alpha=alpha, beta=beta, lexicon=lexicon)
    found = decoder.decode(log_probs, beam=MAX_BEAM, top=10_000, hotwords=hotwords)
    assert len(found) == len(expected)
    assert {each.text: each.score for each in found} == pytest.approx(expected, abs=1e-3)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    best = decoder.decode(log_probs, beam=MAX_BEAM, hotwords=hotwords)
    assert [each.text for each in best] == [found[0].text]


def test_the_model_settles_an_unclear_letter():
    assert Decoder(ALPHABET).decode(UNCLEAR_CAT)[0].text == "the cot sat"
    best, second = Decoder(ALPHABET, CATS).decode(UNCLEAR_CAT, top=2)
    assert (best.text, second.text) == ("the cat sat", "the cot sat")
    assert best.lm == pytest.approx(CATS.score("the cat sat"))
    assert best.score == pytest.approx(best.acoustic + 0.5 * math.log(10) * best.lm + 1.5 * 3)


@pytest.mark.parametrize("name", ["m.arpa", "m.binary"])
def test_other_toolkits_files_decode_alike(tmp_path, name):
    CATS.save(tmp_path / name, format="kenlm" if name == "m.binary" else None)
    best = Decoder(ALPHABET, tmp_path / name).decode(UNCLEAR_CAT)[0]
    assert (best.text, best.lm) == ("the cat sat", pytest.approx(CATS.score("the cat sat"), 1e-4))


@pytest.mark.parametrize("labels_case", [str.lower, str.upper])
@pytest.mark.parametrize("model_case", [str.lower, str.upper, str.capitalize])
def test_labels_and_model_may_differ_in_case(labels_case, model_case):
    lines = [model_case(line).split() for line in TEXT]
    model = onegin.train(lines, order=3, smoothing="witten-bell")
    best = Decoder(map(labels_case, ALPHABET), model).decode(UNCLEAR_CAT)[0]
    assert best.text == labels_case("the cat sat")
    assert best.lm == pytest.approx(CATS.score("the cat sat"))


def test_a_model_of_characters_scores_each_label():
    model = onegin.train(TEXT, order=4, smoothing="witten-bell", tokenizer="chars")
    best = Decoder(ALPHABET, model).decode(heard(*"|the||c", "oa", *"t|sat|"))[0]
    assert (best.text, best.lm) == ("the cat sat", pytest.approx(model.score("the cat sat")))


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["▁c", "at", "ot", "▁s"], "cat sat"),
        (["c", "##at", "##ot", "s"], "cat sat"),
        ("猫が蚊寝", "猫が寝が"),
    ],
)
def test_a_model_of_the_labels_scores_each_label(pieces, text):
    first, usual, rare, second = pieces
    said = [first, usual, second, usual]
    model = onegin.train([said, said, [second, rare]], order=2, smoothing="witten-bell")
    logits = np.array([[9, 0, 0, 0, 0], [0, 9, 9.2, 0, 0], [0, 0, 0, 9, 0], [0, 9, 0, 0, 0]])
    best = Decoder(list(pieces), model).decode(logits)[0]
    assert (best.text, best.lm) == (text, pytest.approx(model.score(said)))


@pytest.mark.parametrize("kind", ["none", "words", "pieces"])
def test_byte_pieces_add_up_to_characters(kind):
    said = ["▁caf", "<0xC3>", "<0xA9>", "▁a", "<0x7A>"]
    tokens = said if kind == "pieces" else ["café", "az"]
    model = None if kind == "none" else onegin.train([tokens], order=2, smoothing="witten-bell")
    [best] = Decoder(said, model).decode(np.eye(6))
    assert best.text == "café az"
    assert [word[:3] for word in best.words] == [("café", 0, 3), ("az", 3, 5)]
    if model is not None:
        assert best.lm == pytest.approx(model.score(tokens))


def test_a_byte_that_makes_no_character_is_shown():
    assert Decoder(["▁caf", "<0xC3>"]).decode(np.eye(3))[0].text == "caf\ufffd"
    with pytest.raises(InputError, match="not valid Unicode"):
        Decoder(["a", "\ud800"])


def test_a_mapping_of_recordings_is_refused():
    with pytest.raises(OneginError, match="not a mapping"):
        Decoder(ALPHABET).decode_many({"clip": UNCLEAR_CAT})


def test_a_model_that_does_not_fit_the_labels_is_noticed():
    with pytest.raises(InputError, match="tokens are subwords"):
        Decoder(ALPHABET, onegin.train([["▁the", "▁c", "at"]], order=2, smoothing="witten-bell"))
    with pytest.warns(OneginWarning, match="spell none of the model's words"):
        Decoder([" ", "я"], CATS)


def test_words_have_frames_and_confidence():
    words = Decoder(ALPHABET, CATS).decode(UNCLEAR_CAT)[0].words
    assert [word[:3] for word in words] == [("the", 0, 5), ("cat", 8, 13), ("sat", 16, 21)]
    unclear = 1 / (1 + math.exp(0.3))
    assert [word.confidence for word in words] == pytest.approx([1, unclear ** (1 / 3), 1])


def test_any_word_can_be_spelled_unless_there_is_a_lexicon(tmp_path):
    assert Decoder(ALPHABET, CATS).decode(heard(*"the|horse"))[0].text == "the horse"
    assert Decoder(ALPHABET, CATS).decode(heard(*"ho" * 200))[0].text == "ho" * 200
    (tmp_path / "lexicon").write_text("THE t h e |\nHOSE h o s e |\n")
    closed = Decoder(ALPHABET, CATS, lexicon=tmp_path / "lexicon")
    assert closed.decode(heard(*"the|horse"))[0].text == "the hose"
    assert closed.decode(heard(*"the|ho"))[0].text == "the"


def test_hotwords_may_change_between_calls():
    decoder, hotwords = Decoder(ALPHABET, CATS), ["COT"]
    assert decoder.decode(UNCLEAR_CAT, hotwords=hotwords)[0].text == "the cot sat"
    hotwords[0] = "cot ate"
    assert decoder.decode(UNCLEAR_CAT, hotwords=hotwords)[0].text == "the cat sat"
    assert decoder.decode(UNCLEAR_CAT, hotwords={"cat": -20})[0].text == "the cot sat"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels_case", [str.lower, str.upper])
@pytest.mark.parametrize("model_case", [str.lower, str.upper])
@pytest.mark.parametrize("has_strings", [True, False])
def test_a_hotword_may_be_in_any_case(tmp_path, labels_case, model_case, has_strings):
    model = onegin.train(map(model_case, TEXT), order=3, smoothing="witten-bell")
    model.save(tmp_path / "arpa", format="arpa")
    trie = TrieOptions(None, None, has_strings=has_strings)
    write_binary(str(tmp_path / "arpa"), str(tmp_path / "trie"), None, trie)
    decoder = Decoder(map(labels_case, ALPHABET), tmp_path / "trie")
    [best] = decoder.decode(UNCLEAR_CAT, hotwords={"Cot": 30})
    assert best.text == labels_case("the cot sat")


@pytest.mark.filterwarnings("error")
def test_a_hotword_needs_no_label_of_its_own_for_a_capital_or_for_bytes():
    unclear = np.pad(UNCLEAR_CAT, [(0, 0), (0, 1)], constant_values=-20)
    assert Decoder([*ALPHABET, "T"]).decode(unclear, hotwords=["Cat"])[0].text == "the cat sat"
    unclear = [[0, 0.4, 0, 0.6], [0, 0, 0.4, 0.6]]
    assert Decoder(["", "<0xC3>", "<0xA9>", "e"]).decode(unclear, hotwords=["é"])[0].text == "é"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("apostrophe", ["'", "’"])
def test_a_hotword_may_have_a_curly_apostrophe(apostrophe):
    unclear = [[0, 1, 0, 0], [0.6, 0, 0.4, 0], [0, 0, 0, 1]]
    [best] = Decoder(["", "o", apostrophe, "r"]).decode(unclear, hotwords=["O’R"])
    assert best.text == f"o{apostrophe}r"


@pytest.mark.parametrize(
    ("hotwords", "lexicon", "message"),
    [
        (["cat", "R2"], None, "'R2' can never be written: no label has '2'.*out.$"),
        (["кот", "cat's", "the cat", " "], None, "'кот' .* no label has 'к'.* 1 more"),
        (["The cat", "the rat"], ["the", "CAT"], "'the rat' .* not in the lexicon.*out.$"),
    ],
)
def test_a_hotword_that_cannot_be_written_gets_one_warning(hotwords, lexicon, message):
    with pytest.warns(OneginWarning, match=message) as issued:
        Decoder(ALPHABET, CATS, lexicon=lexicon).decode_many([UNCLEAR_CAT] * 2, hotwords=hotwords)
    assert len(issued) == 1


def test_many_recordings_decode_as_each_does():
    decoder = Decoder(ALPHABET, CATS)
    arrays = list(np.random.default_rng(0).normal(0, 3, (6, 40, len(ALPHABET))))
    each = [decoder.decode(array, top=3) for array in arrays]
    assert decoder.decode_many(arrays, top=3, threads=2) == each
    assert pickle.loads(pickle.dumps(decoder)).decode_many(arrays, top=3) == each
    with pytest.raises(InputError, match="array 1: "):
        decoder.decode_many([arrays[0], arrays[1].T])


@pytest.mark.parametrize("beam", [1, 7, 100])
def test_ties_and_silence_give_a_transcript(beam):
    decoder = Decoder(ALPHABET)
    assert len(decoder.decode(np.zeros((30, len(ALPHABET))), beam=beam, top=3)) == 3
    assert decoder.decode(np.zeros((0, len(ALPHABET))), beam=beam) == [("", 0, 0, 0, ())]


@pytest.mark.parametrize(
    "options", [{"beam": 0}, {"top": 1.5}, {"hotwords": "cat"}, {"hotwords": {"cat": math.nan}}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(OneginError, match="must be"):
        Decoder(ALPHABET).decode(UNCLEAR_CAT, **options)
