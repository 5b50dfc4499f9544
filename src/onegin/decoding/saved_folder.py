"""The folders in which pyctcdecode and Transformers save a decoder."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from onegin.decoding.labels import LabelSource, Vocab, of_language, read_json
from onegin.decoding.weight_search import USUAL_ALPHA, USUAL_BETA
from onegin.errors import InputError, file_errors, warn

MODEL_SUFFIXES = (".arpa", ".bin", ".binary")


@dataclass(frozen=True)
class SavedDecoder:
    labels: LabelSource
    model: Path | None = None
    alpha: float = USUAL_ALPHA
    beta: float = USUAL_BETA


class _Alphabet(msgspec.Struct):
    labels: list[str]


class _Attributes(msgspec.Struct):
    alpha: float
    beta: float
    score_boundary: bool = True


class _Config(msgspec.Struct):
    vocab_size: int | None = None


class _TokenizerConfig(msgspec.Struct):
    target_lang: str | None = None


def read_saved(folder: Path) -> SavedDecoder:
    labels, inner = _labels(folder), folder / "language_model"
    if not inner.exists():
        return SavedDecoder(labels)
    models = [name for name in _listing(inner) if name.endswith(MODEL_SUFFIXES)]
    if len(models) != 1:
        raise InputError(
            f"{inner} should hold one model, whose name ends in .arpa, .bin or .binary, "
            f"but it holds {', '.join(models) or 'none'}."
        )
    saved = read_json(inner / "attrs.json", _Attributes, "the numbers alpha and beta")
    if not saved.score_boundary:
        warn(
            f"{inner / 'attrs.json'} turns score_boundary off, but Onegin scores the start and "
            "the end of each sentence. Tune the weights again."
        )
    return SavedDecoder(labels, inner / models[0], saved.alpha, saved.beta)


def _listing(folder: Path) -> list[str]:
    """Without hidden files, such as the twins that macOS adds to an archive."""
    with file_errors(folder, "read"):
        return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def _labels(folder: Path) -> list[str] | dict[str, int]:
    names = _listing(folder)
    if "alphabet.json" in names:
        return read_json(folder / "alphabet.json", _Alphabet, 'a list called "labels"').labels
    if "vocab.json" not in names:
        raise InputError(
            f"{folder} holds neither alphabet.json nor vocab.json. "
            "Name a folder that pyctcdecode or a Transformers processor saved."
        )
    wanted = "a mapping from each label to its column"
    vocab, language = read_json(folder / "vocab.json", Vocab, wanted), None
    if "tokenizer_config.json" in names:
        path = folder / "tokenizer_config.json"
        language = read_json(path, _TokenizerConfig, "the tokenizer's settings").target_lang
    own = of_language(vocab, language, folder / "vocab.json")
    columns = dict(own)
    if "added_tokens.json" in names:
        columns |= read_json(folder / "added_tokens.json", dict[str, int], wanted)
    if "config.json" in names:
        # A tokenizer may add tokens for which the speech model has no columns.
        size = read_json(folder / "config.json", _Config, "the model's settings").vocab_size
        if size is not None:
            if own is not vocab:  # The size may be that of another language's adapter.
                size = max(size, len(own))
            columns = {label: column for label, column in columns.items() if column < size}
    return columns
