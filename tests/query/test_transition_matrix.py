import json

import numpy as np
import pytest
from click.testing import CliRunner

import onegin
from onegin.cli.transitions import transitions
from onegin.query import transition_matrix

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

TEXT = ["the cat sat", "the cat ran", "a <b>$dog$ sat", "=cmd() sat"]


@pytest.mark.parametrize("smoothing", ["mle", "witten-bell"])
def test_the_rows_sum_to_one_and_keep_the_stationary_distribution(smoothing):
    model = onegin.train(TEXT, 2, smoothing=smoothing)
    matrix = model.transitions()
    assert ("<unk>" in matrix.tokens) == (smoothing != "mle")
    assert matrix.probs.sum(axis=1) == pytest.approx(1, abs=1e-6)
    shares = model.stationary()[[model.vocab.index(token) for token in matrix.tokens]]
    assert shares @ matrix.probs == pytest.approx(shares, abs=1e-6)


def test_each_cell_is_what_prob_gives():
    model, tokens = onegin.train(TEXT, 3, smoothing="kneser-ney"), ["cat", "sat", "zebra"]
    expected = [[model.prob(after, ["the", token]) for after in tokens] for token in tokens]
    assert np.allclose(model.transitions(tokens, "the").probs, expected, rtol=1e-5, atol=0)


def test_integers_are_tokens():
    rolls = [1, 2, 2, 10, 1, 2]
    for corpus in ([rolls], np.array([rolls])):
        model = onegin.train(corpus, 2, smoothing="mle")
        assert model.prob(2, [np.int8(1)]) == model.prob("2", "1") == 1
        assert model.score(rolls) == model.score("1 2 2 10 1 2") == model.score_many([rolls])[0]
        assert model.transitions([1, 10]).tokens == ["1", "10"]
    with pytest.raises(onegin.OneginError, match="whole sequence in a list"):
        onegin.train(rolls)
    for other in (1.5, True):
        with pytest.raises(onegin.OneginError, match="strings or integers"):
            onegin.train([[1, other]])


def test_a_keyboard_gets_no_markers():
    model = onegin.train(TEXT, 2, min_count=2)
    words = [each for each in model.predict("sat", top=99) if not each.token.startswith("<")]
    assert model.predict("sat")[0].token == "</s>"
    assert model.predict("sat", top=2, markers=False) == words[:2]


def test_too_large_a_matrix_is_refused(monkeypatch):
    monkeypatch.setattr(transition_matrix, "MAX_TOKENS", 5)
    with pytest.raises(onegin.OneginError, match="limit is 5 tokens"):
        onegin.train(TEXT, 2).transitions()


def test_tokens_stay_text_in_a_notebook_a_plot_and_a_spreadsheet(tmp_path):
    pytest.importorskip("matplotlib")
    model = onegin.train(TEXT, 2, smoothing="mle", output=(path := str(tmp_path / "m.onegin")))
    assert "<b>" not in model.transitions()._repr_html_()

    def run(*arguments):
        result = CliRunner().invoke(transitions, [path, *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "\t=cmd" not in run()
    assert run("the", "cat") == "\tthe\tcat\nthe\t0\t1\ncat\t0\t0\n"
    assert json.loads(run("the", "cat", "--json"))["probs"] == [[0, 1], [0, 0]]
    run("--plot", str(tmp_path / "matrix.svg"))
    assert "<!-- &lt;b&gt;$dog$ -->" in (tmp_path / "matrix.svg").read_text(encoding="utf-8")
