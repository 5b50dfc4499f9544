from typing_extensions import disjoint_base

RULES: tuple[str, ...]

@disjoint_base
class Scanner:
    def __init__(self, rule: str, punctuation: bool = True) -> None: ...
    def split(self, text: bytes, trim: bool = True) -> list[str]: ...
