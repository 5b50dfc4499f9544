"""Filtering JSON Lines, against the Python loop over KenLM that pipelines use."""

import json
import math
import sys
from functools import partial
from pathlib import Path

from benchmarks import commands as run
from benchmarks.agreement import close, same
from benchmarks.corpus import read_lines
from benchmarks.jobs.subwords import pieces_file, probing_file
from benchmarks.measure import in_turn, process
from benchmarks.results import Row
from benchmarks.workspace import Workspace

COPIES = 5  # The test text has 2M tokens.
# The peer only scores: it counts no unknown words, and writes no document.
LOOP = """
import json, math, sys
import kenlm

model = kenlm.Model(sys.argv[1])
documents = total = 0
with open(sys.argv[2], encoding="utf-8") as records:
    for record in records:
        score = length = 0
        for line in json.loads(record)["text"].split("\\n"):
            score += model.score(line)
            length += len(line.split()) + 1
        documents += 1
        total += math.log10(10 ** (-score / length))
print(documents, total)
"""
# datatrove's own scorer, with local files in place of the published ones. It too only scores.
DATATROVE = """
import json, math, sys
import kenlm, sentencepiece
from datatrove.utils.perplexity import KenlmModel

scorer = KenlmModel("local", "en")
scorer._model = kenlm.Model(sys.argv[1])
scorer.tokenizer._model = sentencepiece.SentencePieceProcessor(sys.argv[2])
with open(sys.argv[3], encoding="utf-8") as records:
    logs = [math.log10(scorer.get_perplexity(json.loads(record)["text"])) for record in records]
print(len(logs), sum(logs))
"""


def json_lines(space: Workspace) -> list[Row]:
    model, probing = space.model, space.kenlm_model
    output, rows = space.scratch / "scored.jsonl", []
    for size in (20, 1):
        records = space.text(f"records-{size}.jsonl", partial(_records, space, size))
        arguments = ("filter", model, records, "--field", "text", "-o", output)
        ours, theirs = in_turn(
            space.runs,
            partial(run.onegin, *arguments, writes=output),
            partial(process, sys.executable, "-c", LOOP, probing, records),
        )
        # The timed runs also spell unknown words, which KenLM cannot do.
        run.onegin(*arguments, "--no-spell", writes=output)
        _check_agreement(output, theirs.stdout)
        job = (
            f"Filtering {records.stat().st_size / 1e6:.0f} MB of JSON Lines, "
            f"{size} {'line' if size == 1 else 'lines'} a document"
        )
        peer = "`json.loads` and `kenlm.Model.score`"
        rows.append(Row(job, "s", ours.seconds, peer, theirs.seconds))
    return rows


def web_pages(space: Workspace) -> list[Row]:
    pieces, probing = pieces_file(space), probing_file(space)
    records = space.text("records-20.jsonl", partial(_records, space, 20))
    output = space.scratch / "scored.jsonl"
    arguments = ("filter", probing, records, "--field", "text", "-o", output)
    tokenizing = ("--tokenizer", pieces, "--normalize", "datatrove")
    filtering = partial(run.onegin, *arguments, *tokenizing, writes=output)
    one, two, theirs = in_turn(
        space.runs,
        partial(filtering, "--threads", 1),
        partial(filtering, "--threads", 2),
        partial(process, sys.executable, "-c", DATATROVE, probing, pieces, records),
    )
    _check_agreement(output, theirs.stdout)
    job, peer = "Filtering as datatrove does, through SentencePiece", "datatrove's scorer"
    return [
        Row(f"{job}, one thread", "s", one.seconds, peer, theirs.seconds),
        Row(f"{job}, two threads", "s", two.seconds, peer, theirs.seconds),
    ]


def _check_agreement(output: Path, printed: str) -> None:
    with output.open(encoding="utf-8") as scored:
        logs = [math.log10(json.loads(record)["perplexity"]) for record in scored]
    documents, total = printed.split()
    same("documents", len(logs), int(documents))
    close("the sum of log10 perplexities", sum(logs), float(total))


def _records(space: Workspace, size: int) -> str:
    lines = read_lines(space.test) * COPIES
    return "".join(
        json.dumps({"id": n, "source": "test", "text": "\n".join(lines[n : n + size])}) + "\n"
        for n in range(0, len(lines), size)
    )
