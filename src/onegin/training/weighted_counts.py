"""Counting text in which each row counts some number of times.

A row is what `score_many` gives one score: an item of a list, a line, or a record. Each token is
counted once, with its row's weight, so a large weight takes no longer than a small one.
"""

import numpy as np

from onegin.errors import InputError
from onegin.estimate.counting import MAX_COUNT, count_ngrams, sentence_lengths
from onegin.estimate.merging import CountTrie
from onegin.system.arrays import I64, U32
from onegin.system.progress import stage
from onegin.text.block import HELD_BYTES, SENTENCE_END, Block, whole_sentences
from onegin.text.ids import BOS_ID, EOS_ID
from onegin.text.numbering import Encoder, Piece, joined, refuse_lone_tokens, require_text
from onegin.text.read.corpus import AnyCorpus, as_rows
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.vocabulary_limits import VocabularyLimits


def count_weighted(
    text: AnyCorpus,
    weights: U32,
    tokenizer: Tokenizer,
    order: int,
    *,
    threads: int,
    needs_sequences: bool,
) -> CountTrie:
    """The words are still numbered by their unweighted counts, which `merged` puts right."""
    # Blank rows have weights too, so they stay until each sentence has been given its own.
    encoder = Encoder(tokenizer, keep_empty=True)
    pieces, rows = _read_rows(text, encoder, threads)
    ids, vocab, _ = joined(encoder, pieces, text, VocabularyLimits(), threads)
    if (found := int(rows[-1]) + 1) != len(weights):
        raise InputError(
            f"{text.name}: the number of weights, {len(weights):,}, is not that of the rows of "
            f"text, {found:,}. Give one for each sentence, line or record, blank ones included."
        )
    lengths = sentence_lengths(ids)
    has_text = (lengths > 2) | text.keep_empty
    require_text(text, int(has_text.sum()))
    by_token = (weights[rows] * has_text).repeat(lengths)
    ids, by_token = ids[by_token > 0], by_token[by_token > 0]
    if not len(ids):
        raise InputError(f"{text.name}: every sentence has the weight 0. Give some a larger one.")
    if needs_sequences:
        refuse_lone_tokens(text, len(ids), int(np.count_nonzero(ids == EOS_ID)))
    counts = np.bincount(ids, by_token, len(vocab))
    if counts.max() > MAX_COUNT:
        raise InputError(
            f"{text.name}: with these weights a token would count over {MAX_COUNT:,} times, which "
            "is the limit. Divide the weights by a common factor, and round them."
        )
    return CountTrie(vocab, count_ngrams(ids, counts.astype(np.int64), order, threads, by_token))


def _read_rows(text: AnyCorpus, encoder: Encoder, threads: int) -> tuple[list[Piece], I64]:
    """The text's pieces, and the row of each of their sentences, from 0."""
    opens_row: list[I64] = []  # by block: 1 for each line that begins a row, and 0 for the rest

    def noted(block: Block) -> Block:
        opens_row.append(_row_openings(block))
        return block

    with stage("Reading", text.size) as advance:
        blocks = whole_sentences(as_rows(text).blocks(advance), HELD_BYTES)
        pieces = list(encoder.pieces(map(noted, blocks), threads))
    by_sentence = [np.zeros(0, np.int64)]
    for piece, by_line in zip(pieces, opens_row, strict=True):
        opens_line = ~np.isin(np.flatnonzero(piece.ids == BOS_ID), piece.inner_starts)
        by_sentence.append(np.zeros(len(opens_line), np.int64))
        by_sentence[-1][opens_line] = by_line
    return pieces, np.concatenate(by_sentence).cumsum() - 1


def _row_openings(block: Block) -> I64:
    lines = block.text.count(SENTENCE_END if block.tokenized else b"\n")
    if not block.has_records:
        return np.ones(lines, np.int64)
    return np.bincount(np.array(block.documents, np.int64), minlength=lines)
