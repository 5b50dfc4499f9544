import csv
import io
import json

import pytest

import onegin
from onegin.errors import InputError, OneginWarning
from onegin.text.read import documents, input_file, lines
from onegin.text.read.corpus import as_files, read

TEXTS = ['He said "no"; then, left.', "two\r\nlines\n", None, '"Go," he said', "a\u2028b\tc"]
SENTENCES = [TEXTS[0], "two", "lines", "", *TEXTS[3:]]


@pytest.fixture
def corpus(tmp_path):
    def save(name, text, field="text", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read(tmp_path / name, field=field, keep_empty=True, **options)

    return save


def places(corpus):
    """The line of each sentence, and the sentences that open documents."""
    numbers, openings = [], []
    for block in as_files(corpus).blocks():
        openings += [len(numbers) + index for index in block.documents]
        numbers += block.lines.tolist()
    return numbers, openings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [16, 1 << 20])
def test_json_lines(corpus, monkeypatch, size):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    rows = [json.dumps({"id": 1, "text": text}, ensure_ascii=False) for text in TEXTS]
    source = corpus("a", "\ufeff" + "\r\n \r\n".join(rows))
    assert list(source) == SENTENCES
    assert places(source) == ([1, 3, 3, 5, 7, 9], [0, 1, 3, 4, 5])


@pytest.mark.parametrize("size", [16, 1 << 20])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tables(corpus, monkeypatch, size, delimiter, quoting):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    table = io.StringIO()
    writer = csv.writer(table, delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "text"), *enumerate(TEXTS)])
    source = corpus("a.csv", table.getvalue() + "\n")
    assert list(source) == SENTENCES
    assert places(source) == ([2, 3, 3, 6, 7, 8], [0, 1, 3, 4, 5])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id\ttext\n1\t"Go," he said\n2\t5" nails\n', ['"Go," he said', '5" nails']),
        ('text\nwell, yes\n"no, never"\n', ["well, yes", "no, never"]),
        ("sep=;\nid;text\n1;a,b\n", ["a,b"]),
        ('id, text\n1, "a, b"\n2\n3,c,,\n', ["a, b", "", "c"]),
        ("ID;Text\n1;a\n", ["a"]),
        ("Text,text\na,b\n", ["b"]),
        ("id,text\n", []),
        ('id\ttext\n1\t"Hello, he\n2\tfoo\n3\tthe end"\n', ['"Hello, he', "foo", 'the end"']),
        ('id\ttext\n1\t"two\nlines"\n2\t"open\n', ["two", "lines", '"open']),
        ('Sales, 5" nails\n\nid;text\n1;a\n;\n\n2;b\n', ["a", "b"]),
        ("Text,,\n,,\n,id,TEXT\n,1,a\n", ["a"]),
        ("\n\nText\nid,text\n1,a\nid,text\n2,b\n", ["a", "b"]),
        ('"first\nname",text\n1,a\n', ["a"]),
        (
            'text\na\tb\n"Go," he said\n\n"c\nd"\n"open\n',
            ["a\tb", '"Go," he said', "c", "d", '"open'],
        ),
    ],
)
@pytest.mark.parametrize("size", [5, 1 << 20])
def test_tables_as_people_write_them(corpus, monkeypatch, text, expected, size):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    assert list(corpus("a.csv", text)) == expected


def test_huge_fields(corpus, monkeypatch):
    text = "word, " * 600_000
    assert list(corpus("a.csv", f'id,text\n1,"{text}"\n')) == [text]
    assert list(corpus("a.jsonl", json.dumps({"text": text}))) == [text]
    with pytest.raises(InputError, match=r"JSON Lines.*'text'"):
        list(corpus("a.jsonl", json.dumps({"text": text}), field=None))
    monkeypatch.setattr(input_file, "RECORD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="line 3: this record is over the limit of 1 MB"):
        list(corpus("a.csv", 'id,text\n1,a\n2,"' + "word\n" * 800_000))


def test_sentences_stay_inside_their_record(corpus):
    text = '{"text": "Dr. No\\nleft. We ran"}\n{"text": ""}\n{"text": "Home."}'
    source = corpus("a", text, split="sentences")
    assert list(source) == ["Dr. No left.", "We ran", "", "Home."]
    assert places(source) == ([1, 1, 2, 3], [0, 2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "a"}\n{"id": 1, "body": "b"}', "line 2.*no field 'text'.*'id', 'body'"),
        ('{"text": "a"}\n{"text": "b', "line 2: not valid JSON"),
        ('{"text": ' + "[" * 100_000, "record 1: not valid JSON"),
        ('{"text": "a"}\n[1]', "line 2.*not a JSON object"),
        ('{"text": [1]}', "line 1.*not text"),
        ('{"text": "\\ud83d"}', "line 1.*surrogate.*--errors replace"),
        ('{"text": "a"}\n{"id": 1}', "line 2.*--skip-bad"),
        ("label,body\nham,a\ntext,b\n", "no column is named 'text'"),
        ("id;body\n1;a\n", "no column is named 'text'.*'id', 'body'"),
        ("text,text\n", "more than one column"),
        ("id,text\n1,well, yes\n", "line 2: this row has 3 cells"),
        ('id,text\n1,"open\n2,b\n', "line 2: a quoted cell"),
        ('id\ttext\n1\t"open\nand on\n', "line 2: a quoted cell"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_records(corpus, text, message):
    with pytest.raises(InputError, match=message):
        list(corpus("a", text))


def test_a_json_lines_name_is_believed(corpus):
    with pytest.raises(InputError, match="line 1: not valid JSON"):
        list(corpus("a.jsonl", '# Exported\n{"text": "a"}'))


def test_lone_surrogates_can_be_replaced(corpus):
    assert list(corpus("a", '{"text": "a\\ud83d"}', errors="replace")) == ["a?"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a", '\n{"id": 1, "text": "a"}\n'), ("a.CSV", "id;text\n"), ("a.tsv.gz", "id\ttext\n")],
)
def test_records_need_a_field(corpus, name, text):
    with pytest.raises(InputError, match=r"--field.*'id', 'text'"):
        list(corpus(name, text, field=None))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "text\na b\n"),
        ("a", "id,body\n1,a b\n2,c\n"),
        ("a", "text\tlabel\na b\tham\nc\tspam\n"),
    ],
)
def test_a_table_is_not_learned_as_prose(corpus, name, text):
    with pytest.raises(InputError, match=r"this is a table.*--field"):
        list(corpus(name, text, field=None))
    with pytest.raises(InputError, match="this is a table"):
        onegin.train(["a b"], 1, smoothing="mle").score_many(corpus(name, text, field=None))
    assert list(corpus("a", text, field=None, split="lines")) == text.splitlines()


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("ham\ta, b\nspam\tc, d\n", 2, ["a, b", "c, d"]),
        ('1,"a; b"\n2,c\n', 2, ["a; b", "c"]),
        ("a, b\nc\nd\n", 1, ["a, b", "c", "d"]),
        ("a, b;1\nc, d;2\n", 1, ["a, b", "c, d"]),
        (",0,1\n0,a,b\n", 1, ["b"]),
        ("id,2024\n1,a\n", 2024, ["a"]),
        ("1\tdeu\tJa\n2\tdeu\tNein\n3\tdeu\tDoch\n", "3", ["Ja", "Nein", "Doch"]),
        ("item,1,2\nx,a,b\n", "2", ["b"]),
        ('id,"Review\r\ntext"\n1,a\n', "review text", ["a"]),
    ],
)
def test_columns_by_number_or_by_a_broken_name(corpus, text, field, expected):
    assert list(corpus("a", text, field=field)) == expected


def test_a_number_in_a_string_serves_for_by(corpus):
    table = "user,page\nann,a\nbob,b\nann,c\n"
    assert list(corpus("a", table, field="page", by="1")) == [["a", "c"], ["b"]]


@pytest.mark.parametrize("field", [3, "3"])
def test_one_who_gave_a_number_is_not_told_to_give_one(corpus, field):
    with pytest.raises(InputError, match=r"no column 3\..* 'ann a 300'.* with tabs") as caught:
        list(corpus("a", "ann a 300\nann b 400\n", field=field))
    assert "--field 1" not in str(caught.value)


def test_bad_records_can_be_skipped_and_are_counted(corpus):
    text = '{"text": "a"}\n{"id": 1}\n{"text": "b"}\n{"te'
    with pytest.warns(OneginWarning, match="skipped 2 of 4 records.*line 2"):
        assert list(corpus("a", text, skip_bad=True)) == ["a", "b"]
    with pytest.raises(InputError, match="every record is bad"):
        list(corpus("a", text, field="body", skip_bad=True))


@pytest.mark.parametrize("size", [4, 1 << 20])
def test_a_record_or_a_file_can_be_one_sequence(corpus, monkeypatch, size):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    text = '{"text": "a\\r\\nb\\n"}\n{"text": "c"}'
    assert list(corpus("a", text, split="documents")) == ["a b", "c"]
    text = "\none two three\r\n\r\n\r\nfour\nfive six"
    assert list(corpus("a", text, None, split="documents")) == ["one two three four five six"]


@pytest.mark.filterwarnings("ignore")
def test_each_record_has_one_score(corpus, cli, tmp_path):
    model = onegin.train(["a b", "b c"], 2, smoothing="witten-bell", output=tmp_path / "m")
    source = corpus("a.csv", 'id,text\n1,"a b\nb"\n2,\n3,c\n')
    expected = [model.score("a b") + model.score("b"), model.score(""), model.score("c")]
    assert model.score_many(source).tolist() == pytest.approx(expected)
    arguments = ("score", tmp_path / "m", tmp_path / "a.csv", "--field", "text")
    assert cli(*arguments).stdout.split() == [f"{score:.6f}" for score in expected]
    rows = cli(*arguments, "--json").stdout.splitlines()
    assert [json.loads(row)["tokens"] for row in rows] == [5, 1, 2]


def test_a_record_has_a_limit_on_its_lines(corpus, monkeypatch):
    monkeypatch.setattr(documents, "RECORD_LINES", 10)
    with pytest.raises(InputError, match=r"line 2: .* limit of 10 lines"):
        list(corpus("a", '{"text": "a long line of text"}\n' + json.dumps({"text": "\n" * 12})))
