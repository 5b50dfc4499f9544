"""What a model or counts may replace, and the format that a name means."""

import gzip
from pathlib import Path

import pytest

import onegin
from onegin.cli.program import exit_status
from onegin.errors import OptionError
from onegin.training import trainer
from tests.conftest import replaces_a_mapped_file

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
TEXT = "the cat sat\nthe dog sat down\na cat ran\n"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "notes", "notes.onegin"):
        Path(name).write_text(TEXT)
    onegin.train("a.txt").save("m")
    onegin.count("a.txt", 4).save("c")


def snapshot():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "write",
    [
        lambda: onegin.train([Path("a.txt")], output="a.txt"),
        lambda: onegin.train(["a b"], vocab="notes", output="notes"),
        lambda: onegin.train(onegin.load_counts("c"), output="c"),
        lambda: onegin.train("c").save("c"),
        lambda: onegin.load("m").save("m", bits=4),
        lambda: onegin.load("m").save("m", format="arpa"),
        lambda: onegin.load("m", tokenizer="chars").save("m"),
        lambda: onegin.load("m").prune(size=12).save("m"),
        lambda: onegin.mix(["m", "m"]).save("m"),
        lambda: onegin.adapt("m").save("m"),
        lambda: onegin.count("c", 2).save("c"),
        lambda: onegin.count(onegin.load_counts("c"), 2).save("c"),
        lambda: onegin.filter_documents(onegin.load("m"), "a.txt", "m"),
    ],
)
def test_an_input_is_never_replaced(write):
    before = snapshot()
    with pytest.raises(OptionError, match="both an input and the output"):
        write()
    assert snapshot() == before


def test_an_open_file_is_an_input():
    with Path("a.txt").open() as lines, pytest.raises(OptionError, match="both an input"):
        onegin.filter_documents(onegin.load("m"), lines, "a.txt")


@pytest.mark.usefixtures("always_mapped")
def test_large_counts_are_let_go_before_they_are_brought_up_to_date():
    """Windows could not replace them while they were mapped."""
    Path("new").write_text("green tea\n")
    onegin.count(["green tea"], 2).save("all")
    assert exit_status(["count", "all", "new", "-o", "all"]) == 0
    assert onegin.load_counts("all")["green tea"] == 2


def test_a_lossless_update_may_be_in_place():
    before = Path("m").read_bytes()
    onegin.load("m").save("m")
    assert Path("m").read_bytes() == before
    onegin.count(onegin.read("c", "a.txt")).save("c")
    assert onegin.load_counts("c")["the cat"] == 2


@pytest.mark.parametrize(
    "command",
    [
        "train -o a.txt notes",
        "train a.txt -o notes.onegin",
        "count notes -o a.txt",
        "index a.txt -o notes",
        "convert m notes --format arpa",
        "mix m m -o notes",
        "prune m --size 12 -o notes",
        "adapt m -o notes",
        "demo --save-text notes",
        "demo --save-text m",
    ],
)
def test_other_files_are_kept(command, capsys):
    before = snapshot()
    assert exit_status(command.split()) == 2
    assert "so it is kept" in capsys.readouterr().err
    assert snapshot() == before


@pytest.mark.parametrize("name", ["old.onegin", "old.arpa", "old.arpa.gz", "old.klm"])
@pytest.mark.parametrize(
    "damage",
    [lambda old: old, lambda _: b"", lambda old: old[:50], lambda old: bytes(99) + old[99:]],
)
def test_an_old_model_is_replaced_however_damaged(name, damage):
    onegin.load("m").save(name)
    Path(name).write_bytes(damage(Path(name).read_bytes()))
    onegin.train("a.txt", 2, output=name)
    assert onegin.load(name).order == 2


@pytest.mark.parametrize(
    "command", ["demo --save-text own.txt", "count a.txt -n 1 -o own.txt", "build_binary m notes"]
)
def test_a_command_can_be_run_again(command):
    assert [exit_status(command.split()) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("first", ["a.txt", "c"])
def test_counts_in_their_own_folder_are_not_added_again(first):
    Path("d").mkdir()
    Path(first).rename(f"d/{first}")
    statuses = [exit_status(["count", "d", "-o", "d/all.counts"]) for _ in range(2)]
    assert statuses[0] == 0 != statuses[1]
    assert onegin.load_counts("d/all.counts").info()["sentences"] == 3


def test_a_name_chooses_the_format():
    model = onegin.load("m")
    model.save("x.lm.gz")
    assert b"\\data\\" in gzip.decompress(Path("x.lm.gz").read_bytes())
    for name in ("x.klm", "x.binary"):
        model.save(name)
        assert Path(name).read_bytes().startswith(b"mmap lm")
    model.save("x.json", format="onegin")
    assert onegin.load("x.json").order == 3


def test_a_name_that_promises_another_format_is_refused():
    refused = [
        (onegin.load("m"), "x.json x.txt x.csv.gz"),
        (onegin.load_counts("c"), "x.json x.arpa x.klm x.csv"),
        (onegin.index("a.txt"), "x.json x.lm x.binary"),
        (onegin.adapt("m"), "x.json x.arpa x.klm"),
    ]
    for saved, names in refused:
        for name in names.split():
            with pytest.raises(OptionError, match="End the name in"):
                saved.save(name)


@pytest.mark.parametrize("spills", [False, pytest.param(True, marks=replaces_a_mapped_file)])
def test_training_returns_its_own_model_when_another_takes_its_file(monkeypatch, spills):
    def overtaken(path, **options):
        Path("m").replace(path)
        return onegin.load(path, **options)

    monkeypatch.setattr(trainer, "load", overtaken)
    if spills:
        monkeypatch.setattr("onegin.training.within_budget.MAX_TOKENS", 1)
    assert "tea" in onegin.train(["green tea", "black tea"], 2, output="shared").vocab


@pytest.mark.parametrize("spills", [False, True])
def test_training_again_replaces_a_small_model_that_is_still_in_use(monkeypatch, spills):
    """A notebook's cell does this when it is run again. On Windows, a mapping would forbid it."""
    if spills:
        monkeypatch.setattr("onegin.training.within_budget.MAX_TOKENS", 1)
    first = onegin.train(["green tea"], 2, output="again")
    onegin.train(["black coffee"], 2, output="again")
    assert "tea" in first.vocab
    assert "coffee" in onegin.load("again").vocab


def test_counts_for_a_spreadsheet_hold_no_formula_and_read_back_the_same():
    counts = onegin.count(['=cmd|x @a "=b -5 +c - d'], 2)
    for name in ("c.tsv", "c.txt"):
        counts.save(name)
        assert onegin.load_counts(name) == counts
    lines = Path("c.tsv").read_text().splitlines()
    assert {" =cmd|x\t1", " @a\t1", ' "=b\t1', " -5 +c\t1", "-5\t1", "-\t1"} <= set(lines)
    assert "=cmd|x\t1" in Path("c.txt").read_text().splitlines()


def test_an_index_names_files_within_their_common_folder(tmp_path):
    for name in ("clients/a/x.txt", "clients/b/x.txt"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text("tea\n")
    found = onegin.index(tmp_path / "clients").find("tea")
    assert [passage.source for passage in found] == ["a/x.txt", "b/x.txt"]
