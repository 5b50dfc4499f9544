"""Perplexity, and what must be known beside it."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from onegin.errors import InputError
from onegin.query.backend import Backend
from onegin.query.engine import Engine
from onegin.query.scored import perplexity
from onegin.system.arrays import U8, Mask
from onegin.text.block import SENTENCE_END, TOKEN_END, Block
from onegin.text.ids import UNK_ID
from onegin.text.numbering import require_text
from onegin.text.read.corpus import AnyCorpus

BITS_PER_LOG10 = math.log2(10)


@dataclass(frozen=True)
class Evaluation:
    """How well a model predicts a corpus. Each sentence's `</s>` counts as a token.

    The first four figures score an unknown word as `<unk>`, as papers and other toolkits do.
    """

    perplexity: float
    perplexity_without_oov: float
    bits_per_token: float
    log10_prob: float
    tokens: int
    oov: int
    """Tokens outside the vocabulary, which were scored as `<unk>`."""
    sentences: int
    matches: dict[int, int]
    """For each order, how many tokens were predicted by an n-gram of that length."""
    left_out: int = 0
    """Tokens that the first four figures omit, because the model has no `<unk>` or no `</s>`."""
    bits_per_char: float = math.nan
    """With unknown words spelled, so that it compares models of any vocabulary."""


def evaluate(
    engine: Engine[Backend], corpus: AnyCorpus, order: int, threads: int | None
) -> Evaluation:
    """`matches` lists every order up to `order`, even with no match."""
    absent = engine.absent_markers()
    total = known = spelling = 0.0
    tokens = measured = known_tokens = oov = sentences = characters = 0
    matches = Counter(dict.fromkeys(range(1, order + 1), 0))
    for scored in engine.scored(corpus, spell=True, streamed=False, threads=threads):
        counted = (scored.words > 0) | corpus.keep_empty
        scores, sizes = scored.without(absent, spelled=False)
        spelling += float(scored.spelled.sum())
        characters += _characters(scored.block, counted, engine.encoder.splitter.keeps_spaces)
        total += float(scores[counted].sum())
        measured += int(sizes[counted].sum())
        if absent:
            scores, sizes = scored.without(absent | {UNK_ID})
        else:
            scores, sizes = scored.log10_prob_without_oov, sizes - scored.oov
        known += float(scores[counted].sum())
        known_tokens += int(sizes[counted].sum())
        tokens += int(scored.tokens[counted].sum())
        oov += int(scored.oov.sum())
        sentences += int(counted.sum()) + len(scored.inner_starts)
        matches.update(_tally(scored.matched))
        if engine.backend.markers.eos:  # Each blank line has scored one </s>.
            matches.subtract(scored.matched[scored.starts[:-1][~counted] + 1].tolist())
        else:
            characters -= int(counted.sum())  # The ends of lines are not predicted.
    require_text(corpus, tokens)
    if not measured:
        raise InputError(
            f"{corpus.name}: the model knows none of these words, and has no <unk> or </s>, so "
            "there is nothing to measure. Check the text's language, case and tokenizer."
        )
    bits_per_char = (0.0 - total - spelling) / characters * BITS_PER_LOG10
    return Evaluation(
        perplexity=perplexity(total, measured),
        perplexity_without_oov=perplexity(known, known_tokens),
        bits_per_token=(0.0 - total) / measured * BITS_PER_LOG10,
        log10_prob=total,
        tokens=tokens,
        oov=oov,
        sentences=sentences,
        matches={k: n for k, n in sorted(matches.items()) if k and (n or k <= order)},
        left_out=tokens - measured,
        # A model that lacks a marker cannot give the text at all.
        bits_per_char=math.inf if measured < tokens else bits_per_char,
    )


def _tally(matched: U8) -> dict[int, int]:
    """How often each length occurs. For the usual few, this is ten times as fast as `bincount`."""
    lengths = range(1, int(matched.max(initial=0)) + 1)
    return {length: int(np.count_nonzero(matched == length)) for length in lengths}


def _characters(block: Block, counted: Mask, keeps_spaces: bool) -> int:
    """In the lines that are counted, with one for each line's end.

    Ready-made tokens are taken to have a space between them, unless spaces are tokens too.
    """
    text = block.text
    if not counted.all():
        end = SENTENCE_END if block.tokenized else b"\n"
        text = end.join([*compress(text.split(end), counted.tolist()), b""])
    size = len(text)
    if not text.isascii():  # In UTF-8, each byte of a character but its first is from 0x80 to 0xBF.
        size -= int(np.count_nonzero(np.frombuffer(text, np.int8) < -64))
    return size - text.count(TOKEN_END) if block.tokenized and keeps_spaces else size
