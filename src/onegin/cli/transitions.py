"""`onegin transitions`."""

import csv
import sys

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, for_output
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.charts import chart_format, save_chart
from onegin.system.spreadsheet import as_cell


@click.command(cls=Command)
@options.with_model
@click.argument("tokens", nargs=-1)
@click.option("--context", default="", metavar="TEXT", help="What comes before each row's token.")
@click.option("--plot", metavar="FILE", help="Draw it in a .png, .svg or .pdf file instead.")
@options.json_option
def transitions(
    model: LanguageModel, tokens: tuple[str, ...], context: str, plot: str | None, json: bool
) -> None:
    """Print the probability of each column's token after each row's, separated by tabs.

    TOKENS are the rows and the columns. By default they are the whole vocabulary.
    """
    options.at_most_one("plot", "json")
    if plot is not None:
        chart_format(plot, engine_of(model).inputs())
    matrix = model.transitions(tokens or None, context)
    if plot is not None:
        save_chart(matrix.plot(), plot)
    elif json:
        print(as_json({"tokens": matrix.tokens, "probs": matrix.probs.tolist()}))
    else:
        labels = [as_cell(for_output(token)) for token in matrix.tokens]
        writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        writer.writerow(["", *labels])
        for label, row in zip(labels, matrix.probs, strict=True):
            writer.writerow([label, *(f"{prob:.6g}" for prob in row.tolist())])
