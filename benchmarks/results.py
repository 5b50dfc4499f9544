"""Each job's rows, kept as JSON so that one job can be rerun alone, and the tables made of them."""

import json
import os
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import onegin
from benchmarks.peers import VERSION as KENLM_VERSION

ONE_RUN = "†"


@dataclass(frozen=True)
class Row:
    """Every figure is a cost, so a ratio above 1 is in Onegin's favour."""

    job: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    rival: bool = True  # False where the peer is Onegin itself, which keeps the row off the chart.

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours


@dataclass(frozen=True)
class Result:
    """What one job measured, and how."""

    rows: list[Row]
    runs: int
    setting: str


@dataclass(frozen=True)
class Section:
    heading: str
    results: list[Result]


class Results:
    """A folder with a file for each job."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def save(self, job: str, result: Result) -> None:
        content = json.dumps(asdict(result), indent=1)
        (self.folder / f"{job}.json").write_text(content, encoding="utf-8")

    def load(self, jobs: Iterable[str]) -> list[Result]:
        """The results of those jobs that have any rows."""
        paths = (self.folder / f"{job}.json" for job in jobs)
        stored = (json.loads(path.read_text(encoding="utf-8")) for path in paths if path.exists())
        return [
            Result([Row(**row) for row in each["rows"]], each["runs"], each["setting"])
            for each in stored
            if each["rows"]
        ]


def markdown(sections: list[Section]) -> str:
    """The method and the tables, as docs/performance.md shows them."""
    if not sections:
        return ""
    paragraphs = [
        "A ratio is the peer's cost over Onegin's. It is bold where Onegin's cost is the higher.",
        _method([result for section in sections for result in section.results]),
    ]
    for section in sections:
        lines = [["job", "Onegin", "peer", "ratio"], ["---"] * 4]
        lines += [_cells(row, result.runs) for result in section.results for row in result.rows]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        paragraphs += [f"### {section.heading}", table]
    return "\n\n".join(paragraphs) + "\n"


def _method(results: list[Result]) -> str:
    settings = "; or ".join(dict.fromkeys(result.setting for result in results))
    sentences = [f"Measured {settings}."]
    if repeated := [result.runs for result in results if result.runs > 1]:
        sentences.append(f"Figures are medians of at least {min(repeated)} runs.")
    if len(repeated) < len(results):
        sentences.append(f"A row marked {ONE_RUN} is from one run.")
    return " ".join(sentences)


def _cells(row: Row, runs: int) -> list[str]:
    cells = [f"{row.job} {ONE_RUN}" if runs == 1 else row.job, f"{figure(row.ours)} {row.unit}"]
    if row.theirs is None or row.ratio is None:
        return [*cells, "", ""]
    ratio = f"{figure(row.ratio)}×"
    peer = f"{figure(row.theirs)} {row.unit} ({row.peer})"
    return [*cells, peer, f"**{ratio}**" if row.ratio < 1 else ratio]


def figure(value: float) -> str:
    """A count in full, and a measurement to at least three digits."""
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".")


def setting(fraction: float) -> str:
    """The machine and the versions, in words that follow "Measured"."""
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    words = (
        f"on {names[0] if names else platform.machine()} "
        f"({os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}) with Onegin "
        f"{onegin.__version__}, KenLM {KENLM_VERSION} and Python {platform.python_version()}"
    )
    return words if fraction == 1 else f"{words}, on {fraction * 100:g}% of the corpus"
