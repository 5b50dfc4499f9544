"""A file that is damaged, or that changes while it is open, never gives a wrong number."""

import gzip
import os
import pickle
import tracemalloc
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
from fastapi import HTTPException

import onegin
from onegin import kenlm
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status
from onegin.explore.shelf import Shelf
from onegin.query.language_model import engine_of
from onegin.storage.container import read_container, write_container
from onegin.text.read.corpus import as_files
from tests.conftest import replaces_a_mapped_file

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
mapped = pytest.mark.usefixtures("always_mapped")

TEXT = builtin_text()[:200]
MODEL = onegin.train(TEXT, 3)
WRITERS = {
    "table": MODEL.save,
    "compact": lambda path: MODEL.save(path, bits=8),
    "index": lambda path: onegin.index(TEXT).save(path),
    "adaptive": lambda path: onegin.adapt(MODEL).save(path),
    "counts": lambda path: onegin.count(TEXT).save(path),
    "kenlm": lambda path: MODEL.save(path, format="kenlm"),
    "arpa": lambda path: MODEL.save(path, format="arpa"),
}
NATIVE = ["table", "compact", "index", "adaptive", "counts"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "live"


def opened(kind, path):
    return onegin.load_counts(path) if kind == "counts" else onegin.load(path)


def zero_the_middle(path):
    content = np.fromfile(path, np.uint8)
    content[len(content) // 2 :][:4096] = 0
    content.tofile(path)


def written(kind, path):
    WRITERS[kind](path)
    os.utime(path, (0, 0))  # Two writes can fall within one tick of the file system's clock.
    return path


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", NATIVE)
def test_a_small_damaged_file_does_not_open(path, kind, compress):
    zero_the_middle(written(kind, path))
    path.write_bytes(compress(path.read_bytes()))
    with pytest.raises(onegin.OneginError, match="checksum does not match"):
        opened(kind, path)


@mapped
@pytest.mark.parametrize(
    "job",
    [
        lambda model, path: model.evaluate(TEXT),
        lambda model, path: next(engine_of(model).scored(as_files(path.with_name("text")))),
        lambda model, path: [model.evaluate(["the cat"]) for _ in range(100)],
        lambda model, path: onegin.filter_documents(model, TEXT, path.with_name("out.jsonl")),
        lambda model, path: onegin.mix([model, MODEL]),
        lambda model, path: pickle.dumps(model),
        lambda model, path: Shelf([(str(path), model)]),
    ],
)
def test_a_large_damaged_file_stops_a_job_that_reads_all_over_it(path, job):
    zero_the_middle(written("table", path))
    path.with_name("text").write_text("\n".join(TEXT), encoding="utf-8")
    model = onegin.load(path)
    assert model.evaluate(["a"]).sentences == 1  # A short text does not wait for the checksum.
    for _ in range(2):
        with pytest.raises(onegin.OneginError, match="checksum does not match"):
            job(model, path)


@mapped
def test_kenlms_module_verifies_a_large_file(path):
    zero_the_middle(written("table", path))
    with pytest.raises(OSError, match="checksum does not match"):
        kenlm.Model(path)


@pytest.mark.parametrize("kind", ["table", "compact", "index", "adaptive", "kenlm"])
def test_a_small_model_outlives_its_file(path, kind):
    model = onegin.load(written(kind, path))
    expected = model.evaluate(TEXT)
    path.write_bytes(b"")
    assert model.evaluate(TEXT) == expected


@mapped
@replaces_a_mapped_file
@pytest.mark.parametrize("change", [zero_the_middle, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize("kind", ["table", "kenlm"])
def test_a_mapped_model_notices_that_its_file_was_written_over(path, kind, change):
    model = onegin.load(written(kind, path))
    shelf = Shelf([(str(path), model)])
    change(path)
    for use in (model.evaluate, model.score_many, lambda text: pickle.dumps(model)):
        with pytest.raises(onegin.OneginError, match="has changed"):
            use(["a"])
    with pytest.raises(HTTPException, match="has changed"), shelf.using(None):
        pass


@mapped
@replaces_a_mapped_file
def test_mapped_counts_notice_it_too(path):
    counts = onegin.load_counts(written("counts", path))
    onegin.train(counts)
    zero_the_middle(path)
    with pytest.raises(onegin.OneginError, match="has changed"):
        onegin.train(counts)


@mapped
@replaces_a_mapped_file
@pytest.mark.parametrize("kind", ["table", "kenlm"])
def test_a_mapped_model_and_its_pickle_outlive_the_name(path, kind):
    model = onegin.load(written(kind, path))
    expected, pickled = model.evaluate(TEXT), pickle.dumps(model)
    by_path = ForkingPickler.dumps(model)
    assert len(by_path) < 1000
    assert pickle.loads(by_path).evaluate(TEXT) == expected
    onegin.train(["another model"]).save(path)
    assert model.evaluate(TEXT) == expected
    with pytest.raises(onegin.OneginError, match="has changed"):
        pickle.loads(by_path)
    path.unlink()
    assert model.evaluate(TEXT) == pickle.loads(pickled).evaluate(TEXT) == expected


def test_a_compact_model_keeps_its_kind(path):
    model = pickle.loads(pickle.dumps(onegin.load(written("compact", path))))
    pickle.loads(pickle.dumps(onegin.adapt(model))).save(path)
    assert onegin.load(path).info()["bits"] == 8


@pytest.mark.parametrize("kind", ["table", "counts", "kenlm"])
def test_a_small_file_holds_no_descriptor(path, kind):
    resource = pytest.importorskip("resource")
    written(kind, path)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        held = [opened(kind, path) for _ in range(250)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert held[-1].order == 3


@pytest.mark.parametrize("kind", NATIVE)
def test_every_kind_checks_its_structure(path, kind, capsys):
    stored = read_container("m", np.fromfile(written(kind, path), np.uint8))
    assert not exit_status(["info", "--verify", str(path)])
    if kind == "index":
        names = ["text", "positions", "buckets", "overlaps", "tallies", "starts"]
    else:
        names = ["1.children", "2.records" if kind == "compact" else "2.word"]
    for name in [*names, "vocab.offsets"]:
        arrays = stored.arrays | {name: stored.arrays[name][::-1].copy()}
        write_container(forged := path.with_name(name), stored.kind, stored.settings, arrays)
        assert exit_status(["info", "--verify", str(forged)]), name
        assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["table", "counts", "kenlm", "arpa"])
def test_reading_stops_soon_after_the_end_of_a_compressed_file(path, kind):
    content, padded = written(kind, path).read_bytes(), path.with_name("padded")
    padded.write_bytes(gzip.compress(content) + gzip.compress(bytes(1 << 23)) * 256)
    tracemalloc.start()
    try:
        with pytest.raises(onegin.OneginError, match=r"goes on past|over the limit"):
            opened(kind, padded)
        assert tracemalloc.get_traced_memory()[1] < 2e8
    finally:
        tracemalloc.stop()
