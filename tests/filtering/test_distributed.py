"""A cluster gives the same file and the same report as one machine."""

import importlib
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

import onegin
from onegin.cli.program import exit_status
from onegin.errors import InputError, OptionError
from onegin.filtering import distributed, model_file
from onegin.filtering.decontamination import write_overlaps
from onegin.text.read.corpus import as_files

TEXTS = ["a b", "d a", "a b", "", "c d", "a b"]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("limits", [{"keep": 0.45}, {"max_oov": 0}], ids=str)
def test_tables(sift, client, limits):
    table = "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(TEXTS))
    files = {"empty": "", "a": table, "b": table + "7,too,wide\n"}
    expected = sift(files, skip_bad=True, **limits)
    Path("out").unlink()
    assert sift(files, skip_bad=True, client=client, **limits) == expected
    with pytest.raises(InputError, match="b, line 8: this row has 3 cells"):
        sift(files, client=client, **limits)
    assert {path.name for path in Path().iterdir()} == {*files, "out"}


def test_parquet_from_the_command_line(model, client):
    model.save("model")
    pq.write_table(pa.table({"text": TEXTS, "tags": [[n] for n in range(6)]}), "a")
    command = ["filter", "model", "a", "a", "--field=text", "--keep=0.4", "-o"]
    assert exit_status([*command, "here"]) == 0
    assert exit_status([*command, "there", "--scheduler", client.scheduler.address]) == 0
    assert pq.read_table("there") == pq.read_table("here")
    assert len(pq.read_table("there")) == 4


def test_a_general_model_and_buckets(model, client):
    general = onegin.train(["a b", "a b", "d a"], 2, smoothing="witten-bell")
    pq.write_table(pa.table({"text": TEXTS}), "a")
    corpus, options = onegin.read("a", "a", field="text"), {"buckets": [3], "keep": 0.5}
    onegin.filter_documents(model, corpus, "here", against=general, **options)
    onegin.filter_documents(model, corpus, "there", against=general, client=client, **options)
    assert pq.read_table("there") == pq.read_table("here")
    assert pq.read_schema("there").types[-2:] == [pa.float64(), pa.int64()]


def test_streams_are_refused(model, client):
    with pytest.raises(OptionError, match="files that the workers can see"):
        onegin.filter_documents(model, "-", "out", client=client)


@pytest.mark.parametrize("name", ["model.onegin", "model.arpa"])
def test_only_workers_load_the_model(model, client, name, monkeypatch):
    model.save(name)
    Path("a").write_text("A b\nd a\n")
    command = ["filter", name, "a", "a", "--lowercase", "-o"]
    assert exit_status([*command, "here"]) == 0
    monkeypatch.delattr(model_file, "load")
    assert exit_status([*command, "there", "--scheduler", client.scheduler.address]) == 0
    assert Path("there").read_bytes() == Path("here").read_bytes()


def test_a_model_that_the_workers_cannot_see(client):
    Path("a").write_text("a b")
    with pytest.raises(FileNotFoundError, match=r"absent.*workers must see it"):
        onegin.filter_documents("absent", "a", "out", client=client)


def test_a_model_that_is_too_large_for_a_worker(model, client, monkeypatch):
    Path("a").write_text("a b")
    monkeypatch.setattr(distributed, "workers_of", lambda _: [{"memory_limit": 200 << 20}])
    with pytest.raises(OptionError, match="--memory-limit 201MiB"):
        onegin.filter_documents(model, "a", "out", client=client)


def test_a_worker_without_permission(model, client):
    def deny(*_, **__):
        raise PermissionError(13, "Permission denied")

    Path("a").write_text("a b")
    client.run(lambda: setattr(tempfile, "TemporaryFile", deny))
    try:
        with pytest.raises(PermissionError, match=r"1 of 1 workers have no permission.*user"):
            onegin.filter_documents(model, "a", "out", client=client)
    finally:
        client.run(lambda: importlib.reload(tempfile) and None)


def test_an_adaptive_cluster_scales_up(model):
    Path("a").write_text("a b")
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        cluster.adapt(minimum=0, maximum=1, interval="200ms")
        assert onegin.filter_documents(model, "a", "out", client=client).kept == 1


def test_shards(model, client):
    Path("in").mkdir()
    for name in "ab":
        Path("in", name).write_text("\n".join(TEXTS) + "\n")
    onegin.index(["a b"]).save("index")
    for output, where in (("here", None), ("there", client)):
        onegin.filter_documents(model, "in", f"{output}/kept/", keep=0.45, client=where)
        write_overlaps("index", as_files("in"), f"{output}/found/", n=2, client=where)
    for name in ("kept/a", "kept/b", "found/a", "found/b"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes() != b""
