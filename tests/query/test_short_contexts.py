import pickle
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import onegin
from onegin.errors import InputError
from onegin.estimate import repeats
from onegin.query.language_model import engine_of

pytestmark = pytest.mark.filterwarnings("ignore:the counts cannot give discounts")

ORDER = 5
CONTEXTS = ["", "t", "th", "the", "zq", "é"]


@pytest.fixture(scope="module")
def lines():
    """The word "the" is common, but "th" comes before every letter now and then."""
    draw = random.Random(1)

    def word():
        letters = "".join(draw.choices("abcdefghijklmnop", k=draw.randint(2, 5)))
        return draw.choices(["the", "th" + letters, letters], [3, 1, 6])[0]

    return ["_".join(word() for _ in range(8)) for _ in range(3000)]


@pytest.fixture(scope="module")
def model(lines):
    return onegin.train(lines, ORDER, tokenizer="chars")


def share(lines, token, context):
    text = "\n".join(lines)
    return text.count(context + token) / text.count(context)


def by_backoff(model, token, context):
    return 10 ** model.explain(context + token, bos=False, eos=False)[-1].log10_prob


def saved(model, path, **options):
    model.save(path, **options)
    return onegin.load(path)


def short_of(model):
    return engine_of(model).backend.short


@pytest.mark.parametrize("order", range(3, 9))
def test_a_short_context_gets_the_texts_own_share(lines, order):
    model = onegin.train(lines, order, tokenizer="chars")
    assert model.prob("e", "th") == pytest.approx(share(lines, "e", "th"), abs=0.01)


@pytest.mark.parametrize("times", [3, 20])
def test_a_toy_corpus_gets_it_too(times):
    model = onegin.train(["we saw the cat"] * times + ["a the dog", "b the dog", "c the fox"], 3)
    assert model.prob("cat", "the") == pytest.approx(times / (times + 3), abs=0.06)
    assert model.predict("the")[0].token == "cat"


def test_the_formula_holds_for_counts_taken_from_the_text(lines, model):
    seen = Counter(
        line[i - 1 : i + 3] if i else "^" + line[:3] for line in lines for i in range(len(line))
    )
    extra = Counter()
    for ngram, count in seen.items():
        if ngram[1:3] == "th":
            extra[ngram[3]] += count - 1
    total = "\n".join(lines).count("th")
    rest = 1 - sum(extra.values()) / total
    for token, count in extra.items():
        expected = count / total + rest * by_backoff(model, token, "th")
        assert model.prob(token, "th") == pytest.approx(expected)


@pytest.fixture(params=["plain", "saved", "pickled", "hashed", "compact", "pruned", "adaptive"])
def kept(request, model, tmp_path):
    path = tmp_path / "model.onegin"
    return {
        "plain": lambda: model,
        "saved": lambda: saved(model, path),
        "pickled": lambda: pickle.loads(pickle.dumps(model)),
        "hashed": lambda: saved(model, path, format="hashed"),
        "compact": lambda: saved(model, path, bits=12),
        "pruned": lambda: saved(model.prune(size=30_000), path),
        "adaptive": lambda: saved(onegin.adapt(model), path),
    }[request.param]()


def test_every_kind_keeps_it_and_its_queries_agree(kept, lines):
    assert kept.prob("e", "th") == pytest.approx(share(lines, "e", "th"), abs=0.05)
    assert kept.prob("he", "t") == pytest.approx(kept.prob("h", "t") * kept.prob("e", "th"))
    for context in CONTEXTS:
        probs = kept.distribution(context)
        assert probs.sum() == pytest.approx(1, abs=1e-3)
        for token, prob in kept.predict(context, top=4) + kept.predict(context, prefix="e"):
            assert probs[kept.vocab.index(token)] == pytest.approx(prob)
            assert kept.prob(token, list(context)) == pytest.approx(prob)
        for top in 1, 5, 15:
            head = [prob for _, prob in kept.predict(context, top=top)]
            assert head == pytest.approx(np.sort(probs)[::-1][:top])


def test_arpa_a_mix_and_fragments_follow_the_backoff_rule(model, tmp_path):
    plain = by_backoff(model, "e", "th")
    assert plain < model.prob("e", "th") / 2
    scores = [model.score(text, bos=False, eos=False) for text in ("the", "th")]
    assert 10 ** (scores[0] - scores[1]) == pytest.approx(plain)
    for other in saved(model, tmp_path / "model.arpa"), onegin.mix([model, model], [0.5, 0.5]):
        assert other.prob("e", "th") == pytest.approx(plain, rel=1e-4)


def test_a_full_context_and_a_sentences_start_are_left_alone(model):
    assert model.prob("e", list("a_th")) == pytest.approx(by_backoff(model, "e", "a_th"))
    opening = 10 ** model.explain("the")[2].log10_prob
    assert model.prob("e", "th", bos=True) == pytest.approx(opening)
    assert model.prob("e", ["<s>", "t", "h"]) == pytest.approx(opening)


@pytest.mark.parametrize("options", [{}, {"bits": 4}, {"format": "hashed"}])
@pytest.mark.parametrize("length", [50, 3000])
def test_it_adds_at_most_three_percent_or_two_kilobytes(
    lines, tmp_path, monkeypatch, options, length
):
    def size(name):
        onegin.train(lines[:length] * 5, ORDER, tokenizer="chars").save(tmp_path / name, **options)
        return (tmp_path / name).stat().st_size

    with_counts = size("with")
    monkeypatch.setattr("onegin.estimate.recursion.find_repeats", lambda *_, **__: [])
    without = size("without")
    assert 0 < with_counts - without <= max(0.03 * without, 2048)


@pytest.mark.parametrize("prune", [(), (0, 0, 9)])
@pytest.mark.parametrize("max_ids", [repeats.MAX_IDS, 500])
def test_shards_and_counts_give_the_same_bytes(lines, tmp_path, monkeypatch, prune, max_ids):
    monkeypatch.setattr(repeats, "MAX_IDS", max_ids)
    options = {"tokenizer": "chars", "prune": prune}
    model = onegin.train(lines, ORDER, output=tmp_path / "whole", **options)
    assert 0 < len(short_of(model).word) <= max_ids // ORDER
    counts = onegin.count(lines, ORDER, tokenizer="chars")
    onegin.train(counts, output=tmp_path / "counted", **options)
    monkeypatch.setattr("onegin.training.within_budget.MAX_TOKENS", 0)
    monkeypatch.setattr("onegin.training.shards.pipeline.SHARD_TOKENS", 20_000)
    onegin.train(lines, ORDER, output=tmp_path / "sharded", **options)
    assert len({(tmp_path / name).read_bytes() for name in ("whole", "counted", "sharded")}) == 1


def test_a_model_with_no_markers_leaves_every_token_possible(lines):
    lines = ["XY" + line for line in lines]
    model = onegin.train(lines, ORDER, tokenizer="chars", bos=False, eos=False)
    assert model.prob("Y", "X") == pytest.approx(1, abs=0.01)
    assert model.prob("a", "X") > 0
    assert model.prob("e") == pytest.approx("".join(lines).count("e") / len("".join(lines)), 0.01)
    assert model.distribution("X").sum() == pytest.approx(1)


def test_other_methods_store_nothing(lines):
    assert short_of(onegin.train(lines, ORDER, tokenizer="chars", smoothing="witten-bell")) is None


def test_counts_that_disagree_are_refused(model):
    short, size = short_of(model), len(model.vocab)
    assert short.is_sound(size)
    for bad in replace(short, total=short.total // 2), replace(short, word=short.word + size):
        assert not bad.is_sound(size)
        with pytest.raises(InputError, match="damaged"):
            bad.after(np.zeros(0, np.uint32), size)
