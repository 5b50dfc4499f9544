"""`onegin train`."""

import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command, NumberList
from onegin.cli.count import inputs_of
from onegin.cli.report import as_json, counted, note
from onegin.errors import OptionError
from onegin.estimate.smoothing.catalogue import ALL_METHODS, DEFAULT
from onegin.query.language_model import engine_of
from onegin.system.cluster import connect
from onegin.text.read.corpus import FileCorpus
from onegin.training import trainer


def _weight(text: str) -> float:
    return float(Fraction(text))  # Textbooks give weights such as 1/3.


def _weight_column(corpus: FileCorpus, field: str | int) -> FileCorpus:
    if corpus.field is None:
        raise OptionError("--weight-field is for records. Name their text with --field too.")
    if corpus.size is None:
        raise OptionError(
            f"{corpus.name}: --weight-field reads its input twice, which a stream does not allow. "
            "Save it to a file, and name that."
        )
    return replace(corpus, field=field)


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@click.option("-o", "--output", required=True, metavar="MODEL", help="Where to write the model.")
@options.order_option
@click.option(
    "--smoothing",
    default=DEFAULT,
    metavar="METHOD",
    help=f"{', '.join(ALL_METHODS)}. The first is the default.",
)
@options.k_option
@click.option(
    "--discount",
    type=float,
    metavar="D",
    help="What absolute and kneser-ney take from each count. [default: estimated]",
)
@click.option(
    "--lambdas",
    type=NumberList(_weight, "weights, such as 0.1,0.3,0.6", r"(\d*[./])?\d+"),
    metavar="WEIGHTS",
    help="For jelinek-mercer, a weight for each order, lowest first, as in 0.1,0.3,0.6.",
)
@click.option(
    "--interpolate/--no-interpolate",
    default=None,
    help="Use the method's interpolated form, or its backoff form. [default: its usual one]",
)
@click.option("--tune", metavar="FILE", help="Held-out text, for the weights of jelinek-mercer.")
@click.option(
    "--prune",
    type=NumberList(int, "counts, such as 0,1,1", r"\d+"),
    default="",
    metavar="COUNTS",
    help="Drop the n-grams seen this often or less: a count for each order, as in 0,1,1. "
    "The last count serves for any higher orders.",
)
@click.option(
    "--weight-field",
    metavar="NAME",
    callback=options.name_or_number,
    help="The column or key that says how many times each record counts.",
)
@options.vocabulary_options
@options.marker_options
@click.option(
    "--unk/--no-unk", default=True, help="Keep some probability for unknown words. [default: yes]"
)
@click.option(
    "--spell/--no-spell",
    default=True,
    help="Score each unknown word by its spelling, not all alike. [default: yes]",
)
@options.counts_option
@options.with_tokenizer
@options.with_reader
@options.format_option
@click.option(
    "--memory", metavar="SIZE", help="The most memory to use, as in 2G. [default: what is free]"
)
@click.option(
    "--temp-dir",
    metavar="FOLDER",
    help="Where to keep what does not fit in memory. [default: MODEL's folder]",
)
@options.scheduler_option
@options.threads_option
@options.json_option
def train(
    *,
    files: tuple[str, ...],
    output: str,
    reader: Callable[..., FileCorpus],
    tune: str | None,
    weight_field: str | int | None,
    format: str | None,
    counts: bool,
    scheduler: str | None,
    json: bool,
    **settings: Any,
) -> None:
    """Train a model on FILES, folders or standard input: text, counts, or both."""
    started = time.monotonic()
    inputs = inputs_of(reader(*files), counts)
    held_out = None if tune is None else reader(tune)
    options.check_report(output, json)
    if weight_field is not None:
        trainer.check_weighted(inputs, is_in_memory=scheduler is None)
        settings["weights"] = _weight_column(inputs, weight_field)
    if scheduler is not None:
        trainer.refuse_counts_on_cluster(inputs)
    with connect(scheduler) as client:
        model = trainer.train(
            inputs, tune=held_out, client=client, output=output, format=format, **settings
        )
    record = engine_of(model).backend.training
    ngrams = counted(sum(engine_of(model).backend.sizes), "n-gram")
    note(
        f"{output}: order {model.order}, {ngrams} and a "
        f"vocabulary of {len(model.vocab):,}, from {counted(record['tokens'], 'token')} in "
        f"{counted(record['sentences'], 'sentence')} ({time.monotonic() - started:.1f} s)"
    )
    if json:
        print(as_json(model.info()))
