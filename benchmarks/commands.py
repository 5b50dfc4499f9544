"""Both sides' command lines, and how to read their answers."""

import json
import re
import sys
from itertools import takewhile
from pathlib import Path

from benchmarks.measure import Run, process
from benchmarks.peers import kenlm_folder

ORDER = 5
# The fastest of a few tries on the benchmark corpus. From -S 500M to 6G, and between the write
# methods, times differ by a few percent. A trie takes twice as long to build as a probing model.
LMPLZ_MEMORY = "2G"
WRITE_METHOD = "after"
LOAD_METHOD = "populate"
BOTH_STEPS = "`lmplz`, then `build_binary`"


def onegin(*arguments: object, writes: Path | None = None) -> Run:
    return process(sys.executable, "-m", "onegin", *arguments, writes=writes)


def train(text: Path, model: Path, *options: object, order: int = ORDER) -> Run:
    return onegin("train", text, "-n", order, "-o", model, *options, writes=model)


def evaluate(model: Path, text: Path, *options: object) -> Run:
    return onegin("eval", model, text, "--json", *options)


def eval_perplexity(run: Run) -> float:
    return float(json.loads(run.stdout)["perplexity"])


def model_counts(model: Path) -> list[int]:
    return list(json.loads(onegin("info", model, "--json").stdout)["ngrams"])


def lmplz(text: Path, arpa: Path, order: int = ORDER, memory: str = LMPLZ_MEMORY) -> Run:
    return process(
        *(kenlm_folder() / "bin/lmplz", "-o", order, "-S", memory, "-T", arpa.parent),
        *("--discount_fallback", "--text", text, "--arpa", arpa),
        writes=arpa,
    )


def build_binary(arpa: Path, model: Path, layout: str = "probing") -> Run:
    program = kenlm_folder() / "bin/build_binary"
    return process(program, "-w", WRITE_METHOD, layout, arpa, model, writes=model)


def query(model: Path, text: Path) -> Run:
    program = kenlm_folder() / "bin/query"
    return process(program, "-v", "summary", "-l", LOAD_METHOD, model, stdin=text)


def query_perplexity(run: Run) -> float:
    return float(re.findall(r"Perplexity including OOVs:\s*(\S+)", run.stdout)[0])


def arpa_counts(arpa: Path) -> list[int]:
    with arpa.open(encoding="utf-8") as lines:
        header = "".join(takewhile(lambda line: not line.startswith("\\1-grams:"), lines))
    return [int(count) for count in re.findall(r"ngram \d+=(\d+)", header)]
