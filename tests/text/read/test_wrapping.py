import gzip
import inspect
import io
import json
import sys
import textwrap

import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status
from onegin.text.read import lines, wrapping
from onegin.text.read.corpus import as_files
from onegin.text.read.wrapping import is_wrapped_prose
from onegin.training.shards import corpus_parts

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

SENTENCES = builtin_text()[:300]
PARAGRAPHS = [textwrap.fill(" ".join(SENTENCES[n : n + 5]), 72) for n in range(0, 300, 5)]
PROSE = "\n\n".join(PARAGRAPHS) + "\n"
CONTENTS = "".join(f" CHAPTER {n}. A Title\n" for n in range(60))
BOOK = f"Title: A Book\nAuthor: Nobody\n\n*** START ***\n\n{CONTENTS}\n{PROSE}"
WRAPPED = {
    "book": BOOK,
    "indented": textwrap.indent(PROSE, "    "),
    "no blank lines": PROSE.replace("\n\n", "\n  "),
    "Chinese": textwrap.fill(
        "".join(chr(0x4E00 + n) + "。" * (n % 23 == 0) for n in range(900)), 35
    ),
}
LINES = {
    "sentences": "\n".join(SENTENCES),
    "sentences of one length": "\n".join(s.lower() for s in builtin_text() if 60 < len(s) < 70),
    "verse": "\n".join(line[:1].upper() + line[1:] for line in PROSE.split("\n")),
    "list": textwrap.indent(PROSE, "- "),
    "log": "".join(f"web{n} sshd: Connection closed. Retrying in {n} s\n" for n in range(99)),
    "columns": "".join(f"{line:<75}    7\n" for line in PROSE.split("\n") if line),
    "stream of words": PROSE.lower().replace(".", ""),
    "commented code": "".join(f"/* {text} */\nint f();\n\n" for text in PARAGRAPHS),
    "code": inspect.getsource(textwrap),
}


@pytest.fixture
def book(tmp_path):
    (path := tmp_path / "book.txt").write_text(BOOK, "utf-8", newline="\r\n")
    return path


@pytest.mark.parametrize("kind", [*WRAPPED, *LINES])
def test_what_is_wrapped_prose(kind):
    assert is_wrapped_prose((WRAPPED | LINES)[kind]) == (kind in WRAPPED)


def test_wrapped_prose_is_sentences_unless_lines_are_asked_for(book):
    assert list(onegin.read(book)) == list(onegin.read(book, split="sentences"))
    assert SENTENCES[0] in onegin.read(book)
    assert list(onegin.read(book, keep_empty=True)) == BOOK.splitlines()
    assert list(onegin.read(book, split="lines")) == list(filter(None, BOOK.splitlines()))


def test_a_pipe_in_small_pieces_is_judged_as_its_file_is(book, monkeypatch):
    expected = list(onegin.read(book, split="sentences"))
    monkeypatch.setattr(lines, "BLOCK_BYTES", 200)
    monkeypatch.setattr(wrapping, "SAMPLE_BYTES", 20_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(BOOK.encode()))))
    assert list(onegin.read("-")) == expected


def test_records_of_wrapped_text(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"t": text}) + "\n" for text in PARAGRAPHS))
    sentences = list(onegin.read(path, field="t", split="sentences"))
    assert list(onegin.read(path, field="t")) == sentences
    rows = PROSE.replace("\n\n", "\n").splitlines()  # No text of one line is wrapped.
    path.write_text("".join(json.dumps({"t": text}) + "\n" for text in rows))
    assert list(onegin.read(path, field="t")) == rows


def test_each_small_file_of_a_folder_is_judged(tmp_path):
    (tmp_path / "a").write_text("\n\n".join(PARAGRAPHS[:6]), "utf-8")
    (tmp_path / "b").write_text("one\ntwo")
    assert list(onegin.read(tmp_path)) == [
        *onegin.read(tmp_path / "a", split="sentences"),
        "one",
        "two",
    ]


def test_scores_keep_their_rows(book):
    model = onegin.train(book)
    assert model.evaluate(book).sentences == len(list(onegin.read(book, split="sentences")))
    assert len(model.score_many(book)) == len(model.score_many([book])) == BOOK.count("\n")


def test_workers_are_given_wrapped_prose_whole(book, monkeypatch):
    monkeypatch.setattr(corpus_parts, "LEAST_BYTES", 1)
    assert len(corpus_parts.divide(as_files(book), 4)) == 1
    assert len(corpus_parts.divide(as_files(onegin.read(book, split="lines")), 4)) == 4


def test_commands_say_when_they_unwrap(book, capsys):
    model = str(book.with_name("m.onegin"))
    assert exit_status(["train", str(book), "-o", model]) == 0
    assert "book.txt: wrapped prose, so read as sentences" in capsys.readouterr().err
    assert exit_status(["score", model, str(book)]) == 0
    scores, messages = capsys.readouterr()
    assert (scores.count("\n"), messages) == (BOOK.count("\n"), "")
