import io
import os
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from xopen import xopen

import onegin
from onegin.errors import InputError, MissingFileError
from onegin.text.read.corpus import as_files, as_rows, read
from onegin.text.read.files import open_bytes

TEXT = b"".join(b"%d\n" % n for n in random.Random(0).choices(range(10**9), k=20_000))
FORMATS = ["gz", "bz2", "xz", "zst"]


def compress(path, kind):
    with xopen(path, "wb", format=kind, threads=0) as file:
        file.write(TEXT)
    return path.read_bytes()


def content(path):
    with open_bytes(path) as stream:
        return stream.read()


@pytest.mark.parametrize("kind", FORMATS)
def test_compression_is_known_by_content(tmp_path, monkeypatch, kind):
    path = tmp_path / "a.txt"
    packed = compress(path, kind)
    counts = []
    assert b"".join(block.text for block in as_files(path).blocks(counts.append)) == TEXT
    assert sum(counts) == len(packed) == as_files(path).size
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed * 2)))
    assert content("-") == TEXT * 2


def test_a_file_that_was_unpacked_but_not_renamed(tmp_path):
    (tmp_path / "a.gz").write_bytes(TEXT)
    assert content(tmp_path / "a.gz") == TEXT


@pytest.mark.parametrize("kind", FORMATS)
def test_broken_compression(tmp_path, kind):
    path = tmp_path / "a"
    packed = compress(path, kind)
    for end in (8, len(packed) // 2, -1):
        path.write_bytes(packed[:end])
        with pytest.raises(InputError, match="a: the compressed data is cut off"):
            content(path)
    path.write_bytes(packed[:6] + b"\xff" * 200 + packed[206:])
    with pytest.raises(InputError, match="a: the compressed data is"):
        content(path)


def test_missing_file(tmp_path):
    with pytest.raises(MissingFileError, match=r"none\.txt: cannot read"):
        content(tmp_path / "none.txt")


def test_the_callers_own_errors_pass_unchanged(tmp_path):
    compress(tmp_path / "a", "gz")
    with pytest.raises(EOFError, match="mine"), open_bytes(tmp_path / "a"):
        raise EOFError("mine")


def test_folders_are_sorted_without_hidden_files(tmp_path):
    for name in ["b", "a/z", "a/c", ".git/x", "a/.DS_Store"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert list(read(tmp_path)) == ["a/c", "a/z", "b"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no files"):
        read(tmp_path / "empty")


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_link_back_up_is_not_followed(tmp_path):
    (tmp_path / "a").write_text("a")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(read(tmp_path)) == ["a"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_named_pipe(tmp_path):
    packed = compress(tmp_path / "a", "gz")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[packed], daemon=True).start()
    assert as_files(pipe).size is None
    assert content(pipe) == TEXT


@pytest.mark.parametrize(
    ("field", "writes"),
    [
        (None, [b"a\nb", b"\n"]),
        (None, [b"a\r", b"\nb\r"]),
        ("t", [b'{"t": "a"}\n\n', b'{"t": "b"}\n']),
        ("t", [b"n,t\n1,a\n", b"2,b\n"]),
    ],
)
def test_lines_that_trickle_in_are_given_at_once(monkeypatch, field, writes):
    out, into = os.pipe()
    with os.fdopen(out) as stdin, ThreadPoolExecutor(1) as pool, os.fdopen(into, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        blocks = as_rows(read("-", field=field)).blocks()
        for data, text in zip(writes, [b"a\n", b"b\n"], strict=True):
            pipe.write(data)
            block = pool.submit(next, blocks).result(timeout=30)
            assert (block.text, block.source) == (text, "standard input")


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("padding", [4, 200_000])
def test_padding_between_streams(tmp_path, kind, padding):
    packed = compress(path := tmp_path / "a", kind)
    path.write_bytes((packed + bytes(padding)) * 2)
    assert content(path) == TEXT * 2


@pytest.mark.parametrize("kind", FORMATS)
def test_a_later_stream_that_is_broken(tmp_path, kind):
    packed = compress(path := tmp_path / "a", kind)
    for second in (b"?" + packed[1:], packed[:6] + b"\xff" * 200 + packed[206:], packed[:3]):
        path.write_bytes(packed + second)
        with pytest.raises(InputError, match="a: the compressed data is"):
            content(path)


def test_zstd_that_opens_with_a_skippable_frame(tmp_path):
    packed = compress(path := tmp_path / "a", "zst")
    path.write_bytes((b"\x50\x2a\x4d\x18\x04\0\0\0size" + packed) * 2)
    assert content(path) == TEXT * 2


@pytest.mark.parametrize("text", [b"BZh", b"BZh is a word\n", b"BZh91AY&SY opens bzip2\n"])
def test_text_that_starts_as_bzip2_does(tmp_path, text):
    (tmp_path / "a").write_bytes(text)
    assert content(tmp_path / "a") == text


def test_a_downloaded_datasets_readme_holds_no_records(tmp_path):
    (tmp_path / "README.md").write_text("# Tea")
    (tmp_path / "LICENSE").write_text("Free")
    (tmp_path / "train.jsonl").write_text('{"text": "green tea"}')
    assert list(onegin.read(tmp_path, field="text")) == ["green tea"]
    (tmp_path / "train.jsonl").unlink()
    assert list(onegin.read(tmp_path)) == ["Free", "# Tea"]
