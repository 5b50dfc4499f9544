"""A time counts only if both sides gave the same answer."""

import math

from benchmarks.measure import BenchmarkError


def same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise BenchmarkError(f"{what}: Onegin has {ours}, the peer {theirs}.")


def close(what: str, ours: float, theirs: float, digits: int = 5) -> None:
    """Within half a unit of the peer's last significant digit."""
    unit = 10.0 ** (math.floor(math.log10(abs(theirs))) + 1 - digits)
    if not abs(ours - theirs) <= unit / 2:
        raise BenchmarkError(f"{what}: Onegin has {ours}, the peer {theirs}.")
