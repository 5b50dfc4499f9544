"""Files that a release wrote open in every later one, and give the numbers that they gave.

`stored/` has a small file of each kind and format version, made from TEXT. Never write one again:
a new layout gets a new file beside the old. The wheel builds run these tests with no extras and no
outside data.
"""

import importlib.util
import math
import shutil
from pathlib import Path

import pytest

import onegin
from onegin import kenlm
from onegin.kinds.registry import KINDS
from onegin.query.language_model import engine_of
from onegin.storage.container import write_container

STORED = Path(__file__).with_name("stored")


def needing(*modules):
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


TEXT = [
    "the ferry leaves at dawn",
    "the ferry waits",
    "a gull waits at the café",
    "the gull leaves",
]
SEEN, UNSEEN = "the ferry waits", "a ferry leaves the harbour"
SCORES = {
    "table.onegin": [-1.10992, -6.98824],
    "compact.onegin": [-1.10992, -6.98824],
    "model.arpa": [-1.10992, -6.98824],
    "model.probing": [-1.10992, -6.98824],
    "index.onegin": [-1.75647, -6.44416],
    "adaptive.onegin": [-1.11025, -6.98959],
    "subword.onegin": [-1.71451, -18.84703],
    # Version 2. These spell "harbour", which they learn again from their vocabulary.
    "table-2.onegin": [-1.10992, -23.04596],
    "hashed-2.onegin": [-1.10992, -23.04596],
    "compact-2.onegin": [-1.10992, -23.04596],
    "index-2.onegin": [-1.75647, -22.50188],
    "ensemble-2.onegin": [-1.08146, -21.98291],
    "adaptive-2.onegin": [-1.11025, -23.04730],
    "ensemble-classes-2.onegin": [-1.87264, -21.52784],  # with the user's own word classes
    "huggingface-2.onegin": [-1.36812, -23.62255],
    "sentencepiece-ccnet-2.onegin": [-2.08204, -18.04783],
    "weighted-2.onegin": [-0.44053, -26.48063],
    # These do not spell, so they agree with the files of version 1.
    "adaptive-kenlm-2.onegin": [-1.11025, -6.98959],
    "ccnet-2.onegin": [-1.10992, -6.98824],
    "ccnet.arpa": [-1.10992, -6.98824],
    "ccnet.probing": [-1.10992, -6.98824],
    "model.trie": [-1.10992, -6.98824],
    "quantised.trie": [-1.10992, -6.98824],
}
LIBRARIES = {
    "subword.onegin": ["sentencepiece"],
    "sentencepiece-ccnet-2.onegin": ["sentencepiece"],
    "huggingface-2.onegin": ["tokenizers"],
}


def as_kenlm(name="table.onegin"):
    return kenlm.Model(STORED / name)


def cases(*names):
    return [pytest.param(name, marks=needing(*LIBRARIES.get(name, ()))) for name in names]


def test_every_kind_in_the_registry_has_a_stored_file():
    names = [*SCORES.keys() - LIBRARIES.keys(), "stupid-backoff-2.onegin"]
    stored = {engine_of(onegin.load(STORED / name)).backend.kind for name in names}
    assert stored == set(KINDS), "Store a small model of the new kind, and add it to SCORES."


@pytest.mark.parametrize("name", cases(*SCORES))
def test_a_stored_model_gives_the_scores_it_gave(name):
    model = onegin.load(STORED / name)
    assert [model.score(SEEN), model.score(UNSEEN)] == pytest.approx(SCORES[name], abs=1e-4)


def test_a_stored_probability_is_the_one_that_the_definition_gives():
    # Witten-Bell. 21 tokens of 10 types share their leftover mass with <unk>.
    unigram = (2 + 10 / 11) / (21 + 10)
    bigram = (2 + 3 * unigram) / (4 + 3)
    assert onegin.load(STORED / "table.onegin").prob("ferry", "the") == pytest.approx(bigram)
    scores = [
        score for score, _, _ in as_kenlm("model.probing").full_scores("the ferry", bos=False)
    ]
    assert scores[1] == pytest.approx(math.log10(bigram))


@pytest.mark.parametrize(
    "name", cases("ccnet-2.onegin", "ccnet.arpa", "ccnet.probing", "sentencepiece-ccnet-2.onegin")
)
def test_a_stored_model_still_normalises_as_ccnet_does(name):
    model = onegin.load(STORED / name)
    assert model.score("The FÉRRY waits") == pytest.approx(SCORES[name][0], abs=1e-4)


def test_a_stored_trie_keeps_its_tokenizer():
    model = onegin.load(STORED / "quantised.trie")
    assert model.tokenizer == onegin.Tokenizer("words", lowercase=True)


def test_a_stored_model_without_markers_adds_none():
    # Witten-Bell, on 17 tokens of 9 types, and no others to share with.
    the, rare = (4 + 1) / (17 + 9), (2 + 1) / (17 + 9)
    ferry = (2 + 3 * rare) / (4 + 3)
    waits = (1 + 2 * (1 + 2 * rare) / (2 + 2)) / (2 + 2)
    model = onegin.load(STORED / "no-markers-2.onegin")
    assert model.score(SEEN) == pytest.approx(math.log10(the * ferry * waits))
    with pytest.warns(onegin.OneginWarning, match="probability of zero"):
        assert model.prob("harbour", "the") == 0


def test_a_stored_weighted_model_is_that_of_the_repeated_text():
    repeated = [TEXT[0], *[TEXT[1]] * 3, *[TEXT[3]] * 2]
    expected = onegin.train(repeated, smoothing="witten-bell").score_many(TEXT).tolist()
    scores = onegin.load(STORED / "weighted-2.onegin").score_many(TEXT).tolist()
    assert scores == pytest.approx(expected)


def test_a_stored_receipt_lets_filter_replace_the_file_that_it_wrote(tmp_path):
    text, kept = tmp_path / "text.txt", tmp_path / "kept"
    text.write_bytes(f"{SEEN}\n{TEXT[0]}\n".encode())
    receipts = kept / ".onegin" / text.name
    receipts.mkdir(parents=True)
    (kept / text.name).write_bytes(f"{SEEN}\n".encode())

    def run():
        onegin.filter_documents(STORED / "table.onegin", text, f"{kept}/", max_perplexity=100)

    with pytest.raises(onegin.OneginError, match="not as an earlier run left it"):
        run()
    shutil.copy(STORED / "filter-receipt.json", receipts / "output.json")
    run()
    assert (kept / text.name).read_bytes() == text.read_bytes()


def test_stored_stupid_backoff_still_charges_for_each_step_back():
    model = onegin.load(STORED / "stupid-backoff-2.onegin")
    assert model.prob("waits", "the ferry") == pytest.approx(1 / 2)
    assert model.prob("leaves", "a ferry") == pytest.approx(0.4 * 1 / 2)  # an unseen context
    assert model.prob("dawn", "the ferry") == pytest.approx(0.4 * 0.4 * 1 / 21)


def test_stored_short_contexts_still_correct_the_backoff_rule():
    # Kneser-Ney trigrams of TEXT * 10, with a discount of 0.75. Of the 40 times that "the" occurs,
    # the continuation counts leave out 19 before "ferry", and 9 each before "gull" and "café".
    model = onegin.load(STORED / "short-contexts-2.onegin")
    by_backoff = 10 ** model.explain("the ferry", bos=False)[1].log10_prob
    assert by_backoff == pytest.approx(0.122159, abs=1e-6)
    assert model.prob("ferry", "the") == pytest.approx(19 / 40 + 3 / 40 * by_backoff)


@pytest.mark.parametrize("name", ["counts.onegin", "counts-2.onegin", "counts.srilm"])
def test_stored_counts_still_train_the_stored_model(name):
    counts = onegin.load_counts(STORED / name)
    assert (counts["the"], counts["the ferry"], counts["at the café"]) == (4, 2, 1)
    model = onegin.train(counts, smoothing="witten-bell", spell=False)
    assert model.score(UNSEEN) == pytest.approx(SCORES["table.onegin"][1], abs=1e-4)


def test_a_stored_index_finds_its_sentences():
    found = onegin.load(STORED / "index.onegin").find("waits")
    assert sorted((each.line, each.text) for each in found) == [(2, TEXT[1]), (3, TEXT[2])]


# Its sentences repeat, near and far, so that every cache has something to say.
DOCUMENT = [TEXT[i * i % 7 % 4] for i in range(60)]
DOCUMENT += ["a ferry leaves the gull at dawn"] * 3 + TEXT * 10
DOCUMENT_SCORE = pytest.approx(-117.093717904, abs=1e-6)


def test_a_tuned_adaptive_model_gives_the_score_it_gave(tmp_path):
    model = onegin.load(STORED / "adaptive-tuned.onegin")
    assert model.score_many(DOCUMENT).sum() == DOCUMENT_SCORE
    model.save(tmp_path / "copy")
    assert onegin.load(tmp_path / "copy").score_many(DOCUMENT).sum() == DOCUMENT_SCORE


@pytest.mark.parametrize("cache", range(6))
def test_that_score_depends_on_each_caches_coefficients_and_stored_half_life(tmp_path, cache):
    onegin.load(STORED / "adaptive-tuned.onegin").save(tmp_path / "copy")
    stored = engine_of(onegin.load(tmp_path / "copy")).source.container
    coefficients = stored.arrays["caches.coefficients"].copy()
    coefficients.reshape(6, -1)[cache] *= 1.1
    half_lives = list(stored.settings["cache_half_lives"])
    half_lives[cache] *= 2
    for settings, arrays in [
        (stored.settings, stored.arrays | {"caches.coefficients": coefficients}),
        (stored.settings | {"cache_half_lives": half_lives}, stored.arrays),
    ]:
        write_container(tmp_path / "other", "adaptive", settings, arrays)
        assert onegin.load(tmp_path / "other").score_many(DOCUMENT).sum() != DOCUMENT_SCORE
