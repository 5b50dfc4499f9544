"""Filtering on Dask, file by file. Only paths and counts pass through the client."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from onegin.errors import OptionError
from onegin.filtering import stages
from onegin.filtering.model_file import ModelFile
from onegin.filtering.selection import Cut
from onegin.filtering.stages import Job, Tally
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.cluster import Client, require_shared, run_on, workers_of
from onegin.system.output import true_file
from onegin.system.scratch import temporary_folder
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.formats import open_records
from onegin.text.read.records import Batch, Layout
from onegin.text.read.write_back import check_layout, open_output

_WORKER_BYTES = 160 << 20  # Python, Dask and the documents in hand
_DASK_PAUSES_AT = 0.8  # of a worker's memory limit


@dataclass(frozen=True)
class Part:
    """One input file, and where its results go."""

    path: str
    source: str
    scores: str
    kept: str
    cut: Cut | None = None


def filter_on(
    client: Client, job: Job, corpus: AnyCorpus, temp_dir: str | None
) -> tuple[Tally, Cut | None]:
    if not isinstance(corpus, FileCorpus) or corpus.size is None or not true_file(job.output):
        raise OptionError(
            "on a cluster, the input and the output must be files that the workers can see."
        )
    output = Path(job.output).absolute()
    require_shared(client, output.parent)
    with temporary_folder(temp_dir or output.parent) as folder:
        job = ready_on(client, dataclasses.replace(job, output=str(output)), corpus, folder)
        parts = [
            Part(
                path=str(Path(path).absolute()),
                source=path,
                scores=str(folder / f"{n}.scores"),
                kept=str(folder / f"{n}.kept"),
            )
            for n, path in enumerate(corpus.files)
        ]
        tally = Tally()
        if job.limits.keep is not None:
            for found in run_on(client, partial(_score, job), parts, "Scoring"):
                tally.add(found)
            cutting = partial(stages.find_cuts, job.limits)
            (cuts,) = run_on(client, cutting, [[part.scores for part in parts]], "Ranking")
            parts = [dataclasses.replace(p, cut=cut) for p, cut in zip(parts, cuts, strict=True)]
        results = run_on(client, partial(_filter, job), parts, "Filtering")
        written: list[tuple[Layout, str]] = []
        for part, (found, layout) in zip(parts, results, strict=True):
            tally.add(found)
            if layout is not None:
                check_layout(layout, written[0][0] if written else None, job.output)
                written.append((layout, part.kept))
        tally.require_good_records()
        run_on(client, partial(_join, written), [job.output], "Joining")
    return tally, parts[0].cut


def ready_on(client: Client, job: Job, corpus: FileCorpus, folder: Path) -> Job:
    """The job with its models checked, and in files that workers can map, perhaps in `folder`."""
    require_shared(client, folder)
    job = _with_files(job, folder)
    memory = min(worker["memory_limit"] or math.inf for worker in workers_of(client))
    (job,) = run_on(client, partial(_prepare, job, corpus, memory), [folder], "Loading")
    return job


def _with_files(job: Job, folder: Path) -> Job:
    against = None if job.against is None else _as_file(job.against, folder / "against.onegin")
    model = _as_file(job.model, folder / "model.onegin")
    return dataclasses.replace(job, model=model, against=against)


def _as_file(model: LanguageModel | ModelFile, copy: Path) -> ModelFile:
    """Workers are sent a path. The model itself would pass through the scheduler's memory."""
    if isinstance(model, ModelFile):
        return dataclasses.replace(model, path=str(Path(model.path).absolute()))
    engine = engine_of(model)
    if engine.source and engine.source.still_holds_model():
        return ModelFile(engine.source.path, engine.stored_tokenizer, engine.spell)
    engine.write(copy)
    return ModelFile(str(copy), spell=engine.spell)


def _prepare(job: Job, corpus: FileCorpus, memory: float, folder: Path) -> Job:
    """One worker checks the models, and converts any that each task would have to parse."""
    given = _pinned_files(job)
    _require_room(given, memory)
    ready = _pinned_files(_with_files(stages.with_ready_models(job, corpus), folder))
    _require_room(ready, memory)
    model, *against = (
        old if new.path == old.path else new for old, new in zip(given, ready, strict=True)
    )
    return dataclasses.replace(job, model=model, against=against[0] if against else None)


def _pinned_files(job: Job) -> list[ModelFile]:
    return [model.pinned() for model in (job.model, job.against) if isinstance(model, ModelFile)]


def _require_room(models: list[ModelFile], memory: float) -> None:
    """Dask counts the pages of a mapped file as the worker's own, and would kill it for them."""
    size = sum(Path(model.path).stat().st_size for model in models)
    if (needed := (size + _WORKER_BYTES) / _DASK_PAUSES_AT) > memory:
        raise OptionError(
            f"a worker's memory limit, {memory / 2**20:,.0f} MiB, is too little for a model of "
            f"{size / 2**20:,.0f} MiB. Start the workers with `dask worker --memory-limit "
            f"{math.ceil(needed / 2**20)}MiB` or more, or with 0 for no limit."
        )


def _batches(job: Job, part: Part) -> Iterator[Batch]:
    with open_records(part.path, job.options, source=part.source) as records:
        yield from records.batches()


def _score(job: Job, part: Part) -> Tally:
    return stages.store_scores(job, _batches(job, part), part.scores)


def _filter(job: Job, part: Part) -> tuple[Tally, Layout | None]:
    with open_output(part.kept, job.output) as output:
        tally = stages.write_kept(job, _batches(job, part), output, part.cut, part.scores)
    return tally, output.layout


def _join(written: list[tuple[Layout, str]], name: str) -> None:
    with open_output(name, name) as output:
        for layout, path in written:
            output.copy(layout, path)
