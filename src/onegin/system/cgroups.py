"""What Linux's control groups allow this process: in a container, less than the host has."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")


def core_limit() -> float:
    """How many cores' worth of time; infinite if there is no quota."""
    quotas = [
        _numbers(folder / "cpu.max")
        or _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        for folder in _groups("cpu")
    ]
    return min((quota[0] / quota[1] for quota in quotas if len(quota) == 2), default=math.inf)


def memory_limit() -> float:
    """In bytes; infinite if there is none."""
    return min(map(_limit, _groups("memory")), default=math.inf)


def memory_left() -> float:
    """What the tightest group has not yet given to any of its processes; or infinite."""
    return min((_limit(folder) - _held(folder) for folder in _groups("memory")), default=math.inf)


def _limit(folder: Path) -> float:
    names = ("memory.max", "memory.high", "memory.limit_in_bytes")
    return min((n for name in names for n in _numbers(folder / name)), default=math.inf)


def _held(folder: Path) -> int:
    """The group's use, less its cache of files, which the kernel drops to make room."""
    used = _numbers(folder / "memory.current") or _numbers(folder / "memory.usage_in_bytes")
    words = _text(folder / "memory.stat").split()
    stat = dict(zip(words[::2], words[1::2], strict=False))
    # In version 1, only the totals include the groups below.
    cached = (stat.get(f"total_{n}", stat.get(n, 0)) for n in ("active_file", "inactive_file"))
    return max(sum(used) - sum(map(int, cached)), 0)


def _groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, in both versions of the interface."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            # Controllers that share a mount may be listed in another order than in its name.
            names = [controllers, ",".join(sorted(controllers.split(","))), controller]
            mount = next((_MOUNT / name for name in names if (_MOUNT / name).is_dir()), _MOUNT)
            yield from (mount / each for each in (own, *own.parents))


def _numbers(path: Path) -> list[int]:
    """Leaves out "max" and -1, which mean no limit."""
    return [int(word) for word in _text(path).split() if word.isdecimal()]


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
