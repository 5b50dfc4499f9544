"""What Onegin's commands add to Click's: lists of numbers, and what `--help` lists and where."""

import re
from collections.abc import Callable, Collection
from typing import Any

import click


class NumberList(click.ParamType):  # type: ignore[type-arg]  # Click 8.2's is not generic.
    """Numbers parted by commas or spaces, each of which `parse` reads.

    With a `pattern` for one number, each may be an argument of its own, as in `--prune 0 1 1`.
    """

    name = "list"

    def __init__(self, parse: Callable[[str], object], wanted: str, pattern: str = "") -> None:
        self._parse, self._wanted, self.pattern = parse, wanted, pattern

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> list[Any]:
        try:
            return [self._parse(part) for part in value.replace(",", " ").split()]
        except (ValueError, ArithmeticError):
            self.fail(f"{value!r} is not a list of {self._wanted}", param, ctx)


class GroupedOption(click.Option):
    """An option that `--help` lists under a heading, after those of the command itself."""

    def __init__(self, *args: Any, heading: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.heading = heading


class Command(click.Command):
    """`unlisted` names the options of a shared group that are of no use to this command.

    `--help` leaves them out. They are still parsed, so that the job can say why it refuses one.
    """

    def __init__(self, *args: Any, unlisted: Collection[str] = (), **settings: Any) -> None:
        super().__init__(*args, **settings)
        for param in self.params:
            if isinstance(param, click.Option) and param.name in unlisted:
                param.hidden = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Joins the numbers that follow a list's option into one argument."""
        patterns = {
            flag: param.type.pattern
            for param in self.params
            if isinstance(param.type, NumberList) and param.type.pattern
            for flag in param.opts
        }
        joined: list[str] = []
        for argument in args:
            number = patterns.get(joined[-2]) if len(joined) > 1 else None
            if number and re.fullmatch(f"{number},?", argument):
                joined[-1] += f",{argument}"
            elif argument.partition("=")[0] in patterns:
                joined += argument.split("=", 1)
            else:
                joined.append(argument)
        return super().parse_args(ctx, joined)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                heading = param.heading if isinstance(param, GroupedOption) else "Options"
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=22)
