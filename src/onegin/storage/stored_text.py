"""The vocabulary and the tokenizer, which every kind of native file stores in the same way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from onegin.storage.container import Container, Parts, write_container
from onegin.system.arrays import divides
from onegin.system.output import StrPath
from onegin.text._lexicon import Lexicon
from onegin.text.ids import MARKERS
from onegin.text.tokenize.tokenizer import Tokenizer, restore_tokenizer, splitter_of
from onegin.text.vocabulary import Vocabulary


def write_native(
    path: StrPath, kind: str, parts: Parts, tokenizer: Tokenizer | None, *, spell: bool = False
) -> str:
    """Write a kind's own parts, with the tokenizer and whether it spells. Gives the checksum."""
    splitter = None if tokenizer is None else splitter_of(tokenizer)
    settings = {"tokenizer": splitter.settings() if splitter else None, **parts.settings}
    if spell:
        settings["spell"] = True
    embedded = np.frombuffer(splitter.embedded if splitter else b"", np.uint8)
    return write_container(path, kind, settings, {**parts.arrays, "tokenizer": embedded})


def read_tokenizer(stored: Container) -> Tokenizer | None:
    settings = stored.settings["tokenizer"]
    embedded = stored.array("tokenizer", np.uint8).tobytes()
    return None if settings is None else restore_tokenizer(settings, embedded)


def vocabulary_arrays(vocab: Vocabulary) -> dict[str, NDArray[Any]]:
    lexicon = vocab.lexicon
    return {
        "vocab.slots": lexicon.slots,
        "vocab.offsets": lexicon.offsets,
        "vocab.text": lexicon.text,
    }


def read_vocabulary(stored: Container) -> Vocabulary:
    slots = stored.array("vocab.slots", np.uint64)
    offsets = stored.array("vocab.offsets", np.uint32)
    if not len(MARKERS) < len(offsets) <= len(slots) // 2 < 2**32:
        raise ValueError("the vocabulary has the wrong size")
    return Vocabulary(Lexicon(stored.array("vocab.text", np.uint8), offsets, slots))


def is_vocabulary(vocab: Vocabulary) -> bool:
    """Whether a vocabulary that was read from a file is sound."""
    return divides(vocab.lexicon.offsets, len(vocab.lexicon.text))
