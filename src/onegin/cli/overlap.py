"""`onegin overlap`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, counted, note, note_bad_records
from onegin.filtering.decontamination import write_overlaps
from onegin.system.cluster import connect
from onegin.system.output import path_name
from onegin.text.read.corpus import FileCorpus


@click.command(cls=Command, unlisted=("by", "keep_empty"))
@click.argument("index")
@click.argument("files", nargs=-1)
@options.shards_option
@options.number_option(
    "-n", "--n", default=13, help="The fewest tokens in a row that count as a quotation."
)
@click.option(
    "--max-overlap",
    type=float,
    metavar="SHARE",
    help="Drop documents in which quotations take a larger share. 0 drops all that quote.",
)
@options.prefix_option
@options.with_reader
@options.threads_option
@options.scheduler_option
@options.json_option
def overlap(
    index: str,
    files: tuple[str, ...],
    output: str,
    reader: Callable[..., FileCorpus],
    scheduler: str | None,
    json: bool,
    **settings: Any,
) -> None:
    """Find what the documents of FILES or standard input quote from INDEX.

    Make INDEX from the test set, with `onegin index`.

    A document is a line of plain text or, with --field, a record of JSON, CSV, xlsx or Parquet.
    A file of wrapped prose is one document, as is any text file with --split documents.
    Records gain the fields overlap, overlap_longest and overlap_passage.
    """
    options.check_report(output, json)
    corpus = reader(*files)
    with connect(scheduler) as client:
        report = write_overlaps(
            path_name(index), corpus, path_name(output), client=client, **settings
        )
    note(
        f"Found a run of {counted(settings['n'], 'token')} in {report.overlapping:,} of "
        f"{counted(report.documents, 'document')}. Kept {report.kept:,}."
    )
    note_bad_records(report.bad, report.first_bad)
    if json:
        print(as_json(dataclasses.asdict(report)))
