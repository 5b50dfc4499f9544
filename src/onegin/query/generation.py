"""Generating sentences: draw them, and keep those that meet the limits."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from itertools import pairwise

import numpy as np

from onegin.errors import InputError
from onegin.query._joining import spaced
from onegin.query.backend import Backend, Sampler
from onegin.query.constraints import Constraints, Limits
from onegin.query.copying import CopyGuard
from onegin.query.deadline import check_time
from onegin.query.encoder import QueryEncoder, Text
from onegin.query.sampling import Shape, StepSampler, own_sampler
from onegin.query.steering import SteeredSampler
from onegin.system.arrays import I64, U32, Mask
from onegin.text.ids import BOS, EOS, EOS_ID, OOV_ID

# Tokens drawn in vain, since the last success, before the limits count as impossible.
# A slow sampler gets fewer of them, and smaller batches.
_PATIENCE = 2_000_000
_LARGEST_BATCH = 1024  # sentences
_SMALL_BATCH = 16
_TOKENS_TO_AN_ATTEMPT = 10  # what a sentence costs to begin and to check
_REFUSALS_TO_A_TOKEN = 20  # what they cost, when one at a time is drawn
# Drawing again keeps the model's distribution exact, and sentences whole. Only when this many in
# a row are too short is </s> banned instead.
_SHORT_IN_A_ROW = 200

Sentence = str | list[str]
"""Text; or tokens, in answer to a prompt of tokens."""


class Prompt:
    """The start of a sentence, kept as it was typed."""

    def __init__(self, prompt: Text, encoder: QueryEncoder) -> None:
        self._encoder = encoder
        tokens = encoder.tokens(prompt, whole=False, bos=True)
        self.tokens = [token for token in tokens if token not in (BOS, EOS)]
        if isinstance(prompt, str):
            self.text, self._given_tokens = prompt, None
            self.history = encoder.prompt(prompt)
        else:
            self.text, self._given_tokens = encoder.splitter.joined(self.tokens), tokens
            self.history = encoder.prompt(tokens)

    def followed_by(self, ids: U32, sizes: I64) -> Sequence[Sentence]:
        """The sentence for each ending. Their ids lie end to end, and `sizes` says how many."""
        lexicon, given = self._encoder.vocab.lexicon, self._given_tokens
        if given is None and not self.text and self._encoder.splitter.joins_by_spaces:
            return spaced(lexicon, ids, sizes)
        words = lexicon.words(ids)
        endings = (words[start:stop] for start, stop in pairwise([0, *sizes.cumsum().tolist()]))
        return [self.text_with(ending) if given is None else given + ending for ending in endings]

    def text_of(self, sentence: Sentence) -> str:
        """One of `followed_by`, as it would be written."""
        if isinstance(sentence, str):
            return sentence
        return self.text_with(sentence[len(self._given_tokens or ()) :])

    def text_with(self, ending: list[str]) -> str:
        splitter = self._encoder.splitter
        if not self.text:
            return splitter.joined(ending)
        return splitter.continuation(self.text, self.tokens, ending, finished=True)


def generate(
    backend: Backend,
    encoder: QueryEncoder,
    prompt: Prompt,
    count: int,
    seed: int | None,
    shape: Shape,
    limits: Limits,
) -> Iterator[Sentence]:
    constraints = Constraints(limits, encoder, prompt.text)
    sampler = _sampler(backend, encoder, prompt, shape, limits)
    cost = sampler.cost(shape.top_p)
    largest_batch = max(_LARGEST_BATCH // cost, _SMALL_BATCH)
    # Each attempt has its own seed, so the text does not depend on how attempts are batched.
    seeds = np.random.PCG64(seed)
    bans_early_end = shape.greedy
    failures = wasted = 0
    while count:
        check_time()
        size = 1 if shape.greedy else min(max(count, failures), largest_batch)
        least = limits.min_tokens if bans_early_end else 0
        refusals = sampler.refusals
        ids, ends = sampler.sentences(
            prompt.history, seeds.random_raw(size), least, limits.max_tokens, shape.top_p
        )
        wasted += (sampler.refusals - refusals) // _REFUSALS_TO_A_TOKEN
        if len(ends) < size:
            seeds.advance((len(ends) - size) % 2**128)  # back to the first that was not used
            size = len(ends)
        texts, too_short = _passing(ids, ends, prompt, limits, constraints, count)
        if texts:
            if shape.greedy:  # There is only one such sentence.
                texts = [copy(texts[0]) for _ in range(count)]
            yield from texts
            count, failures, wasted = count - len(texts), 0, 0
            continue
        failures, wasted = failures + size, wasted + len(ids) + _TOKENS_TO_AN_ATTEMPT * size
        if not bans_early_end and too_short == size and failures >= _SHORT_IN_A_ROW:
            bans_early_end, failures, wasted = True, 0, 0
        elif shape.greedy or wasted * cost > _PATIENCE:
            raise _impossible(limits, shape, constraints, failures)


def _sampler(
    backend: Backend, encoder: QueryEncoder, prompt: Prompt, shape: Shape, limits: Limits
) -> Sampler:
    if limits.index is None or limits.max_copy is None:
        return own_sampler(backend, shape) or StepSampler(backend, shape)
    parts = limits.index, limits.max_copy, encoder, prompt.tokens, prompt.text_with
    return SteeredSampler(backend, shape, partial(CopyGuard, *parts))


def _passing(
    ids: U32, ends: I64, prompt: Prompt, limits: Limits, constraints: Constraints, wanted: int
) -> tuple[Sequence[Sentence], int]:
    """The texts of the attempts that pass, and how many others ended too soon."""
    starts = np.concatenate([[0], ends[:-1]])
    last = ids[ends - 1]
    stops = ends - (last == EOS_ID)
    good: Mask = (stops - starts >= limits.min_tokens) & (last != OOV_ID)
    too_short = np.count_nonzero(stops - starts < limits.min_tokens)
    for holders in constraints.needed:
        good &= np.logical_or.reduceat(holders.take(ids, mode="clip"), starts)
    written = good.repeat(ends - starts) & (ids != EOS_ID)
    texts = prompt.followed_by(ids[written], (stops - starts)[good])
    if constraints.restrictive:
        texts = [text for text in texts if constraints.allow(prompt.text_of(text))]
    return texts[:wanted], int(too_short)


def _impossible(limits: Limits, shape: Shape, constraints: Constraints, tries: int) -> InputError:
    if not (constraints.restrictive or limits.min_tokens):
        if limits.max_copy:
            return InputError(
                f"the model can only go on by copying more than max_copy={limits.max_copy} tokens, "
                "or with <unk>. Raise max_copy, or train with smoothing or a lower order."
            )
        return InputError(
            "the model can only go on with <unk> here. Pass allow_unk, or train with smoothing."
        )
    if shape.greedy:
        return InputError(
            f"the one greedy sentence does not meet {limits}. Raise the temperature or top_k."
        )
    is_truncated = shape.top_k is not None or shape.top_p < 1
    advice = ", or drop top_k and top_p" if is_truncated else ""
    return InputError(f"none of {tries:,} sentences met {limits}. Loosen these limits{advice}.")
