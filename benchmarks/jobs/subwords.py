"""Scoring raw text through a SentencePiece model, as filters of web text do."""

import io
from functools import partial
from pathlib import Path

import numpy as np

import onegin
from benchmarks import commands
from benchmarks.agreement import same
from benchmarks.corpus import read_lines
from benchmarks.measure import Run, call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

PIECES = 16_000
SAMPLE = 0.05  # of the training text, from which the pieces are learned


def learn_pieces(text: Path, path: Path) -> None:
    import sentencepiece

    content = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(read_lines(text)),
        model_writer=content,
        vocab_size=PIECES,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(content.getvalue())


def pieces_file(space: Workspace) -> Path:
    return space.kept("pieces.model", partial(learn_pieces, space.sample(space.train, SAMPLE)))


def native_file(space: Workspace) -> Path:
    """A 5-gram of the corpus's pieces."""
    options = "--tokenizer", pieces_file(space)
    return space.shared("subwords.onegin", lambda path: commands.train(space.train, path, *options))


def probing_file(space: Workspace) -> Path:
    """The same model, as KenLM builds it."""

    def convert(path: Path) -> None:
        arpa = space.scratch / "subwords.arpa"
        onegin.load(native_file(space)).save(arpa)
        commands.build_binary(arpa, path)

    return space.kept("subwords.probing", convert)


def raw_text(space: Workspace) -> list[Row]:
    import kenlm
    import sentencepiece

    pieces, model, probing = pieces_file(space), native_file(space), probing_file(space)
    peer = kenlm.Model(str(probing))
    encode = sentencepiece.SentencePieceProcessor(str(pieces)).encode_as_pieces
    lines = list(read_lines(space.test))

    def loop() -> list[float]:
        return [peer.score(" ".join(encode(line))) for line in lines]

    def from_cold_cache(path: Path) -> Run:
        # A model that is loaded afresh remembers no word's pieces.
        return call(partial(onegin.load(path).score_many, lines, threads=1))

    hashed = space.scratch / "subwords-hashed.onegin"
    onegin.load(model).save(hashed, format="hashed")
    files = {"default file": model, "hashed file": hashed}
    expected = loop()
    for path in files.values():
        # KenLM does not spell unknown pieces, and it sums in float32.
        scores = onegin.load(path, spell=False).score_many(lines)
        same("lines that differ", int((~np.isclose(scores, expected, rtol=1e-4)).sum()), 0)
    sides = [partial(from_cold_cache, path) for path in files.values()]
    *ours, theirs = in_turn(space.runs, *sides, partial(call, loop))
    each = 1e9 / sum(len(encode(line)) + 1 for line in lines)
    return [
        Row(
            f"`score_many` through SentencePiece, {name}, one thread",
            "ns a token",
            side.seconds * each,
            "SentencePiece and `kenlm.Model.score`",
            theirs.seconds * each,
        )
        for name, side in zip(files, ours, strict=True)
    ]
