"""`onegin ensemble`."""

import time
from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command, NumberList
from onegin.cli.report import as_json, counted, note
from onegin.kinds.ensemble import assembling
from onegin.storage.model_files import checked_format
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@options.output_option
@options.number_option("-n", "--order", default=5, help="The length of the longest n-gram.")
@click.option(
    "--classes",
    metavar="N,N...",
    type=NumberList(int, "numbers, such as 50,200", r"\d+"),
    help="How many classes each clustering has. [default: chosen from the vocabulary's size]",
)
@click.option(
    "--tune",
    metavar="FILE",
    multiple=True,
    help="Fit the weights to this held-out text. May be repeated. [default: a part of FILES]",
)
@options.vocabulary_options
@options.with_tokenizer
@options.with_reader
@options.threads_option
@options.json_option
def ensemble(
    files: tuple[str, ...],
    output: str,
    order: int,
    classes: list[int] | None,
    tune: tuple[str, ...],
    min_count: int,
    max_vocab: int | None,
    vocab: str | None,
    tokenizer: Tokenizer | None,
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Train a mixture of n-gram models over words, word classes and contexts with gaps.

    It predicts better than the model of `onegin train`, but is larger and slower, and has no
    ARPA form. Reads FILES, folders or standard input.
    """
    started, corpus = time.monotonic(), reader(*files)
    held_out = reader(*tune) if tune else None
    options.check_report(output, json)
    checked_format(output, inputs=files_of(corpus, held_out, vocab, tokenizer))
    model = assembling.ensemble(
        corpus,
        order,
        classes=classes,
        tune=held_out,
        tokenizer=tokenizer,
        min_count=min_count,
        max_vocab=max_vocab,
        vocab=vocab,
        threads=threads,
    )
    model.save(output)
    facts = model.info()
    note(
        f"{output}: an ensemble of {counted(len(facts['weights']), 'part')}, with a vocabulary of "
        f"{len(model.vocab):,} ({time.monotonic() - started:.1f} s)"
    )
    if json:
        print(as_json(facts))
