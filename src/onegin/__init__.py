"""N-gram language models: train, score, predict, generate and explain.

Only the names in `__all__`, `onegin.kenlm`, the commands and the web routes are public.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
# No module may share a name with one of these: importing it would replace the attribute.
_HOMES = {
    "BOS": "text.ids",
    "EOS": "text.ids",
    "UNK": "text.ids",
    "AdaptiveModel": "kinds.adaptive.adapting",
    "Choice": "query.choosing",
    "Completion": "query.completion",
    "Corpus": "text.read.corpus",
    "Counts": "training.counts",
    "Decoder": "decoding.decoder",
    "DocumentScores": "query.document_scores",
    "Ensemble": "kinds.ensemble.assembling",
    "Evaluation": "query.evaluation",
    "FilterReport": "filtering.selection",
    "Index": "kinds.index.indexing",
    "LanguageModel": "query.language_model",
    "Model": "kinds.ngram.model",
    "OneginError": "errors",
    "OneginWarning": "errors",
    "Overlap": "kinds.index.overlaps",
    "Passage": "kinds.index.passages",
    "Prediction": "query.prediction",
    "RegionScore": "query.regions",
    "SweepRow": "training.sweeping",
    "TokenScore": "query.explanation",
    "Tokenizer": "text.tokenize.tokenizer",
    "Transcript": "decoding.transcript",
    "Transitions": "query.transition_matrix",
    "Verdict": "classifying.classifier",
    "adapt": "kinds.adaptive.adapting",
    "author": "kinds.index.indexing",
    "classify": "classifying.labelling",
    "count": "training.inputs",
    "ensemble": "kinds.ensemble.assembling",
    "filter_documents": "filtering.filtering",
    "index": "kinds.index.indexing",
    "load": "kinds.loading",
    "load_counts": "training.inputs",
    "mix": "kinds.ngram.mixing",
    "read": "text.read.corpus",
    "sweep": "training.sweeping",
    "train": "training.trainer",
    "word_classes": "kinds.ensemble.classes_of_words",
}

if TYPE_CHECKING:
    from onegin.classifying.classifier import Verdict as Verdict
    from onegin.classifying.labelling import classify as classify
    from onegin.decoding.decoder import Decoder as Decoder
    from onegin.decoding.transcript import Transcript as Transcript
    from onegin.errors import OneginError as OneginError
    from onegin.errors import OneginWarning as OneginWarning
    from onegin.filtering.filtering import filter_documents as filter_documents
    from onegin.filtering.selection import FilterReport as FilterReport
    from onegin.kinds.adaptive.adapting import AdaptiveModel as AdaptiveModel
    from onegin.kinds.adaptive.adapting import adapt as adapt
    from onegin.kinds.ensemble.assembling import Ensemble as Ensemble
    from onegin.kinds.ensemble.assembling import ensemble as ensemble
    from onegin.kinds.ensemble.classes_of_words import word_classes as word_classes
    from onegin.kinds.index.indexing import Index as Index
    from onegin.kinds.index.indexing import author as author
    from onegin.kinds.index.indexing import index as index
    from onegin.kinds.index.overlaps import Overlap as Overlap
    from onegin.kinds.index.passages import Passage as Passage
    from onegin.kinds.loading import load as load
    from onegin.kinds.ngram.mixing import mix as mix
    from onegin.kinds.ngram.model import Model as Model
    from onegin.query.choosing import Choice as Choice
    from onegin.query.completion import Completion as Completion
    from onegin.query.document_scores import DocumentScores as DocumentScores
    from onegin.query.evaluation import Evaluation as Evaluation
    from onegin.query.explanation import TokenScore as TokenScore
    from onegin.query.language_model import LanguageModel as LanguageModel
    from onegin.query.prediction import Prediction as Prediction
    from onegin.query.regions import RegionScore as RegionScore
    from onegin.query.transition_matrix import Transitions as Transitions
    from onegin.text.ids import BOS as BOS
    from onegin.text.ids import EOS as EOS
    from onegin.text.ids import UNK as UNK
    from onegin.text.read.corpus import Corpus as Corpus
    from onegin.text.read.corpus import read as read
    from onegin.text.tokenize.tokenizer import Tokenizer as Tokenizer
    from onegin.training.counts import Counts as Counts
    from onegin.training.inputs import count as count
    from onegin.training.inputs import load_counts as load_counts
    from onegin.training.sweeping import SweepRow as SweepRow
    from onegin.training.sweeping import sweep as sweep
    from onegin.training.trainer import train as train
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'onegin' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"onegin.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
