"""The subword models of other libraries, and telling their files apart."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from onegin.errors import InputError, import_extra
from onegin.text.ids import UNK
from onegin.text.read.files import open_bytes
from onegin.text.read.sniff import FileType, identify
from onegin.text.tokenize.splitter import FIRST_RULES, Splitter
from onegin.text.tokenize.subwords import ADVICE, NewerFormatError, Subwords
from onegin.text.tokenize.word_cache import WordRule
from onegin.text.tokenize.word_rules import hugging_face_rule, sentencepiece_rule

MAX_FILE_BYTES = 256 << 20

_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
_FIRST_PIECE = re.compile(rb"\n.{1,2}\n", re.DOTALL)  # field 1 of field 1, in protobuf
_SPACED_WORD = re.compile(r"\s*\S+")
_UNKNOWN_PART = re.compile("unknown|unsupported|not support|not match any variant", re.IGNORECASE)


class HuggingFace(Subwords):
    """A tokenizer.json, through `tokenizers` before or after the new interface of its 1.0."""

    kind = "huggingface"

    def _load(self) -> None:
        library = import_extra("tokenizers", "subword")
        spec = json.loads(self.embedded)
        model = spec["model"]
        # These serve a neural network's training. Here they would lose text, or vary its pieces.
        spec["truncation"] = spec["padding"] = None
        if model.get("dropout"):
            model["dropout"] = None
        if "merges" in model and self.rules > FIRST_RULES:
            _give_unknown_token(model, spec.get("added_tokens") or [])
        try:
            tokenizer = library.Tokenizer.from_str(json.dumps(spec))
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        except Exception as error:  # The library raises nothing narrower.
            if not (spec.get("version") and _UNKNOWN_PART.search(str(error))):
                raise
            raise NewerFormatError(
                f"tokenizers {library.__version__} does not know a part of this file "
                f"({str(error).splitlines()[0][:200]}), so a newer one probably wrote it. "
                "Upgrade that library: pip install --upgrade tokenizers."
            ) from error
        self._ids: dict[str, int] = self._tokenizer.get_vocab()
        self._piece_of = {number: piece for piece, number in self._ids.items()}
        self._piece_of[self._ids.get(model.get("unk_token"), model.get("unk_id"))] = UNK
        self._inner_prefix = model.get("continuing_subword_prefix") or ""
        self._last_suffix = model.get("end_of_word_suffix") or ""
        self._steps = {name: part for name, part in spec.items() if name != "model"}

    @cached_property
    def for_spelling(self) -> Splitter:
        if self.rules == FIRST_RULES:
            return self
        return _SpelledHuggingFace(
            self.lowercase,
            self.punctuation,
            self.embedded,
            rules=self.rules,
            normalize=self.normalize,
        )

    def _word_rule(self) -> WordRule | None:
        return hugging_face_rule(self._steps, self._pieces)

    def _encode(self, texts: list[str]) -> list[list[str]]:
        # A batch starts the library's threads, which a process that will fork is better without.
        if len(texts) < 16:
            found = [self._tokenizer.encode(text, add_special_tokens=False) for text in texts]
        else:
            found = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        return [list(map(self._piece_of.__getitem__, encoding.ids)) for encoding in found]

    def _decode(self, pieces: list[str]) -> str:
        ids = [self._ids[piece] for piece in pieces]
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    def _has(self, piece: str) -> bool:
        return piece in self._ids

    def _as_one_piece(self, pieces: list[str]) -> str:
        rest = [piece.removeprefix(self._inner_prefix) for piece in pieces[1:]]
        return "".join(pieces[:1] + rest).removesuffix(self._last_suffix)


class _SpelledHuggingFace(HuggingFace):
    """Writes a word's first unknown piece as the whole word, which a model then pays to spell.

    The library does not tell what text a piece stands for. The whole word settles all of its
    unknown pieces, so texts that differ in them still share no probability.
    """

    def _encode(self, texts: list[str]) -> list[list[str]]:
        return [
            self._with_words(text, pieces) if UNK in pieces else pieces
            for text, pieces in zip(texts, super()._encode(texts), strict=True)
        ]

    def _with_words(self, text: str, pieces: list[str]) -> list[str]:
        places = [at for at, piece in enumerate(pieces) if piece == UNK]
        words = _SPACED_WORD.findall(text)
        counts = [len(places)]
        if len(words) > 1:
            counts = [found.count(UNK) for found in super()._encode(words)]
        if not words or sum(counts) != len(places):  # The model does not split word by word.
            words, counts = [text], [len(places)]
        done = 0
        for word, count in zip(map(str.strip, words), counts, strict=True):
            if count and word:
                # If only the space before it is unknown, the word may be a piece, and must not pass
                # for that one.
                pieces[places[done]] = word + " " if self._has(word) else word
            done += count
        return pieces


def _give_unknown_token(model: dict[str, Any], added: list[dict[str, Any]]) -> None:
    """Without one, a BPE model passes over the characters that it lacks."""
    vocab = model["vocab"]
    if model.get("unk_token") not in vocab:
        # The library numbers added tokens after the others, unless they are listed among them.
        for token in added:
            vocab.setdefault(token["content"], token["id"])
        vocab.setdefault(UNK, max(vocab.values(), default=-1) + 1)
        model["unk_token"] = UNK


class SentencePiece(Subwords):
    """A SentencePiece .model. Characters that it lacks come out as they are written."""

    kind = "sentencepiece"

    def _load(self) -> None:
        self._processor: Any = import_extra("sentencepiece", "subword").SentencePieceProcessor()
        self._processor.load_from_serialized_proto(self.embedded)

    def _word_rule(self) -> WordRule | None:
        return sentencepiece_rule(self.embedded, self._pieces, self._processor.normalize)

    def _encode(self, texts: list[str]) -> list[list[str]]:
        if len(texts) == 1:  # A batch starts a thread, which takes longer than a sentence does.
            return [self._processor.encode_as_pieces(texts[0])]
        return list(self._processor.encode_as_pieces(texts, num_threads=1))

    def _decode(self, pieces: list[str]) -> str:
        return str(self._processor.decode_pieces(pieces))

    def _has(self, piece: str) -> bool:
        return not self._processor.is_unknown(self._processor.piece_to_id(piece))


def read_subword_file(path: str) -> tuple[type[Subwords], bytes]:
    """Which kind a file, or a folder's tokenizer.json, holds; and its content."""
    if Path(path).is_dir():
        path = str(Path(path, "tokenizer.json"))
    with open_bytes(path) as stream:
        content = stream.read(1024)
        is_json = _JSON_START.match(content)
        if not (is_json or _FIRST_PIECE.match(content)):
            is_pointer = identify(content) is FileType.GIT_LFS
            what = "a Git LFS pointer, not the file itself" if is_pointer else "not a tokenizer"
            raise InputError(f"{path}: this is {what}. {ADVICE}")
        content += stream.read(MAX_FILE_BYTES)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: a tokenizer may take {MAX_FILE_BYTES >> 20} MB. {ADVICE}")
    return HuggingFace if is_json else SentencePiece, content
