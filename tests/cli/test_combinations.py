"""Features that were made apart: together they work, or are refused with a way out."""

import io
from pathlib import Path

import pytest

import onegin

TEXT = ["the cat sat", "the dog sat", "a cat ran"]

pytestmark = pytest.mark.filterwarnings("ignore:the counts cannot give discounts")


@pytest.fixture(autouse=True)
def _files(run):
    Path("text").write_text("\n".join(TEXT))
    onegin.train(TEXT).save("model")
    onegin.index(TEXT).save("index")


@pytest.mark.parametrize("format", ["onegin", "hashed"])
def test_training_with_a_normalising_tokenizer(run, format):
    run(f"train text -o normalised --normalize ccnet --format {format}")
    model = onegin.train(TEXT, tokenizer=onegin.Tokenizer(normalize="ccnet"))
    assert onegin.load("normalised").score("The zebra") == model.score("The zebra")


def test_whoever_filters_must_decline_spelling_even_if_whoever_trained_did(run):
    run("train text -o unspelled --no-spell --min-count 2")
    assert "would keep gibberish" in run("filter unspelled text --keep 0.5", 2).err
    assert run("filter unspelled text --keep 0.5 --no-spell").out


def test_counts_are_brought_up_to_date_from_records(run):
    Path("new.csv").write_text("id,text\n1,the cat ran\n")
    run("count text -o all.counts")
    run("count all.counts new.csv --field text -o all.counts")
    assert onegin.load_counts("all.counts")["the cat"] == 2


@pytest.mark.parametrize(
    ("piped", "command"),
    [
        ("model", "score -"),
        ("model", "filter - -o out"),
        ("model", "mix - - -o out"),
        ("text", "ensemble --tune - -o out"),
        ("text", "sweep --test -"),
    ],
)
def test_standard_input_is_not_read_twice(run, monkeypatch, piped, command):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(piped).read_bytes())))
    assert "can be read only once. Name a file" in run(command, 2).err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "way_out"),
    [
        ("explain model cat --split sentences", "Give --file too, or leave out --split"),
        ("mix model model -o out --field text", "Give --tune too, or leave out --field"),
        ("adapt model -o out --by user", "Give --tune too, or leave out --by"),
        ("demo --encoding cp1252", "Give FILE too, or leave out --encoding"),
        ("explain model cat --tsv --json", "--tsv and --json cannot go together"),
        ("transitions model --plot out.svg --json", "--plot and --json cannot go together"),
        ("overlap index text --split sentences", "Leave out --split"),
        ("classify --model a=model --model b=index text --prefix my_", "or add --json"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(run, command, way_out):
    assert way_out in run(command, 2).err


def test_overlap_refuses_sentences_in_python_too():
    with pytest.raises(onegin.OneginError, match="may cross sentences"):
        onegin.load("index").overlap(onegin.read("text", split="sentences"))


@pytest.mark.parametrize("option", ["--order 2", "--bits 8", "--format arpa", "--unk UNK"])
def test_converting_an_index_says_what_to_give_instead(run, option):
    assert "Give a model that `train` made" in run(f"convert index out {option}", 1).err


def test_a_blank_that_no_token_can_fill():
    with pytest.raises(onegin.OneginError, match=r"slot 2: a blank .* List the alternatives"):
        onegin.train(TEXT, min_count=9).choose(["the", None])
