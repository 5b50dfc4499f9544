"""`onegin mix` and `onegin prune` give the library's models."""

import json

import pytest

import onegin
from onegin.cli.demo import builtin_text

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.fixture(autouse=True)
def _files(run):
    run("demo --save-text text")
    onegin.train(builtin_text()).save("a")
    onegin.train(["a small model"], 2, smoothing="mle").save("b.arpa")


@pytest.mark.parametrize("weights", ["--weights 3,1", "--weights .75 0.25", "--weights=3 1"])
def test_mix_with_weights(run, weights):
    assert "b.arpa: weight 0.2500\n" in run(f"mix {weights} a b.arpa -o out").err
    expected = onegin.mix(["a", "b.arpa"], [3, 1])
    assert onegin.load("out").evaluate("text") == expected.evaluate("text")


def test_mix_reports_each_part(run):
    result = run("mix a b.arpa --tune text --tune text -o out --json")
    perplexity = onegin.load("a").evaluate("text").perplexity
    assert f"perplexity {perplexity:.2f}, 0 OOV" in result.err
    assert json.loads(result.out)["parts"][0]["perplexity"] == pytest.approx(perplexity)
    assert "weights" in run("info out").out


def test_prune(run):
    size = len(onegin.load("a").vocab) + 50
    assert sum(json.loads(run(f"prune a --size {size} -o out --json").out)["ngrams"]) == size
    run("prune a --threshold 1e-4 --context-prob chain-rule -o out.arpa.gz")
    expected = onegin.load("a").prune(threshold=1e-4, context_prob="chain-rule")
    assert onegin.load("out.arpa.gz").score_many("text") == pytest.approx(
        expected.score_many("text")
    )


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("prune absent -o out", 2, "either a threshold"),
        ("prune a --size 3 -o out", 2, "never pruned"),
        ("prune a --threshold 1e-5 -o a", 2, "both an input and the output"),
        ("mix a b.arpa --tune text -o text", 2, "both an input and the output"),
        ("mix a b.arpa --weights half -o out", 2, "such as 0.7,0.3"),
        ("mix a b.arpa -o - --json", 2, "cannot share"),
        ("mix a text -o out", 1, "text"),
    ],
)
def test_refusals(run, command, status, message):
    assert message in run(command, status).err
