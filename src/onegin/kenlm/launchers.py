"""Small programs with another toolkit's names, for recipes that look for those in a folder."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from onegin.errors import FileError, file_errors
from onegin.system.output import path_name, replacing

# The command that each runs. Onegin's own `filter` is for documents.
PROGRAMS = {
    "lmplz": "lmplz",
    "build_binary": "build_binary",
    "query": "query",
    "filter": "filter_lm",
}
_MARK = "Written by onegin"


def write_launchers(folder: str, programs: Mapping[str, str] = PROGRAMS) -> list[Path]:
    """Each runs Onegin under this Python. Only an earlier launcher is ever replaced."""
    suffix = ".cmd" if sys.platform == "win32" else ""
    paths = [Path(path_name(folder), name + suffix) for name in programs]
    with file_errors(folder, "write"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path in paths:
            if path.exists() and not _is_launcher(path):
                raise FileError(f"{path}: this file exists. Remove it, or choose another folder.")
        for path in paths:
            with replacing(path) as stream:
                stream.write(_script(programs[path.stem]))
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)
    return paths


def _script(program: str) -> bytes:
    # With -P, a folder named onegin or numpy in the recipe's own folder is not imported.
    command = f"-P -m onegin {program}"
    if sys.platform == "win32":
        script = f'@rem {_MARK}\r\n@"{sys.executable.replace("%", "%%")}" {command} %*\r\n'
        try:
            return script.encode("oem")  # the code page in which batch files are read
        except UnicodeEncodeError:
            raise FileError(
                f"{sys.executable}: a batch file cannot spell this path. Install Onegin in a "
                "virtual environment whose path is plain ASCII."
            ) from None
    return os.fsencode(f'#!/bin/sh\n# {_MARK}\nexec {shlex.quote(sys.executable)} {command} "$@"\n')


def _is_launcher(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK.encode() in file.read(100)
