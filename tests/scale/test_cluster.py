"""Training on a real scheduler and two worker processes, on loopback."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import onegin
from onegin.scale import cluster, pipeline

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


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
            yield SimpleNamespace(file=file, client=client, workers=workers)
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    "options", [["-n", 4], ["-n", 6, "--tokenizer", "chars", "--prune", "0,1"]]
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


def test_a_worker_is_killed_in_mid_run(dask, text, tmp_path, monkeypatch):
    """This stays last, since it leaves one worker."""
    onegin.train(text, 5, output=tmp_path / "here")
    monkeypatch.setattr(pipeline, "SHARD_TOKENS", 20_000)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(onegin.train, text, 5, output=tmp_path / "there", client=dask.client)
        while not list(tmp_path.glob(".onegin-*/counts.*")):
            assert not run.done(), run.result()
            time.sleep(0.002)
        dask.workers[0].kill()
        assert not run.done()
        run.result()
    assert len(cluster.workers_of(dask.client)) == 1
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "there"]
