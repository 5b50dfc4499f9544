"""Each document's perplexity, OOV rate, and difference of cross-entropies."""

from collections import Counter

import numpy as np

from onegin.errors import OptionError
from onegin.query.document_scores import DocumentTotals
from onegin.query.evaluation import BITS_PER_LOG10
from onegin.query.hints import check_unknown, hint_at_smoothing
from onegin.query.language_model import LanguageModel, engine_of
from onegin.query.scored import perplexity
from onegin.system.arrays import F64
from onegin.text.ids import BOS_ID, EOS_ID, OOV_ID, START_ID, UNK_ID
from onegin.text.numbering import warn_of_stray_markers
from onegin.text.read.documents import document_block
from onegin.text.read.records import Batch

# The columns of a document's row. `keep` goes by RANKING, which is the difference if there is a
# model to set against this one, or else the perplexity again.
PERPLEXITY, OOV_RATE, RANKING = range(3)
COLUMNS = 3

Totals = Counter[str]
"""Counts of words, unknown words, stray markers and impossible documents, for the warnings."""


def measure(
    model: LanguageModel, against: LanguageModel | None, batch: Batch, keep_empty: bool
) -> tuple[F64, Totals]:
    """Parse a batch, and give a row for each document, which is NaN if it has no word."""
    if not any(texts := batch.parse()):
        return np.full((len(texts), COLUMNS), np.nan), Counter()

    def totals_under(scorer: LanguageModel, *, spell: bool) -> DocumentTotals:
        engine = engine_of(scorer)
        engine.backend.require_probabilities("filter by perplexity")
        if scorer.tokenizer.normalize:  # The engine joins a record's own lines.
            block = document_block(texts, "lines", batch.layout.source, batch.lines)
        else:
            block = batch.as_block(texts)
        return DocumentTotals(engine, engine.score_block(block, spell=spell), keep_empty)

    own = totals_under(model, spell=False)
    ranking = perplexities = own.perplexity()
    with np.errstate(invalid="ignore"):
        if against is not None:
            # Moore and Lewis (2010), but by the character and with unknown words spelled, so that
            # the two models need share neither a vocabulary nor a tokenizer.
            spelled = own if engine_of(model).spell else totals_under(model, spell=True)
            excess = totals_under(against, spell=True).log10_prob - spelled.log10_prob
            characters = np.array([len(text.decode()) + 1 for text in texts])
            ranking = np.where(np.isnan(excess), np.inf, excess) * BITS_PER_LOG10 / characters
        values = np.column_stack([perplexities, own.oov / own.words, ranking])
    values[own.words == 0] = np.nan
    return values, Counter(
        words=int(own.words.sum()),
        unknown=int(own.oov.sum()),
        stray=own.stray_markers,
        impossible=int(np.isneginf(own.log10_prob[own.words > 0]).sum()),
    )


def require_unknown_words(*models: LanguageModel) -> None:
    """Refuse to compare models of which one would skip the words that the other pays for."""
    if any(UNK_ID in engine_of(model).absent_markers() for model in models):
        raise OptionError(
            "--against needs both models to score every word, but one of them has no <unk>. "
            "Use models that have it, as those from `onegin train` do by default."
        )


def warn_of_totals(totals: Totals) -> None:
    warn_of_stray_markers(totals["stray"])
    check_unknown(totals["unknown"], totals["words"])
    if totals["impossible"]:
        hint_at_smoothing()


def refuse_likely_gibberish(model: LanguageModel) -> None:
    """Refuse a model under which unknown words are likely, unless spelling was chosen or declined.

    Files from other toolkits do not say how they were trained, so the model itself is asked.
    """
    engine = engine_of(model)
    if engine.spell is not None:
        return
    ids = np.array([START_ID, OOV_ID, BOS_ID, *[OOV_ID] * 10, EOS_ID], np.uint32)
    scores, matched = engine.backend.score_ids(ids)
    # Unseen, <unk> is in no longer n-gram; but a backoff form may leave it all the spare mass.
    if matched.max() > 1 or 10.0 ** scores[1] > 2 / len(model.vocab):
        gibberish = perplexity(float(scores[3:].sum()), 11)
        raise OptionError(
            "this model gives <unk> a large share and does not spell, so it would keep gibberish: "
            f"ten unknown words have a perplexity of only {gibberish:,.1f}. Add --spell to give "
            "each its own probability, --max-oov 0.2 to limit them, or --no-spell to take its "
            "scores as they are. In Python, spell is an option of load."
        )
