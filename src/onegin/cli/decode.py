"""`onegin decode`."""

from pathlib import Path
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, counted, for_output, note
from onegin.decoding.beam_limits import USUAL_BEAM
from onegin.decoding.decoder import Decoder
from onegin.decoding.labels import Labels
from onegin.decoding.recordings import read_lines, read_recordings, read_references
from onegin.decoding.saved_folder import SavedDecoder, read_saved
from onegin.decoding.transcript import Transcript
from onegin.decoding.word_errors import word_errors
from onegin.errors import OptionError


def _label_or_column(_: click.Context, __: click.Parameter, blank: str | None) -> str | int | None:
    return int(blank) if blank and blank.isdecimal() else blank


@click.command(cls=Command)
@click.argument("model")
@click.argument("files", nargs=-1, required=True)
@click.option("--labels", metavar="FILE", help="The columns' labels: a JSON list or a vocab.json.")
@click.option(
    "--blank",
    metavar="LABEL",
    callback=_label_or_column,
    help="The blank's label or column. [default: known by its spelling]",
)
@click.option(
    "--alpha",
    type=float,
    metavar="A",
    help="The language model's weight. [default: as saved, or 0.5]",
)
@click.option(
    "--beta", type=float, metavar="B", help="The bonus for each word. [default: as saved, or 1.5]"
)
@click.option("--lexicon", metavar="FILE", help="Allow only these words, one on each line.")
@click.option("--hotwords", metavar="FILE", help="Favour these words or phrases, one on each line.")
@options.number_option(
    "--beam", default=USUAL_BEAM, help="How many hypotheses to keep. More is slower and surer."
)
@options.number_option("--top", default=1, help="How many transcripts to print for each recording.")
@click.option(
    "--references",
    metavar="FILE",
    help="Count word errors. Each line has a recording's name, a tab, and what was said.",
)
@click.option(
    "--tune",
    is_flag=True,
    help="First find the alpha and beta with the fewest errors on --references.",
)
@options.threads_option
@options.json_option
def decode(
    model: str,
    files: tuple[str, ...],
    labels: str | None,
    blank: str | int | None,
    alpha: float | None,
    beta: float | None,
    lexicon: str | None,
    hotwords: str | None,
    beam: int,
    top: int,
    references: str | None,
    tune: bool,
    threads: int | None,
    json: bool,
) -> None:
    """Print the name and the transcript of each recording in FILES, which are .npy or .npz.

    A recording is a CTC model's scores, frames by labels. MODEL is a language model, or a folder
    that pyctcdecode or Transformers saved, which has its own labels and weights.
    """
    if tune and references is None:
        raise OptionError("--tune needs the words that were said. Add --references FILE.")
    if Path(model).is_dir():
        saved = read_saved(Path(model))
    elif labels is None:
        raise OptionError("name the columns with --labels FILE, such as the model's vocab.json.")
    else:
        saved = SavedDecoder(labels, Path(model))
    alphabet = labels or saved.labels

    recordings = read_recordings(files, len(Labels.of(alphabet, blank)))
    arrays = list(recordings.values())
    said = None if references is None else read_references(references, recordings)
    favoured = [] if hotwords is None else read_lines(hotwords)
    decoder = Decoder(
        alphabet,
        saved.model,
        blank=blank,
        alpha=saved.alpha if alpha is None else alpha,
        beta=saved.beta if beta is None else beta,
        lexicon=lexicon,
    )
    if tune and said is not None:
        decoder = decoder.tune(arrays, said, beam=beam, hotwords=favoured, threads=threads)
        note(f"Tuned: --alpha {decoder.alpha:g} --beta {decoder.beta:g}")
    results = decoder.decode_many(arrays, beam=beam, top=top, hotwords=favoured, threads=threads)

    report: dict[str, Any] = {"alpha": decoder.alpha, "beta": decoder.beta}
    if json:
        report["recordings"] = {
            name: [_fields(transcript) for transcript in found]
            for name, found in zip(recordings, results, strict=True)
        }
    else:
        for name, found in zip(recordings, results, strict=True):
            for text in [transcript.text for transcript in found] or [""]:
                print(f"{for_output(name)}\t{for_output(text)}")
    if said is not None:
        wrong = word_errors((found[0].text if found else "" for found in results), said)
        report |= {"errors": wrong.errors, "words": wrong.words, "word_error_rate": wrong.rate}
        rate = "undefined" if wrong.rate is None else f"{wrong.rate:.2%}"
        tally = f"{counted(wrong.errors, 'error')} in {counted(wrong.words, 'word')}"
        note(f"Word error rate {rate}: {tally}.")
    if json:
        print(as_json(report))


def _fields(transcript: Transcript) -> dict[str, Any]:
    return transcript._asdict() | {"words": [word._asdict() for word in transcript.words]}
