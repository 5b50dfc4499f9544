"""A time limit for queries whose cost depends on the model as much as on the question."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Makes `check_time` raise TimeoutError in this thread, once the time has passed."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    if time.monotonic() >= _deadline.get():
        raise TimeoutError
