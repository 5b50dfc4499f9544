"""The docs' examples run as pasted, their links lead somewhere, and the reference is complete.

Each page runs from top to bottom in a folder that holds demo.txt. A block's label says what it is:

- `python` and `sh` are run, and a page's Python blocks share one namespace.
- `python with-data` and `sh with-data` need files that the reader downloads. They are run only
  where the outside test data can stand in for those. A block marked `no-run` is never run.
- `text output` is all that the block before it prints, and `text excerpt` is some of the lines
  that it prints, on either stream.
- `csv NAME` is a file that the reader saves under that name.
"""

import gzip
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import pytest

import onegin
from onegin.cli import program

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("C*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = ROOT / "docs" / "guides"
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
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert result.returncode == 0, f"{commands}\n{result.stderr}"
        return result.stdout, result.stderr

    return run


@pytest.fixture
def run_page(demo_text, shell, tmp_path, monkeypatch, capsys):
    shutil.copy(demo_text, tmp_path)
    monkeypatch.chdir(tmp_path)
    # An example may put onegin.kenlm in the real module's place. This has it put back.
    monkeypatch.setitem(sys.modules, "kenlm", None)
    monkeypatch.delitem(sys.modules, "kenlm")

    def run(page, with_data=False):
        text, namespace, printed = page.read_text("utf-8"), {"__name__": "__main__"}, None
        for block in FENCED.finditer(text):
            kind, body = block["kind"].strip(), textwrap.dedent(block["body"])
            if with_data:
                kind = kind.removesuffix(" with-data")
            if kind == "python":
                capsys.readouterr()
                # The blank lines make a traceback point to the right line of the page.
                lines_before = "\n" * text.count("\n", 0, block.start("body"))
                exec(compile(lines_before + body, page, "exec"), namespace)
                printed = capsys.readouterr()
            elif kind == "sh":
                printed = shell(SET_UP.sub("", body))
            elif kind.endswith((" with-data", " no-run")):
                printed = None
            elif kind.startswith("csv "):
                Path(kind.removeprefix("csv ")).write_text(body, "utf-8")
            elif kind == "text output" and printed:
                assert printed[0] == body
            elif kind == "text excerpt" and printed:
                assert set(body.splitlines()) <= set("\n".join(printed).splitlines())

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(run_page, page):
    run_page(page)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```python\nx = 0\n```\n\n- item\n\n  ```python\n  1 / x\n  ```\n", ZeroDivisionError),
        ("```python\nprint(1)\n```\n\n```text output\n2\n```\n", AssertionError),
        ("```sh\ntrue\n```\n\n```sh\nfalse | cat\ntrue\n```\n", AssertionError),
        ("```sh\necho 1\n```\n\n```text excerpt\n1\n2\n```\n", AssertionError),
        ("```python with-data\n1 / 0\n```\n", ZeroDivisionError),
    ],
)
def test_a_broken_example_is_noticed(run_page, tmp_path, text, error):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(error):
        run_page(tmp_path / "page.md", with_data=True)


@pytest.fixture
def downloads(data, tmp_path):
    """The outside data, under the names that the guides give to what their readers download."""
    for name, source in {
        "emma.txt": "text/austen-emma.txt",
        "persuasion.txt": "text/austen-persuasion.txt",
        "shakespeare.txt": "text/tinyshakespeare.txt",
        "names.txt": "text/names.txt",
        "onegin.txt": "text/onegin_opening.txt",
        "clips.npz": "decoding/light.npz",
        "said.tsv": "decoding/references.tsv",
        "labels.json": "decoding/labels.json",
    }.items():
        shutil.copy(data / source, tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("guide", ["learn", "imitate", "surprisal", "classify", "speech"])
def test_a_guide_on_real_files(run_page, downloads, guide):
    run_page(GUIDES / f"{guide}.md", with_data=True)


def test_the_guide_to_curating_keeps_good_text_that_quotes_no_test(run_page, downloads):
    """Emma stands in for Wikipedia, and Persuasion mixed with Shakespeare for the web."""
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def paragraphs(name):
        parts = (downloads / name).read_text("utf-8").split("\n\n")
        return [" ".join(part.split()) for part in parts if len(part) > 200]

    good, bad = paragraphs("persuasion.txt")[:420], paragraphs("shakespeare.txt")[:180]
    parquet.write_table(pyarrow.table({"text": paragraphs("emma.txt")}), "wikipedia.parquet")
    Path("test.jsonl").write_text(json.dumps({"question": good[100].upper()}) + "\n")
    Path("shards").mkdir()
    for number in (0, 1):
        with gzip.open(f"shards/c4-0000{number}.jsonl.gz", "wt") as shard:
            shard.writelines(json.dumps({"text": text}) + "\n" for text in (good + bad)[number::2])

    run_page(GUIDES / "curate.md", with_data=True)

    filtered, clean = (set(onegin.read(name, field="text")) for name in ("filtered", "clean"))
    assert len(filtered) == len(good)
    assert len(filtered & set(good)) > 0.9 * len(good)
    assert filtered - clean == {good[100]}


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    return [target for target in targets if "://" not in target]


def anchors(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    def works(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in links(page) if not works(link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#d) ![3](e.png)\n```sh\n# d\n```\n")
    assert broken_links(page) == ["page.md#d", "e.png"]


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {ROOT / link for link in links(readme)}


@pytest.fixture(scope="module")
def reference():
    return prose(ROOT / "docs" / "reference.md")


def row(reference, opening):
    (found,) = re.findall(rf"^\| {opening}.*", reference, re.MULTILINE)
    return found


def as_written(function):
    signature = inspect.signature(function)
    kept = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return str(inspect.Signature(p for p in kept if p.name != "self")).replace("'", '"')


@pytest.mark.parametrize("name", onegin.__all__)
def test_the_reference_has_each_public_name(reference, name):
    value = getattr(onegin, name)
    if inspect.isfunction(value):
        assert f"`{name}{as_written(value)}`" in reference
        return
    assert f"`{name}`" in reference
    if not inspect.isclass(value):
        return
    fields = [field for field in inspect.get_annotations(value) if not field.startswith("_")]
    if fields:
        assert re.findall(r"`(\w+)`", row(reference, rf"\[`{name}`")) == [name, *fields]
    for member, body in vars(value).items():
        if not member.startswith("_") and member not in fields:
            written = member + (as_written(body) if inspect.isfunction(body) else "")
            assert any(f"`{kind.__name__}.{written}`" in reference for kind in value.__mro__)


@pytest.mark.parametrize("name", program.COMMANDS)
def test_the_reference_has_each_command_with_its_options(reference, name):
    command = program.onegin.get_command(click.Context(program.onegin), name)
    shown = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
    whole = row(reference.partition("## Commands")[2], f"`{name}[ `]")
    own, _, left_out = whole.partition("* without ")
    groups = [row(reference, rf"\*{group}\*") for group in re.findall(r"\*(\w+)\*", whole)]
    flags = re.compile(r"`(-[\w-]+)").findall
    listed = set(flags("".join([own, *groups]))) - set(flags(left_out))
    assert listed == {flag for p in shown for flag in [*p.opts, *p.secondary_opts]}
