"""N-gram language models: train, score, predict, generate and explain.

Only the names in `__all__`, `onegin.kenlm`, the commands and the web routes are public.
"""

from onegin.errors import OneginError, OneginWarning
from onegin.language_model import LanguageModel
from onegin.loading import load
from onegin.model import Model
from onegin.query.completion import Completion
from onegin.query.evaluation import Evaluation
from onegin.query.explanation import TokenScore
from onegin.query.prediction import Prediction
from onegin.text.corpus import Corpus, read
from onegin.text.ids import BOS, EOS, UNK
from onegin.text.tokenizer import Tokenizer
from onegin.training import train

__version__ = "0.1.0"
__all__ = [
    "BOS",
    "EOS",
    "UNK",
    "Completion",
    "Corpus",
    "Evaluation",
    "LanguageModel",
    "Model",
    "OneginError",
    "OneginWarning",
    "Prediction",
    "TokenScore",
    "Tokenizer",
    "load",
    "read",
    "train",
]
