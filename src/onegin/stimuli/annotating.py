"""`write_surprisal`, which adds each row's surprisal and entropy to a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from onegin.errors import InputError
from onegin.query.hints import check_unknown, hint_at_smoothing
from onegin.query.language_model import LanguageModel, engine_of
from onegin.query.regions import RegionScore, RegionScorer
from onegin.storage.model_files import DOCUMENTS
from onegin.system.output import check_output
from onegin.system.progress import stage
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.job_files import files_of
from onegin.text.read.plain_lines import LineBatch
from onegin.text.read.records import Columns, Key
from onegin.text.read.sequences import keys_of
from onegin.text.read.write_back import open_output, options_for_writing

ADDED = ("surprisal", "entropy", "oov")
_REMEMBERED_PASSAGES = 1 << 14  # Each participant reads the same ones.


def write_surprisal(
    model: LanguageModel, table: FileCorpus, output: str, *, bos: bool, prefix: str
) -> list[RegionScore]:
    """Write the table's rows with ADDED, and return each row's score.

    Rows that share a value under `table.by` are one passage. With no `by`, each row is its own.
    """
    engine = engine_of(model)
    inputs = [*files_of(table), *engine.inputs(), *files_of(engine.stored_tokenizer)]
    check_output(output, inputs, only=DOCUMENTS)
    options = options_for_writing(replace(table, by=()), output, ADDED, prefix)
    parsed = list(table.parsed(replace(options, by=table.by, takes_numbers=True, keeps_form=True)))
    if any(isinstance(batch, LineBatch) and any(texts) for batch, texts in parsed):
        raise InputError(
            f"{table.name}: name the column that holds the words with --field. For plain text, "
            "use `onegin explain`."
        )
    regions = [text.decode() for _, texts in parsed for text in texts]
    passages: Iterable[list[int]] = ([row] for row in range(len(regions)))
    if table.by:
        passages = _rows_by_key(key for batch, texts in parsed for key in keys_of(batch, texts))

    engine.verify_checksum()
    engine.require_unchanged()
    with stage("Scoring", len(regions)) as advance:
        scores = _score_rows(RegionScorer(engine, bos=bos), regions, passages, advance)
    with open_output(output, output) as out:
        start = 0
        for batch, texts in parsed:
            out.write(
                batch, np.ones(len(texts), bool), _columns(scores[start : start + len(texts)])
            )
            start += len(texts)
    check_unknown(sum(each.oov for each in scores), sum(len(each.tokens) for each in scores))
    if any(each.bits == np.inf for each in scores):
        hint_at_smoothing()
    return scores


def _rows_by_key(keys: Iterable[Key]) -> Iterable[list[int]]:
    rows: defaultdict[Key, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows.values()


def _score_rows(
    scorer: RegionScorer,
    regions: list[str],
    passages: Iterable[list[int]],
    advance: Callable[[int], None],
) -> list[RegionScore]:
    @lru_cache(_REMEMBERED_PASSAGES)
    def score(passage: tuple[str, ...]) -> list[RegionScore]:
        return scorer.score(list(passage))

    scores: dict[int, RegionScore] = {}
    for rows in passages:
        scores.update(zip(rows, score(tuple(regions[row] for row in rows)), strict=True))
        advance(len(rows))
    return [scores[row] for row in range(len(regions))]


def _columns(scores: list[RegionScore]) -> Columns:
    # A model stores about seven digits, so more would only be noise.
    return [
        np.array([each.bits for each in scores], np.float64).round(6),
        np.array([each.entropy for each in scores], np.float64).round(6),
        np.array([each.oov for each in scores], np.int32),
    ]
