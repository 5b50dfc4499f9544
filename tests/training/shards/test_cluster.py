"""Training on a real scheduler and two worker processes, on loopback."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import onegin
from onegin.system import cluster
from onegin.training.shards import pipeline

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
loses_a_connection = pytest.mark.skipif(
    "WINEPREFIX" in os.environ and sys.platform == "win32",
    reason="Wine 8's server sometimes spins for ever on the socket of a killed process.",
)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        while not (file.exists() and file.stat().st_size):
            assert scheduler.poll() is None
            time.sleep(0.05)
        with cluster.connect(str(file)) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(file=file, client=client, scheduler=scheduler, workers=workers)
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    "options",
    [
        ["-n", 4],
        ["-n", 6, "--tokenizer", "chars", "--prune", "0,1"],
        ["--no-bos", "--no-eos", "--no-unk"],
        ["--smoothing", "kneser-ney", "--discount", "0.75"],
        ["--smoothing", "jelinek-mercer", "--lambdas", "1/6,1/3,0.5"],
        ["--smoothing", "stupid-backoff"],
    ],
)
def test_the_command_gives_the_same_file(dask, cli, text, tmp_path, options):
    here = cli("train", text, "-o", tmp_path / "here", *options)
    there = cli("train", text, "-o", tmp_path / "there", *options, "--scheduler", dask.file)
    assert there.returncode == 0, there.stderr
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    assert there.stderr.splitlines()[:-1] == here.stderr.splitlines()[:-1]  # the warnings
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "there"]


def test_relative_paths_tuning_and_arpa(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"a.txt": "a b c\nb c\n", "b.txt": "c a\n", "tune.txt": "a b a\n"}.items():
        (tmp_path / name).write_text(content)
    options = {"smoothing": "jelinek-mercer", "tune": "tune.txt"}
    corpus = onegin.read("a.txt", "b.txt")
    here = onegin.train(corpus, output="here.arpa", **options)
    there = onegin.train(corpus, output="there.arpa", client=dask.client, **options)
    assert (tmp_path / "there.arpa").read_text() == (tmp_path / "here.arpa").read_text()
    assert there.score("a c") == here.score("a c")


def test_errors_come_back_as_they_are(dask, tmp_path):
    (tmp_path / "text").write_bytes(b"a\n\xff\n")
    with pytest.raises(onegin.OneginError, match="line 2: not valid UTF-8"):
        onegin.train(tmp_path / "text", client=dask.client, temp_dir=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
    with pytest.raises(onegin.OneginError, match="Save it to files"):
        onegin.train(["a b"], client=dask.client)


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /proc.")
def test_a_folder_that_the_workers_cannot_see(dask, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(onegin.OneginError, match="2 of 2 workers cannot see"):
        onegin.train(text, client=dask.client, temp_dir="/proc/self/cwd")
    assert not list(tmp_path.iterdir())


def test_a_missing_scheduler_file(cli, text, tmp_path):
    done = cli("train", text, "-o", tmp_path / "model", "--scheduler", tmp_path / "none.json")
    assert done.returncode == 1
    assert "no such scheduler file" in done.stderr


@pytest.mark.parametrize("content", ["{}", "[1", '{"address": "tcp://127.0.0.1:port"}'])
def test_a_bad_scheduler_file(tmp_path, content):
    (tmp_path / "file").write_text(content)
    with pytest.raises(onegin.OneginError, match="no Dask scheduler answers"):
        cluster.connect(str(tmp_path / "file")).__enter__()


def test_the_memory_that_a_refusal_names_is_enough(dask, text):
    with pytest.raises(onegin.OneginError, match="100M of memory is too little") as refusal:
        onegin.train(text, client=dask.client, memory="100M")
    memory = re.search(r"Allow (\d+M)", str(refusal.value))[1]
    assert onegin.train(text, client=dask.client, memory=memory).order == 3


def test_a_file_that_the_workers_cannot_see(dask, tmp_path):
    with pytest.raises(onegin.OneginError, match="workers must see it"):
        cluster.run_on(dask.client, onegin.read, [tmp_path / "text"], "Reading")


def wait_for_counts(run, folder):
    while not list(folder.glob(".onegin-*/counts.*")):
        assert not run.done(), run.result()
        time.sleep(0.002)


@loses_a_connection
def test_a_worker_is_killed_in_mid_run(dask, text, tmp_path, monkeypatch):
    """This and the next stay last, since they end the cluster."""
    onegin.train(text, 5, output=tmp_path / "here")
    monkeypatch.setattr(pipeline, "SHARD_TOKENS", 20_000)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(onegin.train, text, 5, output=tmp_path / "there", client=dask.client)
        wait_for_counts(run, tmp_path)
        dask.workers[0].kill()
        assert not run.done()
        run.result()
    assert len(cluster.workers_of(dask.client)) == 1
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "there"]


@loses_a_connection
def test_the_scheduler_is_killed_in_mid_run(dask, text, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "SHARD_TOKENS", 20_000)
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1)
    with cluster.connect(str(dask.file)) as client, ThreadPoolExecutor(1) as pool:
        run = pool.submit(onegin.train, text, 5, output=tmp_path / "model", client=client)
        wait_for_counts(run, tmp_path)
        dask.scheduler.kill()
        with pytest.raises(onegin.OneginError, match="scheduler went away"):
            run.result(60)
    assert not list(tmp_path.iterdir())
