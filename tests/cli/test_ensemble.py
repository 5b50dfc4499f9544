"""`onegin ensemble`, and the other commands on an ensemble."""

import csv
import json
import shlex
import sys
from pathlib import Path

import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.fixture(autouse=True)
def _files(run):
    Path("text").write_text("\n".join(builtin_text()[:60]), "utf-8")
    Path("held").write_text("\n".join(builtin_text()[60:80]), "utf-8")


def test_the_command_writes_what_the_library_does(run):
    done = run("ensemble text -o ours -n 3 --classes 4 9 --tune held --min-count 2 --json")
    model = onegin.ensemble("text", 3, classes=[4, 9], tune="held", min_count=2)
    model.save("theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    assert json.loads(done.out)["classes"] == [4, 9]
    assert f"{len(model.explain('of')[0].shares)} parts" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o model --classes many", "not a list of numbers"),
        ("-o model --classes 0", "classes"),
        ("-o model.arpa", "ARPA"),
        ("-o held --tune held", "held"),
    ],
)
def test_refusals_change_no_file(run, capsys, options, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert exit_status(shlex.split(f"ensemble text {options}")) != 0
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_explain_shows_each_share(run, monkeypatch):
    run("ensemble text -o model -n 3 --classes 6")
    scores = onegin.load("model").explain("of the zebra")
    rows = csv.DictReader(run("explain model 'of the zebra'").out.splitlines(), delimiter="\t")
    for row, score in zip(rows, scores, strict=True):
        printed = [float(row[f"share: {part}"]) for part, _ in score.shares]
        assert printed == pytest.approx([share for _, share in score.shares], abs=1e-6)
        assert printed == sorted(printed, reverse=True)
        assert sum(printed) == pytest.approx(1, abs=1e-4)

    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    part, share = scores[0].shares[0]
    assert f"{share:.0%} {part}" in run("explain model of").out
