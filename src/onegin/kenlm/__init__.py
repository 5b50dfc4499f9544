"""KenLM's Python module, over any n-gram model that Onegin loads: `from onegin import kenlm`."""

import sys

from onegin.kenlm._states import FullScoreReturn, State
from onegin.kenlm.module import ARPALoadComplain, Config, LanguageModel, LoadMethod, Model

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
    "install",
]


def __dir__() -> list[str]:
    return __all__


def install() -> None:
    """Make `import kenlm` give this module. Call it before importing a library that does that."""
    sys.modules["kenlm"] = sys.modules[__name__]
