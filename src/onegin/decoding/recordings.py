"""Files of a speech model's scores, and of the words that were said."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike

from onegin.decoding.emissions import log_probs_of
from onegin.errors import InputError, OneginError, file_errors
from onegin.system.arrays import F32

# What NumPy and zipfile raise for a damaged file. A false shape asks for too much memory.
_DAMAGE = (ValueError, EOFError, RuntimeError, MemoryError, BadZipFile, TokenError, zlib.error)


def read_recordings(paths: Iterable[str], columns: int) -> dict[str, F32]:
    """Log probabilities by name: an .npy file's own without its ending, or a key of an .npz."""
    recordings: dict[str, F32] = {}
    for path in paths:
        for name, array in _arrays(Path(path)):
            if name in recordings:
                raise InputError(
                    f"{path}: an earlier recording is also called {name!r}. "
                    "Rename one, or decode the files one at a time."
                )
            try:
                recordings[name] = log_probs_of(array, columns)
            except OneginError as error:
                raise InputError(f"{path}, recording {name!r}: {error}") from error
    return recordings


def _arrays(path: Path) -> Iterator[tuple[str, ArrayLike]]:
    with file_errors(path, "read"), path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                yield path.stem, loaded
            else:
                yield from loaded.items()
        except _DAMAGE as error:
            raise InputError(
                f"{path}: not a whole .npy or .npz file of numbers. "
                "Save the speech model's output with numpy.save or numpy.savez."
            ) from error


def read_lines(path: str) -> list[str]:
    """The lines that are not blank."""
    try:
        with file_errors(path, "read"):
            text = Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not valid UTF-8. Save it as plain text in UTF-8.") from error
    return [line for line in text.split("\n") if line.strip()]


def read_references(path: str, names: Iterable[str]) -> list[str]:
    """The words of each of these recordings, from lines of a name, a tab and the words.

    As in Kaldi's files, a space may stand for the tab. Lines for other recordings are passed over.
    """
    said: dict[str, str] = {}
    for line in read_lines(path):
        name, _, words = line.partition("\t" if "\t" in line else " ")
        if name in said:
            raise InputError(f"{path}: {name!r} has two lines. Give each recording one.")
        if "\t" in words.strip():
            raise InputError(
                f"{path}: the line for {name!r} has more than two columns. "
                "Keep only the recording's name and the words that were said."
            )
        said[name] = words
    try:
        return [said[name] for name in names]
    except KeyError as missing:
        raise InputError(
            f"{path}: no line for the recording {missing}. "
            "Each line should hold a recording's name, a tab, and the words that were said."
        ) from None
