"""Counts and passages against a scan of the sentences, and the index as a file."""

import gzip
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin.kinds.index import suffix_sorting
from onegin.text.read import lines

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

SENTENCES = st.lists(st.lists(st.sampled_from(["a", "a", "b", "é", "<unk>"])), max_size=40)
PHRASES = st.lists(
    st.sampled_from(["a", "a", "a", "b", "é", "z", "<unk>", "<s>", "</s>"]), min_size=1
)


def occurrences(sentence, phrase):
    marked = ["<s>", *sentence, "</s>"] if sentence else []
    return sum(marked[i : i + len(phrase)] == phrase for i in range(len(marked)))


def assert_as_scanned(index, sentences, phrase):
    counts = [occurrences(sentence, phrase) for sentence in sentences]
    assert index.count(phrase) == index.count(" ".join(phrase)) == sum(counts)
    holders = [(" ".join(sentences[i]), "", i + 1) for i in np.flatnonzero(counts)]
    assert index.find(phrase, limit=None) == holders
    assert index.find(phrase, limit=2) == holders[:2]


@given(SENTENCES.filter(any), st.lists(PHRASES, max_size=5))
def test_counts_and_passages_equal_a_scan(sentences, phrases):
    index = onegin.index(sentences)
    stream = [token for sentence in sentences for token in ("<s>", *sentence, "</s>")]
    cuts = [stream[i : i + size] for i in range(0, len(stream), 29) for size in (1, 2, 3, 7)]
    for phrase in phrases + cuts:
        assert_as_scanned(index, sentences, phrase)


def test_phrases_of_hundreds_of_tokens():
    sentences = [["a"] * 700, ["a"] * 300 + ["b"]]
    index = onegin.index(sentences)
    for size in (191, 192, 193, 255, 256, 257, 300, 301, 700, 701):
        assert_as_scanned(index, sentences, ["a"] * size)
        assert_as_scanned(index, sentences, ["a"] * size + ["b"])


@pytest.mark.parametrize(
    ("tokenizer", "phrase", "count"),
    [
        (onegin.Tokenizer("words", lowercase=True), "THE CAT.", 2),
        (onegin.Tokenizer("words", punctuation=False), "cat, The", 1),
        ("chars", "e c", 2),
        ("chars", " ", 4),
        ("chars", "<s>The ", 2),
        ("chars", "cat.<s>The", 0),
        ("chars", "<s><SOS>The", 0),
        ("whitespace", "\ufeffThe\ncat.", 2),
        ("whitespace", "<SOS> The", 2),
        ("whitespace", "cat. </s>", 1),
        ("whitespace", "zebra", 0),
    ],
)
def test_a_phrase_is_split_as_the_corpus_was(tokenizer, phrase, count):
    index = onegin.index(["The cat. The cat.", "The <unk>"], tokenizer=tokenizer)
    assert index.count(phrase) == count


@pytest.mark.parametrize("block_bytes", [16, 1 << 20])
@pytest.mark.parametrize("keep_empty", [False, True])
def test_passages_know_their_files_and_lines(tmp_path, monkeypatch, block_bytes, keep_empty):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    long = "y " * 30 + "x"
    (tmp_path / "a.txt").write_bytes(f"\ufeff\r\nx 1\r\n \r\n{long}\r\n<s> </s>\r\nx 2".encode())
    (tmp_path / "blank.txt").write_text("\n\n")
    (tmp_path / "é.gz").write_bytes(gzip.compress(b"y\n" * 40 + b"x x\n"))
    corpus = onegin.read("a.txt", "blank.txt", "é.gz", keep_empty=keep_empty)
    onegin.index(corpus, threads=2).save("saved")
    index = onegin.load("saved")
    expected = [("x 1", "a.txt", 2), (long, "a.txt", 4), ("x 2", "a.txt", 6), ("x x", "é.gz", 41)]
    assert index.find("x") == expected
    assert index.count("<s> </s>") == 5 * keep_empty
    assert tmp_path.name.encode() not in (tmp_path / "saved").read_bytes()
    onegin.index(corpus, threads=1).save("again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "saved").read_bytes()


def test_passages_in_prose_and_records(tmp_path):
    (prose := tmp_path / "prose").write_text("It rained. We stayed\nin, and read. It rained on.\n")
    index = onegin.index(onegin.read(prose, split="sentences"), tokenizer="words")
    assert index.find("stayed in") == [("We stayed in, and read.", "prose", 1)]
    assert [passage.line for passage in index.find("rained")] == [1, 2]
    records = tmp_path / "records.jsonl"
    records.write_text("\n".join(json.dumps({"text": t}) for t in ["a\n\nb x", "", "x c"]))
    found = onegin.index(onegin.read(records, field="text")).find("x")
    assert [(passage.text, passage.line) for passage in found] == [("b x", 1), ("x c", 3)]


@pytest.mark.parametrize("name", ["saved", "saved.gz"])
def test_saving_and_pickling_keep_everything(tmp_path, name):
    index = onegin.index(["A b, c.", "b c"], tokenizer=onegin.Tokenizer("words", lowercase=True))
    index.save(tmp_path / name)
    loaded = onegin.load(tmp_path / name)
    for other in (loaded, *(pickle.loads(pickle.dumps(each)) for each in (index, loaded))):
        assert other.find("B") == index.find("B") == [("a b, c.", "", 1), ("b c", "", 2)]
        assert other.explain("a b c") == index.explain("a b c")
        assert repr(other) == "<Index of 9 tokens>"


def test_a_damaged_file_is_not_copied(tmp_path):
    onegin.index(["a b"]).save(path := tmp_path / "saved")
    path.write_bytes(path.read_bytes()[:-1] + b"\xff")
    with pytest.raises(onegin.OneginError, match="checksum"):
        onegin.load(path).save(tmp_path / "copy")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda index: index.count(" "), "no tokens"),
        (lambda index: index.find([]), "no tokens"),
        (lambda index: index.count(b"a"), "not bytes"),
        (lambda index: index.count("\ud800"), "surrogate"),
        (lambda index: index.find("a", limit=-1), "limit must be"),
        (lambda index: index.save("index.arpa"), "cannot be ARPA"),
        (lambda index: onegin.index(["", " "]), "holds no text"),
        (lambda index: onegin.index([]), "holds no text"),
    ],
)
def test_refusals(use, message):
    with pytest.raises(onegin.OneginError, match=message):
        use(onegin.index(["a b"]))


def test_too_many_tokens(monkeypatch):
    monkeypatch.setattr(suffix_sorting, "MAX_TOKENS", 5)
    assert onegin.index(["a b c"]).count("a") == 1
    with pytest.raises(onegin.OneginError, match="at most 5 tokens"):
        onegin.index(["a b c d"])


FORKING = """
import multiprocessing, onegin
text = [[str(i * j % 101) for j in range(50)] for i in range(500)]
def work():
    onegin.index(text, threads=2)
    assert onegin.index(text, threads=1).count("0 0") == 245
work()
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(60)
assert child.exitcode == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_index_too():
    subprocess.run([sys.executable, "-c", FORKING], check=True)
