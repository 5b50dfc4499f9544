"""`onegin classify`."""

from collections.abc import Callable

import click

from onegin.classifying.classifier import Classifier
from onegin.classifying.labelling import write_labels
from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import counted, for_output, note
from onegin.errors import OptionError
from onegin.kinds.loading import load
from onegin.system.output import is_standard_output
from onegin.text.read.corpus import FileCorpus
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command, unlisted=("by", "keep_empty"))
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="LABEL=MODEL",
    help="A label and its model. Give two or more.",
)
@click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="LABEL=NUMBER",
    help="How common a label is. Give one for each, or none. [default: all equal]",
)
@click.argument("files", nargs=-1)
@options.records_option()
@options.prefix_option
@options.with_tokenizer
@options.with_reader
@options.threads_option
@options.json_option
def classify(
    models: tuple[str, ...],
    priors: tuple[str, ...],
    files: tuple[str, ...],
    output: str,
    prefix: str,
    tokenizer: Tokenizer | None,
    reader: Callable[..., FileCorpus],
    threads: int | None,
    json: bool,
) -> None:
    """Give each text of FILES or standard input the label whose model finds it likeliest.

    A line of plain text is printed after its label and that label's probability. With --field,
    records gain the fields label and probability. With --split documents, a plain file is one text.
    """
    paths = _by_label("--model", models, "en=english.onegin")
    weights = {
        label: _number(label, value)
        for label, value in _by_label("--prior", priors, "en=0.9").items()
    }
    loaded = {label: load(path, tokenizer=tokenizer) for label, path in paths.items()}
    classifier = Classifier(loaded, weights or None)
    counts = write_labels(
        classifier,
        reader(*files),
        output,
        prefix=prefix,
        as_json=json,
        shown=for_output if is_standard_output(output) else str,
        threads=threads,
    )
    if not is_standard_output(output):
        shares = [f"{n:,} {label or 'with no label'}" for label, n in counts.most_common()]
        note(f"Classified {counted(counts.total(), 'text')}: {', '.join(shares) or 'none'}.")


def _by_label(option: str, pairs: tuple[str, ...], example: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        label, _, value = pair.partition("=")
        if not (label.strip() and label.isprintable() and value):
            raise OptionError(
                f"{option} takes a label, = and a value, as in {option} {example}; not {pair!r}."
            )
        if label in values:
            raise OptionError(f"{option} names {label!r} twice. Give each label once.")
        values[label] = value
    return values


def _number(label: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise OptionError(f"the prior for {label!r} must be a number, not {value!r}.") from None
