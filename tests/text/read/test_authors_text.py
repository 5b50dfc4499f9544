"""What `onegin.author` keeps of a text."""

import re
import textwrap

import pytest

import onegin

MARK = "*** {} OF THE PROJECT GUTENBERG EBOOK PETS ***"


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
    pets = ["dog", "hen", "goldfish", "pony", "tortoise", "owl", "ferret"]
    plain = (
        "It was so very odd that the {0} sat. She knew the man's {0}—and his cat. So a_b is set."
    )
    marked = plain.replace("so very", "_so very").replace("She", "She_").replace("man", "_man_")
    prose = " ".join(marked.replace(". So", ".—So").format(pet) for pet in pets)
    sentences = kept(saved(published(textwrap.fill(prose, width))))
    assert sentences == re.split(r"(?<=\.) ", " ".join(map(plain.format, pets)))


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
