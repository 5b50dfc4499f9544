"""The `onegin` program: finds the command, and turns every way of ending into an exit status."""

import difflib
import errno
import gc
import importlib
import io
import os
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

from onegin import __version__
from onegin.cli.contents import COMMANDS, GROUPS
from onegin.cli.report import note, silence
from onegin.errors import OneginError, OptionError
from onegin.system.progress import shown

_LAST_VALUE_WINS = ("build_binary", "query")  # as in KenLM's programs of these names


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            hints = [f" Did you mean {c!r}?" for c in difflib.get_close_matches(cmd_name, COMMANDS)]
            ctx.fail(f"there is no command {cmd_name!r}.{''.join(hints[:1])}")
        # Imports make no garbage. Searching them for it, now and at exit, is a tenth of start-up.
        gc.disable()
        module, summary = COMMANDS[cmd_name]
        members = vars(importlib.import_module(f"onegin.cli.{module}")).values()
        gc.freeze()
        gc.enable()
        command = next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)
        command.short_help = summary  # for completion in a shell
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))  # so that all of the groups line up
        for job, group in GROUPS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), group[name].summary) for name in group])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and name not in _LAST_VALUE_WINS and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_on_failure():  # --help prints here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with _ending_on_failure(), shown():
            super().invoke(ctx)


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Click would keep only the last value, and so drop what the user asked for first."""
    try:
        _, _, given = ctx.command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # The command's own parsing says what is wrong.
    for option, times in Counter(given).items():
        if (
            times > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            ctx.fail(f"{max(option.opts, key=len)} takes one value, but was given {times} times")


@contextmanager
def _ending_on_failure() -> Iterator[None]:
    """Inside Click's `main`, which would give Ctrl-C and a closed pipe the status 1."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (OneginError, OSError, MemoryError, KeyboardInterrupt) as error:
        raise click.exceptions.Exit(_failure(error)) from error


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="onegin")
@click.pass_context
def onegin(context: click.Context) -> None:
    """N-gram language models: train, score, predict, generate and explain.

    New here? Try `onegin demo`. `onegin COMMAND --help` explains a command.
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # NumPy's BLAS, which nothing here uses, would start threads that spin on our cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdout", "stderr"):
        # A daemon's streams may be closed, which is no reason not to train.
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115
        setattr(sys, name, stream)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # As exceptions, these let partial and temporary files be removed. nohup's choice stands.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    sys.exit(exit_status(arguments))


def exit_status(arguments: Sequence[str] | None) -> int:
    """Run a command. Given None, Click reads `sys.argv`, and expands wildcards on Windows."""
    try:
        return onegin.main(arguments, prog_name="onegin", standalone_mode=False) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "onegin"
        message = error.format_message()
        stop_mark = "" if message.endswith((".", "?", "?)")) else "."
        return _failed(f"{message}{stop_mark} See `{command} --help`.", 2)


def _failure(error: BaseException) -> int:
    """Say what went wrong, and give the exit status."""
    if isinstance(error, OneginError):
        return _failed(str(error), 2 if isinstance(error, OptionError) else 1)
    if isinstance(error, MemoryError):
        return _failed("out of memory. Use less text or a lower order.", 1)
    if not isinstance(error, OSError):  # Ctrl-C
        return 130
    silence(sys.stdout)
    # Windows reports a closed pipe as an invalid argument.
    closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    if closed or isinstance(error, BrokenPipeError):
        return 141
    return _failed(f"{error.filename or 'standard output'}: {error.strerror or error}.", 1)


def _failed(message: str, status: int) -> int:
    note(f"error: {message}")
    return status
