"""Options that several commands share. A `with_` group hands its command one ready object."""

import functools
from collections.abc import Callable, Collection
from typing import Any

import click
from click.core import ParameterSource

from onegin.cli.command import GroupedOption
from onegin.cli.report import note, note_if_typing
from onegin.errors import OptionError
from onegin.kinds.loading import load
from onegin.kinds.ngram.saving import FORMATS
from onegin.system.output import STANDARD_OUTPUT, is_standard_output
from onegin.text.read.corpus import ERRORS, SPLITS, FileCorpus, as_files, read
from onegin.text.read.table_header import column_number
from onegin.text.tokenize.tokenizer import Adjustment, Tokenizer
from onegin.text.tokenize.web_text import NORMALIZATIONS

Callback = Callable[..., None]


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Callback], Callback]:
    """One decorator that does what these would do, written one above another."""

    def decorate(command: Callback) -> Callback:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def number_option(*names: str, default: int, help: str) -> Callable[[Callback], Callback]:
    return click.option(*names, default=default, metavar="N", help=f"{help} [default: {default}]")


def records_option(help: str = "Where to write.") -> Callable[[Callback], Callback]:
    """The output of a command that writes its input back with more fields."""
    help += " [default: standard output]"
    return click.option("-o", "--output", default=STANDARD_OUTPUT, metavar="FILE", help=help)


_reading_option = functools.partial(click.option, cls=GroupedOption, heading="Reading the text")
_token_option = functools.partial(click.option, cls=GroupedOption, heading="Tokens")
_vocabulary_option = functools.partial(click.option, cls=GroupedOption, heading="The vocabulary")

json_option = click.option("--json", "json", is_flag=True, help="Print the results as JSON.")
prefix_option = click.option(
    "--prefix", default="", help="Put this before the names of the added fields."
)
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Threads to use. [default: every core]"
)
format_option = click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="The format to write. "
    "[default: arpa for a name in .arpa or .lm, kenlm for .klm or .binary, or else onegin]",
)
spell_option = _token_option(
    "--spell/--no-spell",
    default=None,
    help="Score each unknown word by its spelling, not all alike. [default: as in the model]",
)
k_option = click.option(
    "-k", "--k", type=float, metavar="K", help="What add-k adds to each count. [default: 1]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on Dask: an address or a scheduler file."
)
output_option = click.option(
    "-o", "--output", required=True, metavar="FILE", help="Where to write the result."
)
shards_option = records_option("Where to write. End a folder with /, for a file for each input.")
order_option = click.option(
    "-n",
    "--order",
    type=int,
    metavar="N",
    help="The length of the longest n-gram. [default: 3, or that of the counts given]",
)
counts_option = _reading_option(
    "--counts", is_flag=True, help="FILES hold counts, not text. Needed only for a pipe."
)
marker_options = stacked(
    click.option(
        "--bos/--no-bos", default=True, help="Start each sentence with <s>. [default: yes]"
    ),
    click.option(
        "--eos/--no-eos", default=True, help="End each sentence with </s>. [default: yes]"
    ),
)
vocabulary_options = stacked(
    _vocabulary_option("--min-count", default=1, metavar="N", help="Rarer words become <unk>."),
    _vocabulary_option(
        "--max-vocab", type=int, metavar="N", help="Keep only the N commonest words."
    ),
    _vocabulary_option("--vocab", metavar="FILE", help="A fixed vocabulary, one word a line."),
)
sampling_options = stacked(
    number_option("--count", default=1, help="How many sentences to write."),
    click.option("--seed", type=int, metavar="N", help="The same seed gives the same text."),
    click.option("--contains", metavar="TEXT", help="Words that each sentence must hold."),
    click.option("--ends-with", metavar="TEXT", help="How each sentence must end."),
    click.option("--max-chars", type=int, metavar="N", help="The most characters in a sentence."),
)


def name_or_number(_: click.Context, __: click.Parameter, field: str | None) -> str | int | None:
    return (column_number(field) or field) if field else field


def _names_or_numbers(
    context: click.Context, option: click.Parameter, fields: tuple[str, ...]
) -> list[str | int | None] | None:
    return [name_or_number(context, option, field) for field in fields] or None


_READING = {
    "encoding": _reading_option(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="The text's encoding, such as cp1252. [default: utf-8]",
    ),
    "errors": _reading_option(
        "--errors",
        type=click.Choice(ERRORS),
        default="strict",
        help="What to do with invalid bytes. [default: strict]",
    ),
    "split": _reading_option(
        "--split",
        type=click.Choice(SPLITS),
        help="What one sequence is: a line, a sentence of prose, or a whole record or file. "
        "[default: lines, or sentences for wrapped prose]",
    ),
    "field": _reading_option(
        "--field",
        metavar="NAME",
        callback=name_or_number,
        help="For JSON, CSV, xlsx and Parquet, where the text is: a key, a dotted path of keys, "
        "a column's name, or its number.",
    ),
    "by": _reading_option(
        "--by",
        multiple=True,
        metavar="NAME",
        callback=_names_or_numbers,
        help="Rows that share a value in this column are one sequence. May be repeated.",
    ),
    "skip_bad": _reading_option(
        "--skip-bad", is_flag=True, help="Count bad records and go on, instead of stopping."
    ),
    "keep_empty": _reading_option(
        "--keep-empty", is_flag=True, help="Count a blank line as a sentence."
    ),
}
_TOKENIZING = (
    _token_option(
        "--tokenizer",
        metavar="KIND",
        help="whitespace, ascii-whitespace, words, chars, or the path of a tokenizer.json "
        "or a SentencePiece model. [default: the model's own, or else whitespace]",
    ),
    _token_option("--lowercase", is_flag=True, help="Lower-case the text."),
    _token_option(
        "--punctuation/--no-punctuation", default=True, help="Keep punctuation. [default: yes]"
    ),
    _token_option(
        "--normalize",
        type=click.Choice(NORMALIZATIONS),
        help="Normalise text by this pipeline's rule, and score a document as one sentence.",
    ),
)


def check_report(output: str, prints: bool) -> None:
    """`prints` says whether the command has a report for standard output."""
    if prints and is_standard_output(output):
        raise OptionError("the output and a report cannot share standard output. Give -o a file.")


def _given(names: Collection[str]) -> list[str]:
    """The flags of those of these options that the user typed."""
    context = click.get_current_context()
    return [
        max(option.opts, key=len)
        for option in context.command.params
        if option.name in names
        and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE
    ]


def at_most_one(*names: str) -> None:
    """Refuse options of which one would silently override another."""
    if len(flags := _given(names)) > 1:
        raise OptionError(f"{flags[0]} and {flags[1]} cannot go together. Give one of them.")


def refuse_reading_options(file_option: str) -> None:
    """For a command that reads no text, because `file_option` was left out."""
    if flags := _given(_READING):
        raise OptionError(
            f"{flags[0]} says how to read a file of text, and there is none to read. "
            f"Give {file_option} too, or leave out {flags[0]}."
        )


def tuning_text(reader: Callable[..., FileCorpus], tune: tuple[str, ...]) -> FileCorpus | None:
    """For a command that reads no text but that of `--tune`."""
    if not tune:
        refuse_reading_options("--tune")
        return None
    return reader(*tune)


def with_reader(command: Callback) -> Callback:
    """Gives `reader`, which is `read` with the user's options; no paths mean standard input."""

    @functools.wraps(command)
    def wrapped(**options: Any) -> None:
        chosen = {name: options.pop(name) for name in _READING}
        corpora: list[FileCorpus] = []

        def reader(*paths: str) -> FileCorpus:
            if not paths:
                note_if_typing("name a file instead")
            corpora.append(as_files(read(*paths or ["-"], **chosen)))
            return corpora[-1]

        command(reader=reader, **options)
        if unwrapped := sorted({name for corpus in corpora for name in corpus.wrapped}):
            others = f" and {len(unwrapped) - 1:,} more" if unwrapped[1:] else ""
            note(
                f"{unwrapped[0]}{others}: wrapped prose, so read as sentences. "
                "To keep the lines, use --split lines."
            )

    return stacked(*_READING.values())(wrapped)


def with_tokenizer(command: Callback) -> Callback:
    """Gives `tokenizer`, or None if the user chose nothing."""

    @functools.wraps(command)
    def wrapped(
        tokenizer: str | None,
        lowercase: bool,
        punctuation: bool,
        normalize: str | None,
        **options: Any,
    ) -> None:
        chosen = None
        if tokenizer is not None:
            chosen = Tokenizer(
                tokenizer, lowercase=lowercase, punctuation=punctuation, normalize=normalize
            )
        elif lowercase or normalize or not punctuation:
            chosen = Adjustment(lowercase=lowercase, punctuation=punctuation, normalize=normalize)
        command(tokenizer=chosen, **options)

    return stacked(*_TOKENIZING)(wrapped)


def with_model(command: Callback) -> Callback:
    """Takes the argument MODEL, and gives `model`. Tokenizer options replace the model's own."""

    @functools.wraps(command)
    def wrapped(
        model: str, tokenizer: Tokenizer | None, spell: bool | None, **options: Any
    ) -> None:
        command(model=load(model, tokenizer=tokenizer, spell=spell), **options)

    return click.argument("model")(with_tokenizer(spell_option(wrapped)))
