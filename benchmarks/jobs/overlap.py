"""Finding a test set's passages in a corpus, against scoring the same text."""

import json
import textwrap
from functools import partial

from benchmarks import commands as run
from benchmarks.agreement import same
from benchmarks.corpus import read_lines
from benchmarks.measure import in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

PASSAGES = 100
PASSAGE_WORDS = 30
DOCUMENT_LINES = 20


def planted(space: Workspace) -> list[Row]:
    lines = [_backwards(line) for line in read_lines(space.test)]
    test_set = space.text("backwards.txt", lambda: "\n".join(lines) + "\n")
    words = " ".join(lines).split()
    starts = [n * (len(words) // PASSAGES) for n in range(PASSAGES)]
    passages = [" ".join(words[start : start + PASSAGE_WORDS]) for start in starts]
    records = space.text("planted.jsonl", partial(_records, space, passages))

    index, output = space.scratch / "test-set.onegin", space.scratch / "overlaps.jsonl"
    run.onegin("index", test_set, "--split", "lines", "-o", index, writes=index)
    arguments = ("overlap", index, records, "--field", "text", "-o", output)
    ours, theirs = in_turn(
        space.runs,
        partial(run.onegin, *arguments, writes=output),
        partial(run.evaluate, space.model, records, "--field", "text", "--split", "lines"),
    )
    with output.open(encoding="utf-8") as written:
        found = [record for record in map(json.loads, written) if record["overlap"]]
    same("documents with an overlap", len(found), PASSAGES)
    same("whole passages", sum(r["planted"] in r["overlap_passage"] for r in found), PASSAGES)
    same("planted documents", sum(bool(r["planted"]) for r in found), PASSAGES)
    job = f"Finding a test set's passages in {records.stat().st_size / 1e6:.0f} MB of JSON Lines"
    return [Row(job, "s", ours.seconds, "`onegin eval` on that text", theirs.seconds, rival=False)]


def _backwards(line: str) -> str:
    """The corpus's words, in none of its passages. Numbers and repeats could run either way."""
    return " ".join(dict.fromkeys(word for word in line.split()[::-1] if word.isalpha()))


def _records(space: Workspace, passages: list[str]) -> str:
    lines = read_lines(space.train)
    starts = range(0, len(lines), DOCUMENT_LINES)
    step = len(starts) // PASSAGES
    planted = {starts[n * step]: passage for n, passage in enumerate(passages)}
    records = []
    for start in starts:
        passage = planted.get(start, "")
        wrapped = textwrap.wrap(passage, 40, break_long_words=False, break_on_hyphens=False)
        text = "\n".join(lines[start : start + DOCUMENT_LINES] + wrapped)
        records.append(json.dumps({"planted": passage, "text": text}) + "\n")
    return "".join(records)
