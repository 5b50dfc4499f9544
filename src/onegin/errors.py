"""What Onegin raises and warns. A message gives the place, the cause and the way out."""

import importlib
import inspect
import numbers
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import ModuleType

CALLERS_OWN = "This was raised by the iterable that was given as a corpus."
"""A note on an exception, which is then never blamed on a file that was open at the time."""

_FILE_ADVICE: dict[type[OSError], str] = {
    FileNotFoundError: "Check the path.",
    NotADirectoryError: "Check the path.",
    IsADirectoryError: "Name a file in it.",
}


class OneginError(Exception):
    """The base of every error about input."""


class InputError(OneginError, ValueError):
    """Text or a model that cannot be used as it is."""


class OptionError(OneginError, ValueError):
    """An option with a value that makes no sense: bad usage, on the command line."""


class InputTypeError(OneginError, TypeError):
    """An argument of the wrong type."""


class FileError(OneginError, OSError):
    """A file that cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder that does not exist."""


class FilePermissionError(FileError, PermissionError):
    """A file that this user may not read or write."""


class MissingExtraError(OneginError, ImportError):
    """An optional library that is not installed."""


class OneginWarning(UserWarning):
    """Input that was usable, but is probably not what the user meant."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings and do not issue them, for work done in another process."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    """Warn at the line of the user's program that called into the package."""
    if (messages := _collected.get()) is not None:
        messages.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("onegin."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OneginWarning, stacklevel=level)


@contextmanager
def file_errors(path: str | os.PathLike[str], action: str) -> Iterator[None]:
    """Name `path` and the `action` ("read", "write") in any error from the operating system."""
    try:
        yield
    except (OneginError, BrokenPipeError):
        raise
    except OSError as error:
        if CALLERS_OWN in getattr(error, "__notes__", ()):
            raise
        kinds = {FileNotFoundError: MissingFileError, PermissionError: FilePermissionError}
        cause = str(error.strerror or error).rstrip(".")
        advice = _FILE_ADVICE.get(type(error), "")
        message = f"{os.fspath(path)}: cannot {action}: {cause[:1].lower()}{cause[1:]}. {advice}"
        raise kinds.get(type(error), FileError)(message.strip()) from error


@contextmanager
def library_errors(fault: str, advice: str) -> Iterator[None]:
    """One message for whatever a library raises on bad input, which may have no narrower class."""
    try:
        yield
    except (OneginError, MemoryError):
        raise
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0].strip()[:200].rstrip(". ")
        raise InputError(f"{fault} ({cause}). {advice}") from error


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of the package's extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {module}, which is not installed. It comes with onegin[{extra}]. "
            f"In a clone of Onegin, run: pip install '.[{extra}]'"
        ) from error
    except ImportError as error:  # Such as pyarrow 26 beside the NumPy 1 that pyctcdecode asks for.
        raise MissingExtraError(
            f"this needs {module}, which is installed but does not load: {str(error).rstrip('.')}. "
            "Install another version of it, or of what it needs."
        ) from error


def real_number(name: str, value: object, wanted: str, accepts: Callable[[float], bool]) -> float:
    """`value` as a finite float that `accepts` takes, or an error that says what is `wanted`."""
    if isinstance(value, numbers.Real):
        with suppress(OverflowError):
            number = float(value)  # First, since a float32 cannot be compared with 1e300.
            if abs(number) < 1e300 and accepts(number):
                return number
    raise OptionError(f"{name} must be a number {wanted}, not {value!r}.")


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as an int, or an error that names the option and its range."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise OptionError(f"{name} must be a whole number {span}, not {value!r}.")


def checked_flag(name: str, value: object) -> bool | None:
    """True, False or None. Anything else, such as "no", would silently count as true."""
    if value not in (None, True, False):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return None if value is None else bool(value)
