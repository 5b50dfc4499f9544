from collections.abc import Callable
from enum import IntEnum
from typing import Self

class Role(IntEnum):
    UNSEEN = 0
    PLAIN = 1
    SPACE = 2
    IGNORED = 3
    DIGIT = 4
    DECIMAL_POINT = 5

class Rewriter:
    def __new__(cls, rule: Callable[[str], tuple[Role, bytes]]) -> Self: ...
    def lines(self, text: bytes) -> bytes: ...

def straightened(text: bytes) -> bytes: ...
