import csv
import io
import json

import pytest
import xlsxwriter

import onegin
from onegin.errors import InputError
from onegin.stimuli.annotating import write_surprisal
from onegin.text.read.corpus import as_files

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.fixture(scope="module")
def model():
    """After "the", either noun takes 1 bit, and nothing else is in doubt."""
    return onegin.train(["the café shut", "the dog sat"], 2, smoothing="mle")


def written(model, folder, content, name="in.csv", **options):
    (folder / name).write_bytes(content)
    table, output = onegin.read(folder / name, **options), folder / f"out-{name}"
    write_surprisal(model, as_files(table), str(output), bos=True, prefix="")
    return output.read_bytes()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("above", [[], ["sep=;"], ["Study 1;;", ";;"]])
@pytest.mark.parametrize(
    ("mark", "codec", "named"),
    [
        ("", "utf-8", "utf-8"),
        ("\ufeff", "utf-8", "utf-8"),
        ("\ufeff", "utf-16-le", "utf-8"),
        ("\ufeff", "utf-16-be", "utf-16"),
        ("", "cp1252", "cp1252"),
    ],
)
def test_a_table_comes_back_as_it_was_saved(model, tmp_path, mark, codec, named, above, end):
    rows = {
        "Item;Word;rt": "surprisal;entropy;oov",
        "1;the;0,5": "0,0;0,0;0",
        '2;"the dog";1': "1,0;0,0;0",
        "1;café;2,25": "1,0;1,0;0",
        "2;;3": "0,0;;0",
    }

    def saved(lines):
        return (mark + end.join([*above, *lines, ""])).encode(codec)

    output = written(model, tmp_path, saved(rows), field="word", by="item", encoding=named)
    assert output == saved(f"{row};{added}" for row, added in rows.items())


@pytest.mark.parametrize(
    ("delimiter", "number", "expected"),
    [
        (";", "7", "1,0"),
        (";", "7.5", "1.0"),
        (";", "1.234", "1,0"),
        ("\t", "7", "1.0"),
        ("\t", "0,125", "1,0"),
        (",", '"7,5"', "1,0"),
        (",", '"1,234"', "1.0"),
    ],
)
def test_the_decimal_mark_is_the_table_s_own(model, tmp_path, delimiter, number, expected):
    content = f"word{delimiter}rt\nthe dog{delimiter}{number}\n".encode()
    output = written(model, tmp_path, content, field="word").decode()
    assert next(csv.DictReader(io.StringIO(output), delimiter=delimiter))["surprisal"] == expected


def test_records_gain_fields(model, tmp_path):
    content = b'{"item": 1, "word": "the"}\n{"item": 1, "word": "dog"}\n'
    output = written(model, tmp_path, content, "in.jsonl", field="word", by="item")
    last = json.loads(output.splitlines()[-1])
    assert last == {"item": 1, "word": "dog", "surprisal": 1, "entropy": 1, "oov": 0}


def test_plain_text_is_refused(model, tmp_path):
    with pytest.raises(onegin.OneginError, match="--field"):
        written(model, tmp_path, b"the\ndog\n", "in.txt")


def test_the_command(model, cli, tmp_path):
    model.save(tmp_path / "model")
    arguments = ("surprisal", tmp_path / "model", "-", "--field", 2, "--by", 1)
    result = cli(*arguments, input="a,the\na,dog\n")
    assert result.stdout == "a,the,0.0,0.0,0\na,dog,1.0,1.0,0\n"


@pytest.mark.parametrize(
    ("by", "fault"),
    [
        ("item", "sheet 'Key': there is no column 'item'"),
        (None, "sheet 'Key': its columns differ from those of .*sheet 'Data'"),
    ],
)
def test_a_sheet_that_is_in_the_way_is_named_and_can_be_hidden(model, tmp_path, by, fault):
    def workbook(*, hides_key):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as book:
            data, key = book.add_worksheet("Data"), book.add_worksheet("Key")
            data.write_row(0, 0, ["item", "word"])
            data.write_row(1, 0, [1, "the"])
            key.write_row(0, 0, ["word", "what the participant saw"])
            key.write_row(1, 0, ["rt", "the reading time"])
            if hides_key:
                key.hide()
        return content.getvalue()

    with pytest.raises(InputError, match=f"{fault}.*hide it"):
        written(model, tmp_path, workbook(hides_key=False), "in.xlsx", field="word", by=by)
    written(model, tmp_path, workbook(hides_key=True), "in.xlsx", field="word", by=by)
    assert list(onegin.read(tmp_path / "out-in.xlsx", field="word")) == ["the"]
