"""`onegin choose`, and the notation for its slots."""

import re

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, for_output
from onegin.errors import InputError
from onegin.query.language_model import LanguageModel, engine_of

_PART = re.compile(
    r"\{(?P<group>(?:\\.|[^{}\\])*)\}|(?P<blank>___+)|(?P<space>\s+)|(?P<stray>[{}])|\\?.",
    re.DOTALL,
)
_ALTERNATIVE = re.compile(r"((?:\\.|[^|\\])*)\|", re.DOTALL)
_ESCAPE = re.compile(r"\\([{}|_\\])")
_MAX_FORMS = 10_000


@click.command(cls=Command)
@options.with_model
@click.argument("text")
@options.number_option("--top", default=1, help="How many to list.")
@options.marker_options
@options.json_option
def choose(model: LanguageModel, text: str, top: int, bos: bool, eos: bool, json: bool) -> None:
    """List the likeliest readings of TEXT, with their log10 probabilities.

    In TEXT, {vary|very} gives alternatives and ___ is any one token. A backslash makes the
    brace, bar or underscore after it plain text.
    """
    slots = _slots_in(text, keeps_spaces=engine_of(model).encoder.splitter.keeps_spaces)
    choices = model.choose(slots, top=top, bos=bos, eos=eos)
    if json:
        print(as_json([choice._asdict() for choice in choices]))
        return
    for choice in choices:
        print(f"{choice.log10_prob:.4f}\t{for_output(choice.text)}")


def _slots_in(text: str, *, keeps_spaces: bool) -> list[list[str] | None]:
    """Where a space will join the slots, what touches a brace is in its slot, as in colo{u|}r."""
    slots: list[list[str] | None] = []
    word: list[str] = []  # the forms of the last slot, while more may be added to it
    for part in _PART.finditer(text):
        if part["stray"]:
            raise InputError(
                f"character {part.start() + 1} of the text: this {part[0]} has no partner. Write "
                f"alternatives as {{a|b}}, with no braces inside, and a plain one as \\{part[0]}."
            )
        if part["blank"] or (part["space"] and not keeps_spaces):
            word = []
            if part["blank"]:
                slots.append(None)
            continue
        written = [part[0]] if part["group"] is None else _ALTERNATIVE.findall(part["group"] + "|")
        forms = [_ESCAPE.sub(r"\1", form) for form in written]
        if not word or (keeps_spaces and len(word) * len(forms) > 1):
            word = forms
            slots.append(word)
        elif len(word) * len(forms) > _MAX_FORMS:
            raise InputError(
                f"character {part.start() + 1} of the text: this word has over {_MAX_FORMS:,} "
                "forms. Give fewer alternatives, or use a character model."
            )
        else:
            word[:] = [start + form for start in word for form in forms]
    return slots
