"""What every test may use: outside data, KenLM as a peer, and the command line."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from benchmarks.peers import PROGRAMS, kenlm_folder

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("no-shrinking", settings.get_profile("quick"), phases=[Phase.generate])
settings.register_profile("emulated", settings.get_profile("quick"), max_examples=15)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

BUILD_KENLM = "Build it with `python -m benchmarks.peers`."


def absent(reason):
    """Skip the test, except in CI, where a skip would hide that nothing was checked."""
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(reason)


# QEMU answers for the kernel here: it ignores madvise, makes up /proc, and adds its own memory.
needs_linux_itself = pytest.mark.skipif(
    sys.platform != "linux" or "QEMU_CPU" in os.environ, reason="It needs Linux, and not emulated."
)
replaces_a_mapped_file = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows lets nothing change or replace a mapped file."
)


@pytest.fixture
def always_mapped(monkeypatch):
    """Small files are mapped, as large ones are."""
    monkeypatch.setattr("onegin.storage.opening.MAX_READ_BYTES", 0)


@pytest.fixture(scope="session")
def data():
    """Public corpora and other toolkits' models, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        absent(f"The outside test data is not in {folder}.")
    return folder


@pytest.fixture(scope="session")
def kenlm_bin():
    """The folder with lmplz, build_binary and query."""
    folder = kenlm_folder() / "bin"
    if not all((folder / name).exists() for name in PROGRAMS):
        absent(f"KenLM's programs are not in {folder}. {BUILD_KENLM}")
    return folder


@pytest.fixture(scope="session")
def real_kenlm():
    """KenLM's own Python module."""
    try:
        import kenlm
    except ModuleNotFoundError:
        absent(f"KenLM's Python module is not installed. {BUILD_KENLM}")
    assert kenlm.__name__ == "kenlm", "An earlier test left onegin.kenlm in the real one's place."
    return kenlm


@pytest.fixture(scope="session")
def cli():
    """Runs `python -m onegin` with these arguments, and returns the finished process."""

    def run(*args, input=None):
        # As bytes, since Windows would otherwise change the input's line ends.
        done = subprocess.run(
            [sys.executable, "-m", "onegin", *map(str, args)],
            input=(input or "").encode(),
            capture_output=True,
            timeout=300,
        )
        done.stdout = done.stdout.decode().replace("\r\n", "\n")
        done.stderr = done.stderr.decode().replace("\r\n", "\n")
        return done

    return run
