"""Filtering into a folder, shard by shard, here or on Dask."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from onegin.filtering import stages
from onegin.filtering.distributed import ready_on
from onegin.filtering.fingerprints import fingerprint
from onegin.filtering.selection import Cut
from onegin.filtering.shard_folder import Product, Shard, plan_shards, run_each
from onegin.filtering.stages import Job, Tally
from onegin.system.cluster import Client
from onegin.system.scratch import temporary_folder
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.records import Batch
from onegin.text.read.write_back import open_output


def filter_shards(
    client: Client | None, job: Job, corpus: AnyCorpus, temp_dir: str | None, inputs: Iterable[str]
) -> tuple[Tally, Cut | None]:
    key = fingerprint(replace(job, output="", threads=None))  # These two change no result.
    shards = plan_shards(corpus, job.output, key, inputs, client)
    assert isinstance(corpus, FileCorpus)
    tally = Tally()
    with ExitStack() as stack:
        if client is None:
            job = stages.with_ready_models(job, corpus)
        else:
            folder = stack.enter_context(temporary_folder(temp_dir or job.output))
            job = ready_on(client, job, corpus, folder.absolute())
        cuts: list[Cut | None] = [None] * len(shards)
        if job.limits.keep is not None:
            for found in run_each(client, partial(_score, job), shards, "Scoring"):
                tally.add(found)
            scores = [str(_scores(shard).path) for shard in shards]
            (ranked,) = run_each(client, partial(stages.find_cuts, job.limits), [scores], "Ranking")
            cuts = list(ranked)
        tasks = list(zip(shards, cuts, strict=True))
        for found in run_each(client, partial(_filter, job), tasks, "Filtering"):
            tally.add(found)
    tally.require_good_records()
    return tally, cuts[0]


def _batches(job: Job, shard: Shard) -> Iterator[Batch]:
    with shard.opened(job.options) as records:
        yield from records.batches()


def _scores(shard: Shard) -> Product:
    folder = shard.output.receipt.parent
    return Product(folder / "scores", folder / "scores.json")


def _score(job: Job, shard: Shard) -> Tally:
    return _scores(shard).make(shard.key, partial(stages.store_scores, job, _batches(job, shard)))


def _filter(job: Job, task: tuple[Shard, Cut | None]) -> Tally:
    shard, cut = task

    def write(path: str) -> Tally:
        scores = str(_scores(shard).path)
        with open_output(path, str(shard.output.path)) as output:
            return stages.write_kept(job, _batches(job, shard), output, cut, scores)

    # The cut depends on every shard, so a change to another may undo this one.
    return shard.output.make(fingerprint(shard.key, cut), write)
