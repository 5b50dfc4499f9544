"""`onegin imitate` chooses its sentences, tokens and order from the text."""

import json

import pytest
from click.testing import CliRunner

import onegin
from onegin.cli.imitate import imitate

LINES = ["My old cat sat on the red mat.", "A big dog sat on his new bed."]
CROSSED = {"My old cat sat on his new bed.", "A big dog sat on the red mat."}


@pytest.fixture
def run(tmp_path):
    def run(text, *options, name="text.txt"):
        if text is not None:
            (tmp_path / name).write_text(text, "utf-8")
        arguments = [str(tmp_path / name), "--count", "2", "--seed", "1", *options]
        return set(
            CliRunner().invoke(imitate, arguments, catch_exceptions=False).stdout.splitlines()
        )

    return run


def test_paragraphs_are_split_into_sentences(run):
    assert run(" ".join(LINES * 5)) == CROSSED


@pytest.mark.parametrize("books", [[LINES], [LINES[:1], LINES[1:]]], ids=["one", "two joined"])
def test_project_gutenbergs_own_words_are_left_out(run, books):
    mark = "*** {} OF THE PROJECT GUTENBERG EBOOK PETS ***"
    licence = ["The Foundation that sat on this licence is liable."] * 20
    lines = []
    for book in books:
        lines += [*licence, mark.format("START"), *book, mark.format("END"), *licence]
    assert run("\n".join(lines)) == CROSSED


def test_messages_stay_whole_with_their_addresses_and_emoji(run):
    messages = [
        "Hi. Look @bo it is https://a.example/b?c=1 I think 👍🏽",
        "ok so now it is late :( Bye. x",
    ]
    records = "\n".join(json.dumps({"text": message}) for message in messages)
    assert run(records, "--field", "text", name="chat.jsonl") == {
        "Hi. Look @bo it is late :( Bye. x",
        "ok so now it is https://a.example/b?c=1 I think 👍🏽",
    }


def test_names_and_chinese_go_by_character(run):
    assert run("marina\nkarin\n") == {"karina", "marin"}
    assert run("我很喜欢猫。\n他不喜欢狗。\n") == {"我很喜欢狗。", "他不喜欢猫。"}


def test_the_order_falls_only_if_none_was_chosen(run):
    text = "one two or three four nine\nfive six or seven eight ten\n"
    with pytest.warns(onegin.OneginWarning, match="this is order 2"):
        assert run(text) == {"one two or seven eight ten", "five six or three four nine"}
    with pytest.raises(onegin.OneginError, match="at order 3"):
        run(text, "--order", "3")


def test_an_index_serves_as_well_as_text(run, tmp_path):
    onegin.index(LINES).save(tmp_path / "pets.index")
    assert {json.loads(line)["text"] for line in run(None, "--json", name="pets.index")} == CROSSED


@pytest.mark.parametrize("stamp", ["1/31/23, 9:56\u202fPM - ", "[31.01.23, 21:56:01] "])
@pytest.mark.parametrize("edited", ["", " <This message was edited>", " \u200e<Mensaje editado>"])
def test_a_whatsapp_export_gives_only_what_people_typed(run, stamp, edited):
    notes = ["Ann added Bo", "Bo: <Media omitted>", "Bo: \u200eimage omitted"]
    lines = [*notes, *(f"Ann Lee: {line}{edited}" for line in LINES)]
    assert run("\n".join(stamp + line for line in lines)) == CROSSED
