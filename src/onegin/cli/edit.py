"""`onegin mix` and `onegin prune`."""

from collections.abc import Callable

import click

from onegin.cli import options
from onegin.cli.command import Command, NumberList
from onegin.cli.report import as_json, counted, note
from onegin.edit.pruning import CONTEXT_PROBS, Pruning
from onegin.kinds.loading import as_ngram_model, load
from onegin.kinds.ngram import mixing
from onegin.kinds.ngram.saving import FORMATS, save_model
from onegin.query.language_model import engine_of
from onegin.storage.model_files import checked_format
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("models", nargs=-1, required=True)
@options.output_option
@click.option(
    "--weights",
    type=NumberList(float, "numbers, such as 0.7,0.3", r"[-+]?[\d.]+([eE][-+]?\d+)?"),
    metavar="NUMBERS",
    help="A weight for each model, as in 0.7,0.3. [default: equal]",
)
@click.option(
    "--tune", metavar="FILE", multiple=True, help="Fit the weights to this text. May be repeated."
)
@options.with_tokenizer
@options.spell_option
@options.with_reader
@options.format_option
@options.threads_option
@options.json_option
def mix(
    models: tuple[str, ...],
    output: str,
    weights: list[float] | None,
    tune: tuple[str, ...],
    tokenizer: Tokenizer | None,
    spell: bool | None,
    reader: Callable[..., FileCorpus],
    format: str | None,
    threads: int | None,
    json: bool,
) -> None:
    """Interpolate MODELS linearly, into one model."""
    mixing.check_count(len(models))
    held_out = options.tuning_text(reader, tune)
    options.check_report(output, json)
    checked_format(output, format, FORMATS, files_of(*models, held_out, tokenizer))
    parts = [load(path, tokenizer=tokenizer, spell=spell) for path in models]
    mixed = mixing.mix(parts, weights, tune=held_out, threads=threads)
    save_model(engine_of(mixed), output, format, threads)
    facts = mixed.info()
    for path, weight, part in zip(models, facts["weights"], facts["parts"], strict=True):
        line = f"{path}: weight {weight:.4f}"
        if held_out:
            line += f", perplexity {part['perplexity'] or float('inf'):.2f}, {part['oov']:,} OOV"
        note(line)
    ngrams = counted(sum(facts["ngrams"]), "n-gram")
    note(f"{output}: order {mixed.order}, {ngrams} and a vocabulary of {len(mixed.vocab):,}")
    if json:
        print(as_json(facts))


@click.command(cls=Command)
@click.argument("path", metavar="MODEL")
@options.output_option
@click.option(
    "--threshold",
    type=float,
    metavar="X",
    help="Drop the n-grams whose loss raises perplexity by less than this share, such as 1e-7.",
)
@click.option("--size", type=int, metavar="N", help="Keep this many n-grams, unigrams included.")
@click.option(
    "--context-prob",
    type=click.Choice(CONTEXT_PROBS),
    help="How to judge how likely a context is. "
    "[default: stationary if MODEL says that it is Kneser-Ney, or else chain-rule]",
)
@options.with_tokenizer
@options.spell_option
@options.format_option
@options.threads_option
@options.json_option
def prune(
    path: str,
    output: str,
    threshold: float | None,
    size: int | None,
    context_prob: str | None,
    tokenizer: Tokenizer | None,
    spell: bool | None,
    format: str | None,
    threads: int | None,
    json: bool,
) -> None:
    """Shrink MODEL by dropping the n-grams that matter least. Give --threshold or --size."""
    Pruning.checked(threshold, size, context_prob, None)  # before a load that may take minutes
    options.check_report(output, json)
    checked_format(output, format, FORMATS, files_of(path, tokenizer, spell))
    model = as_ngram_model(load(path, tokenizer=tokenizer, spell=spell), "be pruned")
    pruned = model.prune(threshold=threshold, size=size, context_prob=context_prob, threads=threads)
    save_model(engine_of(pruned), output, format, threads)
    before, after = model.info()["ngrams"], pruned.info()["ngrams"]
    by_order = " + ".join(f"{count:,}" for count in after)
    note(f"{output}: {counted(sum(after), 'n-gram')} of {sum(before):,} ({by_order})")
    if json:
        print(as_json(pruned.info()))
