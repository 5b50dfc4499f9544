"""Every form of a speech model's scores gives the same log probabilities."""

import numpy as np
import pytest

from onegin import OneginError
from onegin.decoding.emissions import log_probs_of

PROBS = np.array([[0.5, 0.25, 0.25], [0.1, 0.2, 0.7]])
LOGS = np.log(PROBS)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "scores",
    [
        pytest.param(PROBS, id="probabilities"),
        pytest.param(LOGS, id="log probabilities"),
        pytest.param(LOGS + np.array([[3], [5]]), id="logits"),
        pytest.param(np.asfortranarray(LOGS), id="by column"),
        pytest.param(LOGS[None], id="a batch of one"),
        pytest.param(np.vstack([LOGS, np.full((2, 3), -100)]), id="padded"),
    ],
)
def test_forms(scores, dtype):
    given = scores.astype(dtype)
    result = log_probs_of(given, 3)
    assert (result.dtype, result.flags.c_contiguous) == (np.float32, True)
    np.testing.assert_allclose(result, LOGS, atol=0.01 if dtype is np.float16 else 1e-6)
    np.testing.assert_array_equal(given, scores.astype(dtype))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scores", [[[1, 0]], [[0, -np.inf]], [[1e4, -1e300]]])
def test_a_certain_label(scores):
    assert log_probs_of(scores, 2).tolist() == [[0, -np.inf]]


@pytest.mark.parametrize("scores", [[], np.zeros((0, 3)), np.full((4, 3), -100)])
def test_no_frames(scores):
    assert log_probs_of(scores, 3).shape == (0, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (LOGS.T, "transposed"),
        (np.zeros((5, 2)), "name it with `blank`"),
        (np.zeros((5, 4)), "set `blank` to 3"),
        (np.zeros((5, 9)), r"shape \(5, 9\), but should be frames × 3"),
        (np.zeros((4, 5)), "added_tokens.json"),
        (np.zeros((2, 5, 3)), "decode_many"),
        ([1, 2, 3], "one recording at a time"),
        ([[0, 1, 2], [0, np.nan, 2]], "frame 1 holds nan"),
        ([[0, np.inf, 2]], "frame 0 holds inf"),
        ([[-np.inf] * 3], "frame 0 gives every label a probability of 0"),
        ([[0.5, 0.5, 0], [0, 0, 0]], "frame 1 gives every label a probability of 0"),
        ([[1, 2, 3], [1]], "cannot make an array"),
        ("speech.npy", "real numbers"),
        (None, "real numbers"),
    ],
)
def test_bad_scores(scores, message):
    with pytest.raises(OneginError, match=message):
        log_probs_of(scores, 3)
