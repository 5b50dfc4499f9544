import io
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onegin.errors import InputError, OneginWarning
from onegin.text.read import lines
from onegin.text.read.corpus import as_files, read


def blocks_of(data, size, encoding="utf-8", errors="strict"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_BYTES", size)
        patch.setattr(lines, "UNBROKEN_BYTES", 4 * size)
        return list(lines.line_blocks(io.BufferedReader(io.BytesIO(data)), "a", encoding, errors))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.text("ab à語😀\u0301\xa0\n\r\ufeff\u2028\x85\x0b\x0c", max_size=60),
    st.integers(4, 12),
    st.sampled_from(["utf-8", "utf-16", "utf-32", "gb18030"]),
)
def test_block_edges_change_nothing(text, size, encoding):
    expected = re.sub("(?m)^\ufeff+", "", re.sub("\r\n?", "\n", text))
    if expected and not expected.endswith("\n"):
        expected += "\n"
    blocks = blocks_of(text.encode(encoding), size, encoding)
    seen, unfinished = "", False
    for block in blocks:
        assert block.lines == seen.count("\n") + 1
        assert list(block.documents) == ([] if seen else [0])
        assert block.continued == unfinished
        unfinished = block.unfinished
        assert unfinished != block.text.endswith(b"\n")
        seen += block.text.decode()
    assert seen == expected


@pytest.mark.parametrize("size", [4, 5, 6, 7, 100])
@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (b"\xc3\xa0\r\nb\rcaf\xe9 x\n", "utf-8"),
        (b"a\nb\n\xe8\xaa", "utf-8"),
        (b"a\nb\n\xed\xa0\x80\n", "utf-8"),
        (b"a\nb\n\x81\n", "cp1252"),
        (b"\xfe\xff\0a\0\n\0b\0\n\xdc\0\0a", "utf-16"),
    ],
)
def test_invalid_bytes_are_placed(data, encoding, size):
    with pytest.raises(InputError, match=f"a, line 3: not valid {encoding.upper()}.*--encoding"):
        blocks_of(data, size, encoding)


@pytest.mark.parametrize(
    ("errors", "text"), [("replace", "\ufffd"), ("ignore", ""), ("backslashreplace", r"\xe9")]
)
def test_error_handlers(errors, text):
    blocks = blocks_of(b"caf\xe9 x\ncaf\xe9", 4, errors=errors)
    assert b"".join(block.text for block in blocks).decode() == f"caf{text} x\ncaf{text}\n"


def test_many_blank_lines_are_counted():
    assert [block.lines for block in blocks_of(b"\n" * 2500, 1000)] == [1, 1001, 2001]


def test_a_long_line_is_cut_before_a_space_and_warned_of_once(tmp_path):
    line = "voilà\xa0   un  mot " * 250_000
    (path := tmp_path / "a.txt").write_bytes(f"first\n{line}".encode())
    with pytest.warns(OneginWarning, match="line 2.*--split sentences") as caught:
        blocks = list(as_files(path).blocks())
    assert len(caught) == 1
    assert max(len(block.text) for block in blocks) < 2.1 * lines.BLOCK_BYTES
    cuts = [(a.text, b.text) for a, b in pairwise(blocks) if a.unfinished]
    assert len(cuts) > 2
    assert all(a.endswith((b"un", b"mot")) and b.startswith(b" ") for a, b in cuts)
    with pytest.warns(OneginWarning):
        assert list(read(path)) == ["first", line]


def test_text_with_no_space_is_cut_between_characters():
    blocks = blocks_of("語e\u0301".encode() * 1000, 100)
    assert max(len(block.text) for block in blocks) <= 500
    assert {block.text.decode()[0] for block in blocks} <= {"語", "e"}


def test_a_line_whose_words_end_in_other_spaces_is_cut_between_them():
    blocks = blocks_of("word\xa0 ".encode() * 1000, 100)
    assert max(len(block.text) for block in blocks) <= 200
    assert {word for block in blocks for word in block.text.split()} == {"word\xa0".encode()}
