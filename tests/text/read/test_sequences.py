import json

import pytest
import xlsxwriter

import onegin
from onegin.query.explanation import explain_corpus
from onegin.query.language_model import engine_of
from onegin.text.read.corpus import as_files

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

NAMES = ["user", "day", "page", "code"]
ROWS = [[7, "mon", "home", 1], [8, "mon", "my cart", 20], [7, "tue", "pay", 3], [8, "mon", "", 1]]
BY_USER = [["home", "pay"], ["my cart"]]


def save(path, rows=ROWS):
    records = [dict(zip(NAMES, row, strict=True)) for row in rows]
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [NAMES, *rows]))
    elif path.suffix == ".json":
        path.write_text(json.dumps(records))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([NAMES, *rows]):
                sheet.write_row(number, 0, row)
    else:
        table = pytest.importorskip("pyarrow").Table.from_pylist(records)
        pytest.importorskip("pyarrow.parquet").write_table(table, path)
    return path


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "xlsx", "parquet"])
def test_rows_that_share_a_value_are_one_sequence(tmp_path, suffix):
    path = save(tmp_path / f"log.{suffix}")
    assert list(onegin.read(path, field="page", by="user")) == BY_USER
    assert list(onegin.read(path, field="code", by=["user", "day"])) == [["1"], ["20", "1"], ["3"]]
    with pytest.raises(onegin.OneginError, match=r"'visitor'.*--by"):
        list(onegin.read(path, field="page", by="visitor"))


def test_a_sequence_goes_on_in_the_next_file(tmp_path):
    paths = save(tmp_path / "a.csv", ROWS[:1]), save(tmp_path / "b.jsonl", ROWS[1:])
    assert list(onegin.read(*paths, field="page", by="user")) == BY_USER


def test_sequences_are_trained_on_and_scored_as_lists_of_tokens(tmp_path):
    log = onegin.read(save(tmp_path / "log.csv"), field="page", by="user")
    model, expected = onegin.train(log, 2), onegin.train(BY_USER, 2)
    assert model.score_many(log).tolist() == expected.score_many(BY_USER).tolist()
    explained = explain_corpus(engine_of(model), as_files(log), bos=True, eos=False)
    tokens = {line: [each.token for each in scores] for _, line, scores in explained}
    assert tokens == {2: BY_USER[0], 3: BY_USER[1]}
    verdicts = onegin.classify({"log": model, "other": onegin.train(["x y"], 2)}, log)
    assert [verdict.label for verdict in verdicts] == ["log", "log"]


def test_a_row_with_no_key_is_refused(tmp_path):
    path = save(tmp_path / "log.csv", [ROWS[0], ["", "mon", "pay", 2]])
    with pytest.raises(onegin.OneginError, match="line 3: this row has nothing under 'user'"):
        list(onegin.read(path, field="page", by="user"))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"by": "user"}, "--field"),
        ({"by": "user", "field": "page", "split": "lines"}, "--split"),
        ({"by": 0, "field": "page"}, "number from 1"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, options, advice):
    with pytest.raises(onegin.OneginError, match=advice):
        onegin.read(save(tmp_path / "log.csv"), **options)


def test_sequences_cannot_be_filtered(tmp_path):
    log = onegin.read(save(tmp_path / "log.csv"), field="page", by="user")
    with pytest.raises(onegin.OneginError, match="Leave out --by"):
        onegin.filter_documents(onegin.train(log, 2), log, tmp_path / "kept.csv")
