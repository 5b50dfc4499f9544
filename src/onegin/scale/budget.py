"""How much memory a job may take, and how much each part of training needs."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from onegin.container_limits import memory_limit
from onegin.errors import InputError, OptionError
from onegin.sizes import parse_bytes
from onegin.text.encoding import Numbering

MIB = 2**20
LEAST = 80 * MIB
_PYTHON = 48 * MIB  # the interpreter, NumPy, and the blocks of text on their way in
_USABLE = 0.8  # of the rest: the allocator keeps some of what is freed
_THREAD = 128 * MIB  # below this for each, fewer threads work at once


@dataclass(frozen=True)
class Budget:
    room: int  # bytes for arrays, in all
    threads: int

    @classmethod
    def of(cls, total: int, threads: int) -> "Budget":
        room = int((max(total, LEAST) - _PYTHON) * _USABLE)
        return cls(room, max(min(threads, room // _THREAD), 1))

    @property
    def share(self) -> int:
        """What each of the threads may take."""
        return self.room // self.threads

    def require(self, needed: int, what: str, advice: str = "") -> None:
        if needed > self.room:
            given, wanted = (math.ceil((n / _USABLE + _PYTHON) / MIB) for n in (self.room, needed))
            raise InputError(
                f"{given}M of memory is too little for {what}, which needs about {wanted}M. "
                f"Allow more with --memory{advice}."
            )


def checked_memory(memory: int | str | None) -> int | None:
    if memory is None:
        return None
    if (total := parse_bytes("memory", memory)) < LEAST:
        raise OptionError(
            f"memory is {total:,} bytes, too little for Python and a vocabulary. "
            f"Allow at least {LEAST // MIB}M."
        )
    return total


def available() -> int:
    """The bytes that this process could still take."""
    import psutil

    own = psutil.Process().memory_info()
    limits = [psutil.virtual_memory().available, memory_limit() - own.rss]
    if sys.platform == "linux":
        address_space = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            # Threads and untouched arrays take addresses without taking memory.
            limits.append((address_space - own.vms) / 3)
    return int(min(limits))


# Each of these is the peak when no n-gram repeats.


def bytes_in_memory(tokens: int, order: int) -> int:
    """Training with no spill files."""
    return tokens * (16 * order + 16)


def bytes_for_window(order: int) -> int:
    """One different window of `order` tokens, in a shard or a slice."""
    return 16 * order + 48


def memory_of_words(numberings: Sequence[Numbering]) -> int:
    """Gathering these threads' words, and then merging, sorting and hashing them."""
    each = [110 * n.lexicon.size + 2 * len(n.lexicon.text) for n in numberings]
    return sum(each) + max(each)
