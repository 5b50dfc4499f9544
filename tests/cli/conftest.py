import shlex

import pytest

from onegin.cli.program import exit_status


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder, and gives what it printed."""

    def run(command, status=0):
        assert exit_status(shlex.split(command)) == status
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run
