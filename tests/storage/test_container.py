import contextlib
import faulthandler
import random

import numpy as np
import pytest
import safetensors.numpy

import onegin
from onegin.cli.demo import builtin_text
from onegin.query.language_model import engine_of
from onegin.storage.container import read_container

pytestmark = [
    pytest.mark.filterwarnings("ignore::onegin.OneginWarning"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),  # NumPy, on a damaged file's numbers
]

TEXT = builtin_text()[:60]
ARRAYS = ["vocab.slots", "vocab.offsets", "vocab.text", "3.word", "3.prob"]
ARRAYS += [f"{k}.{name}" for k in (1, 2) for name in ("word", "prob", "backoff", "children")]
ARRAYS += [f"short.{name}" for name in ("node", "total", "offsets", "extra", "word")]
QUERIES = [
    lambda model: model.score(TEXT[0] + " unheard-of-before"),
    lambda model: model.evaluate(TEXT),
    lambda model: model.prob("the", "of"),
    lambda model: model.distribution("of the"),
    lambda model: model.predict("of the"),
    lambda model: model.predict("of", prefix="t"),
    lambda model: model.explain(TEXT[1]),
    lambda model: model.complete("The", max_tokens=5),
    lambda model: model.generate_many(3, seed=1, max_tokens=10),
    lambda model: model.generate(seed=1, max_tokens=10, top_k=5),
    lambda model: model.generate(seed=1, max_tokens=10, top_p=0.9),
    lambda model: model.generate(max_tokens=10, temperature=0),
    lambda model: [list(model.ngrams(order)) for order in (1, 2, 3)],
    lambda model: (list(model.vocab), model.info()),
]


@pytest.fixture
def path(tmp_path):
    onegin.train(TEXT, 3).save(tmp_path / "m")
    return tmp_path / "m"


@pytest.fixture
def _watchdog():
    """A kernel that hangs takes no signal, so end the process instead."""
    faulthandler.dump_traceback_later(300, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


def ask_everything(model):
    for query in QUERIES:
        with contextlib.suppress(onegin.OneginError):
            query(model)


def test_the_safetensors_library_reads_it(path):
    arrays = safetensors.numpy.load_file(path)
    assert set(arrays) == {*ARRAYS, "tokenizer"}
    assert arrays["2.prob"].tolist() == [prob for _, prob, _ in onegin.load(path).ngrams(2)]


@pytest.mark.usefixtures("_watchdog", "always_mapped")
@pytest.mark.parametrize("name", ARRAYS)
def test_a_damaged_array_breaks_no_query_and_fails_the_checksum(path, name):
    chance = np.random.default_rng(1)
    harms = [
        lambda raw: 0,
        lambda raw: 255,
        lambda raw: 127,
        lambda raw: chance.integers(256, size=len(raw)),
        lambda raw: np.where(chance.random(len(raw)) < 0.05, raw ^ 0x81, raw),
        lambda raw: np.roll(raw, len(raw) // 8 * 4),
    ]
    for number, harm in enumerate(harms):
        content = np.fromfile(path, np.uint8)
        raw = read_container("m", content).arrays[name].view(np.uint8)
        sound = raw.copy()
        raw[:] = harm(raw)
        if np.array_equal(raw, sound):  # A harm may leave a tiny array as it was.
            raw[0] ^= 1
        content.tofile(damaged := path.with_name(f"damaged{number}"))
        model = onegin.load(damaged)
        ask_everything(model)
        for format in ("onegin", "arpa"):
            with pytest.raises(onegin.OneginError, match="checksum does not match"):
                model.save(path.with_name("copy"), format=format)


@pytest.mark.usefixtures("_watchdog", "always_mapped")
def test_a_damaged_header_is_noticed(path):
    whole, chance = path.read_bytes(), random.Random(1)

    def use(damaged):
        model = onegin.load(damaged)
        ask_everything(model)
        engine_of(model).source.container.verify()

    for place in chance.sample(range(8 + int.from_bytes(whole[:8], "little")), 300):
        content = bytearray(whole)
        content[place] ^= 1 << chance.randrange(8)
        (damaged := path.with_name(f"damaged{place}")).write_bytes(content)
        with pytest.raises(onegin.OneginError, match=damaged.name):
            use(damaged)


@pytest.mark.parametrize("size", [64, 500, 5000, -1])
def test_a_cut_off_file_is_refused(path, size):
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(onegin.OneginError, match="cut off"):
        onegin.load(path)


@pytest.mark.parametrize(
    ("old", "new"), [(b'"version":"2"', b'"version":"3"'), (b'"kind":"table"', b'"kind":"novel"')]
)
@pytest.mark.usefixtures("always_mapped")
def test_a_newer_file_asks_for_an_upgrade(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(onegin.OneginError, match="Upgrade Onegin"):
        onegin.load(path)
