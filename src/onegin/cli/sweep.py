"""`onegin sweep`."""

import dataclasses
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command, NumberList
from onegin.cli.count import inputs_of
from onegin.cli.report import as_json
from onegin.estimate.smoothing.catalogue import METHODS
from onegin.explore.sweep_chart import chart
from onegin.system.charts import chart_format, save_chart
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.training import sweeping


def _span(text: str) -> range:
    """The orders that "3" or "1-5" stands for."""
    match = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", text)
    span = match and range(int(match[1]), int(match[2] or match[1]) + 1)
    if not span:
        raise ValueError(text)
    return span


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@click.option(
    "--test",
    required=True,
    multiple=True,
    metavar="FILE",
    help="Held-out text to measure on. May be repeated.",
)
@click.option(
    "--orders",
    "spans",
    type=NumberList(_span, "orders, such as 1-5 or 2,3,5", r"\d+(-\d+)?"),
    metavar="LIST",
    help="The orders to try, as in 2,3,5. [default: 1-5, or up to that of the counts given]",
)
@click.option(
    "--smoothing",
    multiple=True,
    metavar="LIST",
    help=f"Any of {', '.join(METHODS)}; or all. [default: {','.join(sweeping.DEFAULT_METHODS)}]",
)
@click.option("--plot", metavar="FILE", help="Draw a chart too, as .png, .svg or .pdf.")
@options.k_option
@click.option(
    "--tune",
    multiple=True,
    metavar="FILE",
    help="Other held-out text, for the weights of jelinek-mercer.",
)
@options.vocabulary_options
@options.counts_option
@options.with_tokenizer
@options.with_reader
@options.threads_option
@options.json_option
def sweep(
    *,
    files: tuple[str, ...],
    test: tuple[str, ...],
    spans: list[range] | None,
    smoothing: tuple[str, ...],
    plot: str | None,
    tune: tuple[str, ...],
    counts: bool,
    reader: Callable[..., FileCorpus],
    json: bool,
    **settings: Any,
) -> None:
    """Train on FILES with each order and smoothing method, and compare the perplexities.

    FILES are text or counts. They are counted only once.
    """
    corpus, tested, held_out = reader(*files), reader(*test), reader(*tune) if tune else None
    if plot is not None:
        chart_format(
            plot, files_of(corpus, tested, held_out, settings["vocab"], settings["tokenizer"])
        )
    rows = sweeping.sweep(
        inputs_of(corpus, counts),
        tested,
        orders=None if spans is None else [order for span in spans for order in span],
        smoothing=" ".join(smoothing).replace(",", " ").split() or sweeping.DEFAULT_METHODS,
        tune=held_out,
        **settings,
    )
    if json:
        print(as_json([dataclasses.asdict(row) for row in rows]))
    else:
        _print_table(rows)
    if plot is not None:
        save_chart(chart(rows), plot)


def _print_table(rows: Sequence[sweeping.SweepRow]) -> None:
    best = min(rows, key=lambda row: row.test_perplexity)
    lines = [
        [
            "smoothing",
            "order",
            "n-grams",
            "train perplexity",
            "OOV",
            "test perplexity",
            "OOV",
            "bits/char",
        ]
    ]
    lines += [
        [
            row.smoothing,
            str(row.order),
            f"{row.ngrams:,}",
            f"{row.train_perplexity:,.2f}",
            f"{row.train_oov:,}",
            f"{row.test_perplexity:,.2f}",
            f"{row.test_oov:,}",
            f"{row.test_bits_per_char:.3f}",
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *numbers in lines:
        print(name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), sep="  ")
    if best.test_perplexity < math.inf:
        print(
            f"\nLowest test perplexity: {best.test_perplexity:,.2f}, by {best.smoothing} at order "
            f"{best.order}, with {best.test_oov:,} OOV in {best.test_tokens:,} tokens."
        )
