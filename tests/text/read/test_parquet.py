import gzip
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import onegin
from onegin.errors import InputError, MissingExtraError
from onegin.text.read.corpus import as_files

TEXTS = ["a b", None, "voilà\r\nc", "a b"]
SENTENCES = ["a b", "", "voilà", "c", "a b"]


@pytest.fixture
def path(tmp_path):
    pq.write_table(pa.table({"id": range(4), "text": TEXTS}), tmp_path / "a", row_group_size=3)
    return tmp_path / "a"


@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())],
    ids=str,
)
def test_each_type_of_text(path, kind):
    pq.write_table(pa.table({"text": pa.array(TEXTS, kind)}), path)
    assert list(onegin.read(path, field="text", keep_empty=True)) == SENTENCES


def test_rows_are_documents(path):
    blocks = list(as_files(onegin.read(path, field="text")).blocks())
    assert [block.lines.tolist() for block in blocks] == [[1, 2, 3, 3], [4]]
    assert [list(block.documents) for block in blocks] == [[0, 1, 2], [0]]


def test_a_file_that_cannot_seek(path):
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert list(onegin.read(path, field="text", keep_empty=True)) == SENTENCES


@pytest.mark.parametrize(
    ("field", "message"),
    [(None, "--field.*'id', 'text'"), ("body", "no column is named 'body'"), ("id", "holds int64")],
)
def test_the_wrong_field(path, field, message):
    with pytest.raises(InputError, match=message):
        list(onegin.read(path, field=field))


def test_a_cut_off_file(path):
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="a: cannot read this Parquet file"):
        list(onegin.read(path, field="text"))


def test_a_page_with_a_wrong_checksum(path):
    table = pa.table({"text": ["the cat sat"]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"cat", b"rat", 1))
    with pytest.raises(InputError, match=r"cannot read this Parquet file.*checksum"):
        list(onegin.read(path, field="text"))


@pytest.mark.parametrize("kind", [pa.string(), pa.dictionary(pa.int8(), pa.string())], ids=str)
def test_batches_are_sized_by_their_decoded_bytes(path, kind):
    texts = ["a"] * 5000 + ["word " * 10_000] * 600
    pq.write_table(pa.table({"text": pa.array(texts, kind)}), path)
    blocks = list(as_files(onegin.read(path, field="text")).blocks())
    assert b"".join(block.text for block in blocks).decode().splitlines() == texts
    assert max(len(block.text) for block in blocks) < 8 << 20
    assert len(blocks[0].lines) > 4000


def test_underscores_hide_files_only_beside_parquet(tmp_path):
    (tmp_path / "_preface").write_text("a")
    (tmp_path / "one").write_text("b")
    assert list(onegin.read(tmp_path)) == ["a", "b"]
    pq.write_table(pa.table({"text": ["c"]}), tmp_path / "one")
    assert list(onegin.read(tmp_path, field="text")) == ["c"]


def test_a_dotted_path(path):
    chats = [[{"role": "user", "content": "a"}, {"role": "model", "content": "b"}], [], None]
    pq.write_table(pa.table({"id": [1, 2, 3], "messages": chats}), path)
    assert list(onegin.read(path, field="messages.content", keep_empty=True)) == ["a", "b", "", ""]
    with pytest.raises(InputError, match=r"row 1: .* not text.*'messages.content'"):
        list(onegin.read(path, field="messages"))


def test_invalid_bytes(path):
    pq.write_table(pa.table({"text": [b"a", b"b\xff"]}), path)
    with pytest.raises(InputError, match="row 2: not valid UTF-8"):
        list(onegin.read(path, field="text"))
    assert list(onegin.read(path, field="text", errors="ignore")) == ["a", "b"]


def test_a_missing_extra_is_named(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(MissingExtraError, match=r"onegin\[parquet\]"):
        list(onegin.read(path, field="text"))
