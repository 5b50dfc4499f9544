import io
import pickle
from pathlib import Path

import numpy as np
import pytest

from onegin.errors import InputError, InputTypeError, MissingFileError, OptionError
from onegin.text.block import Block, pack_tokens
from onegin.text.read.corpus import as_corpus, as_files, read


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(b"a b\n\n \nc")
    Path("b.txt").write_bytes(b"d\n")


def text_of(corpus):
    return b"".join(block.text for block in as_corpus(corpus).blocks())


@pytest.mark.parametrize("odd", ["", "é", "a\nb", "a\n", "a\r", "\ufeffa", ["a"], Path("b.txt")])
def test_a_list_is_read_as_any_other_iterable(odd):
    items = [f"line {number}" for number in range(500)]
    items[200] = odd
    assert list(as_corpus(items).blocks()) == list(as_corpus(iter(items)).blocks())


@pytest.mark.parametrize("bad", [None, "\ud800"])
def test_a_bad_item_far_into_a_list_is_named(bad):
    with pytest.raises((InputError, InputTypeError), match="sentence 301"):
        text_of(["a"] * 300 + [bad, "b"])


def test_each_file_is_a_document():
    corpus = pickle.loads(pickle.dumps(read("a.txt", Path("b.txt"))))
    assert repr(corpus) == "<Corpus of a.txt and 1 more>"
    assert (as_files(corpus).name, as_files(corpus).size) == ("a.txt and 1 more", 10)
    assert list(corpus) == ["a b", "c", "d"]
    assert [b.source for b in as_files(corpus).blocks() if b.documents] == ["a.txt", "b.txt"]


def test_blank_lines():
    assert list(read("a.txt", keep_empty=True)) == ["a b", "", " ", "c"]
    assert text_of("a.txt") == b"a b\n\n \nc\n"
    Path("a.txt").write_bytes(b"")
    assert text_of("a.txt") == b""


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "base64"},
        {"encoding": None},
        {"errors": "surrogateescape"},
        {"split": "words"},
        {"field": 0},
    ],
)
def test_options_are_checked_at_once(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        read("a.txt", **options)


def test_missing_files_are_found_before_any_work():
    with pytest.raises(MissingFileError, match=r"my notes\.txt: cannot read"):
        read("a.txt", "my notes.txt")


@pytest.mark.parametrize("text", ["the cat sat.", "a/b\nc", "今天很好", "word " * 2000], ids=len)
def test_text_given_as_a_path(text):
    with pytest.raises(MissingFileError, match="list of sentences"):
        as_corpus(text)


@pytest.mark.parametrize(
    "make", [list, tuple, iter, np.array, lambda items: io.StringIO("\ufeff" + "\n".join(items))]
)
def test_iterables_of_strings(make):
    assert text_of(make(["a b", "", "à"])) == "a b\n\nà\n".encode()


def test_a_string_is_one_sentence():
    assert text_of(["a\nb\r\nc\rd\r\n", "e\n\n"]) == b"a b c d\ne \n"


def test_mixed_items_keep_their_order():
    items = ["a", ["New York", "\n"], np.array(["b"]), Path("b.txt"), "c", read("b.txt")]
    assert list(as_corpus(items).blocks()) == [
        Block(b"a\n", "", 1, (0,)),
        Block(pack_tokens([["New York", "\n"], ["b"]]), "", 2, tokenized=True),
        Block(b"d\n", "b.txt", 1, (0,)),
        Block(b"c\n", "", 5, (0,)),
        Block(b"d\n", "b.txt", 1, (0,)),
    ]


def test_a_generator_is_streamed():
    sentences = ("a" * 1023 for _ in range(5000))
    blocks = as_corpus(sentences).blocks()
    assert [next(blocks).lines, next(blocks).lines] == [1, 1025]
    assert len(list(sentences)) > 2000


@pytest.mark.parametrize(
    ("corpus", "kind", "message"),
    [
        (None, InputTypeError, "not None"),
        (b"a b", InputTypeError, "not b'a b'"),
        ({"text": ["a"]}, InputTypeError, "column"),
        (["a", None], InputTypeError, "sentence 2 is None"),
        ([b"a"], InputTypeError, "Decode it"),
        ([{"text": "a"}], InputTypeError, "field"),
        ([["a", 1.5]], InputTypeError, r"sentence 1 has a token that is 1\.5 \(float\)"),
        (["a", "\udce9"], InputError, "sentence 2.*surrogate"),
        ([["\udce9"]], InputError, "sentence 1.*surrogate"),
        (["a.txt", "b.txt"], InputError, r"read\(\*paths\)"),
        (io.TextIOWrapper(io.BytesIO(b"\xe9\n"), "utf-8"), InputError, "not valid UTF-8"),
    ],
)
def test_what_is_not_a_corpus(corpus, kind, message):
    with pytest.raises(kind, match=message):
        text_of(corpus)


def test_a_lazy_glob_is_no_corpus(tmp_path):
    (tmp_path / "a.txt").write_text("a b")
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="txt', name files"):
        list(as_corpus(map(str, tmp_path.iterdir())).blocks())
    [block] = as_corpus(iter([str(tmp_path / "a.txt"), "is a file"])).blocks()
    assert block.text.endswith(b"a.txt\nis a file\n")


def test_a_corpus_offers_no_names_for_completion():
    assert [name for name in dir(read("-")) if not name.startswith("_")] == []
