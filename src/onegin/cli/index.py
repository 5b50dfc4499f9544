"""`onegin index` and `onegin find`."""

import sys
import time
from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, counted, for_output, note
from onegin.errors import InputError
from onegin.kinds.index import indexing
from onegin.kinds.loading import load
from onegin.storage.model_files import checked_format
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@options.output_option
@options.with_tokenizer
@options.with_reader
@options.threads_option
@options.json_option
def index(
    files: tuple[str, ...],
    output: str,
    tokenizer: Tokenizer | None,
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Index every phrase of FILES, folders or standard input.

    The index is for find, overlap, imitate and `generate --index`, and is a model too.
    """
    started, corpus = time.monotonic(), reader(*files)
    options.check_report(output, json)
    checked_format(output, inputs=files_of(corpus, tokenizer))
    built = indexing.index(corpus, tokenizer=tokenizer, threads=threads)
    built.save(output)
    facts = built.info()
    note(
        f"{output}: {counted(facts['tokens'], 'token')} in "
        f"{counted(facts['sentences'], 'sentence')}, and a vocabulary of {len(built.vocab):,} "
        f"({time.monotonic() - started:.1f} s)"
    )
    if json:
        print(as_json(facts))


@click.command(cls=Command)
@click.argument("path", metavar="INDEX")
@click.argument("phrase")
@options.number_option("--limit", default=10, help="The most sentences to print.")
@click.option("--all", "every", is_flag=True, help="Print every sentence, with no limit.")
@click.option("--count", is_flag=True, help="Print only how often PHRASE occurs.")
@options.json_option
def find(path: str, phrase: str, limit: int, every: bool, count: bool, json: bool) -> None:
    """Print the sentences that hold PHRASE, each after its file and line.

    Make INDEX from the text, with `onegin index`.
    """
    opened = load_index(path)
    times = opened.count(phrase)
    found = [] if count else opened.find(phrase, None if every else limit)
    if json:
        print(as_json({"count": times, "passages": [passage._asdict() for passage in found]}))
    elif count:
        print(times)
    else:
        for text, source, line in found:
            print(for_output(f"{source}:{line}: {text}" if source else f"{line}: {text}"))
        sys.stdout.flush()
        note(f"{counted(times, 'occurrence')}; {counted(len(found), 'sentence')} shown.")


def load_index(path: str) -> indexing.Index:
    loaded = load(path)
    if not isinstance(loaded, indexing.Index):
        raise InputError(
            f"{path}: this is a model, not an index. Make one from the text with `onegin index`."
        )
    return loaded
