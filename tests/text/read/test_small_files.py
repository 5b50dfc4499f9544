from hypothesis import example, given, settings
from hypothesis import strategies as st

from onegin.text.read.corpus import as_files
from onegin.text.read.small_files import small_text

PIECES = ["a", "text", "é", " ", "1", ", ", "</s>", "<html>", "%PDF-1.4", *'\n\n\r\t,|"{[\0\ufeff']


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("id,text\n1,a\n2,b\n")
@example("a 2\n</s> 2\n")
@example("the cat\t100\nthe dog\t1\n")
@example('{"text": "a"}\n')
@example("\\data\\\nngram 1=1\n\n\\1-grams:\n-1 a\n")
def test_the_short_way_gives_what_the_long_way_does(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "small.txt"
    path.write_bytes(text.encode())
    if small := small_text(str(path)):
        long_way = b"".join(block.text for block in as_files(path).blocks())
        assert small == (long_way, len(text.encode()))


def test_small_files_keep_their_names_and_documents(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(b"\xef\xbb\xbfWell, yes.\r\nNo.")
    assert small_text(str(tmp_path / "a"))
    sizes = []
    blocks = [
        (b.text, b.source, b.lines, b.documents) for b in as_files(tmp_path).blocks(sizes.append)
    ]
    assert blocks == [(b"Well, yes.\nNo.\n", str(tmp_path / name), 1, (0,)) for name in "ab"]
    assert sum(sizes) == as_files(tmp_path).size
