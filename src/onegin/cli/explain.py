"""`onegin explain`."""

import csv
import os
import sys
from collections.abc import Callable, Iterable

import click
import numpy as np

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, printable
from onegin.errors import OptionError
from onegin.query.explanation import TokenScore, abridged, explain_corpus, headings, summary
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import STANDARD_OUTPUT, check_output
from onegin.system.spreadsheet import as_cell
from onegin.text.ids import START_ID
from onegin.text.read.corpus import FileCorpus, as_rows

Explained = Iterable[tuple[str, int, list[TokenScore]]]
_HEADER = "file line sentence position token log10_prob bits oov order ngram log10_backoff spelling"


@click.command(cls=Command)
@options.with_model
@click.argument("text", required=False)
@click.option(
    "-f",
    "--file",
    "files",
    multiple=True,
    metavar="FILE",
    help="Explain every sentence in this file. May be repeated.",
)
@options.marker_options
@options.with_reader
@click.option("--tsv", is_flag=True, help="Print TSV, even on a terminal.")
@options.json_option
def explain(
    model: LanguageModel,
    text: str | None,
    files: tuple[str, ...],
    reader: Callable[..., FileCorpus],
    bos: bool,
    eos: bool,
    tsv: bool,
    json: bool,
) -> None:
    """Show each token's probability and surprisal, and the n-gram that gave it.

    Explains TEXT, or else every sentence of --file or standard input. Prints a table on a
    terminal, and TSV elsewhere.
    """
    options.at_most_one("tsv", "json")
    sentences: Explained
    if text not in (None, "-") and files:
        raise click.UsageError("give TEXT or --file, not both")
    if text is not None and text != "-":
        if os.path.isfile(text):  # noqa: PTH113
            raise OptionError(
                f"{text!r} names a file. To explain what it holds, use --file {text}. To explain "
                "the name as text, give it on standard input."
            )
        options.refuse_reading_options("--file")
        sentences = [("", 1, model.explain(text, bos=bos, eos=eos))]
    else:
        corpus = reader(*files)
        check_output(STANDARD_OUTPUT, corpus.files)
        sentences = explain_corpus(engine_of(model), as_rows(corpus), bos=bos, eos=eos)
    if json:
        for _, _, scores in sentences:
            print(as_json([abridged(score)._asdict() for score in scores]))
    elif tsv or not sys.stdout.isatty():
        # Even a text of no tokens has a mixture's parts, and the header needs their names.
        parts = engine_of(model).backend.shares(np.array([START_ID], np.uint32))
        _print_tsv(sentences, list(parts))
    else:
        _print_tables(sentences)


def _print_tsv(sentences: Explained, parts: list[str]) -> None:
    on_terminal = sys.stdout.isatty()

    def cell(text: str) -> str:
        return as_cell(printable(text) if on_terminal else text)

    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow([*_HEADER.split(), *(f"share: {part}" for part in parts)])
    for number, (source, line, scores) in enumerate(sentences, 1):
        writer.writerows(
            (
                cell(source),
                line,
                number,
                position,
                cell(score.token),
                f"{score.log10_prob:.6f}",
                f"{score.bits:.6f}",
                int(score.oov),
                len(score.ngram),
                cell(" ".join(abridged(score).ngram)),
                f"{sum(weight for _, weight in score.backoffs):.6f}",
                f"{score.spelling:.6f}",
                *(f"{dict(score.shares)[part]:.6f}" for part in parts),
            )
            for position, score in enumerate(scores, 1)
        )


def _print_tables(sentences: Explained) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    for _, _, scores in sentences:
        token, prob, bits, ngram, backoff = headings(scores)
        numbers = Column(prob, justify="right"), Column(bits, justify="right")
        texts = [Column(heading, overflow="fold") for heading in (token, ngram, backoff)]
        table = Table(texts[0], *numbers, "", *texts[1:], box=None, padding=(0, 0, 0, 1))
        for score in scores:
            colour = "green" if score.bits < 5 else "yellow" if score.bits < 11 else "red"
            cells = [Text(printable(cell)) for cell in summary(score)]
            cells[0].stylize(colour)
            bar = Text("█" * round(max(0, min(score.bits, 24)) / 4), colour)
            table.add_row(*cells[:3], bar, *cells[3:])
        console.print(table)
        total = sum(score.log10_prob for score in scores)
        console.print(f" log10 probability {total:.4f}\n", highlight=False)
