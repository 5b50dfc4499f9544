"""A compact model answers as the table that it unpacks to, which is close to the original."""

import gzip
import io
import pickle
import tracemalloc
from collections import Counter
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin import kenlm
from onegin.cli.demo import builtin_text
from onegin.cli.info_convert import convert, info
from onegin.kinds.ngram import packing
from onegin.kinds.ngram._compact import PackedTrie, pack
from onegin.kinds.ngram.compact import Compact
from tests.inside import backend_of, save_on_threads, table_of

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

TEXT = builtin_text()
TRAINED = {
    "unigram": {"order": 1},
    "bigram": {"order": 2},
    "5-gram": {"order": 5},
    "mle": {"order": 3, "smoothing": "mle"},
    "katz": {"order": 3, "smoothing": "katz", "min_count": 2},
    "empty-top": {"order": 4, "prune": (0, 0, 1, 10**6)},
    "chars": {"order": 9, "tokenizer": "chars"},
}
IMPORTED = {
    "gaps": "dialects/kenlm_test.arpa",
    "no-unk": "dialects/kenlm_test_nounk.arpa",
    "entropy-pruned": "estimated/republic/srilm_katz_pruned_1e-5.arpa.gz",
}


@pytest.fixture(scope="module", params=[*TRAINED, *IMPORTED])
def original(request):
    if request.param in IMPORTED:
        return onegin.load(request.getfixturevalue("data") / IMPORTED[request.param])
    return onegin.train(TEXT[20:120], **TRAINED[request.param])


@pytest.fixture(scope="module")
def folder(original, tmp_path_factory):
    original.save((folder := tmp_path_factory.mktemp("compact")) / "compact", bits=5)
    onegin.load(folder / "compact").save(folder / "plain")
    return folder


@pytest.fixture(scope="module")
def models(folder):
    return onegin.load(folder / "compact"), onegin.load(folder / "plain")


@pytest.fixture(scope="module")
def lines(original):
    return [*TEXT[10:30], *original.generate_many(60, seed=1, max_tokens=30), "zork <unk>", ""]


@pytest.fixture(scope="module")
def trigram():
    return onegin.train(TEXT, 3)


def test_only_the_weights_change(original, models):
    compact, plain = models
    assert compact.info()["bits"] == 5
    assert compact.tokenizer == original.tokenizer
    for key in ("order", "ngrams", "contexts_seen", "smoothing"):
        assert compact.info()[key] == plain.info()[key] == original.info()[key]
    assert list(compact.ngrams(1)) == list(original.ngrams(1))
    for before, after in zip(table_of(original).levels, table_of(plain).levels, strict=True):
        assert np.array_equal(before.word, after.word)
        assert np.array_equal(before.children, after.children)
        for old, new in ((before.prob, after.prob), (before.backoff, after.backoff)):
            assert np.array_equal(old == 0, new == 0)
            finite = np.isfinite(old)
            assert np.array_equal(old[~finite], new[~finite])
            assert np.abs(new[finite] - old[finite]).sum() <= 0.05 * len(old)


def test_queries_match_the_table_without_unpacking_it(models, lines, monkeypatch):
    monkeypatch.setattr(Compact, "table", None)

    def answers(model):
        contexts = [" ".join(line.split()[:size]) for line in lines[15:25] for size in (0, 2, 5)]
        return (
            model.score_many([*lines, " ".join(lines)]).tolist(),
            [model.score(line, bos=False) for line in lines],
            [model.explain(line) for line in lines],
            [model.distribution(context, bos=True).tobytes() for context in contexts],
            [model.predict(context, top=7) for context in contexts],
            model.predict(contexts[1], top=10**6),
            model.complete(contexts[1], top=2, max_tokens=3),
            model.generate(seed=1, top_k=4, max_tokens=10),
            model.generate_many(40, seed=1, max_tokens=10, temperature=1.5, allow_unk=True),
            model.generate_many(40, contexts[1], seed=1, max_tokens=10, top_p=0.8),
            [list(model.ngrams(order)) for order in {min(2, model.order), model.order}],
        )

    assert answers(models[0]) == answers(models[1])


def test_kenlm_states_match_the_table(folder, lines):
    def steps(name):
        model, state = kenlm.Model(folder / name), kenlm.State()
        model.BeginSentenceWrite(state)
        for word in " </s> <s> ".join(lines).split():
            result = model.BaseFullScore(state, word, state)
            yield result.log_prob, result.ngram_length, hash(state)

    assert list(steps("compact")) == list(steps("plain"))


def test_converting_again_loses_nothing_more(folder, models, tmp_path):
    models[0].save(tmp_path / "again", bits=5)
    assert (tmp_path / "again").read_bytes() == (folder / "compact").read_bytes()


def test_ranks_stop_at_the_first_order_that_lacks_a_suffix(tmp_path):
    sections = [
        ["<unk>", "<s>", "</s>", "a", "b", "c"],
        ["a b", "b c", "c a", "c b"],
        ["a b c", "b c b"],
        ["a b c a", "a b c b"],  # There is no "b c a".
    ]
    text = "\\data\\\n" + "".join(f"ngram {k}={len(s)}\n" for k, s in enumerate(sections, 1))
    for k, section in enumerate(sections, 1):
        text += f"\\{k}-grams:\n" + "".join(f"-{k}.{i} {g}\n" for i, g in enumerate(section))
    (tmp_path / "m.arpa").write_text(text + "\\end\\\n")
    onegin.load(tmp_path / "m.arpa").save(tmp_path / "m", bits=8)
    model = onegin.load(tmp_path / "m")
    assert [level.ranked for level in backend_of(model).levels] == [True, True, True, False]
    assert model.score("a b c a", bos=False, eos=False) == pytest.approx(-1.3 - 2.0 - 3.0 - 4.0)
    assert model.distribution("a b c")[3:5] == pytest.approx([10**-4.0, 10**-4.1])
    assert [" ".join(tokens) for tokens, _, _ in model.ngrams(4)] == sections[3]


@pytest.mark.parametrize("smoothing", ["kneser-ney", "mle"])
@pytest.mark.parametrize("temperature", [1, 0.3, 3])
def test_samples_follow_the_distribution(tmp_path, smoothing, temperature):
    text = ["a b c", "a b d", "a b c", "b e", "b c", "c a <unk> d", "e b a"]
    onegin.train(text, 3, smoothing=smoothing).save(tmp_path / "m", bits=8)
    model = onegin.load(tmp_path / "m")
    drawn = Counter(model.generate_many(1500, "a b", seed=1, max_tokens=1, temperature=temperature))
    expected = model.distribution("a b", bos=True)[2:] ** (1 / temperature)
    counts = np.array([drawn["a b"], *(drawn[f"a b {word}"] for word in model.vocab[3:])])
    expected *= 1500 / expected.sum()
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()


@pytest.mark.usefixtures("always_mapped")
def test_eight_bits_keep_the_perplexity_in_a_third_of_the_size(data, tmp_path):
    model, test = onegin.train(data / "ptb/valid.txt.gz", 5), data / "ptb/test.txt.gz"
    model.save(tmp_path / "plain")
    model.save(tmp_path / "compact", bits=8)
    compact = onegin.load(tmp_path / "compact")
    expected = model.evaluate(test).perplexity
    assert compact.evaluate(test).perplexity == pytest.approx(expected, rel=0.005)
    size = compact.info()["file_bytes"]
    assert size < (tmp_path / "plain").stat().st_size / 3

    tracemalloc.start()
    onegin.load(tmp_path / "compact").info()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10 + io.DEFAULT_BUFFER_SIZE  # The buffer has 128 KiB from Python 3.14.


def test_the_bytes_depend_on_no_threads_or_batches(trigram, tmp_path, monkeypatch):
    save_on_threads(trigram, tmp_path / "one", 1, bits=8)
    monkeypatch.setattr(packing, "_ROWS", 64)
    save_on_threads(trigram, tmp_path / "many", 3, bits=8)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "many").read_bytes()


@pytest.mark.usefixtures("always_mapped")
def test_it_pickles_by_path_or_by_value(trigram, tmp_path):
    trigram.save(tmp_path / "m", bits=8)
    (tmp_path / "m.gz").write_bytes(gzip.compress((tmp_path / "m").read_bytes()))
    mapped, read = (ForkingPickler.dumps(onegin.load(tmp_path / name)) for name in ("m", "m.gz"))
    assert len(mapped) < 1000 < len(read)
    expected = onegin.load(tmp_path / "m").explain(TEXT[0])
    assert pickle.loads(mapped).explain(TEXT[0]) == pickle.loads(read).explain(TEXT[0]) == expected


def test_the_commands_convert_there_and_back(trigram, tmp_path):
    plain, compact, arpa = (str(tmp_path / name) for name in ("plain", "compact", "m.arpa"))
    trigram.save(plain)
    run = CliRunner(catch_exceptions=False).invoke
    assert run(convert, [plain, compact, "--bits", "8"]).exit_code == 0
    assert ["bits", "8"] in map(str.split, run(info, [compact, "--verify"]).stdout.splitlines())
    assert run(convert, [compact, arpa]).exit_code == 0
    expected = onegin.load(compact).score_many(TEXT)
    assert onegin.load(arpa).score_many(TEXT) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "bits", "message"),
    [("m", 3, "4 to 16"), ("m", 17, "4 to 16"), ("m", "8", "whole"), ("m.arpa", 8, "Drop bits")],
)
def test_bad_options_write_nothing(trigram, tmp_path, name, bits, message):
    with pytest.raises(onegin.OneginError, match=message):
        trigram.save(tmp_path / name, bits=bits)
    assert not list(tmp_path.iterdir())


@given(st.lists(st.integers(0, 32), min_size=1, max_size=70), st.integers(0, 40))
def test_fields_of_any_width_come_back(widths, end_width):
    keys = [2**width - 1 for width in widths]
    ends = [2**end_width - 1] * len(keys)
    codes = [width % 3 for width in widths]
    heads, records = pack(np.array([keys, codes, codes, ends], np.uint64))
    weights, none = np.array([0, 1, 2], np.float32), np.zeros(0, np.uint64)
    arrays = heads, none, np.pad(records, (0, 2)), weights, weights
    trie = PackedTrie([packing.PackedLevel(len(keys), True, *arrays)])
    nodes = np.arange(len(keys), dtype=np.int64)
    assert trie.keys(1, nodes).tolist() == keys
    assert trie.weights(1, nodes).tolist() == trie.weights(1, nodes, True).tolist() == codes
