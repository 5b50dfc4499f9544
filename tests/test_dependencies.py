"""What an install asks for on each platform, and how Onegin behaves without those left out."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import xlsxwriter
from packaging.requirements import Requirement

from onegin.errors import MissingExtraError, import_extra

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
EXTRAS = {"sentencex": "prose", "python-calamine": "xlsx"}

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
# For each platform, the Pythons for which sentencex 1.0.32 and python-calamine 0.11 lack a wheel.
NO_WHEEL = {
    ("linux", "x86_64"): {},
    ("linux", "aarch64"): {},
    ("linux", "armv7l"): {"sentencex": PYTHONS},
    ("darwin", "x86_64"): {"sentencex": ["3.15"]},
    ("darwin", "arm64"): {"sentencex": ["3.15"]},
    ("win32", "AMD64"): {"sentencex": ["3.15"]},
    ("win32", "ARM64"): {"sentencex": PYTHONS, "python-calamine": ["3.15"]},
}

WITHOUT_THEM = """
import runpy, sys
sys.modules["sentencex"] = sys.modules["python_calamine"] = None
runpy.run_module("onegin", run_name="__main__")
"""


def run_without_them(*arguments):
    command = [sys.executable, "-c", WITHOUT_THEM, *map(str, arguments)]
    return subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=300)


@pytest.mark.parametrize(("system", "machine"), NO_WHEEL)
def test_a_library_in_rust_is_required_just_where_it_has_a_wheel(system, machine):
    for python in PYTHONS:
        platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
        asked = {
            each.name for each in REQUIRED if not each.marker or each.marker.evaluate(platform)
        }
        lacking = {name for name, pythons in NO_WHEEL[system, machine].items() if python in pythons}
        assert EXTRAS.keys() - asked == lacking, python


@pytest.mark.parametrize(("name", "extra"), EXTRAS.items())
def test_an_extra_asks_for_the_same_versions_everywhere(name, extra):
    [forced] = map(Requirement, PROJECT["optional-dependencies"][extra])
    assert (forced.name, forced.marker) == (name, None)
    assert {each.specifier for each in REQUIRED if each.name == name} == {forced.specifier}


def test_pyctcdecode_can_share_the_numpy():
    [numpy] = (each for each in REQUIRED if each.name == "numpy")
    assert "1.26.4" in numpy.specifier


def test_the_demo_needs_neither_library():
    result = run_without_them("demo")
    assert result.returncode == 0, result.stderr
    assert "4. Imitate" in result.stdout


def test_prose_without_sentencex_is_refused_with_a_way_out(tmp_path):
    text, model = tmp_path / "book.txt", tmp_path / "model"
    text.write_text("The cat sat. The dog ran.\n")
    refused = run_without_them("train", text, "-o", model, "--split", "sentences")
    assert refused.returncode == 1
    [error] = refused.stderr.splitlines()
    assert ".[prose]" in error
    assert "--split lines" in error
    assert not model.exists()
    assert run_without_them("train", text, "-o", model, "--split", "lines").returncode == 0


def test_a_workbook_without_calamine_is_refused_with_a_way_out(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "rows.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "The cat sat."])
    refused = run_without_them("train", path, "-o", tmp_path / "model")
    assert refused.returncode == 1
    [error] = refused.stderr.splitlines()
    assert ".[xlsx]" in error


def test_a_library_that_does_not_load_gives_its_own_reason(tmp_path, monkeypatch):
    (tmp_path / "choosy.py").write_text("raise ImportError('choosy requires NumPy 2.0')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MissingExtraError, match=r"does not load: choosy requires NumPy 2\.0\. "):
        import_extra("choosy", "parquet")
