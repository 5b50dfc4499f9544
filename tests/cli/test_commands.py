"""The commands give the library's answers."""

import json
import math
import re
import subprocess
import sys

import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import exit_status


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(command):
        assert exit_status(command.split()) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    run("demo --save-text text")
    run("train text -o model")
    return run


def test_train_eval_score_info_and_convert(run):
    model = onegin.train(builtin_text())
    expected = model.evaluate("text").perplexity
    run("convert model model.arpa.gz")
    assert json.loads(run("eval model.arpa.gz text --json"))["perplexity"] == expected
    assert f"{expected:.4f}" in run("eval model text")
    assert run("score model text").split() == [f"{s:.6f}" for s in model.score_many("text")]
    assert json.loads(run("info model --verify --json"))["ngrams"] == model.info()["ngrams"]
    assert re.search(rf"1-grams +{len(model.vocab):,}\n", run("info model"))


@pytest.mark.parametrize("cutoffs", ["--prune 0,1,2", "--prune 0 1 2", "--prune=0 1 2"])
def test_cutoffs_however_they_are_typed(run, cutoffs):
    expected = onegin.train("text", prune=[0, 1, 2]).info()["ngrams"]
    assert json.loads(run(f"train {cutoffs} text -o m --json"))["ngrams"] == expected


def test_an_impossible_sentence_is_null_in_json(run, cli):
    run("train text -o mle --smoothing mle")
    rows = cli("score", "mle", "--json", input="zzz\n\n").stdout.splitlines()
    assert [json.loads(row)["log10_prob"] for row in rows] == [None, None]


def test_score_answers_a_line_before_the_next_arrives(run):
    command = [sys.executable, "-m", "onegin", "score", "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in ("The value of the object", "of the"):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            expected = onegin.load("model").score(line)
            assert float(process.stdout.readline()) == pytest.approx(expected)


def test_generate_predict_and_complete(run):
    model = onegin.load("model")
    lines = run("generate model --count 50 --seed 1").splitlines()
    assert lines == model.generate_many(50, seed=1)
    assert len(set(lines)) == 50
    shaped = "--temperature 0.7 --top-k 30 --top-p 0.9 --min-tokens 3 --max-tokens 40"
    limited = "--max-chars 90 --contains of --ends-with ."
    assert json.loads(run(f"generate model The --seed 2 {shaped} {limited} --json")) == {
        "text": model.generate(
            "The",
            seed=2,
            temperature=0.7,
            top_k=30,
            top_p=0.9,
            min_tokens=3,
            max_tokens=40,
            max_chars=90,
            contains="of",
            ends_with=".",
        )
    }
    for command, expected in [
        ("predict model The --bos --prefix f", model.predict("The", bos=True, prefix="f")),
        ("complete model The --top 3", model.complete("The", top=3)),
    ]:
        assert json.loads(run(f"{command} --json")) == [row._asdict() for row in expected]
        shown = [line.split("\t") for line in run(command).splitlines()]
        assert [text for _, text in shown] == [text for text, _ in expected]
        assert [float(n) for n, _ in shown] == pytest.approx([n for _, n in expected], rel=1e-4)


def test_explain_draws_a_table_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = run("explain model [bold]\x1b[2J")
    bits = -onegin.load("model").explain("[bold]\x1b[2J")[0].spelling / math.log10(2)
    # In red, and neither markup nor control.
    assert f"\x1b[31m[bold]\\x1b[2J (unknown: {bits:.1f} bits to spell)" in shown
    assert "\x1b[2J" not in shown


def test_long_work_shows_progress_only_on_a_terminal(run, monkeypatch, capsys):
    monkeypatch.setattr("onegin.system.progress._PATIENCE_SECONDS", -1)
    monkeypatch.setenv("TERM", "xterm")
    for terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda terminal=terminal: terminal)
        assert exit_status(["eval", "model", "text"]) == 0
        assert ("Scoring" in capsys.readouterr().err) == terminal


def test_the_demo_shows_what_it_claims(cli):
    done = cli("demo")
    assert (done.returncode, done.stderr) == (0, "")
    unigram, bigram, trigram = map(float, re.findall(r"perplexity +(\d\S*)", done.stdout))
    assert unigram > bigram > trigram
    sentence, shuffled, gibberish = map(float, re.findall(r"(?m)^ +(-\d+\.\d) ", done.stdout))
    assert sentence > shuffled > gibberish
    imitated = done.stdout.split("4. Imitate")[1].split("\n\n")[1].splitlines()
    assert len(set(imitated)) == 4


def test_lowercase_alone_keeps_the_models_kind_of_tokenizer(run):
    run("train text -o words --tokenizer words --no-punctuation")
    own = onegin.Tokenizer("words", lowercase=True, punctuation=False)
    expected = onegin.load("words", tokenizer=own).evaluate("text").perplexity
    assert json.loads(run("eval words text --lowercase --json"))["perplexity"] == expected
