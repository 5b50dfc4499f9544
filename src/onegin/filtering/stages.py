"""The steps of filtering, from files to files. One machine and a cluster run the same ones."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from onegin.errors import InputError, file_errors
from onegin.filtering.measures import (
    COLUMNS,
    OOV_RATE,
    PERPLEXITY,
    RANKING,
    Totals,
    measure,
    refuse_likely_gibberish,
    require_unknown_words,
)
from onegin.filtering.model_file import ModelFile
from onegin.filtering.selection import Cut, Limits, best_fraction
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.arrays import F64, I64
from onegin.system.output import replacing
from onegin.system.threads import in_order, thread_count
from onegin.text.read.corpus import AnyCorpus
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.records import Batch, Columns
from onegin.text.read.write_back import RecordOutput

_ROW_BYTES = 8 * COLUMNS
Measured = Generator[tuple[Batch, F64], None, None]
"""Batches, with a row from `measure` for each good record."""


@dataclass(frozen=True)
class Job:
    model: LanguageModel | ModelFile
    options: ReadOptions
    limits: Limits
    output: str
    threads: int | None
    keep_empty: bool
    against: LanguageModel | ModelFile | None = None
    buckets: tuple[float, ...] = ()

    def loaded_model(self) -> LanguageModel:
        return self.model.load() if isinstance(self.model, ModelFile) else self.model

    def loaded_against(self) -> LanguageModel | None:
        return self.against.load() if isinstance(self.against, ModelFile) else self.against

    def added_columns(self, values: F64) -> Columns:
        columns: list[F64 | I64] = [values[:, PERPLEXITY], values[:, OOV_RATE]]
        if self.against is not None:
            columns.append(values[:, RANKING])
        if self.buckets:  # NaN sorts last, so a document with no token is in the worst bucket.
            columns.append(np.searchsorted(self.buckets, values[:, PERPLEXITY], side="right"))
        return columns


@dataclass
class Tally:
    """What some of the work found. Those of several parts add up."""

    counts: Counter[str] = field(default_factory=Counter)  # by FilterReport's names
    totals: Totals = field(default_factory=Counter)
    first_bad: str | None = None

    def add(self, later: "Tally") -> None:
        self.counts.update(later.counts)
        self.totals.update(later.totals)
        self.first_bad = self.first_bad or later.first_bad

    def require_good_records(self) -> None:
        """If every record is bad, the fault is in the options, and skipping would hide it."""
        if self.first_bad and not self.counts["documents"]:
            raise InputError(f"every record is bad. The first: {self.first_bad}")


def with_ready_models(job: Job, corpus: AnyCorpus) -> Job:
    """The job with its models loaded and checked. This is done once, before any scoring."""
    model, against = job.loaded_model(), job.loaded_against()
    engine_of(model).expect(corpus)
    if against is not None:
        engine_of(against).expect(corpus)
        require_unknown_words(model, against)
    elif job.limits.max_oov is None:
        refuse_likely_gibberish(model)
    return replace(job, model=model, against=against)


def _scored(job: Job, batches: Iterable[Batch], tally: Tally) -> Measured:
    model, against = job.loaded_model(), job.loaded_against()

    def score(batch: Batch) -> tuple[Batch, F64, Totals]:
        return batch, *measure(model, against, batch, job.keep_empty)

    for batch, values, totals in in_order(score, batches, thread_count(job.threads)):
        tally.totals.update(totals)
        yield batch, values


def store_scores(job: Job, batches: Iterable[Batch], path: str) -> Tally:
    """The best fraction is known only at the end, so its scores wait on disk for a second pass."""
    tally = Tally()
    with replacing(path) as file:
        for _, values in _scored(job, batches, tally):
            file.write(values.tobytes())
    return tally


def find_cuts(limits: Limits, score_files: Sequence[str]) -> list[Cut]:
    parts = []
    for path in score_files:
        candidates = [np.zeros(0)]
        with file_errors(path, "read"), Path(path).open("rb") as file:
            while len(values := _rows(file.read(_ROW_BYTES << 16))):
                candidates.append(values[limits.within(values)[0], RANKING])
        parts.append(np.concatenate(candidates))
    return best_fraction(parts, limits.keep or 0.0)


def _with_stored_scores(batches: Iterable[Batch], path: str) -> Measured:
    with file_errors(path, "read"), Path(path).open("rb") as file:
        for batch in batches:
            count = len(batch.parse())
            if len(values := _rows(file.read(_ROW_BYTES * count))) < count:
                break
            yield batch, values
        else:
            if not file.read(1):
                return
    raise InputError(
        "the input changed while it was being filtered. Try again once it is complete."
    )


def _rows(stored: bytes) -> F64:
    return np.frombuffer(stored).reshape(-1, COLUMNS)


def write_kept(
    job: Job, batches: Iterable[Batch], output: RecordOutput, cut: Cut | None, scores: str
) -> Tally:
    """With a `cut`, this is the second pass, and the file `scores` holds what the first found."""
    tally = Tally()
    if cut is None:
        measured = _scored(job, batches, tally)
    else:
        measured = _with_stored_scores(batches, scores)
        cut = replace(cut)  # Taking ties uses it up, and a cluster may run a task twice.
    with closing(measured):  # Windows cannot remove the file of scores while it is open.
        for batch, values in measured:
            kept, counts = job.limits.within(values)
            if cut:
                candidates, kept = kept, cut.take(values[:, RANKING], kept)
                counts["outside_keep"] = int(np.count_nonzero(candidates & ~kept))
            output.write(batch, kept, job.added_columns(values[kept]))
            counts.update(documents=len(kept), kept=int(np.count_nonzero(kept)), bad=len(batch.bad))
            counts.update(documents=batch.empty, empty=batch.empty)
            tally.add(Tally(counts, first_bad=next(iter(batch.bad), None)))
    return tally
