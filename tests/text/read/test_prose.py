import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onegin.text.read import lines, prose
from onegin.text.read.corpus import as_files, read
from onegin.text.read.documents import sentences_in


@pytest.fixture
def split(tmp_path):
    def sentences(text):
        (tmp_path / "a").write_bytes(text.encode())
        blocks = list(as_files(read(tmp_path / "a", split="sentences")).blocks())
        assert [list(block.documents) for block in blocks] == [[0]] + [[]] * (len(blocks) - 1)
        return [
            pair
            for block in blocks
            for pair in zip(block.lines, block.text.decode().split("\n")[:-1], strict=True)
        ]

    return sentences


def test_wrapped_english(split):
    text = "\nA title\n \n  Dr. Lee met Mr.\r\nKim in the U.S. last week.\nIt (rained). We\nleft."
    assert split(text) == [
        (2, "A title"),
        (4, "Dr. Lee met Mr. Kim in the U.S. last week."),
        (6, "It (rained)."),
        (6, "We left."),
    ]


@pytest.mark.parametrize("text", ["Ask Dr. No.", "Mr. He left.", "A U.S. In Focus film."])
def test_abbreviations_end_nothing(split, text):
    assert split(text) == [(1, text)]


@pytest.mark.parametrize("mark", "'’")
def test_an_apostrophe_stays_with_its_word(split, mark):
    assert split(f"She cried.\n{mark}Tis late.") == [(1, "She cried."), (2, f"{mark}Tis late.")]


@pytest.mark.parametrize("dash", ["—", "–", "--", "——"])
@pytest.mark.parametrize(
    "marked",
    [
        "He left.~|She came.",
        "He left!~| She came.",
        "“He left?”~|She came.",
        "He left.~”| She came.",
        'He left.~|"She came."',
        "_He left._~|_She_ came.",
        "_He left._| She came.",
        "Он ушёл. |~ Она пришла.",
        "Il part. |~Elle vient.",
        "他走了。|~她来了。",
        "Oh!~and she came.",
        "~ Уйди! ~ сказал он.",
        "Do this. |- and that.",
        "A _Mrs._ Elton came.",
    ],
)
def test_a_mark_stays_with_the_sentence_that_it_touches(marked, dash):
    sentences = marked.replace("~", dash).split("|")
    assert sentences_in("".join(sentences)) == [sentence.strip() for sentence in sentences]


def test_a_word_broken_at_its_hyphen_is_joined(split):
    assert split("A well-\n  known man -\nso--\nthere.") == [(1, "A well-known man - so-- there.")]


def test_russian(split):
    assert split("А. С. Пушкин жил на ул.\nМойки. Он писал! Да?") == [
        (1, "А. С. Пушкин жил на ул. Мойки."),
        (2, "Он писал!"),
        (2, "Да?"),
    ]


def test_chinese_is_unwrapped_without_spaces(split):
    assert split("今天天\n气很好。我们\n去公园吧！\n你呢？") == [
        (1, "今天天气很好。"),
        (2, "我们去公园吧！"),
        (4, "你呢？"),
    ]


def test_korean_keeps_its_spaces(split):
    assert split("오늘은\n날씨가 좋다.") == [(1, "오늘은 날씨가 좋다.")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [60, 10**9])
def test_a_paragraph_longer_than_a_block(split, monkeypatch, width):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1000)
    expected = [f'Then{n} Mr. Poe said "Go. Now," and left.' for n in range(4000)]
    wrapped = textwrap.wrap(" ".join(expected), width)
    starts = [n for n, line in enumerate(wrapped, 1) for _ in range(line.count("Then"))]
    assert split("\n".join(wrapped)) == list(zip(starts, expected, strict=True))


@pytest.mark.parametrize("unit", ["word ", "word\n", "語"])
def test_text_that_never_ends_a_sentence_is_cut(split, unit):
    sentences = [text for _, text in split(unit * 200_000)]
    assert max(map(len, sentences)) <= prose.SENTENCE_CHARS + 2 * prose.WINDOW_CHARS
    assert sum(text.count(unit.strip()) for text in sentences) == 200_000


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("aAя語 \n.!?。…\"'“”()[1]—_-\xa0\u2028\t\0\u0301😀", max_size=120))
def test_nothing_is_lost_and_lines_are_right(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prose, "WINDOW_CHARS", 8)
        patch.setattr(prose, "SENTENCE_CHARS", 32)
        splitter = prose.SentenceSplitter()
        sentences = [*splitter.feed(text + "\n", 1), *splitter.finish()]
    visible = [(n, c) for n, line in enumerate(text.split("\n"), 1) for c in "".join(line.split())]
    for line, sentence in sentences:
        chars = "".join(sentence.split())
        assert line == visible[0][0]
        assert chars == "".join(c for _, c in visible[: len(chars)])
        del visible[: len(chars)]
    assert not visible


@pytest.mark.parametrize("space", "\xa0\u2009\u202f\u3000\x85")
def test_wide_spaces_in_an_ellipsis(tmp_path, capfd, space):
    first = f"But I{space}.{space}.{space}.{space}I do not know."
    (tmp_path / "a").write_bytes(f"{first} Ask her.".encode())
    assert list(read(tmp_path / "a", split="sentences")) == [first, "Ask her."]
    assert capfd.readouterr().err == ""


def test_a_paragraph_at_which_the_library_panics_is_still_split(tmp_path, monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(language, text):
        raise PanicException

    monkeypatch.setattr("sentencex.segment", panic)
    (tmp_path / "a").write_text("It rained. We left.")
    assert list(read(tmp_path / "a", split="sentences")) == ["It rained.", "We left."]
