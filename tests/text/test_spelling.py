"""Each unknown word gets its own share of <unk>, and every query and edit agrees on it."""

import itertools
import math
import pickle
import random
import string
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin import kenlm
from onegin.cli.program import exit_status
from onegin.query.language_model import engine_of
from onegin.text.spelling import speller_for

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
TEXT = ["the cat sat", "the dog sat down", "a café opens", "the cat ran"]
ODD = "the zébra sat qq"


def reference_spelling(words, word):
    """Interpolated Witten-Bell over bytes, straight from the definition."""
    after = {}
    for each in words:
        symbols = ("start", *each.encode(), "end")
        for at in range(1, len(symbols)):
            for length in range(min(at, 3) + 1):
                after.setdefault(symbols[at - length : at], Counter())[symbols[at]] += 1

    def prob(symbol, context):
        lower = prob(symbol, context[1:]) if context else 1 / 257
        seen = after.get(context)
        return (seen[symbol] + len(seen) * lower) / (seen.total() + len(seen)) if seen else lower

    symbols = ("start", *word.encode(), "end")
    steps = range(1, len(symbols))
    return sum(math.log10(prob(symbols[at], symbols[max(at - 3, 0) : at])) for at in steps)


def speller_of(text):
    return speller_for(engine_of(onegin.train(text, 1)).backend.vocab)


WORDS = st.text("abcé", min_size=1, max_size=6)


@given(st.sets(WORDS, min_size=1), WORDS)
def test_it_is_witten_bell_over_the_vocabularys_bytes(words, word):
    speller = speller_of([sorted(words)])
    wanted = reference_spelling(words, word)
    assert speller.log10_prob(word.encode()) == pytest.approx(wanted, abs=1e-4)


def test_the_probabilities_of_all_strings_sum_to_at_most_one():
    model = onegin.train(["a b a", "ab a ba", "b aa"], 2, min_count=2)
    words = ["".join(each) for n in range(1, 9) for each in itertools.product("ab", repeat=n)]
    words += [*set(string.printable) - set(string.whitespace + "ab"), onegin.EOS]
    assert 0.5 < sum(model.prob(word, "a") for word in words) <= 1
    plain = onegin.train(["a b a", "ab a ba", "b aa"], 2, min_count=2, spell=False)
    assert sum(plain.prob(word, "a") for word in words) > 100


def test_the_spellings_of_each_length_leave_the_rest_to_longer_ones():
    speller = speller_of(["a b ab"])
    lengths = [itertools.product(range(256), repeat=n) for n in range(3)]
    shares = [sum(10 ** speller.log10_prob(bytes(each)) for each in words) for words in lengths]
    assert 0.8 < sum(shares) < 1


@pytest.mark.parametrize(
    "make", [onegin.train, onegin.index, lambda text: onegin.adapt(onegin.train(text))]
)
def test_every_query_agrees(make):
    model = make(TEXT)
    steps = model.explain(ODD)
    assert [step.spelling < 0 for step in steps] == [False, True, False, True, False]
    assert steps[1].spelling == pytest.approx(
        reference_spelling(model.vocab[3:], "zébra"), abs=1e-4
    )
    assert model.score(ODD) == model.score(ODD.split()) == model.score_many(["", ODD, "zz"])[1]
    assert sum(step.log10_prob for step in steps) == pytest.approx(model.score(ODD))
    assert model.prob("zébra", "the", bos=True) == pytest.approx(10 ** steps[1].log10_prob)
    unknown = model.prob("<unk>", "the", bos=True)
    assert steps[1].log10_prob == pytest.approx(math.log10(unknown) + steps[1].spelling)


def test_the_parts_of_an_explanation_add_up():
    model = onegin.train(TEXT)
    stored = {tokens: prob for k in (1, 2, 3) for tokens, prob, _ in model.ngrams(k)}
    for step in model.explain(ODD):
        parts = stored[step.ngram] + sum(weight for _, weight in step.backoffs) + step.spelling
        assert parts == pytest.approx(step.log10_prob)


def test_perplexity_is_unspelled_and_bits_are_spelled():
    spelled, plain = onegin.train(TEXT), onegin.train(TEXT, spell=False)
    result = spelled.evaluate([ODD, "  ", "the cat"])
    assert result == plain.evaluate([ODD, "the cat"]) == plain.evaluate([ODD.split(), "the cat"])
    assert result.log10_prob == pytest.approx(plain.score(ODD) + plain.score("the cat"))
    bits = -(spelled.score(ODD) + spelled.score("the cat")) * math.log2(10)
    assert result.bits_per_char == pytest.approx(bits / (len(ODD) + 1 + len("the cat") + 1))
    [row] = onegin.sweep(TEXT, [ODD, "the cat"], orders=3, smoothing="modified-kneser-ney")
    assert row.test_bits_per_char == result.bits_per_char


@pytest.mark.parametrize("spell", [True, False])
def test_files_and_edits_keep_it(tmp_path, spell):
    model = onegin.train(TEXT, spell=spell, output=tmp_path / "plain")
    model.save(tmp_path / "compact", bits=8)
    made = [
        model,
        onegin.load(tmp_path / "compact"),
        model.prune(size=20),
        onegin.mix([onegin.train(["a b"], spell=False), model]),
        onegin.adapt(model),
        pickle.loads(pickle.dumps(model)),
    ]
    for each in made:
        each.save(tmp_path / "again")
        for kept in (each, onegin.load(tmp_path / "again")):
            assert (kept.explain("zebra")[0].spelling < 0) == kept.info()["spell"] == spell


@pytest.mark.parametrize("name", ["m.arpa", "m.binary"])
def test_other_toolkits_files_spell_only_when_asked(tmp_path, name):
    model, path = onegin.train(TEXT), tmp_path / name
    model.save(path)
    model.save(tmp_path / "native")
    plain = onegin.load(tmp_path / "native", spell=False).score(ODD)
    assert onegin.load(path).score(ODD) == pytest.approx(plain, abs=1e-4)
    assert kenlm.Model(tmp_path / "native").score(ODD) == pytest.approx(plain, abs=1e-4)
    assert onegin.load(path, spell=True).score(ODD) == pytest.approx(model.score(ODD), abs=1e-4)


def test_an_import_can_store_it(tmp_path):
    onegin.train(TEXT).save(tmp_path / "m.arpa")
    assert (
        exit_status(["convert", "--spell", str(tmp_path / "m.arpa"), str(tmp_path / "back")]) == 0
    )
    assert onegin.load(tmp_path / "back").info()["spell"]


def test_a_file_with_no_words_spells_every_byte_alike(data):
    model = onegin.load(data / "kenlm-binary/test_no_vocab.bin", spell=True)
    assert model.explain("qqq")[0].spelling == pytest.approx(4 * math.log10(1 / 257))


def test_a_long_word_is_spelled_whole():
    speller = speller_of(TEXT)
    each = speller.log10_prob(b"q" * 11) - speller.log10_prob(b"q" * 10)
    assert onegin.train(TEXT).score("q" * 10**6) == pytest.approx(10**6 * each, rel=1e-4)


def test_spell_must_be_true_or_false():
    with pytest.raises(onegin.OneginError, match="spell must be True or False"):
        onegin.train(TEXT, spell="no")


@pytest.fixture(scope="module")
def novels(data):
    return [list(onegin.read(data / f"text/austen-{name}.txt")) for name in ("emma", "persuasion")]


def test_a_sentence_beats_its_shuffle_which_beats_one_word_of_gibberish(novels):
    model = onegin.train(novels[0] + novels[1], tokenizer="words")
    scores = model.score_many(["The cat sat on the mat", "Mat the on sat cat the", "asdfghjkl"])
    assert scores.round(1).tolist() == [-27.8, -36.8, -38.3]


def test_the_model_that_knows_least_does_not_win(novels):
    emma, hello = (onegin.train(text, tokenizer="words") for text in (novels[0], ["hello world"]))
    assert (hello.score_many(novels[1]) > emma.score_many(novels[1])).mean() < 0.02


def test_filtering_keeps_no_gibberish(novels, tmp_path):
    pick = random.Random(0)

    def noise():
        sizes = [pick.randint(3, 9) for _ in range(pick.randint(5, 15))]
        return " ".join("".join(pick.choices(string.ascii_lowercase, k=n)) for n in sizes)

    real = pick.sample([each for each in novels[1] if not each.startswith("Chapter")], 500)
    model = onegin.train(novels[0], tokenizer="words", min_count=2)
    onegin.filter_documents(model, [noise() for _ in real] + real, tmp_path / "kept.txt", keep=0.5)
    assert (tmp_path / "kept.txt").read_text("utf-8").splitlines() == real
