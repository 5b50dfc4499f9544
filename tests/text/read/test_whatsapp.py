"""Of a WhatsApp export, `onegin.author` keeps only what people typed."""

import zipfile

import pytest

import onegin

STAMP = "1/31/23, 9:56\u202fPM - "


def kept(corpus):
    return [passage.text for passage in onegin.author(corpus).find("<s>", None)]


@pytest.mark.parametrize(
    "stamp",
    [
        STAMP,
        "[31.01.23, 21:56:01] ",
        "31/01/2023 à 21:56 - ",
        "[31.1.2023 klo 21.56.01] ",
        "2023-01-31, 9:56 p.m. - ",
        "31/1/2023 9:56 p.\xa0m. - ",
        "2023. 1. 31. 오후 9:56 - ",
        "[2023/1/31 晚上9:56:01] ",
        "٣١\u200f/١\u200f/٢٠٢٣، ٩:٥٦ م - ",
        "31.01.23 г., 21:56 ч. - ",
        "2023-01-31 21 h 56 - ",
        "1/31/14, 9:56:01 PM: ",
        "[21:56, 31/01/2023] ",
        "[1/31, 9:56 PM] ",
        "1/31/23,\xa021:56\xa0-\xa0",
    ],
)
def test_stamps_and_senders_go_in_any_language(stamp):
    lines = ["Ann added Bo", "+44 7700 900123: at 9:30 - or: later", 'Bo "Bee" Li :): so be it']
    assert kept([stamp + line for line in lines]) == ["at 9:30 - or: later", "so be it"]


@pytest.mark.parametrize(
    "note",
    [
        'Ann changed the subject to "Trip: Rome"',
        "Ann:",
        "Ann: null",
        "Ann: <Media omitted> ",
        "Ann: This message was deleted",
        "Ann: Missed voice call",
        "Ann: Bo Li.vcf (file attached)",
        "Ann: PTT-20230131-WA0001.opus (archivo adjunto)",
        "Ann: location: https://maps.google.com/?q=51.5,-0.12",
        "Ann: Bo's CV.pdf • \u200e2 pages \u200edocument omitted",
        "Ann: POLL:\nOPTION: Monday (1 vote)",
    ],
)
def test_the_apps_notes_go(note):
    assert kept([STAMP + note, STAMP + "Bo: so be it (I hope)"]) == ["so be it (I hope)"]


@pytest.mark.parametrize("mention", ["@447700900123", "@\u2068Bo Li\u2069"])
def test_mentions_go(mention):
    assert kept([f"{STAMP}Ann: ask {mention} to come @1900"]) == ["ask to come @1900"]


def test_a_chat_of_long_messages_is_known():
    message = [STAMP + "Ann: one more line", *["one more line"] * 9]
    assert kept(message * 2) == ["one more line"] * 20


def test_a_diary_is_no_chat():
    lines = [STAMP + "went out", STAMP + "came home again"]
    assert kept(lines) == [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("lines", ["I am here. Come in", "on my way"]),
        ("sentences", ["I am here.", "Come in", "on my way"]),
        ("documents", ["I am here. Come in on my way"]),
    ],
)
def test_no_split_brings_the_senders_back(tmp_path, split, expected):
    path = tmp_path / "chat.txt"
    path.write_text(f"{STAMP}Ann: I am here. Come in\n{STAMP}Bo: on my way\n", "utf-8")
    assert kept(onegin.read(path, split=split)) == expected


def test_the_chat_is_found_in_its_zip_file(tmp_path):
    path = tmp_path / "chat.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("photo.jpg", b"\xff\xd8\xff\xe0")
        archive.writestr("attached.txt", b"caf\xe9 au lait")
    with pytest.raises(onegin.OneginError, match="zip archive"):
        onegin.author(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("_chat.txt", f"{STAMP}Ann: so be it\r\n")
    assert kept(path) == ["so be it"]
    path.write_bytes(path.read_bytes().replace(b"so be it", b"damaged!"))
    with pytest.raises(onegin.OneginError, match="zip archive"):
        onegin.author(path)


def test_a_chat_over_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("onegin.text.read.whatsapp.HELD_BYTES", 100)
    with zipfile.ZipFile(path := tmp_path / "chat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_chat.txt", f"{STAMP}Ann: so be it\n" * 10)
    with pytest.raises(onegin.OneginError, match="zip archive"):
        onegin.author(path)
