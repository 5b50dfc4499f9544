"""`onegin adapt`."""

from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, note
from onegin.kinds.adaptive import adapting
from onegin.kinds.loading import load
from onegin.storage.model_files import checked_format
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("path", metavar="MODEL")
@options.output_option
@click.option(
    "--tune",
    metavar="FILE",
    multiple=True,
    help="Fit the caches' weights to this held-out text. May be repeated.",
)
@options.with_tokenizer
@options.spell_option
@options.with_reader
@options.threads_option
@options.json_option
def adapt(
    path: str,
    output: str,
    tune: tuple[str, ...],
    tokenizer: Tokenizer | None,
    spell: bool | None,
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Give MODEL a memory of the document, so that what has appeared becomes likely again.

    The new file holds MODEL too. Its caches begin empty at each file or record.
    """
    held_out = options.tuning_text(reader, tune)
    options.check_report(output, json)
    checked_format(output, inputs=files_of(path, held_out, tokenizer))
    model = adapting.adapt(
        load(path, tokenizer=tokenizer, spell=spell), tune=held_out, threads=threads
    )
    model.save(output)
    facts = model.info()
    if tuning := facts["cache_tuning"]:
        note(f"{output}: the caches take {1 - tuning['base_weight']:.0%} of the weight")
    else:
        note(f"{output}: default weights. To fit them to held-out text, use --tune FILE.")
    if json:
        print(as_json(facts))
