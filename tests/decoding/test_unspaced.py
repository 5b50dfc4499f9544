"""Decoding Chinese, Japanese and Thai, whose words have no spaces between them."""

import itertools
import math
import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onegin
from onegin import Decoder
from onegin.decoding.beam_limits import MAX_BEAM
from onegin.decoding.unspaced import UTF8_RANGES
from onegin.text.read.prose import UNSPACED

LETTERS = ["<pad>", " ", "北", "京", "a"]
PIECES = ["<pad>", "▁北", "京", "北京", "a", "▁"]
BYTES = ["<pad>", "北", "<0xE4>", "<0xBA>", "<0xAC>"]  # The last three spell "京".
HOTWORDS = st.dictionaries(
    st.sampled_from(["北", "京", "北京", "京京", "京北京", "a", "a北", "京 a", "aa"]),
    st.floats(-3, 3),
    min_size=1,
)


def trained(lines, **options):
    return onegin.train(lines, order=2, smoothing="witten-bell", **options)


BY_CHARACTER = trained(["北京a", "aa北", "京京 北"], tokenizer="words")
BY_WORD = trained(["北京 a", "北 京北 北京", "a北 京"])
CHARS = trained(["北京a", "aa北", "京京 北"], tokenizer="chars")


def brute_force(labels, log_probs):
    """Each text's log probability, from every alignment."""

    def written(label):
        if label.startswith("<0x"):
            return bytes.fromhex(label[3:5])
        return label.replace("<pad>", "").replace("▁", " ").encode()

    totals = defaultdict(float)
    for path in itertools.product(range(len(labels)), repeat=len(log_probs)):
        text = b"".join(written(labels[column]) for column, _ in itertools.groupby(path))
        totals[b" ".join(text.split())] += math.exp(sum(log_probs[range(len(path)), path]))
    best = {}  # Different stray bytes are all shown as U+FFFD.
    for text, prob in sorted(totals.items(), key=lambda item: item[1]):
        best[text.decode(errors="replace")] = math.log(prob)
    return best


def units(text):
    return re.findall("[北京]|[^北京 ]+", text)


def boost(hotwords, text):
    said = units(text)
    return sum(
        weight
        for phrase, weight in hotwords.items()
        for at in range(len(said))
        if said[at : at + len(units(phrase))] == units(phrase)
    )


def divisions(text):
    """Every way to read the text as words."""
    seams = re.split("(?<=[北京])(?=[^ ])|(?<=a)(?=[北京])", text)
    for gaps in itertools.product(["", " "], repeat=len(seams) - 1):
        yield "".join(itertools.chain(*zip(["", *gaps], seams, strict=True))).split()


def random_frames(labels, frames, seed):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(len(labels)), frames))


def all_scores(decoder, log_probs, hotwords):
    found = decoder.decode(log_probs, beam=MAX_BEAM, top=10_000, hotwords=hotwords)
    for each in found:
        assert "".join(word.text for word in each.words) == each.text.replace(" ", "")
    assert len({each.text for each in found}) == len(found)
    return {each.text: each.score for each in found}


@pytest.mark.filterwarnings("ignore:the hotword .* no label has 'a'")
@pytest.mark.parametrize("labels", [LETTERS, PIECES, BYTES])
@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), hotwords=HOTWORDS)
def test_hotwords_equal_brute_force(labels, seed, hotwords):
    log_probs = random_frames(labels, 4, seed)
    expected = {
        text: score + boost(hotwords, text)
        for text, score in brute_force(labels, log_probs).items()
    }
    assert all_scores(Decoder(labels), log_probs, hotwords) == pytest.approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("ignore:the hotword .* not in the lexicon")
@pytest.mark.parametrize("model", [None, BY_CHARACTER, BY_WORD, CHARS])
@pytest.mark.parametrize("lexicon", [None, ["北京", "京", "a", "京京a"]])
@settings(max_examples=5, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), beta=st.floats(-2, 2), hotwords=HOTWORDS)
def test_a_text_has_the_score_of_its_best_division(*, model, lexicon, seed, beta, hotwords):
    def language(text, words):
        if model is None:
            return 0
        return 0.7 * math.log(10) * model.score(text if model is CHARS else words) + beta * len(
            words
        )

    log_probs, expected = random_frames(LETTERS, 4, seed), {}
    for text, score in brute_force(LETTERS, log_probs).items():
        ways = divisions(text) if lexicon or model is BY_WORD else [units(text)]
        if allowed := [words for words in ways if not lexicon or set(words) <= set(lexicon)]:
            best = max(language(text, words) for words in allowed)
            expected[text] = score + best + boost(hotwords, text)
    decoder = Decoder(LETTERS, model, alpha=0.7, beta=beta, lexicon=lexicon)
    assert all_scores(decoder, log_probs, hotwords) == pytest.approx(expected, abs=1e-3)


def heard(labels, *frames):
    """A frame for each item, then a blank. An item is a label, or several, likeliest first."""
    rows = np.full((2 * len(frames), len(labels)), -20.0)
    rows[1::2, 0] = 0
    for at, frame in enumerate(frames):
        for rank, label in enumerate(frame):
            rows[2 * at, labels.index(label)] = -0.3 * rank
    return rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("hotword", "text"),
    [
        ("北京", "去北京用oc吧"),
        ("北 京", "去北京用oc吧"),
        ("OK", "去背京用ok吧"),
        ("𠮷", "去背京用oc𠮷"),
    ],
)
def test_a_hotword_is_found_inside_the_text(hotword, text):
    labels = ["<pad>", *"去北背京用ock吧𠮷"]
    frames = heard(labels, "去", "背北", *"京用o", "ck", "吧𠮷")
    assert Decoder(labels).decode(frames, hotwords=[hotword])[0].text == text


@pytest.mark.parametrize("breaks", [[], ["|"]])
@pytest.mark.parametrize(
    ("model", "words"),
    [
        (trained(["去北京用ok"], tokenizer="chars"), ["去", "北", "京", "用", "ok"]),
        (trained(["去北京用ok"], tokenizer="words"), ["去", "北", "京", "用", "ok"]),
        (trained(["去 北京 用 ok"] * 3), ["去", "北京", "用", "ok"]),
    ],
)
def test_each_kind_of_model_mends_the_text_and_times_its_words(breaks, model, words):
    labels = ["<pad>", *breaks, *"去北背京用ok"]
    [best] = Decoder(labels, model).decode(heard(labels, "去", "背北", *"京用ok"))
    assert best.text == "去北京用ok"
    starts = [2 * best.text.index(word) for word in words]
    assert [word[:3] for word in best.words] == [
        (word, start, start + 2 * len(word) - 1) for word, start in zip(words, starts, strict=True)
    ]


def test_a_model_of_single_characters_reads_inside_subwords():
    labels = ["<pad>", "▁去", "北京", "背景", "用ok"]
    model = trained(["去北京用ok"], tokenizer="words")
    [best] = Decoder(labels, model).decode(heard(labels, ["▁去"], ["背景", "北京"], ["用ok"]))
    assert (best.text, best.lm) == ("去北京用ok", pytest.approx(model.score("去北京用ok")))
    assert [word.text for word in best.words] == ["去", "北京", "用ok"]


def test_a_mark_stays_with_its_letter():
    labels = ["<pad>", *"กิน"]
    model = trained(["กิน"], tokenizer="words")
    [best] = Decoder(labels, model).decode(heard(labels, *"กิน"))
    assert [word.text for word in best.words] == ["กิ", "น"]
    assert best.lm == pytest.approx(model.score("กิน"))


def test_the_ranges_hold_just_the_characters_without_spaces():
    characters = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    runs = re.findall(f"{UNSPACED.pattern}+", characters)
    assert sorted(UTF8_RANGES) == [
        (int.from_bytes(run[0].encode()), int.from_bytes(run[-1].encode())) for run in runs
    ]
