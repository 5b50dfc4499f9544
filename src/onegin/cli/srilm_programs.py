"""`onegin srilm`: ngram-count, ngram, compute-best-mix, and their launchers."""

from typing import Any

import click

from onegin.cli import srilm_flags
from onegin.cli.report import note
from onegin.errors import OptionError
from onegin.kenlm.launchers import write_launchers
from onegin.srilm.best_mix import run_best_mix
from onegin.srilm.ngram import run_ngram
from onegin.srilm.ngram_count import run_ngram_count
from onegin.srilm.words import Unknown

PROGRAMS = ("ngram-count", "ngram", "compute-best-mix")


@click.group(invoke_without_command=True)
@click.pass_context
def srilm(context: click.Context) -> None:
    """Stand-ins for SRILM's programs, with its flags, defaults and reports."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@srilm.command("ngram-count", context_settings=srilm_flags.SETTINGS)
@click.option("-text", metavar="FILE", help="The text, one sentence a line.")
@click.option("-lm", metavar="FILE", help="Write the model, as ARPA.")
@srilm_flags.shared
@srilm_flags.smoothing
@click.option("-kn-modify-counts-at-end", is_flag=True, help="Take discounts from the raw counts.")
# The first two apply only to files of counts.
@click.option("-limit-vocab", "-sort", is_flag=True, hidden=True, expose_value=False)
@click.option("-debug", type=int, hidden=True, expose_value=False)
def ngram_count(*, text: str | None, lm: str | None, order: int, **flags: Any) -> None:
    """Estimate an ARPA model from text.

    The default is Katz backoff. A smoothing flag may name one order, as -kndiscount2 and -gt3min
    do. -limit-vocab, -sort and -debug are accepted.
    """
    if text is None or not (lm or flags["write_vocab"]):
        raise OptionError("ngram-count needs -text FILE, and -lm FILE or -write-vocab FILE.")
    run_ngram_count(
        text,
        [srilm_flags.order_settings(flags, k) for k in range(1, order + 1)],
        unknown=Unknown(flags["unk"], flags["map_unk"]),
        vocab=flags["vocab"],
        discounts_from_raw=flags["kn_modify_counts_at_end"],
        prune=flags["prune"],
        lm_output=lm,
        vocab_output=flags["write_vocab"],
    )


@srilm.command(context_settings=srilm_flags.SETTINGS)
@click.option("-lm", metavar="FILE", help="The model.")
@srilm_flags.shared
@click.option("-limit-vocab", is_flag=True, help="Drop the n-grams with words outside -vocab.")
@click.option("-mix-lm", metavar="FILE", help="A model to mix in.")
@click.option(
    "-lambda", "share", type=float, default=0.5, show_default=True, help="The weight of -lm."
)
@srilm_flags.further_models
@click.option("-prune-lowprobs", is_flag=True, help="Drop the n-grams that backing off beats.")
@click.option("-write-lm", metavar="FILE", help="Write the result, as ARPA.")
@click.option("-ppl", metavar="FILE", help="Report the perplexity of this text.")
@click.option(
    "-debug",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="With -ppl, 1 reports each sentence too, and 2 each word.",
)
def ngram(*, lm: str | None, **flags: Any) -> None:
    """Mix, prune and write models, and measure perplexity."""
    if lm is None:
        raise OptionError("ngram needs a model. Name it with -lm FILE.")
    run_ngram(
        srilm_flags.models(lm, flags),
        order=flags["order"],
        unknown=Unknown(flags["unk"], flags["map_unk"]),
        vocab=flags["vocab"],
        limit_vocab=flags["limit_vocab"],
        prune=flags["prune"],
        prune_lowprobs=flags["prune_lowprobs"],
        lm_output=flags["write_lm"],
        vocab_output=flags["write_vocab"],
        ppl=flags["ppl"],
        debug=flags["debug"],
    )


@srilm.command("compute-best-mix")
@click.argument("names", nargs=-1, metavar='[lambda="L1 L2 ..."] [precision=P] FILE...')
def compute_best_mix(names: tuple[str, ...]) -> None:
    """Find the best weights for mixing models.

    Each FILE is what `ngram -ppl TEXT -debug 2` printed for one model. The search starts from
    lambda, or from equal weights, and stops when none moves by the precision, 0.001.
    """
    settings = dict(name.split("=", 1) for name in names if _is_setting(name))
    paths = [name for name in names if not _is_setting(name)]
    if not paths:
        raise click.UsageError("expected a FILE for each model")
    [precision] = _numbers("precision", settings.pop("precision", "0.001"), 1)
    start = _numbers("lambda", settings.pop("lambda", "1 " * len(paths)), len(paths))
    if settings:
        raise OptionError(f"compute-best-mix {min(settings)}= is not supported. Leave it out.")
    print(run_best_mix(paths, start, precision, note))


def _is_setting(name: str) -> bool:
    return "=" in name and name.partition("=")[0].isidentifier()


def _numbers(name: str, text: str, count: int) -> list[float]:
    try:
        numbers = [float(field) for field in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(0 < number <= 1 for number in numbers):
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise OptionError(f"{name}= takes {wanted} above 0 and up to 1, not {text!r}.")
    return numbers


@srilm.command()
@click.argument("folder")
def launchers(folder: str) -> None:
    """Put programs with SRILM's names in FOLDER.

    They run Onegin. Put FOLDER on PATH, where a recipe looks for ngram-count.
    """
    commands = {name: f"srilm {name}" for name in PROGRAMS}
    for path in write_launchers(folder, commands):
        print(path)
