"""Estimating and writing a model as lmplz does."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from onegin.estimate.cutoffs import checked_cutoffs
from onegin.exchange.arpa_writer import Rows, Sections, sections_of, write_arpa
from onegin.kenlm.byte_lines import byte_lines, plain_tokenizer, training_lines, words_of
from onegin.kenlm.lmplz_smoothing import LmplzSmoothing
from onegin.system.memory import available_memory
from onegin.system.output import check_output, replacing
from onegin.system.threads import thread_count
from onegin.text.ids import BOS_ID
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training.budget import Budget
from onegin.training.destination import Destination
from onegin.training.recipe import Recipe, Trained
from onegin.training.within_budget import train_here


def estimate_arpa(
    text: str,
    *,
    arpa: str,
    order: int,
    method: LmplzSmoothing,
    prune: list[int],
    skip_symbols: bool,
    limit_vocab_file: str | None,
    verbose_header: bool,
    memory: int,
    temp_prefix: Path | None,
    encoding: str | None,
    threads: int | None,
) -> Sequence[int]:
    """The options have lmplz's names. Gives the number of n-grams of each order."""
    cutoffs = checked_cutoffs(prune, order)
    corpus = training_lines(text, encoding, skip_symbols)
    check_output(arpa, [*corpus.files, *filter(None, [limit_vocab_file])])
    budget = Budget.of(min(memory, available_memory()), thread_count(threads))
    words = None
    if limit_vocab_file:
        blocks = byte_lines(limit_vocab_file, encoding).blocks()
        listed = (word for block in blocks for word in words_of(block.text))
        words = tuple(budget.word_list(listed, "--limit_vocab_file"))
    recipe = Recipe(
        order=order,
        method=method,
        prune=cutoffs,
        tokenizer=plain_tokenizer(),
        limits=VocabularyLimits(listed=words),
    )
    name = "stdin" if text == "-" else " ".join(corpus.name.splitlines())
    destination = _LmplzArpa(arpa, "arpa", temp_prefix, name if verbose_header else None)
    return train_here(recipe, corpus, budget, destination).table.sizes


@dataclass(frozen=True)
class _LmplzArpa(Destination):
    text_name: str | None  # for the comments of --verbose_header; None for no comments

    def export(self, trained: Trained, threads: int) -> None:
        self.save_sections(sections_of(trained.table, None), trained.record, threads)

    def save_sections(self, model: Sections, record: dict[str, Any], threads: int) -> None:
        orders = iter(model.rows)
        rows = chain([map(_with_free_start, next(orders))], orders)
        with replacing(str(self.path)) as stream:
            if self.text_name is not None:
                stream.write(
                    f"# Input file: {self.text_name}\n"
                    f"# Token count: {record['tokens'] - record['sentences']}\n"
                    "# Smoothing: Modified Kneser-Ney\n".encode(errors="backslashreplace")
                )
            write_arpa(model._replace(rows=rows, tokenizer=None), stream, threads)


def _with_free_start(unigrams: Rows) -> Rows:
    """lmplz gives <s> the probability 1, so that a literal one costs little."""
    ids, prob, backoff = unigrams
    return ids, np.where(ids[:, 0] == BOS_ID, np.float32(0), prob), backoff
