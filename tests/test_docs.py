"""The examples in the README and the manual run as pasted.

Each page runs from top to bottom in a folder that holds demo.txt: every `python` block, in one
namespace, and the first `sh` block. A block marked `no-run` is passed over. A `text output` block
is what the Python block before it prints.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(?P<kind>[^\n]*)\n(?P<body>.*?)^\1```$", re.MULTILINE | re.DOTALL)
SET_UP = re.compile(r"^ *(make|git|pip|uv|python3? -m (pip|venv))\b(.*\\\n)*.*", re.MULTILINE)

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.fixture(scope="module")
def demo_text(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.txt"
    cli("demo", "--save-text", path).check_returncode()
    return path


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs commands in which `onegin` and `python` are the ones under test."""
    folder, python = tmp_path_factory.mktemp("bin"), shlex.quote(sys.executable)
    for name, command in (("onegin", f"{python} -m onegin"), ("python", python)):
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n', "utf-8", newline="\n")
        (folder / name).chmod(0o755)

    def run(commands):
        if shutil.which("bash") is None:
            pytest.skip("The examples for the shell need bash.")
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", commands],
            env=os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"},
            input="", capture_output=True, encoding="utf-8", timeout=120,
        )  # fmt: skip
        assert result.returncode == 0, f"{commands}\n{result.stderr}"

    return run


@pytest.fixture
def run_page(demo_text, shell, tmp_path, monkeypatch, capsys):
    shutil.copy(demo_text, tmp_path)
    monkeypatch.chdir(tmp_path)
    # An example may put onegin.kenlm in the real module's place. This has it put back.
    monkeypatch.setitem(sys.modules, "kenlm", None)
    monkeypatch.delitem(sys.modules, "kenlm")

    def run(page):
        text, namespace, ran_shell = page.read_text("utf-8"), {"__name__": "__main__"}, False
        for block in FENCED.finditer(text):
            kind, body = block["kind"].strip(), textwrap.dedent(block["body"])
            if kind == "python":
                capsys.readouterr()
                # The blank lines make a traceback point to the right line of the page.
                lines_before = "\n" * text.count("\n", 0, block.start("body"))
                exec(compile(lines_before + body, page, "exec"), namespace)
            elif kind == "text output":
                assert capsys.readouterr().out == body
            elif kind == "sh" and not ran_shell:
                ran_shell = True
                shell(SET_UP.sub("", body))

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(run_page, page):
    run_page(page)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```python\nx = 0\n```\n\n- item\n\n  ```python\n  1 / x\n  ```\n", ZeroDivisionError),
        ("```python\nprint(1)\n```\n\n```text output\n2\n```\n", AssertionError),
        ("```sh\nfalse | cat\ntrue\n```\n", AssertionError),
    ],
)
def test_a_broken_example_is_noticed(run_page, tmp_path, text, error):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(error):
        run_page(tmp_path / "page.md")
