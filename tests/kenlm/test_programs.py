"""lmplz, build_binary and query, beside KenLM's programs of those names."""

import codecs
import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

import onegin
from onegin import OneginError, OneginWarning, kenlm
from onegin.kenlm.launchers import write_launchers
from onegin.kenlm.resources import memory_bytes, temp_folder

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

TINY = b"a b c\n\nb c a a\nc\n"


def assert_same_model(found, expected, tolerance=2e-6):
    def parts(arpa):
        rows = [line.split(b"\t") for line in arpa.split(b"\n")]
        numbers = {(row[1], k): float(row[k]) for row in rows[1:] for k in (0, 2) if row[k or 1 :]}
        return [row for row in rows if len(row) == 1], numbers

    (layout, numbers), (expected_layout, expected_numbers) = parts(found), parts(expected)
    assert layout == expected_layout
    assert numbers.keys() == expected_numbers.keys()
    assert max(abs(numbers[key] - expected_numbers[key]) for key in numbers) < tolerance


@pytest.mark.parametrize(
    "flags",
    [
        "-o 3 --verbose_header",
        "-o1",
        "--o 4 --prune 0 1 2 -T . --renumber --sort_block 1M --block_count 3",
        "--order=2 --prune=1 2",
        "-o 2 --interpolate_unigrams 0",
        "-o 2 --interpolate_unigrams=false --prune 1",
        "-o 2 --vocab_pad 50000 --interpolate_unigrams",
        "-o 2 --vocab_pad 5000 --prune 1",
        "-o 2 --vocab_pad 10",
        "-o 3 --limit_vocab_file words",
        "-o 3 --limit words --prune 1 1 2",
    ],
)
def test_lmplz(ours, theirs, text, lines, flags):
    Path("words").write_text("\n".join([*lines[:1500], "unseen", ""]))
    arguments = ["lmplz", "", *flags.split(), "--text", text]
    # lmplz lets one raw count into each lower order's discounts.
    assert_same_model(ours(*arguments), theirs(*arguments), tolerance=5e-3)


@pytest.mark.parametrize(
    ("flags", "content"),
    [
        ("--discount_fallback", TINY),
        ("--discount_fallback 0.25", TINY),
        ("--discount_fallback 0.25 1.5 --verbose_header", TINY),
        ("--disc --skip_symbols --verbose_header", b"<s> a <unk> b</s> <s><s> </s>\n<unk>\n"),
        ("--discount_fallback", "né à\u00a0x à\n".encode() + "да нет\n".encode("cp1251")),
    ],
)
def test_lmplz_on_standard_input(ours, theirs, flags, content):
    arguments = ["lmplz", "-o", 3, *flags.split()]
    assert_same_model(ours(*arguments, input=content), theirs(*arguments, input=content))


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (gzip.compress(TINY), []),
        (codecs.BOM_UTF8 + TINY.replace(b"\n", b"\r\n"), []),
        (TINY.replace(b"\n\n", b"\n\n" + codecs.BOM_UTF8), []),
        (TINY.rstrip(), []),
        (TINY.decode().encode("utf-16"), ["--encoding", "utf-16"]),
    ],
)
def test_text_as_it_is_saved(ours, arpa, content, flags):
    for command in (["lmplz", "-o", 2, "--discount_fallback"], ["query", arpa]):
        assert ours(*command, *flags, input=content) == ours(*command, input=TINY)


@pytest.mark.parametrize(
    ("command", "content", "status", "message"),
    [
        ("lmplz -o 3 --arpa old", TINY, 1, "Add --discount_fallback"),
        ("lmplz -o 3", b"a\nb <unk>\n", 1, "line 2: lmplz takes no <unk>"),
        ("lmplz -o 3", b"", 1, "holds no text"),
        ("lmplz --text old", b"", 2, "--order"),
        ("lmplz -o 2 --text old --arpa old", b"", 2, "both an input and the output"),
        ("lmplz -o 2 --collapse_values", TINY, 2, "--collapse_values is not supported"),
        ("lmplz -o 2 --intermediate x", TINY, 2, "--intermediate is not supported"),
        ("lmplz -o 2 --prune 1 0", TINY, 2, "fall as the order rises"),
        ("lmplz -o 2 --prune 0 -1", TINY, 2, "not -1"),
        ("lmplz -o 2 --prune 0 x", TINY, 2, "'0 x' is not a list of counts"),
        ("lmplz -o 2 --discount_fallback 2", TINY, 2, "from 0 to 1, not 2"),
        ("lmplz -o 2 --discount_fallback 1 1 1 1", TINY, 2, "three discounts at most"),
        ("lmplz -o 2 --vocab_pad 9 --interpolate_unigrams 0", TINY, 2, "--vocab_pad needs"),
        ("lmplz -o 2 -S lots", TINY, 2, "not an amount of memory"),
        ("lmplz -o 2 -T absent/", TINY, 2, "no such folder"),
        ("lmplz -o 2 --v", TINY, 2, "No such option"),
        ("build_binary -r a old new", b"", 2, "-r is not supported"),
        ("build_binary old", b"", 2, "size is not supported"),
        ("build_binary tree old new", b"", 2, "[probing|trie] MODEL OUT"),
        ("build_binary old old", b"", 2, "both an input and the output"),
        ("build_binary absent old", b"", 1, "absent: cannot read"),
        ("query old", b"", 1, "ARPA"),
        ("query -v loud old", b"", 2, "'loud' is not one of"),
    ],
)
def test_refusals(ours, command, content, status, message):
    Path("old").write_bytes(TINY)
    assert message in ours(*command.split(), input=content, status=status)
    assert Path("old").read_bytes() == TINY


def test_a_stray_argument_is_named(ours):
    with pytest.warns(OneginWarning) as caught:
        ours("lmplz", "corpus.txt", "-o", 2, "--discount_fallback", input=TINY)
    assert "ignoring 'corpus.txt'" in str(caught[0].message)


def test_memory_and_temporary_folder(tmp_path):
    sizes = {"8G": 8 << 30, "100": 100 << 10, "1.5M": 3 << 19, "7b": 7, "2k": 2048}
    assert {size: memory_bytes(size) for size in sizes} == sizes
    assert memory_bytes("80%") == pytest.approx(2 * memory_bytes("40%"))
    for size in ("", "0", "-1G", "G", "8 gigs", "nan", "9" * 400):
        with pytest.raises(OneginError):
            memory_bytes(size)
    assert temp_folder(str(tmp_path)) == temp_folder(str(tmp_path / "lm")) == tmp_path


@pytest.mark.parametrize("flags", ["", "-n", "-v summary", "-bv1", "-l lazy -v word -v sentence"])
def test_query(ours, theirs, arpa, lines, flags):
    content = "\n".join([*lines[7900:8100], "<s> First <unk> </s> a\t<s>", "é", ""]).encode()
    outputs = [
        run("query", *flags.split(), arpa, input=content + b"\xff\n") for run in (ours, theirs)
    ]
    # Of the ids, only 0 has a meaning.
    found, expected = (
        re.split(rb"(?<=[ \t])(-?\d+\.?\d*)(?=\s)", re.sub(rb"=[1-9]\d* ", b"=1 ", out))
        for out in outputs
    )
    assert found[::2] == expected[::2]
    assert [*map(float, found[1::2])] == pytest.approx([*map(float, expected[1::2])], rel=1e-5)


def test_query_with_no_text(ours, theirs, arpa):
    assert ours("query", arpa) == theirs("query", arpa)


@pytest.mark.parametrize("flags", ["", "-s -i -p 2 -w after probing", "-a 255 -v -T . trie"])
def test_build_binary(ours, theirs, arpa, lines, flags):
    ours("build_binary", *flags.split(), arpa, "binary")
    assert ours.err.endswith(b"SUCCESS\n")
    content = "\n".join([*lines[7900:8100], ""]).encode()
    found, expected = (theirs("query", "-v1", path, input=content) for path in ("binary", arpa))
    assert found == expected


@pytest.mark.parametrize("name", ["kenlm_test.arpa", "kenlm_test_nounk.arpa"])
def test_the_probability_of_an_absent_unk(ours, theirs, data, name):
    ours("build_binary", "-u", "-7.5", data / "dialects" / name, "ours")
    theirs("build_binary", "-u", "-7.5", data / "dialects" / name, "theirs")
    found, expected = (theirs("query", "-n", path, input=b"zzz\n") for path in ("ours", "theirs"))
    assert found == expected


@pytest.mark.skipif(sys.platform != "win32", reason="Launchers are batch files only on Windows.")
def test_a_batch_file_runs_a_python_whose_path_is_not_ascii(ours, monkeypatch):
    Path("Zoë.cmd").write_text(f'@"{sys.executable}" %*\n', "oem")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(Path("Zoë.cmd").absolute()))
        write_launchers("a b/bin")
    flags = ["-o", "2", "--discount_fallback"]
    launcher = Path("a b/bin/lmplz.cmd").absolute()
    done = subprocess.run([launcher, *flags], input=TINY, capture_output=True, check=True)
    assert done.stdout == ours("lmplz", *flags, input=TINY)


@pytest.mark.skipif(sys.platform == "win32", reason="Launchers are batch files there.")
def test_launchers(ours):
    for _ in range(2):
        ours("kenlm-launchers", "a b/bin")
    flags = ["-o", "2", "", "--discount_fallback"]
    done = subprocess.run(["a b/bin/lmplz", *flags], input=TINY, capture_output=True, check=True)
    assert done.stdout == ours("lmplz", *flags, input=TINY)
    Path("a b/bin/query").write_bytes(b"\x7fELF")
    assert "query: this file exists" in ours("kenlm-launchers", "a b/bin", status=1)
    assert Path("a b/bin/query").read_bytes() == b"\x7fELF"


@pytest.mark.parametrize("word", ["<UNK>", "<OOV>", "<SOS>", "<EOS>"])
def test_other_spellings_of_markers_are_as_in_kenlm(ours, theirs, real_kenlm, tmp_path, word):
    text, options = f"a {word} b\na b\nb {word}\n".encode(), ["-o", 2, "--discount_fallback"]
    (tmp_path / "ours.arpa").write_bytes(ours("lmplz", *options, input=text))
    (tmp_path / "theirs.arpa").write_bytes(theirs("lmplz", *options, input=text))
    model = onegin.load(tmp_path / "ours.arpa")
    for format in ("arpa", "kenlm"):
        model.save(tmp_path / format, format=format)
    for sentence in ["a zebra b", f"a {word} b", "zebra"]:
        expected = pytest.approx(real_kenlm.Model("theirs.arpa").score(sentence), abs=1e-5)
        assert model.score(sentence) == expected
        for name in ("ours.arpa", "arpa", "kenlm"):
            assert real_kenlm.Model(name).score(sentence) == expected
            assert kenlm.Model(name).score(sentence) == expected
