"""CTC beam search over wav2vec2's output for 45 recordings, against ctc-beam-decoder."""

import gzip
import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import onegin
from benchmarks import commands
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace
from onegin.decoding.recordings import read_references
from onegin.decoding.word_errors import word_errors
from onegin.system.arrays import F32

# Recordings are not the project's to hand out, so they lie with the tests' outside data.
DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "decoding"
NOISE = ("light", "heavy")
HOTWORDS = 10_000
FRAMES_AN_HOUR = 50 * 3600
REPEATS = 5  # One pass takes only some milliseconds.


@dataclass(frozen=True)
class Speech:
    arrays: list[F32]
    references: list[str]

    def half(self, which: int) -> "Speech":
        return Speech(self.arrays[which::2], self.references[which::2])

    def errors(self, transcribe: Callable[[F32], str]) -> int:
        return word_errors(map(transcribe, self.arrays), self.references).errors


def ctc(space: Workspace) -> list[Row]:
    if not DATA.is_dir():
        print(f"Left out: the recordings are not in {DATA}.", file=sys.stderr)
        return []
    from ctc_beam_decoder import BeamSearchDecoder

    # The peer needs a model in the labels' own case, and pyctcdecode's spelling of the labels.
    words = gzip.decompress((DATA / "text.txt.gz").read_bytes()).decode().upper()
    text = space.text("speech.txt", lambda: words)
    arpa = space.kept("speech.arpa", lambda path: commands.lmplz(text, path))
    probing = space.kept("speech.probing", lambda path: commands.build_binary(arpa, path))
    labels = json.loads((DATA / "labels.json").read_text("utf-8"))
    respelled = [{"<pad>": "", "|": " ", "<unk>": "⁇"}.get(label, label) for label in labels]
    vocabulary = sorted(set(words.split()))
    peer = BeamSearchDecoder(respelled, kenlm_model_path=probing, unigrams=vocabulary)
    model = space.scratch / "speech.onegin"
    commands.train(text, model)
    decoder = onegin.Decoder(labels, model)

    rows = []
    for noise in NOISE:
        rows += _race(space, noise, decoder, lambda array: peer.decode_beams(array)[0][0])
        unaided = _speech(noise).errors(partial(_best_text, onegin.Decoder(labels)))
        rows.append(Row(f"Word errors in {noise} noise, with no language model", "errors", unaided))
    return [*rows, *_threads_and_hotwords(space, decoder, vocabulary), *_one_hour(space, model)]


def _speech(noise: str) -> Speech:
    with np.load(DATA / f"{noise}.npz") as stored:
        arrays = [array.astype(np.float32) for array in stored.values()]
        return Speech(arrays, read_references(str(DATA / "references.tsv"), stored))


def _best_text(decoder: onegin.Decoder, array: F32) -> str:
    return decoder.decode(array)[0].text


def _race(
    space: Workspace, noise: str, decoder: onegin.Decoder, theirs: Callable[[F32], str]
) -> list[Row]:
    speech, ours = _speech(noise), partial(_best_text, decoder)
    fast, slow = in_turn(
        space.runs * REPEATS,
        lambda: call(lambda: list(map(ours, speech.arrays))),
        lambda: call(lambda: list(map(theirs, speech.arrays))),
    )
    held_out = 0
    for which in (0, 1):
        other = speech.half(1 - which)
        tuned = decoder.tune(other.arrays, other.references)
        held_out += speech.half(which).errors(partial(_best_text, tuned))
    job, name = f"Decoding {len(speech.arrays)} utterances in {noise} noise", "ctc-beam-decoder"
    errors = name, speech.errors(theirs)
    return [
        Row(f"{job}, one thread", "ms", fast.seconds * 1e3, name, slow.seconds * 1e3),
        Row(
            f"Word errors in {noise} noise, default weights", "errors", speech.errors(ours), *errors
        ),
        Row(
            f"Word errors in {noise} noise, each half tuned on the other",
            "errors",
            held_out,
            *errors,
        ),
    ]


def _threads_and_hotwords(space: Workspace, decoder: onegin.Decoder, known: list[str]) -> list[Row]:
    arrays = _speech("heavy").arrays
    # Like names, these are new to the model, but begin and end as its words do.
    pick = partial(random.Random(0).choice, known)
    hotwords: set[str] = set()
    while len(hotwords) < HOTWORDS:
        hotwords.add(pick()[:4] + pick()[-4:])
    listed = sorted(hotwords)
    plain, hot, parallel = in_turn(
        space.runs * REPEATS,
        lambda: call(lambda: decoder.decode_many(arrays, threads=1)),
        lambda: call(lambda: decoder.decode_many(arrays, hotwords=listed, threads=1)),
        lambda: call(lambda: decoder.decode_many(arrays)),
    )
    job = "`decode_many` in heavy noise"
    alone = "Onegin on one thread, with no hotwords", plain.seconds * 1e3
    return [
        Row(f"{job}, all cores", "ms", parallel.seconds * 1e3, *alone, rival=False),
        Row(
            f"{job}, one thread, {HOTWORDS:,} hotwords",
            "ms",
            hot.seconds * 1e3,
            *alone,
            rival=False,
        ),
    ]


def _one_hour(space: Workspace, model: Path) -> list[Row]:
    path, joined = space.scratch / "hour.npy", np.concatenate(_speech("heavy").arrays)
    np.save(path, np.resize(joined, (FRAMES_AN_HOUR, joined.shape[1])))
    arguments = "decode", model, path, "--labels", DATA / "labels.json"
    [hour] = in_turn(space.runs, partial(commands.onegin, *arguments))
    return [
        Row("Decoding a recording of an hour", "s", hour.seconds),
        Row("Peak memory for that recording", "MB", hour.peak_bytes / 1e6),
    ]
