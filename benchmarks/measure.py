"""Times processes and calls, taking the sides in turn so that a slow spell hits them all."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# A child's peak memory starts at that of the process it was forked from. So commands are started
# by this bare interpreter, of about 10 MB, and not by the benchmark, which may hold gigabytes.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}", end="", file=sys.stderr)
sys.exit(status != 0)
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A command failed or the sides disagreed, so the job has no result."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: float = 0
    stdout: str = ""

    def then(self, other: "Run") -> "Run":
        """The cost of two commands, one after the other."""
        return Run(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))


def process(*command: object, stdin: Path | None = None, writes: Path | None = None) -> Run:
    """Measure a whole process, start-up included."""
    if writes:
        # Freeing an old file, and flushing the last command's, are not this command's work.
        writes.unlink(missing_ok=True)
        os.sync()
    words = [str(word) for word in command]
    with (stdin or Path(os.devnull)).open("rb") as source:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", LAUNCHER, *words],
            stdin=source,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    messages, _, figures = done.stderr.rpartition("\n")
    if done.returncode:
        raise BenchmarkError(f"{shlex.join(words)} failed:\n{messages[-2000:]}")
    seconds, peak = map(float, figures.split())
    return Run(seconds, peak * RSS_UNIT, done.stdout)


def call(function: Callable[[], object]) -> Run:
    """Time a call in this process."""
    start = time.perf_counter()
    function()
    return Run(time.perf_counter() - start)


def in_turn(runs: int, *sides: Callable[[], Run]) -> list[Run]:
    """Each side's median time and median peak, with its last output."""
    os.sync()  # Otherwise the first side shares the cores with the writing of the job's inputs.
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [
        Run(median(r.seconds for r in side), median(r.peak_bytes for r in side), side[-1].stdout)
        for side in zip(*rounds, strict=True)
    ]
