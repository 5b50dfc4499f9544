"""`onegin imitate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.index import load_index
from onegin.cli.report import print_sentences
from onegin.errors import OptionError
from onegin.kinds.index.indexing import author
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.files import open_bytes
from onegin.text.read.sniff import FileType, identify
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@options.sampling_options
@click.option("--prompt", default="", metavar="TEXT", help="How each sentence must begin.")
@click.option(
    "--order",
    type=int,
    metavar="N",
    help="Every N tokens in a row come from the text, so higher stays closer to it. "
    "[default: 3, or 2 if that gives too little]",
)
@click.option(
    "--min-tokens", type=int, default=0, metavar="N", help="The fewest tokens in a sentence."
)
@click.option(
    "--original/--no-original",
    default=True,
    help="Refuse sentences that copy the text. [default: yes]",
)
@options.with_tokenizer
@options.with_reader
@options.json_option
def imitate(
    files: tuple[str, ...],
    tokenizer: Tokenizer | None,
    reader: Callable[..., FileCorpus],
    json: bool,
    **chosen: Any,
) -> None:
    """Write new sentences in the manner of FILES: text, folders, standard input, or one index.

    Prose is split into sentences. Names, and scripts without spaces, are imitated by character.
    """
    if len(files) == 1 and _is_stored(files[0]):
        if tokenizer is not None:
            raise OptionError(f"{files[0]} is already in tokens. To change them, give the text.")
        source = load_index(files[0])
    else:
        source = author(reader(*files), tokenizer=tokenizer)
    print_sentences(source.imitate(**chosen), json)


def _is_stored(path: str) -> bool:
    if not Path(path).is_file():  # To look at a pipe would use it up.
        return False
    with open_bytes(path) as stream:
        return identify(stream.read(512)) is FileType.ONEGIN
