"""Telling from a subword model's settings whether a line's pieces are those of its words.

Each answer is None unless that is certain. Then whole lines go to the library.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from onegin.text.block import pack_tokens
from onegin.text.tokenize._protobuf import fields
from onegin.text.tokenize._unigram import MAX_PIECE_BYTES, Unigram
from onegin.text.tokenize.word_cache import SplitWords, WordRule

Encode = Callable[[list[str]], list[list[str]]]

# These leave a space as it is, and what they do to one side of it does not depend on the other.
_LOCAL_NORMALISERS = frozenset(
    ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer"]
)
_DROP_SPACES = frozenset(["Whitespace", "WhitespaceSplit", "BertPreTokenizer"])

# Field numbers and values, from sentencepiece_model.proto.
_PIECES, _TRAINER, _NORMALISER = 1, 2, 3
_TEXT, _SCORE, _TYPE = 1, 2, 3
_NORMAL, _USER_DEFINED = 1, 4
_MODEL_TYPE, _SPACE_AS_SUFFIX, _BYTE_FALLBACK = 3, 24, 35
_UNIGRAM, _BPE = 1, 2
_NAME, _ADDS_PREFIX, _ESCAPES_SPACES = 1, 3, 5
_KEEP_ASCII = (b"identity", b"nfkc", b"nmt_nfkc")
_FOLD_CASE = (b"nfkc_cf", b"nmt_nfkc_cf")

_UNKNOWN_PENALTY = np.float32(10)  # below the least score of any piece
_SPANS_WORDS = re.compile("[^▁\n]▁| ")


def hugging_face_rule(spec: dict[str, Any], encode: Encode) -> WordRule | None:
    """For the content of a tokenizer.json."""
    added = {token["content"] for token in spec.get("added_tokens") or []}
    normalisers = _steps(spec.get("normalizer"), "normalizers")
    pre_tokenizers = _steps(spec.get("pre_tokenizer"), "pretokenizers")
    if (
        not (pre_tokenizers and _cuts_at_spaces(pre_tokenizers[0]))
        or any(step.get("type") not in _LOCAL_NORMALISERS for step in normalisers)
        or any(re.search(r"\s", token) for token in added)
    ):
        return None

    def split(words: list[str]) -> SplitWords:
        # An added token may take in the space beside it, or make the next word a first one.
        found = [pieces if added.isdisjoint(pieces) else [] for pieces in encode(words)]
        return SplitWords(pack_tokens(found))

    return WordRule(split, keeps_gap=True)


def _steps(part: dict[str, Any] | None, name: str) -> list[dict[str, Any]]:
    if part is None:
        return []
    if part.get("type") != "Sequence":
        return [part]
    return [step for inner in part[name] for step in _steps(inner, name)]


def _cuts_at_spaces(pre_tokenizer: dict[str, Any]) -> bool:
    kind = pre_tokenizer.get("type")
    if kind == "ByteLevel":
        return bool(pre_tokenizer.get("use_regex", True))
    if kind == "Metaspace":
        return bool(pre_tokenizer.get("split", True)) and pre_tokenizer["replacement"] == "▁"
    return kind in _DROP_SPACES


def sentencepiece_rule(
    model: bytes, encode: Encode, normalise: Callable[[str], str]
) -> WordRule | None:
    """For a .model file that the library has accepted."""
    parts = fields(model)
    # A message that is written in several parts is the same as those parts joined.
    trainer = dict(fields(b"".join(value for number, value in parts if number == _TRAINER)))
    normaliser = dict(fields(b"".join(value for number, value in parts if number == _NORMALISER)))
    pieces = [dict(fields(value)) for number, value in parts if number == _PIECES]
    texts = [piece.get(_TEXT, b"") for piece in pieces]
    if (
        trainer.get(_SPACE_AS_SUFFIX)
        or normaliser.get(_NAME) not in _KEEP_ASCII + _FOLD_CASE
        or not (normaliser.get(_ADDS_PREFIX, True) and normaliser.get(_ESCAPES_SPACES, True))
        or "▁".encode() not in texts  # or else unknown text could run on into the next word
        or _SPANS_WORDS.search(b"\n".join(texts).decode(errors="replace"))
    ):
        return None
    model_type = trainer.get(_MODEL_TYPE, _UNIGRAM)
    if model_type == _BPE:
        return WordRule(lambda words: SplitWords(pack_tokens(encode(words))), keeps_gap=False)
    unigram = (
        _unigram(pieces, bool(trainer.get(_BYTE_FALLBACK))) if model_type == _UNIGRAM else None
    )
    if unigram is None:
        return None
    keeps_ascii = normaliser[_NAME] in _KEEP_ASCII

    def split(words: list[str]) -> SplitWords:
        normalised = [
            "▁" + word
            if keeps_ascii and word and word.isascii() and " " not in word
            else normalise(word)
            for word in words
        ]
        return SplitWords(*unigram.split(normalised))

    return WordRule(split, keeps_gap=False)


def _unigram(pieces: list[dict[int, Any]], has_byte_fallback: bool) -> Unigram | None:
    """Words with a user's own symbol, or that fall back on bytes, are left to the library."""
    normal = [piece for piece in pieces if piece.get(_TYPE, _NORMAL) == _NORMAL]
    symbols = [piece for piece in pieces if piece.get(_TYPE) == _USER_DEFINED]
    scores = np.frombuffer(b"".join(piece.get(_SCORE, bytes(4)) for piece in normal), "<f4")
    texts = [piece[_TEXT] for piece in normal + symbols]
    if not (len(scores) and (scores <= 0).all()) or sum(map(len, texts)) > MAX_PIECE_BYTES:
        return None
    return Unigram(
        texts,
        np.append(scores, np.full(len(symbols), np.inf, np.float32)),
        np.inf if has_byte_fallback else float(scores.min() - _UNKNOWN_PENALTY),
    )
