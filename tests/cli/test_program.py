"""Every way that a command can end."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status

ONEGIN = [sys.executable, "-m", "onegin"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a POSIX shell")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("\n".join(builtin_text()), encoding="utf-8")
    onegin.train("text").save("model")
    model = Path("model").read_bytes()
    Path("empty").touch()
    Path("latin").write_bytes(b"tea\ncaf\xe9 au lait\n")
    Path("cut").write_bytes(model[:-9])
    Path("cut.gz").write_bytes(gzip.compress(model, 1)[:5000])
    Path("flipped").write_bytes(model[:-1] + b"\xff")
    Path("foreign").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def shell(line):
    command = ["sh", "-c", line.replace("onegin", '"$0" -m onegin'), sys.executable]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("train absent -o model", 1, "Check the path."),
        ("train empty -o model", 1, "empty: holds no text"),
        ("train latin -o model", 1, "latin, line 2"),
        ("train text -o absent/model", 1, "folder does not exist"),
        ("train text -o .", 1, "this is a folder"),
        ("train text -o model -n 0", 2, "from 1 to 64"),
        ("train text -o model -n 65", 2, "from 1 to 64"),
        ("train text -o model -n three", 2, "'three'"),
        ("train text -o model --threads 0", 2, "threads must be"),
        ("train text -o model --prune x", 2, "such as 0,1,1"),
        ("train text -o model --ordr 2", 2, "--order"),
        ("train text -o - --json", 2, "cannot share"),
        ("train text -o ./text", 2, "both an input and the output"),
        ("train text --vocab latin -o latin", 2, "both an input and the output"),
        (
            "train text --smoothing jelinek-mercer --tune latin -o latin",
            2,
            "both an input and the output",
        ),
        ("train text", 2, "--output"),
        ("trian", 2, "Did you mean 'train'? See"),
        ("eval absent text", 1, "absent: cannot read"),
        ("eval empty text", 1, "empty: this file is empty"),
        ("eval text model", 1, "text: this is not a model"),
        ("eval foreign text", 1, "foreign: this is not a model"),
        ("eval cut text", 1, "cut: this file is cut off"),
        ("eval cut.gz text", 1, "cut.gz: the compressed data is cut off"),
        ("eval model empty", 1, "empty: holds no text"),
        ("eval model latin", 1, "latin, line 2"),
        ("generate model --top-p 0", 2, "top_p must be"),
        ("generate model --min-tokens 300", 2, "min_tokens=300, max_tokens=200"),
        ("generate model --contains zork", 1, "does not know 'zork'"),
        ("predict model --top 0", 2, "top must be"),
        ("explain model a --file text", 2, "not both"),
        ("info flipped --verify", 1, "checksum does not match"),
        ("convert flipped model", 1, "checksum does not match"),
    ],
)
def test_bad_input_gives_one_line_and_changes_no_file(capsys, command, status, words):
    before = snapshot()
    assert exit_status(command.split()) == status
    out, err = capsys.readouterr()
    assert (out, err[:7], err.count("\n")) == ("", "error: ", 1)
    assert words in err
    assert "?." not in err
    assert snapshot() == before


@pytest.mark.parametrize("command", ["train text -o -", "convert model -"])
def test_a_binary_model_is_kept_off_the_terminal(capsys, monkeypatch, command):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert exit_status(command.split()) == 2
    assert exit_status([*command.split(), "--format", "arpa"]) == 0
    assert capsys.readouterr().out.startswith("\\data\\")


@posix
@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("onegin train -o text < text", 2, "both an input and the output"),
        ("ulimit -f 20; onegin train text -o model -n 2", 1, "model: cannot write"),
        ("onegin train text -o /dev/full", 1, "no space left"),
        ("onegin eval model text > /dev/full", 1, "standard output: No space left"),
    ],
)
def test_a_write_that_cannot_be_made_loses_nothing(line, status, words):
    if "/dev/full" in line and not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    before, run = snapshot(), shell(line)
    assert (run.returncode, run.stderr.count("\n")) == (status, 1)
    assert words in run.stderr
    assert snapshot() == before


@posix
def test_training_needs_no_standard_streams():
    assert shell("onegin train text -o new <&- >&- 2>&-").returncode == 0
    assert Path("new").read_bytes() == Path("model").read_bytes()


@posix
def test_an_ascii_locale_changes_nothing():
    run = shell(
        "export LC_ALL=C; echo 'café 日本' | onegin train -o é --smoothing mle"
        " && onegin generate é café"
    )
    assert (run.returncode, run.stdout) == (0, "café 日本\n")


@posix
@pytest.mark.parametrize(
    "command", ["score model text", "generate model", "convert model - --format arpa", "--help"]
)
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        run = subprocess.run([*ONEGIN, *command.split()], stdout=pipe, stderr=PIPE, timeout=120)
    assert (run.returncode, run.stderr) == (141, b"")


def heed_signals():
    """A test run in the background or under nohup would pass on its deafness."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@posix
def test_ctrl_c_stops_reading():
    before, command = snapshot(), [*ONEGIN, "train", "-o", "model"]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, preexec_fn=heed_signals) as process:
        # More than a pipe holds, so this returns only once the command is at work.
        process.stdin.write(b"a b c\n" * 500_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1] == b""
    assert process.returncode == 130
    assert snapshot() == before


@posix
def test_ctrl_c_stops_generating():
    command = [*ONEGIN, "generate", "model", "--count", str(10**12)]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, preexec_fn=heed_signals) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1] == b""
    assert process.returncode == 130


SIGNAL_WHILE_WRITING = """
import signal, sys, onegin.cli, onegin.exchange.arpa_writer

def write_arpa(table, stream, threads):
    stream.write(bytes(100_000))
    signal.raise_signal(int(sys.argv[1]))

onegin.exchange.arpa_writer.write_arpa = write_arpa
onegin.cli.main("train text -o model --format arpa".split())
"""


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_writing_leaves_only_the_old_file(name):
    before, number = snapshot(), int(getattr(signal, name))
    command = [sys.executable, "-c", SIGNAL_WHILE_WRITING, str(number)]
    run = subprocess.run(command, capture_output=True, timeout=120, preexec_fn=heed_signals)
    assert (run.returncode, run.stderr) == (128 + number, b"")
    assert snapshot() == before


@posix
@pytest.mark.parametrize("command", ["filter model text", "score model text", "query model < text"])
def test_a_command_does_not_append_to_what_it_reads(command):
    before = snapshot()
    assert "both an input and the output" in shell(f"onegin {command} >> text").stderr
    assert snapshot() == before


@posix
def test_a_message_that_cannot_be_printed_stops_nothing():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "onegin", "lmplz", "stray", "-o", "2", "--arpa", "new"]
    with Path("text").open() as text:
        finished = subprocess.run(command, stdin=text, stderr=writing, check=False)
    os.close(writing)
    assert (finished.returncode, onegin.load("new").order) == (0, 2)


@pytest.mark.parametrize(
    "command",
    ["train text -o new --field a --field b", "train text -o a --output=b", "count text -n2 -n 3"],
)
def test_an_option_of_one_value_is_not_repeated(capsys, command):
    assert exit_status(command.split()) == 2
    assert "takes one value, but was given 2 times" in capsys.readouterr().err


def test_a_file_name_is_not_explained_as_text(capsys):
    assert exit_status(["explain", "model", "text"]) == 2
    assert "--file text" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:.*tokens are unknown to the model")
@pytest.mark.parametrize("on_terminal", [False, True])
@pytest.mark.parametrize(
    "command",
    ["explain model --tsv -f codes", "query model", "filter model codes --keep 1", "count codes"],
)
def test_escape_codes_are_spelled_out_only_on_a_terminal(capsys, monkeypatch, command, on_terminal):
    Path("codes").write_text("a \x1b[2J b \x9b2J\n", encoding="utf-8")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_terminal)
    with Path("codes").open() as codes:
        monkeypatch.setattr(sys, "stdin", codes)
        assert exit_status(command.split()) == 0
    out = capsys.readouterr().out
    assert ["\x1b" in out, "\x9b" in out, "\\x1b" not in out] == [not on_terminal] * 3
