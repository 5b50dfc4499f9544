"""The benchmarks' command line."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks.chart import draw
from benchmarks.corpus import build_corpus
from benchmarks.jobs import GROUPS
from benchmarks.measure import BenchmarkError
from benchmarks.peers import VERSION, install_kenlm
from benchmarks.results import Results, hardware
from benchmarks.workspace import Workspace

JOBS = {job.__name__.replace("_", "-"): (group, job) for group in GROUPS for job in GROUPS[group]}
LISTING = "\b\nGroups and their jobs:\n" + "\n".join(
    f"  {group}: {' '.join(name for name in JOBS if JOBS[name][0] == group)}" for group in GROUPS
)


@click.command(epilog=LISTING)
@click.argument("names", nargs=-1, type=click.Choice([*GROUPS, *JOBS]), metavar="[JOB or GROUP]...")
@click.option("--runs", default=3, type=click.IntRange(1), help="Runs of each side (3).")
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
def main(names: tuple[str, ...], runs: int, folder: Path, fraction: float) -> None:
    """Measure Onegin against its peers, and write a table and a chart. The default is every job."""
    install_kenlm()
    build_corpus(folder / "corpus")
    stem = "results" if fraction == 1 else f"results-{fraction:g}"
    results = Results(folder / f"{stem}.json")
    method = (
        f"Medians of {runs} on {fraction * 100:g}% of the corpus; KenLM {VERSION}; {hardware()}."
    )
    failed = False
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        space = Workspace(folder, Path(scratch), runs, fraction)
        for name, (group, job) in JOBS.items():
            if names and name not in names and group not in names:
                continue
            click.echo(f"Running {name}", err=True)
            try:
                rows = job(space)
            except BenchmarkError as error:
                click.echo(f"error: {name}: {error}", err=True)
                rows, failed = [], True  # An older result must not stand in for this one.
            results.record(name, rows, method)
    table = results.table(list(JOBS))
    (folder / f"{stem}.md").write_text(table, encoding="utf-8")
    draw(results.rows(list(JOBS)), folder / f"{stem}.svg")
    click.echo(table)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
