import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin.text.read.corpus import as_files
from onegin.training.shards import corpus_parts

PIECES = ["a", "bé", " ", "\n", "\n", "\r\n", "\r", "\n\ufeff", "long" * 9]


def lines_of(each):
    return b"".join(block.text for part in each for block in part.blocks()).splitlines()


@given(pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=30), count=st.integers(1, 40))
def test_the_parts_hold_each_line_once(tmp_path_factory, pieces, count):
    path = tmp_path_factory.mktemp("parts") / "text"
    path.write_bytes("".join(pieces).encode())
    corpus = as_files(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus_parts, "LEAST_BYTES", 1)
        assert lines_of(corpus_parts.divide(corpus, count)) == lines_of([corpus])


def test_only_plain_files_are_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_parts, "LEAST_BYTES", 1)
    (tmp_path / "packed").write_bytes(gzip.compress(b"a b\n" * 100, compresslevel=0))
    (tmp_path / "plain").write_bytes(b"c d\n" * 100)
    packed, *plain = corpus_parts.divide(as_files(tmp_path), 8)
    assert lines_of([packed]) == [b"a b"] * 100
    assert len(plain) > 1


def test_an_error_gives_the_line_in_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_parts, "LEAST_BYTES", 1)
    (tmp_path / "text").write_bytes(b"a b\n" * 99 + b"\xff\n")
    with pytest.raises(onegin.OneginError, match="line 100"):
        lines_of(corpus_parts.divide(as_files(tmp_path / "text"), 4)[-1:])
