"""Files that are used in place, as arrays."""

import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from onegin.errors import InputError, file_errors
from onegin.system.memory import total_memory


class MappedFile:
    def __init__(self, name: str, file: BinaryIO) -> None:
        self._name = name
        self._path = Path(name).resolve()
        self._status = os.fstat(file.fileno())
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.content = np.frombuffer(self._map, np.uint8)

    def require_unchanged(self) -> None:
        """Refuse if the file was written over, as `cp` does. Its pages are then another file's.

        Deleting it, or renaming another file onto its name, leaves the mapped one whole.
        """
        changed = self._map.size() != len(self.content)
        with suppress(OSError):
            now = self._path.stat()
            if os.path.samestat(now, self._status):
                changed |= now.st_mtime_ns != self._status.st_mtime_ns
        if changed:
            raise InputError(
                f"{self._name}: this file has changed since it was opened. Open it again. To "
                "replace a file that is in use, move the new one onto its name, as `mv` does."
            )

    def prefer_huge_pages(self) -> None:
        """Have Linux read the rest of the file into huge pages, which are found faster.

        Each fault then reads megabytes. That pays only if most of the file is used, and can stay.
        """
        if sys.platform == "linux" and 2 * len(self.content) <= total_memory():
            with suppress(OSError, AttributeError):  # Linux or Python may be built without them.
                self._map.madvise(mmap.MADV_HUGEPAGE)


def map_file(path: str) -> MappedFile:
    with file_errors(path, "read"), Path(path).open("rb", buffering=0) as file:
        return MappedFile(path, file)
