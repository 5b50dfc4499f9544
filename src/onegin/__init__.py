"""N-gram language models: train, score, predict, generate and explain.

Only the names in `__all__`, `onegin.kenlm`, the commands and the web routes are public.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
# No module may share a name with one of these: importing it would replace the attribute.
_HOMES = {
    "BOS": "text.ids",
    "EOS": "text.ids",
    "UNK": "text.ids",
    "AdaptiveModel": "adaptive_model",
    "Completion": "query.completion",
    "Corpus": "text.corpus",
    "Counts": "counts",
    "Evaluation": "query.evaluation",
    "FilterReport": "filtering.selection",
    "Index": "indexing",
    "LanguageModel": "language_model",
    "Model": "model",
    "OneginError": "errors",
    "OneginWarning": "errors",
    "Passage": "context.suffixes.passages",
    "Prediction": "query.prediction",
    "SweepRow": "sweeping",
    "TokenScore": "query.explanation",
    "Tokenizer": "text.tokenizer",
    "adapt": "adapting",
    "count": "counting",
    "filter_documents": "filtering.documents",
    "index": "indexing",
    "load": "loading",
    "load_counts": "counting",
    "mix": "mixing",
    "read": "text.corpus",
    "sweep": "sweeping",
    "train": "training",
}

if TYPE_CHECKING:
    from onegin.adapting import adapt as adapt
    from onegin.adaptive_model import AdaptiveModel as AdaptiveModel
    from onegin.context.suffixes.passages import Passage as Passage
    from onegin.counting import count as count
    from onegin.counting import load_counts as load_counts
    from onegin.counts import Counts as Counts
    from onegin.errors import OneginError as OneginError
    from onegin.errors import OneginWarning as OneginWarning
    from onegin.filtering.documents import filter_documents as filter_documents
    from onegin.filtering.selection import FilterReport as FilterReport
    from onegin.indexing import Index as Index
    from onegin.indexing import index as index
    from onegin.language_model import LanguageModel as LanguageModel
    from onegin.loading import load as load
    from onegin.mixing import mix as mix
    from onegin.model import Model as Model
    from onegin.query.completion import Completion as Completion
    from onegin.query.evaluation import Evaluation as Evaluation
    from onegin.query.explanation import TokenScore as TokenScore
    from onegin.query.prediction import Prediction as Prediction
    from onegin.sweeping import SweepRow as SweepRow
    from onegin.sweeping import sweep as sweep
    from onegin.text.corpus import Corpus as Corpus
    from onegin.text.corpus import read as read
    from onegin.text.ids import BOS as BOS
    from onegin.text.ids import EOS as EOS
    from onegin.text.ids import UNK as UNK
    from onegin.text.tokenizer import Tokenizer as Tokenizer
    from onegin.training import train as train
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'onegin' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"onegin.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
