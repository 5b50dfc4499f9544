"""`onegin count`."""

import sys
from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, counted, for_output, note
from onegin.errors import OptionError, whole_number
from onegin.storage.model_files import checked_format
from onegin.system.threads import thread_count
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.training import inputs
from onegin.training.count_store import FORMATS
from onegin.training.counts import Counts, store_of


def inputs_of(corpus: FileCorpus, all_counts: bool) -> FileCorpus:
    return inputs.CountFiles.of(corpus) if all_counts else corpus


@click.command(cls=Command)
@click.argument("files", nargs=-1)
@click.option("-o", "--output", metavar="FILE", help="Where to write the counts.")
@options.order_option
@click.option("--top", type=int, metavar="N", help="Print the N commonest of the longest n-grams.")
@click.option(
    "--lookup",
    multiple=True,
    metavar="NGRAM",
    help="Print the count of this n-gram. May be repeated.",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="The format to write. [default: srilm for a name in .txt, .tsv or .srilm, or else onegin]",
)
@options.counts_option
@options.with_tokenizer
@options.with_reader
@options.threads_option
@options.json_option
def count(
    *,
    files: tuple[str, ...],
    output: str | None,
    order: int | None,
    top: int | None,
    lookup: tuple[str, ...],
    format: str | None,
    counts: bool,
    tokenizer: Tokenizer | None,
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Count the n-grams in FILES, folders or standard input.

    Files of counts are added in, so `onegin count all.counts new.txt -o all.counts` brings them
    up to date. With no -o and no --lookup, this prints the ten commonest.
    """
    corpus = inputs_of(reader(*files), counts)
    if top is None:
        top = 10 if output is None and not lookup else 0
    whole_number("top", top, 0)
    _check_output(output, format, corpus, prints=bool(json or top or lookup))
    result = inputs.count(corpus, order, tokenizer=tokenizer, threads=threads)
    found = [(store_of(result).encoder.tokens(each, whole=False), result[each]) for each in lookup]
    found += [(list(tokens), times) for tokens, times in result.most_common(top=top)] if top else []
    if output is not None:
        store_of(result).save(output, format, thread_count(threads))
        note(f"{output}: {_summary(result)}")
    if json and (top or lookup):
        print(as_json([{"ngram": tokens, "count": times} for tokens, times in found]))
    elif json:
        print(as_json(result.info()))
    else:
        sys.stdout.writelines(f"{for_output(' '.join(tokens))}\t{n}\n" for tokens, n in found)


def _check_output(output: str | None, format: str | None, corpus: FileCorpus, prints: bool) -> None:
    if output is None:
        if format is not None:
            raise OptionError("--format is that of the output. Give -o too.")
        return
    options.check_report(output, prints)
    text, _ = inputs.text_and_count_files(corpus)  # Counts may be brought up to date in place.
    checked_format(output, format, FORMATS, files_of(text))


def _summary(counts: Counts) -> str:
    facts = counts.info()
    return (
        f"order {counts.order}, {counted(sum(facts['ngrams']), 'n-gram')}, from "
        f"{counted(facts['tokens'], 'token')} in {counted(facts['sentences'], 'sentence')}"
    )
