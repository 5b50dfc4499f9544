"""What `onegin.author` keeps of a text."""

import io
import re
import textwrap

import pytest

import onegin

MARK = "*** {} OF THE PROJECT GUTENBERG EBOOK PETS ***"
PETS = ["dog", "hen", "goldfish", "pony", "tortoise", "owl", "ferret"]
SENTENCES = [
    f"It was odd that the {pet} sat where nobody had ever thought to look." for pet in PETS
]
WRAPPED = textwrap.fill(" ".join(SENTENCES), 50)


def kept(corpus, **options):
    return [passage.text for passage in onegin.author(corpus, **options).find("<s>", None)]


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="text.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return saved


def gutenberg(body):
    parts = ["\ufeffA header.", MARK.format("START"), body, MARK.format("END"), "A licence."]
    return "\n\n".join(parts).replace("\n", "\r\n")


@pytest.mark.parametrize("width", [70, 10**6], ids=["wrapped", "a paragraph a line"])
@pytest.mark.parametrize("published", [str, gutenberg])
def test_prose_loses_its_italics_and_the_dashes_between_sentences(saved, width, published):
    plain = (
        "It was so very odd that the {0} sat. She knew the man's {0}—and his cat. So a_b is set."
    )
    marked = plain.replace("so very", "_so very").replace("She", "She_").replace("man", "_man_")
    prose = " ".join(marked.replace(". So", ".—So").format(pet) for pet in PETS)
    sentences = kept(saved(published(textwrap.fill(prose, width))))
    assert sentences == re.split(r"(?<=\.) ", " ".join(map(plain.format, PETS)))


@pytest.mark.parametrize(
    "line",
    ["use __init__ or a_b_c", "see x.example/_a_ or @_bo_", "so -_- and ^_^ o_O", "to ____ it"],
)
def test_other_underscores_stay_even_in_a_book(saved, line):
    assert kept(saved(gutenberg(f"_Do_ {line}"))) == [f"Do {line}"]


def test_a_chat_keeps_every_mark(saved):
    lines = ["call _private now", "or ask ann_ first", "it is _so_ late!--"]
    assert kept(saved("\n".join(lines))) == kept(lines) == lines


def test_files_in_a_list_are_tidied_too(saved):
    items = [saved(gutenberg("A cat sat.")), "A dog ran.", ["A", "hen"]]
    assert kept(items) == ["A cat sat.", "A dog ran.", "A hen"]


@pytest.mark.parametrize(
    "form",
    [io.StringIO, str.splitlines, lambda text: text.splitlines(True), lambda text: [text]],
    ids=["open", "lines", "lines with ends", "one string"],
)
def test_text_in_memory_is_read_as_its_file_is(saved, form):
    assert kept(form(gutenberg(WRAPPED))) == kept(saved(gutenberg(WRAPPED))) == SENTENCES
    assert kept(form("1/31/23, 21:56 - Ann: a cat sat\r\non it\r\n")) == ["a cat sat", "on it"]


def test_bad_strings_get_the_usual_errors(saved):
    with pytest.raises(onegin.OneginError, match="name files"):
        onegin.author([str(saved("A cat sat."))])
    with pytest.raises(onegin.OneginError, match="lone surrogate"):
        onegin.author(["A \ud83d sat."])
    with pytest.raises(onegin.OneginError, match="not valid UTF-8"):
        onegin.author(io.TextIOWrapper(io.BytesIO(b"caf\xe9 au lait"), "utf-8"))


def test_a_wrapped_licence_does_not_make_prose_of_a_poem(saved):
    poem = ["The cat sat down", "Upon the town"]
    assert kept(saved(gutenberg("\n".join(poem)) + f"\n{WRAPPED}" * 5)) == poem


def test_a_book_as_one_document_has_no_licence(saved):
    book = onegin.read(saved(gutenberg("A cat\nsat.")), split="documents")
    assert kept(book) == ["A cat sat."]


def test_rows_that_share_a_value_are_a_sentence(saved):
    table = saved("u,t\n1,a\n2,c\n1,b\n", "rows.csv")
    assert kept(onegin.read(table, field="t", by="u")) == ["a b", "c"]


def test_full_names_go_by_character_but_a_terse_chat_by_word():
    assert onegin.author(["Marina Lee", "Karin Park"]).count("ari") == 2
    assert onegin.author(["ok"] * 4 + ["marina and karin are on their way"]).count("ari") == 0


def test_an_index_still_counts_all_that_it_is_given(saved):
    index = onegin.index(saved(gutenberg("A _cat_ sat.")))
    assert index.count("A licence.") == index.count("_cat_") == 1


def test_the_tokenizer_suits_the_text_unless_it_is_named():
    assert onegin.author(["marina", "karin"]).count("ari") == 2
    assert onegin.author(["marina", "karin"], tokenizer="whitespace").count("ari") == 0


def test_a_licence_alone_is_no_text(saved):
    with pytest.raises(onegin.OneginError, match=r"text\.txt: holds no text"):
        onegin.author(saved(gutenberg("")))


def test_a_novel_gives_sentences_with_no_loose_marks(data):
    made = onegin.author(data / "text/austen-emma.txt").imitate(1000, seed=1)
    assert [text for text in made if re.search(r"^-|[.!?]--$|[a-z]_|_[a-z]", text)] == []
