"""SRILM's flags: words after one dash, some of them with an order's or a model's number."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from onegin.cli.options import Callback, stacked
from onegin.errors import OptionError, real_number
from onegin.estimate.smoothing.method import Smoothing
from onegin.srilm.discounting import METHODS, OrderSettings, default_method
from onegin.srilm.ngram import Part, mix_parts
from onegin.text.ids import MAX_ORDER, UNK

Flags = Mapping[str, Any]  # by name, without the dash; None or False if it was not given

# Unknown flags are collected, as Click would report only their first letter.
SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["-help", "--help"]}
_NUMBERED = range(1, 10)


def _refuse(ctx: click.Context, _: click.Parameter, rest: tuple[str, ...]) -> None:
    if rest:
        raise OptionError(
            f"{ctx.info_name} {rest[0]} is not supported. "
            f"`{ctx.command_path} -help` lists the flags that are."
        )


def _threshold(_: click.Context, __: click.Parameter, given: float | None) -> float | None:
    if given is None:
        return None
    return real_number("-prune", given, "of at least 0", lambda value: value >= 0)


def _family(
    pattern: str, help: str, numbers: Sequence[object], **settings: Any
) -> Callable[[Callback], Callback]:
    """A flag for each of the `numbers`. Only the first is shown."""
    names = [pattern.format(number) for number in numbers]
    return stacked(
        *(
            click.option(
                f"-{name}", name.replace("-", "_"), help=help, hidden=name != names[0], **settings
            )
            for name in names
        )
    )


shared = stacked(
    click.argument("rest", nargs=-1, callback=_refuse, expose_value=False, metavar=""),
    click.option(
        "-order",
        type=click.IntRange(1, MAX_ORDER),
        default=3,
        show_default=True,
        metavar="N",
        help="The longest n-gram.",
    ),
    click.option("-vocab", metavar="FILE", help="The vocabulary, one word a line."),
    click.option("-unk", is_flag=True, help="Treat the unknown word as a word."),
    click.option("-map-unk", default=UNK, metavar="WORD", help="How the unknown word is spelled."),
    click.option(
        "-prune", type=float, callback=_threshold, metavar="X", help="Prune by relative entropy."
    ),
    click.option("-write-vocab", metavar="FILE", help="Write the vocabulary."),
)

_EACH = ["", *_NUMBERED]
smoothing = stacked(
    _family("kndiscount{}", "Modified Kneser-Ney.", _EACH, is_flag=True),
    _family("ukndiscount{}", "Kneser-Ney with one discount.", _EACH, is_flag=True),
    _family("wbdiscount{}", "Witten-Bell.", _EACH, is_flag=True),
    _family("cdiscount{}", "Take this from each count.", _EACH, type=float),
    _family("addsmooth{}", "Add this to each count.", _EACH, type=float),
    _family("interpolate{}", "Interpolate with the order below.", _EACH, is_flag=True),
    _family(
        "gt{}min",
        "Cut rarer n-grams. The default is 1, but 2 from order 3.",
        _EACH,
        type=click.IntRange(0),
        metavar="N",
    ),
)

further_models = stacked(
    _family("mix-lm{}", "A third model, and so on up to -mix-lm9.", _NUMBERED[1:], metavar="FILE"),
    _family("mix-lambda{}", "Its weight.", _NUMBERED[1:], type=float),
)


def order_settings(flags: Flags, order: int) -> OrderSettings:
    """A flag with this order's number comes before one with none."""
    interpolate = flags["interpolate"] or flags.get(f"interpolate{order}", False)
    general = _method(flags, "", interpolate)
    method = _method(flags, str(order), interpolate) or general or default_method()
    counts = flags.get(f"gt{order}min"), flags["gtmin"], 1 if order <= 2 else 2
    return OrderSettings(method, next(count for count in counts if count is not None))


def _method(flags: Flags, number: str, interpolate: bool) -> Smoothing | None:
    """The one that the flags which end in this `number` choose, if any."""
    values = {name: flags.get(name + number) for name in METHODS}
    # 0 is a value, though it equals False.
    given = [name for name, value in values.items() if value is not None and value is not False]
    if not given:
        return None
    name, *others = given
    if others:
        raise OptionError(
            f"-{name}{number} and -{others[0]}{number} are two methods for one order. "
            "Leave one out."
        )
    try:
        return METHODS[name](interpolate, flags[name + number])
    except OptionError as error:
        raise OptionError(f"-{name}{number}: {error}") from None


def models(lm: str, flags: Flags) -> list[Part]:
    """-lm and the models to mix with it."""
    further = []
    for number in _NUMBERED[1:]:
        path, share = flags[f"mix_lm{number}"], flags[f"mix_lambda{number}"]
        if path is not None:
            further.append(Part(path, _weight(f"-mix-lambda{number}", share or 0)))
        elif share:
            raise OptionError(f"-mix-lambda{number} weighs no model. Add -mix-lm{number} FILE.")
    second = flags["mix_lm"]
    if second is None:
        if further:
            raise OptionError("-mix-lmN is for a third model. Name the second with -mix-lm FILE.")
        return [Part(lm, 1)]
    return mix_parts(Part(lm, _weight("-lambda", flags["share"])), second, further)


def _weight(flag: str, value: float) -> float:
    return real_number(flag, value, "from 0 to 1", lambda share: 0 <= share <= 1)
