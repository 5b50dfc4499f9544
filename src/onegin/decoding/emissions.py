"""A speech model's output for one recording, checked and made into log probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from onegin.errors import InputError, InputTypeError
from onegin.system.arrays import F32

PADDING = -100  # Transformers fills every column with this, after the end of a short recording.
SUM_TOLERANCE = 0.02  # Probabilities that were rounded to 16 bits sum to 1 only roughly.


def log_probs_of(array: ArrayLike, columns: int) -> F32:
    """Natural log probabilities, frames × columns, from those or from logits or probabilities.

    The result is a new C-contiguous array. It may have no frames, and it may hold -inf.
    """
    scores = _matrix(array, columns)
    while len(scores) and (scores[-1] == PADDING).all():
        scores = scores[:-1]
    if not len(scores):
        return scores
    if _are_probabilities(scores):
        with np.errstate(divide="ignore"):
            np.log(scores, out=scores)
    best = scores.max(axis=1, keepdims=True)
    if not np.isfinite(best).all():
        frame = int(np.argmin(np.isfinite(best)))
        value = best[frame, 0]
        fault = "gives every label a probability of 0" if value < 0 else f"holds {value}"
        raise InputError(
            f"frame {frame} {fault}. Cut off any padding, and if the speech model "
            "overflowed in half precision, run it in float32."
        )
    # The log softmax, which leaves log probabilities as they are.
    scores -= best
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return scores


def _matrix(array: ArrayLike, columns: int) -> F32:
    """A float32 copy of the array, of shape frames × columns."""
    try:
        scores = np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputTypeError(f"NumPy cannot make an array of these scores: {error}") from error
    if scores.dtype.kind not in "fiu":
        raise InputTypeError(
            f"the scores must be an array of real numbers, not {type(array).__name__} "
            f"that NumPy reads as {scores.dtype}. Give the speech model's logits."
        )
    if scores.shape == (0,):
        scores = scores.reshape(0, columns)
    if scores.ndim == 3 and len(scores) == 1:  # A batch of one recording.
        scores = scores[0]
    if scores.ndim != 2 or scores.shape[1] != columns:
        raise InputError(
            f"the scores have shape {scores.shape}, but should be frames × {columns}, with a "
            f"column for each label and the blank. {_way_out(scores.shape, columns)}"
        )
    with np.errstate(over="ignore"):
        return np.array(scores, dtype=np.float32, order="C")


def _way_out(shape: tuple[int, ...], columns: int) -> str:
    if len(shape) < 2:
        return "Give `decode` one recording at a time, and `decode_many` a list of recordings."
    if len(shape) > 2:
        return "Give one recording at a time, or a batch to `decode_many`."
    if shape[0] == columns:
        return "They seem to be transposed: give `array.T`."
    if shape[1] == columns - 1:
        return "If one of the labels is the blank, name it with `blank`."
    if shape[1] == columns + 1:
        return f"If the blank is a last column that has no label, set `blank` to {columns}."
    if shape[1] > columns:
        return "Use all the labels of the model that made them, with any in its added_tokens.json."
    return "Use the labels of the model that made them."


def _are_probabilities(scores: F32) -> bool:
    """Whether nothing is negative and every frame sums to 1, but for frames of zeros."""
    if not scores.min() >= 0:
        return False
    sums = scores.sum(axis=1)
    return bool(sums.any() and (np.abs(sums[sums > 0] - 1) < SUM_TOLERANCE).all())
