"""How much memory this process may take, on the machine or in its container."""

import mmap
import os
import sys

from onegin.system.cgroups import memory_left, memory_limit


def total_memory() -> int:
    """In bytes, whether it is in use or not."""
    # Not through psutil where that can be helped: its import adds a tenth to scoring's start-up.
    if sys.platform == "win32":
        import psutil

        installed = psutil.virtual_memory().total
    else:
        installed = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    return int(min(installed, memory_limit()))


def available_memory() -> int:
    """The bytes that this process could still take."""
    import psutil

    own = psutil.Process().memory_info()
    limits = [psutil.virtual_memory().available, memory_left(), memory_limit() - own.rss]
    if sys.platform == "linux":
        address_space = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            # Threads and untouched arrays take addresses without taking memory.
            limits.append((address_space - own.vms) / 3)
    return int(min(limits))
