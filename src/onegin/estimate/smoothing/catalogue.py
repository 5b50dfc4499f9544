"""The smoothing methods by name, and the options that go with them."""

from collections.abc import Iterable, Mapping

from onegin.errors import OptionError
from onegin.estimate.smoothing.absolute import AbsoluteDiscounting
from onegin.estimate.smoothing.add_k import AddK
from onegin.estimate.smoothing.jelinek_mercer import JelinekMercer
from onegin.estimate.smoothing.katz import Katz
from onegin.estimate.smoothing.kneser_ney import KneserNey
from onegin.estimate.smoothing.method import Smoothing
from onegin.estimate.smoothing.mle import MaximumLikelihood
from onegin.estimate.smoothing.modified_kneser_ney import ModifiedKneserNey
from onegin.estimate.smoothing.stupid_backoff import StupidBackoff
from onegin.estimate.smoothing.witten_bell import WittenBell

_CLASSES: tuple[type[Smoothing], ...] = (
    ModifiedKneserNey,
    KneserNey,
    AbsoluteDiscounting,
    Katz,
    WittenBell,
    JelinekMercer,
    AddK,
    MaximumLikelihood,
)
METHODS = {method.name: method for method in _CLASSES}  # those that give probabilities
ALL_METHODS = METHODS | {StupidBackoff.name: StupidBackoff}
DEFAULT = ModifiedKneserNey.name
_OTHER_NAMES: dict[str, type[Smoothing]] = {
    "laplace": AddK,
    "add-one": AddK,
    "lidstone": AddK,
    "good-turing": Katz,
    "none": MaximumLikelihood,
}


def choose_methods(
    names: Iterable[str], options: Mapping[str, object], interpolate: bool | None = None
) -> list[Smoothing]:
    """Each method once, with its own options. Any option that is not None must belong to one."""
    methods = list(dict.fromkeys(map(_named, names)))
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if not any(option in method.options for method in methods):
            owners = " or ".join(name for name, each in METHODS.items() if option in each.options)
            chosen = ", ".join(method.name for method in methods)
            raise OptionError(f"{option} belongs to the smoothing {owners}, not to {chosen}.")
    if "tune" in given and "lambdas" in given:
        raise OptionError("lambdas sets the weights that tune would fit. Give only one of them.")
    given.pop("tune", None)  # Its text reaches the method later, through `Smoothing.tune`.
    return [_configured(method, given, interpolate) for method in methods]


def _named(name: str) -> type[Smoothing]:
    if not isinstance(name, str) or name not in ALL_METHODS:
        respelled = str(name).lower().replace("_", "-").replace(" ", "-")
        meant = (ALL_METHODS | _OTHER_NAMES).get(respelled)
        advice = f"Use {meant.name}." if meant else f"Choose from {', '.join(ALL_METHODS)}."
        raise OptionError(f"there is no smoothing {name!r}. {advice}")
    return ALL_METHODS[name]


def _configured(
    method: type[Smoothing], options: Mapping[str, object], interpolate: bool | None
) -> Smoothing:
    if interpolate not in (None, True, False):
        raise OptionError(f"interpolate must be True or False, not {interpolate!r}.")
    if interpolate is not None and interpolate not in method.forms:
        form = "an interpolated" if method.forms[0] else "a backoff"
        raise OptionError(f"{method.name} has only {form} form. Leave out interpolate.")
    given = {name: value for name, value in options.items() if name in method.options}
    return method(method.forms[0] if interpolate is None else bool(interpolate), **given)
