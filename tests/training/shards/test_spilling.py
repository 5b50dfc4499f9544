"""Training in shards gives the bytes that training in memory gives, and leaves nothing behind."""

import contextlib
import gzip
import pickle
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onegin
from onegin.cli.program import exit_status
from onegin.estimate.smoothing.catalogue import METHODS
from onegin.text.read import lines
from onegin.training import within_budget
from onegin.training.shards import pipeline
from tests.conftest import needs_linux_itself

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
SENTENCES = st.lists(
    st.lists(st.sampled_from([*"aabbcdef", "<unk>"]), min_size=1, max_size=6),
    min_size=1,
    max_size=9,
)
LIMITS = [{}, {"min_count": 2}, {"max_vocab": 2}, {"vocab": ["a", "c", "never"]}]

OLD_MODEL = "\\data\\\n"


@pytest.mark.parametrize(
    ("smoothing", "interpolate"), [(name, form) for name in METHODS for form in METHODS[name].forms]
)
@settings(max_examples=10)
@given(
    sentences=SENTENCES,
    held_out=SENTENCES,
    order=st.sampled_from([3, 1, 2, 4, 9]),
    limits=st.sampled_from(LIMITS),
    prune=st.sampled_from([[], [0, 1], [1], [0, 0, 2]]),
    name=st.sampled_from(["model.onegin", "model.arpa"]),
)
def test_every_estimator(
    tmp_path_factory, smoothing, interpolate, sentences, held_out, order, limits, prune, name
):
    folder = tmp_path_factory.mktemp("models")
    options = {"smoothing": smoothing, "interpolate": interpolate, "prune": prune[:order], **limits}
    if smoothing == "jelinek-mercer":
        options["tune"] = held_out
    if "vocab" in limits:  # One that matches no word is refused.
        options["vocab"] = [*limits["vocab"], max(map(max, sentences))]
    onegin.train(sentences, order, **options).save(folder / name)
    expected = (folder / name).read_bytes()
    (folder / name).unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(within_budget, "MAX_TOKENS", 0)
        patch.setattr(pipeline, "SHARD_TOKENS", 12)
        onegin.train(sentences, order, output=folder / name, threads=1, **options)
    if sys.platform != "win32":  # There, the temporary file of a mapped model stays until exit.
        assert [path.name for path in folder.iterdir()] == [name]
    assert (folder / name).read_bytes() == expected


@pytest.mark.parametrize("smoothing", METHODS)
@settings(max_examples=10)
@given(
    sentences=st.lists(st.lists(st.sampled_from("aabcd"), min_size=1, max_size=6), min_size=1),
    order=st.sampled_from([3, 1, 2, 5]),
    markers=st.fixed_dictionaries(dict.fromkeys(["bos", "eos", "unk"], st.booleans())),
    prune=st.sampled_from([[], [0, 1]]),
)
def test_without_markers(tmp_path_factory, smoothing, sentences, order, markers, prune):
    folder = tmp_path_factory.mktemp("models")
    options = {"smoothing": smoothing, "prune": prune[:order], **markers}
    onegin.train(sentences, order, output=folder / "memory", **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(within_budget, "MAX_TOKENS", 0)
        patch.setattr(pipeline, "SHARD_TOKENS", 12)
        onegin.train(sentences, order, output=folder / "shards", threads=1, **options)
    assert (folder / "shards").read_bytes() == (folder / "memory").read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"order": 4},
        {"order": 6, "tokenizer": "chars"},
        {"order": 3, "smoothing": "jelinek-mercer", "tune": ["é0 é1 é5 what é2", "é0 é0 é9"]},
    ],
)
def test_a_budget_spills(text, tmp_path, monkeypatch, options):
    onegin.train(text, output=tmp_path / "memory", **options)
    folders = []
    run = pipeline.train_in_shards
    monkeypatch.setattr(pipeline, "train_in_shards", lambda *a: folders.append(a[0]) or run(*a))
    model = onegin.train(text, output=tmp_path / "spilled", memory="85M", **options)
    assert [folder.parent for folder in folders] == [tmp_path]
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "memory").read_bytes()
    assert model.info()["file_bytes"] == (tmp_path / "spilled").stat().st_size


def test_it_spills_by_itself_in_a_small_container(text, tmp_path, monkeypatch):
    monkeypatch.setattr("onegin.system.memory.memory_limit", lambda: 1)
    monkeypatch.setattr(within_budget, "count_ngrams", None)
    assert onegin.train(text, temp_dir=tmp_path).info()["tokens"] > 600_000


@pytest.mark.parametrize("prune", ["", "--prune 0 1", "--prune 12"])
def test_lmplz_limits_its_vocabulary_in_shards_too(tmp_path, monkeypatch, spilling, prune):
    monkeypatch.chdir(tmp_path)
    words = [f"w{i * i % 101 % 23}" + ("\n" if i % 7 == 0 else " ") for i in range(300)]
    (tmp_path / "text").write_text("".join(words))
    (tmp_path / "words").write_text("absent " + " ".join(f"w{i}" for i in range(2, 20)))
    command = f"lmplz -o 4 --text text --discount_fallback --limit_vocab_file words {prune} --arpa"
    assert exit_status([*command.split(), "memory"]) == 0
    spilling(40)
    assert exit_status([*command.split(), "spilled"]) == 0
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "memory").read_bytes()
    vocab = onegin.load(tmp_path / "spilled").vocab
    assert 3 < len(vocab) <= 21
    assert "w1" not in vocab


def test_a_sentence_may_span_blocks_and_threads(tmp_path, monkeypatch, spilling):
    text = tmp_path / "long.txt"
    text.write_text("a b\n" + " ".join(f"w{i * i % 37}" for i in range(3000)) + "\nb c\n")
    onegin.train(text, 4, output=tmp_path / "memory")
    monkeypatch.setattr(lines, "BLOCK_BYTES", 256)
    spilling(50)
    onegin.train(text, 4, output=tmp_path / "spilled", threads=3)
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "memory").read_bytes()


@pytest.mark.parametrize("name", [None, "model.gz", "model.arpa.gz"])
def test_the_model_outlives_its_temporary_file(tmp_path, spilling, name):
    sentences = ["a b c", "b c d", "c a"]
    expected = onegin.train(sentences).score("a b d")
    spilling(5)
    model = onegin.train(iter(sentences), temp_dir=tmp_path, output=name and tmp_path / name)
    assert pickle.loads(pickle.dumps(model)).score("a b d") == expected
    if name:
        assert gzip.decompress((tmp_path / name).read_bytes())
        assert onegin.load(tmp_path / name).score("a b d") == pytest.approx(expected)
    if sys.platform != "win32":
        assert [path.name for path in tmp_path.iterdir()] == [name] * bool(name)


def test_the_command_leaves_no_temporary_file(cli, text, tmp_path):
    cli("train", text, "-o", tmp_path / "model.arpa", "--memory", "85M").check_returncode()
    assert [path.name for path in tmp_path.iterdir()] == ["model.arpa"]


def test_standard_input(cli, text, tmp_path):
    onegin.train(text, output=tmp_path / "memory")
    done = cli("train", "-o", tmp_path / "piped", "--memory", "85M", input=text.read_text("utf-8"))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "piped").read_bytes() == (tmp_path / "memory").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "10M"}, "at least 80M"),
        ({"memory": "plenty"}, "such as 400M"),
        ({"memory": -1}, "whole number"),
        ({"temp_dir": "no/such/folder"}, "no such folder"),
        ({"format": "arpa"}, "Give an output"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(onegin.OneginError, match=message):
        onegin.train(["a b"], **options)


@needs_linux_itself
@pytest.mark.parametrize(
    ("most_bytes", "spills", "message"),
    [
        (10, True, r"Free some space, or name a larger disk"),
        (900, True, r"Free some space, or name a larger disk"),
        (1200, True, r"model: cannot write: file too large\.$"),
        (1200, False, r"model: cannot write: file too large\.$"),
    ],
)
def test_a_full_disk(tmp_path, spilling, most_bytes, spills, message):
    import resource

    (tmp_path / "model").write_text(OLD_MODEL)
    if spills:
        spilling(5)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        with pytest.raises(onegin.OneginError, match=message):
            onegin.train(["a b c"], output=tmp_path / "model")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD_MODEL]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "program",
    [
        ["-m", "onegin", "train", "-o", "model", "--memory", "80M"],
        ["-c", "import onegin; onegin.train('-', output='model', memory='80M')"],
    ],
)
def test_a_signal_leaves_only_the_old_file(text, tmp_path, stop, program):
    (tmp_path / "model").write_text(OLD_MODEL)
    with subprocess.Popen(
        [sys.executable, *program],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(text.read_bytes())
        process.stdin.flush()
        while not list(tmp_path.glob(".onegin-*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait(60) in (-stop, 128 + stop)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD_MODEL]


def test_lmplz_keeps_to_its_budget_with_the_same_file(cli, text, tmp_path):
    arguments = ["lmplz", "-o", 4, "--text", text, "--verbose_header", "--discount_fallback"]
    spilled = cli(*arguments, "-S", "80M", "-T", tmp_path)
    assert spilled.returncode == 0, spilled.stderr
    assert spilled.stdout == cli(*arguments).stdout
    assert "largest shard" in cli("lmplz", "-o", 30, "--text", text, "-S", "80M").stderr


@pytest.mark.parametrize(
    "options",
    [
        {"smoothing": "kneser-ney", "discount": 0.75},
        {"smoothing": "jelinek-mercer", "lambdas": (0.1, 0.3, 0.6)},
        {"smoothing": "stupid-backoff"},
        {"smoothing": "stupid-backoff", "prune": (0, 3), "eos": False},
    ],
    ids=str,
)
def test_the_textbooks_options(tmp_path, spilling, options):
    sentences = ["a b c a", "b c", "c a b b", "a"] * 3
    whole = onegin.train(sentences, output=tmp_path / "whole", **options)
    spilling(12)
    onegin.train(sentences, output=tmp_path / "spilled", **options)
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "whole").read_bytes()
    assert onegin.train(sentences, **options).score("b a c") == whole.score("b a c")
