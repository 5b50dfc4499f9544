"""The jobs, by subject. A job measures its sides, checks their answers and returns rows."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.jobs import (
    adaptive,
    choosing,
    decoding,
    editing,
    ensemble,
    files,
    filtering,
    generation,
    index,
    kenlm_layer,
    overlap,
    scale,
    scoring,
    serving,
    subwords,
    teaching,
    training,
)
from benchmarks.results import Row
from benchmarks.workspace import Workspace


@dataclass(frozen=True)
class Job:
    measure: Callable[[Workspace], list[Row]]
    runs: int = 3  # One is the default where a side takes over about 20 seconds.

    @property
    def name(self) -> str:
        return self.measure.__name__.replace("_", "-")


@dataclass(frozen=True)
class Subject:
    name: str
    heading: str
    jobs: list[Job]


SUBJECTS = [
    Subject(
        "training",
        "Training and converting",
        [
            Job(training.train, runs=1),
            Job(training.to_trie, runs=1),
            Job(training.chars, runs=1),
            Job(training.options),
        ],
    ),
    Subject(
        "scoring",
        "Scoring",
        [
            Job(scoring.perplexity),
            Job(scoring.hashed),
            Job(scoring.score_loop),
            Job(scoring.prob),
            Job(subwords.raw_text),
        ],
    ),
    Subject(
        "files",
        "Model files",
        [Job(files.sizes), Job(files.compact), Job(files.opening), Job(editing.prune_and_mix)],
    ),
    Subject(
        "kenlm",
        "Standing in for KenLM",
        [Job(kenlm_layer.probing_file), Job(kenlm_layer.base_score)],
    ),
    Subject(
        "filtering",
        "Filtering",
        [Job(filtering.json_lines), Job(filtering.web_pages), Job(overlap.planted)],
    ),
    Subject(
        "generating",
        "Generating, predicting and choosing",
        [
            Job(generation.generate),
            Job(generation.imitate),
            Job(generation.other_kinds),
            Job(generation.predict, runs=1),
            Job(choosing.accents),
        ],
    ),
    Subject("decoding", "Decoding speech", [Job(decoding.ctc)]),
    Subject("index", "The index", [Job(index.suffix_array)]),
    Subject(
        "mixtures",
        "Caches and ensembles",
        [Job(adaptive.caches), Job(ensemble.small_ensemble), Job(ensemble.large_ensemble, runs=1)],
    ),
    Subject("teaching", "A course's exercise", [Job(teaching.nltk, runs=1)]),
    Subject("serving", "The web page", [Job(serving.keystroke, runs=1), Job(serving.many_clients)]),
    # This comes last, since its temporary files push the models out of the page cache.
    Subject(
        "scale",
        "Training within a memory budget",
        [Job(scale.budget, runs=1), Job(scale.tenfold, runs=1)],
    ),
]
