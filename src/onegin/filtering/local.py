"""Filtering on this machine: all the files as one stream of batches, on every core."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from onegin.errors import InputTypeError
from onegin.filtering import stages
from onegin.filtering.selection import Cut
from onegin.filtering.stages import Job, Tally
from onegin.system.output import replacing
from onegin.system.progress import stage
from onegin.system.scratch import temporary_folder
from onegin.text.block import Block
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.files import open_bytes, size_on_disk, source_name
from onegin.text.read.formats import open_records
from onegin.text.read.iterables import IterableCorpus
from onegin.text.read.lines import BLOCK_BYTES
from onegin.text.read.plain_lines import LineBatch
from onegin.text.read.records import Batch
from onegin.text.read.write_back import check_layout, open_output


def filter_here(job: Job, corpus: AnyCorpus, temp_dir: str | None) -> tuple[Tally, Cut | None]:
    job = stages.with_ready_models(job, corpus)
    if job.limits.keep is None:
        return _write(job, _batches(job, corpus, {}, "Filtering"), None, ""), None
    with temporary_folder(temp_dir or tempfile.gettempdir()) as folder:
        scores, copies = str(folder / "scores"), _copy_streams(corpus, folder)
        tally = stages.store_scores(job, _batches(job, corpus, copies, "Scoring"), scores)
        (cut,) = stages.find_cuts(job.limits, [scores])
        tally.add(_write(job, _batches(job, corpus, copies, "Writing"), cut, scores))
    return tally, cut


def _write(job: Job, batches: Iterator[Batch], cut: Cut | None, scores: str) -> Tally:
    with open_output(job.output, job.output) as output:
        tally = stages.write_kept(job, batches, output, cut, scores)
        tally.require_good_records()
    return tally


def _batches(job: Job, corpus: AnyCorpus, copies: dict[int, str], title: str) -> Iterator[Batch]:
    with stage(title, corpus.size) as advance:
        if not isinstance(corpus, FileCorpus):
            blocks = _stored_blocks(copies[0]) if copies else _string_blocks(corpus)
            yield from (LineBatch(block, job.options) for block in blocks)
            return
        first = None
        for index, path in enumerate(corpus.files):
            stored = copies.get(index, path)
            with open_records(stored, job.options, advance, source_name(path)) as records:
                for batch in records.batches():
                    # The output checks this too, but with `keep` only after all the scoring.
                    check_layout(batch.layout, first, job.output)
                    first = first or batch.layout
                    yield batch


def _copy_streams(corpus: AnyCorpus, folder: Path) -> dict[int, str]:
    """Copies of what can be read only once, by their place among the files."""
    if not isinstance(corpus, FileCorpus):
        with replacing(folder / "strings") as copy:
            copy.writelines(block.text for block in _string_blocks(corpus))
        return {0: str(folder / "strings")}
    copies = {}
    for index, path in enumerate(corpus.files):
        if size_on_disk(path) is None:
            copies[index] = str(folder / f"input-{index}")
            with open_bytes(path) as stream, replacing(copies[index]) as copy:
                shutil.copyfileobj(stream, copy)
    return copies


def _string_blocks(corpus: IterableCorpus) -> Iterator[Block]:
    for block in corpus.blocks():
        if block.tokenized or block.source:
            raise InputTypeError(
                "each document in an iterable must be a string. For files, use onegin.read(*paths)."
            )
        yield block


def _stored_blocks(path: str) -> Iterator[Block]:
    with Path(path).open("rb") as file:
        while text := file.read(BLOCK_BYTES) + file.readline():
            yield Block(text)
