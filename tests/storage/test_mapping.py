"""Huge pages are asked for only where they pay."""

import re
from pathlib import Path

import pytest

import onegin
from tests.conftest import needs_linux_itself

pytestmark = pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="needs Linux's huge pages"
)
LINES = [f"a b{number} c" for number in range(2000)]


def wants_huge_pages(path):
    maps = Path("/proc/self/smaps").read_text()
    return "hg" in re.search(rf"{re.escape(str(path))}\n.*?VmFlags:(.*?)\n", maps, re.S)[1].split()


@needs_linux_itself
@pytest.mark.usefixtures("always_mapped")
@pytest.mark.parametrize("format", ["onegin", "kenlm"])
@pytest.mark.parametrize(
    ("lines", "memory", "expected"), [(1, 1e9, False), (2000, 1e9, True), (2000, 1e4, False)]
)
def test_only_a_long_text_and_a_model_that_fits_get_huge_pages(
    tmp_path, monkeypatch, format, lines, memory, expected
):
    monkeypatch.setattr("onegin.system.memory.memory_limit", lambda: memory)
    onegin.train(LINES, 3, smoothing="witten-bell").save(tmp_path / "model", format=format)
    (tmp_path / "text").write_text("\n".join(LINES[:lines]))
    model = onegin.load(tmp_path / "model")
    model.evaluate(tmp_path / "text")
    assert wants_huge_pages(tmp_path / "model") == expected
