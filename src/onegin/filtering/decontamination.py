"""Writing documents back with what they share with an index, and dropping those that quote it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

import numpy as np

from onegin.errors import InputError, OptionError, real_number
from onegin.filtering.fingerprints import fingerprint
from onegin.filtering.model_file import ModelFile
from onegin.filtering.shard_folder import Shard, check_single_output, plan_shards, run_each
from onegin.filtering.stages import Tally
from onegin.kinds.index.overlaps import OverlapFinder, Overlaps, checked_run, refuse_sentences
from onegin.kinds.index.suffix_backend import SuffixBackend
from onegin.query.engine import Engine
from onegin.query.language_model import engine_of
from onegin.system.cluster import Client
from onegin.system.output import names_folder
from onegin.system.progress import stage
from onegin.system.threads import in_order, thread_count
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.formats import open_records
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.json_lines import JsonLines
from onegin.text.read.records import Batch
from onegin.text.read.write_back import RecordOutput, format_named, open_output, options_for_writing

FIELDS = ("overlap", "overlap_longest", "overlap_passage")


@dataclass(frozen=True)
class OverlapReport:
    documents: int = 0
    overlapping: int = 0
    kept: int = 0
    bad: int = 0
    first_bad: str | None = None


@dataclass(frozen=True)
class _Search:
    index: ModelFile
    n: int
    max_overlap: float | None
    options: ReadOptions
    threads: int | None


def write_overlaps(
    index: str,
    corpus: FileCorpus,
    output: str,
    *,
    n: int = 13,
    max_overlap: float | None = None,
    prefix: str = "",
    threads: int | None = None,
    client: Client | None = None,
) -> OverlapReport:
    """Write the documents whose share is at most `max_overlap`, with the fields of `Overlap`."""
    if max_overlap is not None:
        real_number("max_overlap", max_overlap, "from 0 to 1", lambda share: 0 <= share <= 1)
    thread_count(threads)
    refuse_sentences(corpus)
    options = replace(
        options_for_writing(corpus, output, FIELDS, prefix),
        lines_as_json=max_overlap is None or format_named(output) is JsonLines,
    )
    file = ModelFile(index if client is None else str(Path(index).absolute())).pinned()
    search, tally = _Search(file, checked_run(n), max_overlap, options, threads), Tally()
    if names_folder(output):
        key = fingerprint(replace(search, threads=None))
        shards = plan_shards(corpus, output, key, [index], client)
        for found in run_each(client, partial(_write_shard, search), shards, "Searching"):
            tally.add(found)
        tally.require_good_records()
    elif client is not None:
        raise OptionError("on a cluster, the output is a folder. End its name with a /.")
    else:
        check_single_output(output, [*corpus.files, index])
        with open_output(output, output) as records:
            tally = _write(search, _batches(corpus, options), records)
            tally.require_good_records()
    return OverlapReport(**tally.counts, first_bad=tally.first_bad)


@lru_cache(maxsize=1)  # A worker builds the table once, for all of its shards.
def _finder(index: ModelFile, n: int) -> OverlapFinder:
    engine = engine_of(index.load())
    if not isinstance(engine.backend, SuffixBackend):
        raise InputError(
            f"{index.path}: this is a model, not an index. Make one from the test set with "
            "`onegin index`."
        )
    return OverlapFinder(cast("Engine[SuffixBackend]", engine), n)


def _batches(corpus: FileCorpus, options: ReadOptions) -> Iterator[Batch]:
    with stage("Searching", corpus.size) as advance:
        for path in corpus.files:
            with open_records(path, options, advance) as records:
                yield from records.unbroken_batches()


def _write_shard(search: _Search, shard: Shard) -> Tally:
    def write(path: str) -> Tally:
        name = str(shard.output.path)
        with shard.opened(search.options) as records, open_output(path, name) as output:
            return _write(search, records.unbroken_batches(), output)

    return shard.output.make(shard.key, write)


def _write(search: _Search, batches: Iterable[Batch], output: RecordOutput) -> Tally:
    finder, tally = _finder(search.index, search.n), Tally()
    limit = 1.0 if search.max_overlap is None else search.max_overlap

    def searched(batch: Batch) -> tuple[Batch, Overlaps]:
        return batch, finder.in_records(batch, batch.parse())

    for batch, found in in_order(searched, batches, thread_count(search.threads)):
        kept = found.share <= limit
        output.write(batch, kept, [found.share[kept], found.longest[kept], found.passage[kept]])
        counts = Counter(
            documents=len(kept),
            overlapping=int(np.count_nonzero(found.longest)),
            kept=int(np.count_nonzero(kept)),
            bad=len(batch.bad),
        )
        tally.add(Tally(counts, first_bad=next(iter(batch.bad), None)))
    return tally
