"""What `--help` prints."""

import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from onegin.cli.contents import COMMANDS
from onegin.cli.program import onegin


@pytest.fixture(autouse=True)
def _narrow(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def rows(run):
    """The arguments that read a small table, beside a model and an index of it."""
    Path("rows.csv").write_text('user,text\n1,a b\n1,\n2,"b a\n\na b"\n')
    run("train rows.csv --field text -o model --smoothing witten-bell")
    run("index rows.csv --field text -o index")
    return "rows.csv --field text"


def test_the_commands_are_grouped_by_job_with_the_stand_ins_last(run):
    assert re.findall(r"(?m)^(\w.*):$", run("--help").out) == [
        "Options",
        "Learn and teach",
        "Imitate",
        "Measure surprisal",
        "Classify and correct",
        "Decode speech",
        "Curate data",
        "Train and test a model",
        "Change a model",
        "Stand in for KenLM and SRILM",
    ]
    last = run("--help").out.split("SRILM:\n")[1].splitlines()
    stand_ins = ["lmplz", "build_binary", "query", "filter_lm", "kenlm-launchers", "srilm"]
    assert [line.split()[0] for line in last] == stand_ins
    assert run("").out == run("--help").out


def test_each_command_has_one_whole_line(run):
    listing = run("--help").out
    assert max(map(len, listing.splitlines())) < 80
    for name in COMMANDS:
        assert len(re.findall(rf"(?m)^  {name}  +[A-Z].*\w\.$", listing)) == 1, name


def test_the_list_imports_no_command():
    script = (
        "import sys; from onegin.cli.program import exit_status; exit_status(['--help']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    slow = {"numpy", *(f"onegin.cli.{entry.module}" for entry in COMMANDS.values())}
    assert slow.isdisjoint(done.stderr.decode().split())


def test_every_command_has_help(run, cli):
    for name in COMMANDS:
        assert run(f"{name} --help").out.startswith(f"Usage: onegin {name}")
    # In a new process: Click keeps a command's help option from whichever test ran it first.
    assert cli("classify", "-h").stdout.startswith("Usage: onegin classify")


def test_a_commands_own_options_come_before_those_that_it_shares(run):
    own, shared = run("choose --help").out.split("Tokens:")
    assert ("--top" in own, "--lowercase" in own, "--lowercase" in shared) == (True, False, True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_says_more_than_its_default(name):
    command = onegin.get_command(click.Context(onegin), name)
    shown = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    assert [each.name for each in shown if not (each.help or "").partition("[default")[0]] == []


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("classify --model a=model --model b=model", "--by user"),
        ("demo", "--by user"),
        ("filter model", "--by user"),
        ("overlap index", "--by user"),
        ("surprisal model", "--split lines"),
    ],
)
def test_an_option_that_is_always_refused_is_not_listed(run, rows, command, option):
    flag = option.split()[0]
    assert f"Leave out {flag}" in run(f"{command} {rows} {option}", status=2).err
    assert f"  {flag} " not in run(f"{command} --help").out


@pytest.mark.parametrize(
    "command", ["classify --model a=model --model b=model", "score model", "surprisal model"]
)
def test_where_every_blank_keeps_its_place_keep_empty_is_not_listed(run, rows, command):
    assert run(f"{command} {rows} --keep-empty").out == run(f"{command} {rows}").out
    assert "--keep-empty" not in run(f"{command} --help").out


@pytest.mark.parametrize(
    "command", ["generate model --seed 1", "predict model", "complete model", "eval model {rows}"]
)
def test_where_spelling_changes_nothing_it_is_accepted_but_not_listed(run, rows, command):
    command = command.format(rows=rows)
    assert run(f"{command} --spell").out == run(f"{command} --no-spell").out
    assert "--spell" not in run(f"{command} --help").out
