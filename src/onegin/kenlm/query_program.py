"""Scoring lines of text, with the output of KenLM's query."""

from collections.abc import Collection
from typing import BinaryIO

import numpy as np

from onegin.kenlm._printing import format_lines
from onegin.kenlm._states import score_lines
from onegin.kenlm.module import Model
from onegin.query.scored import perplexity
from onegin.system.arrays import U8
from onegin.system.threads import in_order
from onegin.text.block import Block, whole_sentences
from onegin.text.ids import START_ID, UNK_ID
from onegin.text.read.corpus import FileCorpus

DETAILS = ("summary", "sentence", "word")


def print_scores(
    model: Model,
    corpus: FileCorpus,
    markers: bool,
    details: Collection[str],
    stream: BinaryIO,
    threads: int,
) -> None:
    """`markers` puts each line between <s> and </s>."""
    words, sentences = "word" in details, "sentence" in details

    def score(block: Block) -> tuple[U8, list[float]]:
        ids, scores, matched = score_lines(model, block.text, markers)
        printed = np.zeros(0, np.uint8)
        if words or sentences:
            printed = format_lines(block.text, ids, scores, matched, markers, words, sentences)
        unknown = ids == UNK_ID
        counts = np.count_nonzero(ids != START_ID), np.count_nonzero(unknown)
        return printed, [scores.sum(), scores[~unknown].sum(), *map(float, counts)]

    sums = np.zeros(4)
    for printed, part in in_order(score, whole_sentences(corpus.blocks()), threads):
        sums += part
        stream.write(printed.data)
        stream.flush()
    if "summary" in details:
        total, known, tokens, oov = sums.tolist()
        stream.write(
            f"Perplexity including OOVs:\t{_perplexity(total, int(tokens))}\n"
            f"Perplexity excluding OOVs:\t{_perplexity(known, int(tokens - oov))}\n"
            f"OOVs:\t{oov:.0f}\nTokens:\t{tokens:.0f}\n".encode()
        )


def _perplexity(log10_prob: float, tokens: int) -> str:
    return repr(perplexity(log10_prob, tokens)) if tokens else "NaN"
