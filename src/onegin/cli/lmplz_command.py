"""`onegin lmplz`."""

import re
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import NumberList
from onegin.cli.kenlm_programs import encoding_option
from onegin.cli.report import counted, note, note_if_typing
from onegin.errors import OptionError, warn
from onegin.kenlm.lmplz import estimate_arpa
from onegin.kenlm.lmplz_smoothing import LmplzSmoothing
from onegin.kenlm.resources import memory_bytes, temp_folder
from onegin.text.ids import MAX_ORDER

_LISTS = ("--prune", "--discount_fallback")
_OPTION = re.compile(r"-\D")


class _BoostSyntax(click.Command):
    """A long option may be cut short while it stays unique, and some take several values."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names = [name for param in self.get_params(ctx) for name in param.opts]
        spelled: list[str] = []
        for argument in args:
            name, equals, value = argument.partition("=")
            if name.startswith("--") and name != "--":
                matches = [full for full in names if full.startswith(name)]
                # The options that only Onegin has must not spoil what KenLM finds unique.
                matches = [m for m in matches if m not in ("--threads", "--encoding")] or matches
                spelled.append((matches[0] if len(matches) == 1 else name) + equals + value)
            elif spelled and spelled[-1].split("=")[0] in _LISTS and not _OPTION.match(argument):
                if argument:
                    spelled[-1] += ("=" if spelled[-1] in _LISTS else " ") + argument
            else:
                spelled.append(argument)
        return super().parse_args(ctx, spelled)


def _refuse(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if value:
        raise OptionError(
            f"--{param.name} is not supported: Onegin writes only ordinary ARPA. Leave it out."
        )


@click.command(cls=_BoostSyntax)
@click.argument("stray", nargs=-1, metavar="")
@click.option(
    "-o",
    "--order",
    type=click.IntRange(1, MAX_ORDER),
    required=True,
    metavar="N",
    help="The longest n-gram.",
)
@click.option(
    "--text",
    default="-",
    metavar="FILE",
    help="The text, a sentence a line. [default: standard input]",
)
@click.option(
    "--arpa",
    default="-",
    metavar="FILE",
    help="Where to write the model. [default: standard output]",
)
@click.option(
    "--prune",
    type=NumberList(int, "counts, such as 0 0 1"),
    default="",
    metavar="COUNT...",
    help="Drop the n-grams seen this often or less: a count for each order, as in 0 0 1. "
    "The last count serves for any higher orders.",
)
@click.option(
    "--discount_fallback",
    type=NumberList(float, "discounts, such as 0.5 1 1.5"),
    is_flag=False,
    flag_value="0.5 1 1.5",
    metavar="[D...]",
    help="Where the counts give no discounts, use these. Alone, it means 0.5 1 1.5.",
)
@click.option("--skip_symbols", is_flag=True, help="Drop <s>, </s> and <unk> from the text.")
@click.option("--limit_vocab_file", metavar="FILE", help="Drop n-grams with words not listed here.")
@click.option(
    "--interpolate_unigrams",
    type=bool,
    is_flag=False,
    flag_value=True,
    default=True,
    metavar="[0|1]",
    help="0 gives all the unigrams' spare probability to <unk>, as SRILM does.",
)
@click.option(
    "--vocab_pad",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Share that probability as if the vocabulary had at least N words.",
)
@click.option(
    "--verbose_header", is_flag=True, help="Begin the file with comments on how it was made."
)
@click.option(
    "-S",
    "--memory",
    type=memory_bytes,
    default="80%",
    metavar="SIZE",
    help="The most memory to use, as in 8G. A bare number is KiB. [default: 80%]",
)
@click.option(
    "-T",
    "--temp_prefix",
    type=temp_folder,
    metavar="DIR",
    help="Where to keep what does not fit in memory.",
)
@encoding_option
@options.threads_option
@click.option("--minimum_block", "--sort_block", type=memory_bytes, hidden=True, expose_value=False)
@click.option("--block_count", "--vocab_estimate", type=int, hidden=True, expose_value=False)
@click.option("--renumber", is_flag=True, hidden=True, expose_value=False)
@click.option("--intermediate", callback=_refuse, hidden=True, expose_value=False)
@click.option("--collapse_values", is_flag=True, callback=_refuse, hidden=True, expose_value=False)
def lmplz(
    *,
    stray: tuple[str, ...],
    text: str,
    discount_fallback: list[float] | None,
    interpolate_unigrams: bool,
    vocab_pad: int,
    **settings: Any,
) -> None:
    """Estimate an ARPA model, as KenLM's lmplz does.

    The options that only tune KenLM's sorting are accepted too.
    """
    if any(stray):
        warn(f"ignoring {' '.join(stray)!r}, as KenLM does. Name the text with --text.")
    method = LmplzSmoothing(discount_fallback or [], interpolate_unigrams, vocab_pad)
    if text == "-":
        note_if_typing("name a file with --text")
    sizes = estimate_arpa(text, method=method, **settings)
    note(", ".join(counted(size, f"{k}-gram") for k, size in enumerate(sizes, 1)))
