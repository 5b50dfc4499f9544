"""The benchmarks' command line."""

import multiprocessing
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.chart import draw
from benchmarks.corpus import build_corpus
from benchmarks.jobs import SUBJECTS, Job
from benchmarks.peers import install_kenlm
from benchmarks.results import Result, Results, Row, Section, markdown, setting
from benchmarks.workspace import Workspace

JOBS = [(subject, job) for subject in SUBJECTS for job in subject.jobs]
NAMES = [subject.name for subject in SUBJECTS] + [job.name for _, job in JOBS]
LISTING = "\b\nSubjects and their jobs:\n" + "\n".join(
    f"  {subject.name}: {' '.join(job.name for job in subject.jobs)}" for subject in SUBJECTS
)


@click.command(epilog=LISTING)
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[JOB or SUBJECT]...")
@click.option(
    "--runs",
    type=click.IntRange(1),
    help="Runs of each side. The default is 3, or 1 for a long job.",
)
@click.option(
    "--folder",
    default=".bench",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the corpus, models and results go (.bench).",
)
@click.option(
    "--fraction",
    default=1.0,
    type=click.FloatRange(0.001, 1),
    help="Use this share of the corpus, as a smoke test. Its results are kept apart.",
)
def main(names: tuple[str, ...], runs: int | None, folder: Path, fraction: float) -> None:
    """Measure Onegin against its peers, and write tables and a chart. The default is every job."""
    install_kenlm()
    build_corpus(folder / "corpus")
    stem = "results" if fraction == 1 else f"results-{fraction:g}"
    results, tables = Results(folder / stem), folder / f"{stem}.md"
    chosen = [job for subject, job in JOBS if not names or {subject.name, job.name} & set(names)]
    failed = []
    with tempfile.TemporaryDirectory(dir=folder) as models:
        for job in chosen:
            job_runs, start = runs or job.runs, time.perf_counter()
            click.echo(f"Running {job.name}", err=True)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                space = Workspace(folder, Path(models), Path(scratch), job_runs, fraction)
                try:
                    rows = _in_own_process(job, space)
                except Exception:
                    traceback.print_exc()
                    failed.append(job.name)
                    rows = []  # An older result must not stand in for this one.
            results.save(job.name, Result(rows, job_runs, setting(fraction)))
            tables.write_text(markdown(_sections(results)), encoding="utf-8")
            click.echo(f"  {time.perf_counter() - start:.0f} s", err=True)
    draw(_sections(results), folder / f"{stem}.svg")
    click.echo(tables.read_text(encoding="utf-8"))
    if failed:
        sys.exit(f"error: these jobs failed, and have no rows: {' '.join(failed)}")


def _in_own_process(job: Job, space: Workspace) -> list[Row]:
    """So that no job inherits another's heap, and a crash ends only one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job.measure, space).result()


def _sections(results: Results) -> list[Section]:
    return [
        Section(subject.heading, found)
        for subject in SUBJECTS
        if (found := results.load(job.name for job in subject.jobs))
    ]


if __name__ == "__main__":
    main()
