"""`onegin eval` and `onegin score`."""

import dataclasses
import sys
from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, print_fields
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import STANDARD_OUTPUT, check_output
from onegin.text.read.corpus import FileCorpus, as_rows


@click.command("eval", cls=Command, unlisted=("spell",))
@options.with_model
@click.argument("files", nargs=-1)
@options.with_reader
@options.threads_option
@options.json_option
def evaluate(
    model: LanguageModel,
    files: tuple[str, ...],
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Measure MODEL's perplexity on FILES or standard input."""
    result = model.evaluate(reader(*files), threads=threads)
    if json:
        print(as_json(dataclasses.asdict(result)))
        return
    matches = [f"{order}: {n / result.tokens:.1%}" for order, n in result.matches.items() if n]
    left_out = f"{result.left_out:,}, for which the model has no <unk> or no </s>"
    print_fields(
        [
            ("perplexity", f"{result.perplexity:.4f}"),
            ("without OOV", f"{result.perplexity_without_oov:.4f}"),
            ("bits per token", f"{result.bits_per_token:.4f}"),
            ("bits per character", f"{result.bits_per_char:.4f}"),
            ("log10 probability", f"{result.log10_prob:.4f}"),
            ("sentences", f"{result.sentences:,}"),
            ("tokens", f"{result.tokens:,}"),
            ("OOV", f"{result.oov:,} ({result.oov / result.tokens:.2%})"),
            *([("tokens left out", left_out)] if result.left_out else []),
            (
                "matches by order",
                ", ".join(matches if len(matches) <= 12 else [*matches[:12], "..."]),
            ),
        ]
    )


@click.command(cls=Command, unlisted=("keep_empty",))
@options.with_model
@click.argument("files", nargs=-1)
@options.marker_options
@options.with_reader
@options.threads_option
@options.json_option
def score(
    model: LanguageModel,
    files: tuple[str, ...],
    reader: Callable[..., FileCorpus],
    bos: bool,
    eos: bool,
    threads: int | None,
    json: bool,
) -> None:
    """Print the log10 probability of each line, or record, of FILES or standard input."""
    corpus = reader(*files)
    check_output(STANDARD_OUTPUT, corpus.files)
    # The writer of a pipe may be waiting for each answer, and more threads would read ahead.
    threads = 1 if threads is None and corpus.size is None else threads
    if json:
        engine_of(model).backend.require_probabilities("give the perplexities of --json")
    absent = engine_of(model).absent_markers()
    for scored in engine_of(model).scored(as_rows(corpus), bos=bos, eos=eos, threads=threads):
        if json:
            sys.stdout.write(
                "".join(f"{as_json(summary)}\n" for summary in scored.summaries(absent))
            )
        else:
            scores = scored.by_record(scored.log10_prob).tolist()
            sys.stdout.write("".join([f"{score:.6f}\n" for score in scores]))
        sys.stdout.flush()
