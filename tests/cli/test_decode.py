"""`onegin decode` reads NumPy's files, and prints transcripts and their errors."""

import json
from pathlib import Path

import numpy as np
import pytest

import onegin

LABELS = ["<pad>", "|", "A", "C", "K", "T"]
DECODE = "decode cats.arpa --labels labels.json"


@pytest.fixture(autouse=True)
def _files(run):
    onegin.train(["a cat"], 2, smoothing="witten-bell").save("cats.arpa")
    Path("labels.json").write_text(json.dumps(LABELS))
    Path("said.tsv").write_bytes(b"two a bat\r\n\r\none\ta cat\r\nother\tnot decoded\r\n")
    probs = np.eye(len(LABELS))[[2, 1, 4, 2, 5]]
    probs[2, [3, 4]] = 0.4, 0.6
    np.save("one.npy", probs)
    np.savez("more.npz", two=probs.astype(np.float16))


def test_transcripts_and_the_word_error_rate(run):
    printed = run(f"{DECODE} one.npy more.npz --references said.tsv")
    assert printed.out == "one\tA CAT\ntwo\tA CAT\n"
    assert printed.err == "Word error rate 25.00%: 1 error in 4 words.\n"


def test_tuning_as_json(run):
    assert run(f"{DECODE} one.npy --alpha 0").out == "one\tA KAT\n"
    report = json.loads(run(f"{DECODE} one.npy --alpha 0 --references said.tsv --tune --json").out)
    assert (report["errors"], report["words"], report["word_error_rate"]) == (0, 2, 0)
    decoder = onegin.Decoder(LABELS, "cats.arpa", alpha=report["alpha"], beta=report["beta"])
    [best], [printed] = decoder.decode(np.load("one.npy")), report["recordings"]["one"]
    assert printed["score"] == pytest.approx(best.score)
    assert [word["start"] for word in printed["words"]] == [0, 2]


@pytest.mark.parametrize(("option", "words"), [("hotwords", "cat\n"), ("lexicon", "a\ncat\n")])
def test_lists_of_words(run, option, words):
    Path("words.txt").write_text(words)
    assert run(f"{DECODE} one.npy --alpha 0 --{option} words.txt").out == "one\tA CAT\n"


def test_a_saved_folder_needs_no_labels(run):
    Path("alphabet.json").write_text(json.dumps({"labels": LABELS, "is_bpe": False}))
    assert run("decode . one.npy --top 2").out == "one\tA KAT\none\tA CAT\n"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("decode cats.arpa one.npy", 2, "--labels"),
        (f"{DECODE} one.npy --tune", 2, "--references"),
        (f"{DECODE} one.npy --blank x", 2, "not among the labels"),
        (f"{DECODE} more.npz --blank 6", 1, "more.npz, recording 'two': the scores have shape"),
        (f"{DECODE} one.npy one.npy", 1, "also called 'one'"),
        (f"{DECODE} absent.npy", 1, "absent.npy: cannot read"),
        (f"{DECODE} said.tsv", 1, "said.tsv: not a whole .npy or .npz"),
        (f"{DECODE} one.npy --references labels.json", 1, "no line for the recording 'one'"),
        (f"{DECODE} one.npy --references one.npy", 1, "not valid UTF-8"),
    ],
)
def test_mistakes(run, command, status, message):
    assert message in run(command, status).err


@pytest.mark.parametrize("name", ["one.npy", "more.npz"])
@pytest.mark.parametrize("kept", [0, 20, -20])
def test_a_file_cut_short(run, name, kept):
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    assert f"{name}: not a whole" in run(f"{DECODE} {name}", 1).err


def test_pickled_objects_are_not_opened(run):
    np.save("objects.npy", np.array([{}], dtype=object))
    assert "file of numbers" in run(f"{DECODE} objects.npy", 1).err


def test_further_columns_of_references_are_not_counted_as_words(run):
    command = f"{DECODE} one.npy --references said.tsv"
    Path("said.tsv").write_text("one\tthe cat\t0.0\t1.5\n")
    assert "the line for 'one' has more than two columns" in run(command, 1).err
    Path("said.tsv").write_text("one\t\tthe cat\t\n")
    assert "in 2 words" in run(command).err
