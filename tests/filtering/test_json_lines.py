"""The kernel that finds a record's text agrees with the json module."""

import json
import random

from onegin.filtering._json_lines import field_texts

RECORDS = [
    r'{"id":-1.5e+3,"text":"a \"b\" \\ \/\b\f\n\r\t é \u0000\u007f\u0080\u07FF\u0800\uffff"}',
    r' { "in" : { "text" : [ 0 , true , {} , [] , "\\" ] } , "t\u0065xt" : "\ud83d\ude00" } ',
    r'{"text": "old", "x": [null, false, 10E2, 0.25], "ad": "", "text": "\udbff\udfff"}',
    '{"text":\t"", "raw": "\t\0"}',
]
PIECES = [*'{}[]",:\\ \t\0-+.eE019adfgu', "", "", "true", "d800", "NaN", "é"]


def texts(lines):
    return field_texts("\n".join([*lines, ""]).encode(), len(lines), b"text", [b"add", b"a"])


def expected(line):
    try:
        record = json.loads(line, strict=False)
        return record["text"].encode() if record.keys().isdisjoint(["add", "a"]) else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def test_ordinary_records_are_taken():
    assert None not in texts(RECORDS)
    assert texts(RECORDS) == list(map(expected, RECORDS))


def test_mutated_records_are_read_rightly_or_passed_on():
    rng, lines = random.Random(0), []
    for _ in range(30_000):
        line = rng.choice(RECORDS)
        for _ in range(rng.randint(1, 2)):
            at = rng.randint(0, len(line))
            line = line[:at] + rng.choice(PIECES) + line[at + rng.choice([0, 1, 1, 2, 99]) :]
        lines.append(line)
    pairs = zip(lines, texts(lines), strict=True)
    taken = [(line, text) for line, text in pairs if text is not None]
    assert 3000 < len(taken) < 20_000
    assert [line for line, text in taken if text != expected(line)] == []


def test_deep_nesting_is_passed_on():
    assert texts(['{"text": "", "x": ' + "[" * 10**6 + "]" * 10**6 + "}"]) == [None]
