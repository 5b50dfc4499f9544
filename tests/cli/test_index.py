"""`onegin index` and `onegin find`, and the other commands on an index."""

import json
from pathlib import Path

import pytest

import onegin

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.fixture(autouse=True)
def _files(run):
    Path("text").write_text("the cat sat\n\nthe cat saw the cat \x1b\na dog sat\n")
    assert "15 tokens in 3 sentences" in run("index text -o idx").err
    onegin.train("text").save("model")


def test_find(run):
    found = run("find idx 'the cat'")
    assert found.out == "text:1: the cat sat\ntext:3: the cat saw the cat \x1b\n"
    assert found.err == "3 occurrences; 2 sentences shown.\n"
    assert run("find idx 'the cat' --limit 0 --all").out == found.out
    assert run("find idx 'the cat' --count").out == "3\n"
    assert run("find idx zebra").out == ""
    first = {"text": "the cat sat", "source": "text", "line": 1}
    assert json.loads(run("find idx sat --limit 1 --json").out) == {"count": 2, "passages": [first]}


def test_an_index_is_a_model_to_every_command(run):
    index = onegin.index("text")
    assert (
        json.loads(run("eval idx text --json").out)["log10_prob"]
        == index.evaluate("text").log10_prob
    )
    assert run("score idx text").out.startswith(f"{index.score('the cat sat'):.6f}\n")
    assert "\t4\t<s> the cat sat\t" in run("explain idx -f text").out
    assert run("predict idx 'a dog' --top 1").out.endswith("\tsat\n")
    assert run("complete idx 'a dog' --top 1").out.endswith("\ta dog sat\n")
    assert json.loads(run("info idx --verify --json").out)["kind"] == "index"
    run("convert idx copy")
    assert Path("copy").read_bytes() == Path("idx").read_bytes()


@pytest.mark.parametrize(("name", "option"), [("model", "--index idx"), ("idx", "")])
def test_generate_with_max_copy(run, name, option):
    expected = onegin.load(name).generate_many(9, seed=1, index=onegin.load("idx"), max_copy=1)
    assert (
        run(f"generate {name} {option} --max-copy 1 --seed 1 --count 9").out.splitlines()
        == expected
    )


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("find model cat", 1, "not an index"),
        ("find idx ''", 1, "no tokens"),
        ("generate model --index model --max-copy 2", 1, "not an index"),
        ("generate model --max-copy 2", 2, "needs an index"),
        ("index text -o text", 2, "both an input and the output"),
        ("index text -o x.arpa", 2, "cannot be ARPA"),
        ("index text -o - --json", 2, "Give -o a file"),
    ],
)
def test_refusals(run, command, status, message):
    assert message in run(command, status).err
