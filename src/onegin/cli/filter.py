"""`onegin filter`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command, NumberList
from onegin.cli.report import as_json, counted, note, note_bad_records
from onegin.filtering.filtering import filter_documents
from onegin.filtering.model_file import ModelFile
from onegin.filtering.selection import FilterReport
from onegin.system.cluster import connect
from onegin.text.read.corpus import FileCorpus
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command("filter", cls=Command, unlisted=("by",))
@click.argument("model")
@options.with_tokenizer
@options.spell_option
@click.argument("files", nargs=-1)
@options.shards_option
@click.option("--min-perplexity", type=float, metavar="P", help="Drop documents below this.")
@click.option("--max-perplexity", type=float, metavar="P", help="Drop documents above this.")
@click.option(
    "--max-oov",
    type=float,
    metavar="SHARE",
    help="Drop documents with a larger share of unknown words, as in 0.2.",
)
@click.option(
    "--keep",
    type=float,
    metavar="SHARE",
    help="Of the rest, keep this share with the lowest perplexity, as in 0.3 for 30%.",
)
@click.option(
    "--against",
    metavar="MODEL",
    help="A model of general text. Add the field difference, which is lower the more MODEL "
    "outdoes it, and let --keep rank by that.",
)
@click.option(
    "--buckets",
    metavar="P,P",
    type=NumberList(float, "perplexities, such as 340,520"),
    help="Add the field bucket: 0 below the first of these perplexities, then 1, and so on.",
)
@options.prefix_option
@options.with_reader
@options.threads_option
@click.option("--temp-dir", metavar="FOLDER", help="Where --keep and --scheduler put their files.")
@options.scheduler_option
@options.json_option
def filter_command(
    model: str,
    tokenizer: Tokenizer | None,
    spell: bool | None,
    files: tuple[str, ...],
    output: str,
    reader: Callable[..., FileCorpus],
    scheduler: str | None,
    json: bool,
    **settings: Any,
) -> None:
    """Score the documents of FILES or standard input, and keep those that pass.

    A document is a line of plain text or, with --field, a record of JSON, CSV, xlsx or Parquet.
    Records gain the fields perplexity and oov_rate. With no limit, all are kept.
    """
    options.check_report(output, json)
    corpus = reader(*files)
    with connect(scheduler) as client:
        report = filter_documents(
            ModelFile(model, tokenizer, spell), corpus, output, client=client, **settings
        )
    _summarise(report, "difference" if settings["against"] else "perplexity")
    if json:
        print(as_json(dataclasses.asdict(report)))


def _summarise(report: FilterReport, ranking: str) -> None:
    share = f" ({report.kept / report.documents:.1%})" if report.documents else ""
    cutoff = "" if report.cutoff is None else f", up to a {ranking} of {report.cutoff:.6g}"
    note(f"Kept {report.kept:,} of {counted(report.documents, 'document')}{share}{cutoff}.")
    reasons = {
        "with no text": report.empty,
        "above --max-oov": report.above_max_oov,
        "below --min-perplexity": report.below_min_perplexity,
        "above --max-perplexity": report.above_max_perplexity,
        "outside --keep": report.outside_keep,
    }
    if report.dropped:
        note(f"Dropped {', '.join(f'{n:,} {why}' for why, n in reasons.items() if n)}.")
    note_bad_records(report.bad, report.first_bad)
