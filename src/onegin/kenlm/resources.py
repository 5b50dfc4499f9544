"""What KenLM's -S and -T options mean."""

import os
import re
from pathlib import Path

from onegin.errors import OptionError
from onegin.system.memory import total_memory

_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d*)?|\.\d+)\s*([%BKMGTPEZY]?)\s*", re.IGNORECASE | re.ASCII)
_UNITS = "BKMGTPEZY"


def memory_bytes(size: str) -> int:
    """A size as GNU sort writes it: "8G", "80%" of the memory, or a bare number of KiB."""
    if found := _SIZE.fullmatch(size):
        unit = found[2].upper() or "K"
        scale = total_memory() / 100 if unit == "%" else 1024 ** _UNITS.index(unit)
        if count := int(float(found[1]) * scale):
            return count
    raise OptionError(f"{size!r} is not an amount of memory. Write one such as 80%, 8G or 500M.")


def temp_folder(prefix: str) -> Path:
    """The folder for temporary files. KenLM takes either one, or the start of a name in one."""
    path = Path(prefix)
    folder = path if os.path.isdir(path) or prefix.endswith(("/", os.sep)) else path.parent  # noqa: PTH112
    if not os.path.isdir(folder):  # noqa: PTH112
        raise OptionError(f"{folder}: there is no such folder for temporary files. Make it first.")
    return folder
