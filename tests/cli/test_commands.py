"""The commands give the library's answers."""

import json
import re
import subprocess
import sys

import pytest

import onegin
from onegin.cli.demo import builtin_text
from onegin.cli.program import COMMANDS, _status


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(command):
        assert _status(command.split()) == 0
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


def test_every_command_has_help(run):
    for name in COMMANDS:
        assert f"\n  {name} " in run("")
        assert run(f"{name} -h").startswith(f"Usage: onegin {name}")


def test_the_demo_shows_what_it_claims(cli):
    done = cli("demo")
    assert (done.returncode, done.stderr) == (0, "")
    unigram, bigram, trigram = map(float, re.findall(r"perplexity +(\d\S*)", done.stdout))
    assert unigram > bigram > trigram
    sentence, shuffled, gibberish = map(float, re.findall(r"(?m)^ +(-\d+\.\d) ", done.stdout))
    assert sentence > shuffled > gibberish
    assert len(done.stdout.split("4. Generate\n\n")[1].split("\n\n")[0].splitlines()) == 4
