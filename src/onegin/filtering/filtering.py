"""`filter_documents`: checks its arguments, and runs the job here or on a cluster."""

import dataclasses
import math
import os
from collections.abc import Iterable
from typing import Any

from onegin.errors import InputTypeError
from onegin.filtering.local import filter_here
from onegin.filtering.measures import warn_of_totals
from onegin.filtering.model_file import ModelFile
from onegin.filtering.selection import FilterReport, Limits, checked_buckets
from onegin.filtering.shard_folder import check_single_output
from onegin.filtering.stages import Job
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import StrPath, names_folder, path_name
from onegin.system.threads import thread_count
from onegin.text.read.corpus import CorpusLike, as_rows
from onegin.text.read.job_files import files_of
from onegin.text.read.json_lines import JsonLines
from onegin.text.read.write_back import format_named, options_for_writing


def filter_documents(
    model: LanguageModel | StrPath | ModelFile,
    corpus: CorpusLike,
    output: StrPath,
    *,
    min_perplexity: float | None = None,
    max_perplexity: float | None = None,
    max_oov: float | None = None,
    keep: float | None = None,
    against: LanguageModel | StrPath | None = None,
    buckets: Iterable[float] | None = None,
    skip_bad: bool = False,
    prefix: str = "",
    threads: int | None = None,
    temp_dir: StrPath | None = None,
    client: Any = None,
) -> FilterReport:
    """Write the documents that pass to `output`, in their order and their own format.

    A document is a record of JSON, CSV, xlsx or Parquet (see `read`'s `field`), or a line of
    plain text. Records gain the fields `perplexity` and `oov_rate`, after any `prefix`. The bounds
    are inclusive. Of the documents inside them, `keep` is the share to keep, lowest perplexity
    first. With `skip_bad`, a record that cannot be read is counted and passed over. `client` is a
    Dask client, whose workers then take a file each. If `model` is a path, only they load it.
    An `output` that ends in / is a folder with a file for each input, where a stopped job goes on.

    `against` is a general model. It adds `difference`, the bits a character under `model` less
    those under it, and `keep` then takes the lowest of that. `buckets` are rising cut-offs of
    perplexity. They add `bucket`, which is 0 below the first.

    >>> model = onegin.train(["the cat sat", "the dog sat"], 2, smoothing="witten-bell")
    >>> documents = ["sat the cat", "the cat sat"]
    >>> report = onegin.filter_documents(model, documents, "best.txt", keep=0.5)
    >>> report.kept, list(onegin.read("best.txt"))
    (1, ['the cat sat'])
    """
    model = _model_or_file(model)
    general = None if against is None else _model_or_file(against)
    cutoffs = checked_buckets(buckets)
    limits = Limits.checked(min_perplexity, max_perplexity, max_oov, keep)
    thread_count(threads)
    documents, target = as_rows(corpus), path_name(output)
    inputs, added = [*files_of(documents), *_files_behind(model)], ["perplexity", "oov_rate"]
    if general is not None:
        inputs += _files_behind(general)
        added.append("difference")
    if cutoffs:
        added.append("bucket")
    if not names_folder(target):
        check_single_output(target, inputs)
    options = options_for_writing(documents, target, tuple(added), prefix)
    options = dataclasses.replace(
        options,
        skip_bad=bool(skip_bad) or options.skip_bad,
        drops_empty=not limits.drops_nothing,
        lines_as_json=limits.drops_nothing or format_named(target) is JsonLines,
    )
    job = Job(
        model,
        options,
        limits,
        target,
        threads,
        documents.keep_empty,
        against=general,
        buckets=cutoffs,
    )
    scratch = None if temp_dir is None else path_name(temp_dir)
    if names_folder(target):
        from onegin.filtering.sharded import filter_shards

        tally, cut = filter_shards(client, job, documents, scratch, inputs)
    elif client is None:
        tally, cut = filter_here(job, documents, scratch)
    else:
        from onegin.filtering.distributed import filter_on

        tally, cut = filter_on(client, job, documents, scratch)

    warn_of_totals(tally.totals)
    return FilterReport(
        **tally.counts,
        dropped=tally.counts["documents"] - tally.counts["kept"],
        first_bad=tally.first_bad,
        cutoff=cut.limit if cut and cut.limit > -math.inf else None,
    )


def _model_or_file(given: object) -> LanguageModel | ModelFile:
    if isinstance(given, str | os.PathLike):
        return ModelFile(path_name(given))
    if not isinstance(given, LanguageModel | ModelFile):
        raise InputTypeError(f"expected a model or its path, not {type(given).__name__}.")
    return given


def _files_behind(model: LanguageModel | ModelFile) -> list[str]:
    if isinstance(model, ModelFile):
        return files_of(model.path, model.tokenizer)
    return [*files_of(engine_of(model).stored_tokenizer), *engine_of(model).inputs()]
