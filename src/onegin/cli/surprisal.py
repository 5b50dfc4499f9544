"""`onegin surprisal`."""

from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import counted, note
from onegin.errors import OptionError
from onegin.query.language_model import LanguageModel
from onegin.stimuli.annotating import write_surprisal
from onegin.system.output import is_standard_output
from onegin.text.read.corpus import FileCorpus


@click.command(cls=Command, unlisted=("split", "keep_empty"))
@options.with_model
@click.argument("table")
@options.records_option()
@options.prefix_option
@click.option("--bos/--no-bos", default=True, help="Start each passage with <s>. [default: yes]")
@options.with_reader
def surprisal(
    model: LanguageModel,
    table: str,
    output: str,
    prefix: str,
    bos: bool,
    reader: Callable[..., FileCorpus],
) -> None:
    """Write the rows of TABLE with surprisal, entropy and oov added.

    --field names the column of words or phrases. Rows that share a value under --by are one
    passage, in the table's order. Without --by, each row stands alone.
    """
    rows = reader(table)
    if rows.split not in (None, "documents"):
        raise OptionError("a row is never split here. Leave out --split, and group rows with --by.")
    scores = write_surprisal(model, rows, output, bos=bos, prefix=prefix)
    if not is_standard_output(output):
        unknown = sum(1 for score in scores if score.oov)
        note(f"Scored {counted(len(scores), 'row')}, {unknown:,} with an unknown token.")
