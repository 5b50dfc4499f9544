"""A folder of files gives a folder of files, and a stopped job goes on."""

import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import onegin
from onegin.cli.program import exit_status
from onegin.errors import OptionError
from onegin.filtering import shard_folder

TEXTS = {
    "a.jsonl": ["a b c", "a b", "a b c d"],
    "b.json": ["d d a", "d a"],
    "deep/a.jsonl": ["c a d", "", "a b"],
}


@pytest.fixture(autouse=True)
def _inputs(_in_a_folder):
    Path("in/deep").mkdir(parents=True)
    for name, texts in TEXTS.items():
        Path("in", name).write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))


def run(model, output="out/", **options):
    return onegin.filter_documents(model, onegin.read("in", field="text"), output, **options)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def inodes():
    return {name: Path("out", name).stat().st_ino for name in TEXTS if Path("out", name).exists()}


@pytest.mark.parametrize("limits", [{}, {"keep": 0.4}], ids=str)
def test_the_shards_together_are_the_single_output(model, limits):
    report = run(model, "one.jsonl", **limits)
    assert run(model, **limits) == report == run(model, **limits)
    assert b"".join(contents("out")[name] for name in TEXTS) == Path("one.jsonl").read_bytes()


@pytest.mark.parametrize("moves", range(6))
def test_a_stopped_job_goes_on(model, monkeypatch, moves):
    report, move, allowed = run(model, "whole/", keep=0.4), shard_folder.move_into_place, [moves]

    def stopping(written, target):
        allowed[0] -= 1
        if allowed[0] == -1:
            raise KeyboardInterrupt
        move(written, target)

    monkeypatch.setattr(shard_folder, "move_into_place", stopping)
    with pytest.raises(KeyboardInterrupt):
        run(model, keep=0.4)
    finished = inodes()
    assert run(model, keep=0.4, threads=1) == report
    assert contents("out") == contents("whole")
    assert finished.items() <= inodes().items()


def test_a_change_redoes_what_it_affects(model):
    run(model)
    before = inodes()
    Path("in/b.json").write_text('{"text": "a b c"}\n' * 9)
    run(model)
    assert [name for name in TEXTS if inodes()[name] != before[name]] == ["b.json"]
    other = onegin.train(["d a", "c a d"], 2, smoothing="witten-bell")
    changes = [{}, {"prefix": "x"}, {"keep": 0.5}, {"keep": 0.5, "against": model}]
    for options in [*changes, {"buckets": [4]}, {"buckets": [9]}]:
        assert run(other, **options) == run(other, "one.jsonl", **options)
        assert b"".join(contents("out")[name] for name in TEXTS) == Path("one.jsonl").read_bytes()


def test_only_its_own_files_are_replaced(model):
    run(model)
    Path("out/b.json").write_text("mine")
    before = contents(".")
    with pytest.raises(OptionError, match="not as an earlier run left it"):
        run(model, keep=0.5)
    with pytest.raises(OptionError, match="inside the input"):
        run(model, "in/out/")
    with pytest.raises(OptionError, match="both an input and an output"):
        onegin.filter_documents(model, onegin.read("in/a.jsonl", field="text"), "in/")
    with pytest.raises(OptionError, match="must be files"):
        onegin.filter_documents(model, ["a b"], "out/")
    assert contents(".") == before


def test_overlap_keeps_each_format():
    onegin.index(["a b", "c"]).save("index")
    Path("in/c.csv.gz").write_bytes(gzip.compress(b'id,text\n1,"a\nb c d"\n2,a b c\n'))
    pq.write_table(pa.table({"text": ["d", "a b c d"]}), "in/d.parquet")
    arguments = ["overlap", "index", "in", "--field", "text", "-n", "3", "--max-overlap", "0.8"]
    assert exit_status([*arguments, "-o", "out/"]) == 0
    assert list(onegin.read("out/a.jsonl", field="text")) == ["a b", "a b c d"]
    table = gzip.decompress(Path("out/c.csv.gz").read_bytes())
    assert table.endswith(b'overlap_passage\n1,"a\nb c d",0.75,3,a b c\n')
    assert pq.read_table("out/d.parquet")["overlap_passage"].to_pylist() == ["", "a b c"]


@pytest.mark.parametrize("command", ["filter", "overlap"])
def test_a_folder_without_its_slash_is_told_to_add_one(command, capsys):
    assert exit_status(["index", "in", "--field", "text", "-o", "test.index"]) == 0
    Path("out").mkdir()
    arguments = [command, "test.index", "in", "--field", "text", "-o"]
    assert exit_status([*arguments, "out"]) == 1
    assert "Write out/ to put" in capsys.readouterr().err
    assert exit_status([*arguments, "out/"]) == 0
