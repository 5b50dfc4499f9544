"""What `--help` prints."""

import re
import subprocess
import sys

import pytest

from onegin.cli.contents import COMMANDS
from onegin.cli.program import exit_status


@pytest.fixture
def shown(capsys, monkeypatch):
    def shown(*arguments):
        assert exit_status(arguments) == 0
        return capsys.readouterr().out

    monkeypatch.setenv("COLUMNS", "80")
    return shown


def test_the_commands_are_grouped_by_job_with_the_stand_ins_last(shown):
    assert re.findall(r"(?m)^(\w.*):$", shown("--help")) == [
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
    last = shown("--help").split("SRILM:\n")[1].splitlines()
    stand_ins = ["lmplz", "build_binary", "query", "filter_lm", "kenlm-launchers", "srilm"]
    assert [line.split()[0] for line in last] == stand_ins
    assert shown() == shown("--help")


def test_each_command_has_one_whole_line(shown):
    listing = shown("--help")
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


def test_every_command_has_help(shown, cli):
    for name in COMMANDS:
        assert shown(name, "--help").startswith(f"Usage: onegin {name}")
    # In a new process: Click keeps a command's help option from whichever test ran it first.
    assert cli("classify", "-h").stdout.startswith("Usage: onegin classify")
