"""The limits that the reference states are the ones that the code enforces.

A row is checked by reading its numbers in order. Rows whose constants only a kernel or a browser
can see are left out.
"""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

REFERENCE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "MB": 10**6}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
NUMBER = re.compile(
    r"2(?P<power>[⁰¹²³⁴⁵⁶⁷⁸⁹]+)(?: − (?P<less>[0-9]))?"
    r"|(?P<digits>[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)(?: (?P<unit>[KMG]iB|MB))?"
)

# The opening of a row, and the constants in `onegin` that its numbers state.
CONSTANTS = {
    "A line in `index`": ["text.block:HELD_BYTES"],
    "One sentence to score": ["text.block:SCORED_BYTES"],
    "A JSON": ["text.read.input_file:RECORD_BYTES", "text.read.documents:RECORD_LINES"],
    "The lines in which": ["text.read.table_header:HEADER_ROWS"],
    "An xlsx": ["text.read.workbook:UNPACKED_BYTES", "text.read.workbook:SHEET_CELLS"],
    "A subword": ["text.tokenize.subword_models:MAX_FILE_BYTES"],
    "A line of ARPA": ["exchange.arpa_lines:MAX_LINE_BYTES"],
    "The text before": ["exchange.arpa_lines:MAX_PREAMBLE_BYTES"],
    "A native file's header": ["storage.container:MAX_HEADER_BYTES"],
    "The order": ["text.ids:MAX_ORDER"],
    "The count of one": ["estimate.counting:MAX_COUNT"],
    "Tokens to count": ["estimate.counting:MAX_TOKENS"],
    "N-grams around": ["training.shards.plan:MAX_WINDOWS"],
    "Tokens in an index": ["kinds.index.suffix_sorting:MAX_TOKENS"],
    "An ensemble": [
        "kinds.ensemble.assembling:MAX_TOKENS",
        "kinds.ensemble.roster:MAX_ORDER",
        "kinds.ensemble.groupings:MAX_GROUPINGS",
    ],
    "Word classes": ["kinds.ensemble.clustering:MAX_CLASSES"],
    "Models in a mix": ["kinds.ngram.mixing:MAX_MODELS"],
    "A hashed file": ["kinds.ngram.hashing:MAX_WORDS", "kinds.ngram.hashing:MAX_NGRAMS"],
    "`bits`": ["kinds.ngram.saving:MAX_BITS", "kinds.ngram.saving:MIN_BITS"],
    "`threads`": ["system.threads:MAX_THREADS"],
    "`memory`": ["training.budget:LEAST"],
    "`max_tokens` in `generate`": ["query.constraints:MAX_TOKENS"],
    "`top` and `max_tokens`": ["query.completion:MAX_COMPLETIONS"],
    "`order` and `min_tokens`": ["kinds.index.imitation:MAX_TOKENS"],
    "`top` in `choose`": ["query.choosing:MAX_CHOICES"],
    "Tokens in a transition": ["query.transition_matrix:MAX_TOKENS"],
    "N-grams for `stationary`": ["table.markov_chain:MAX_NGRAMS"],
    "`n` in `overlap`": ["kinds.index.overlaps:MAX_RUN"],
    "`beam` and `top`": ["decoding.beam_limits:MAX_BEAM"],
    "The size of `alpha`": ["decoding.dictionary:MAX_WEIGHT"],
    "A request's body": ["explore.messages:MAX_BODY_BYTES"],
    "Sentences to score": ["explore.messages:MAX_SENTENCES"],
    "Tokens in a list": ["explore.messages:MAX_TEXT"],
    "Tokens in a sentence": ["explore.messages:MAX_EXPLAINED_TOKENS"],
    "`top` in `/api/predict`": ["explore.messages:MAX_TOP"],
    "`tokens` in": ["explore.messages:MAX_TRANSITION_TOKENS"],
    "The `count` in": ["explore.messages:MAX_COUNT"],
    "The product of": ["explore.messages:MAX_GENERATED_TOKENS"],
    "The time for": ["explore.messages:MAX_SECONDS"],
    "`tune` in `train`": ["training.tuning_text:MAX_TUNING_TOKENS"],
    "`tune` in `adapt`": ["kinds.adaptive.weighting:MAX_TOKENS"],
    "`tune` in `ensemble`": ["kinds.ensemble.assembling:MAX_TUNING_TOKENS"],
    "A sentence of prose": ["text.read.prose:SENTENCE_CHARS"],
    "A long match": ["query.explanation:LONG_MATCH"],
}


def value(number):
    if number["power"]:
        return 2 ** int(number["power"].translate(SUPERSCRIPTS)) - int(number["less"] or 0)
    return float(number["digits"].replace(",", "")) * UNITS[number["unit"] or ""]


@pytest.mark.parametrize("opening", CONSTANTS)
def test_the_reference_states_the_limit_that_is_enforced(opening):
    if CONSTANTS[opening][0].startswith("explore."):
        pytest.importorskip("pydantic")
    limits = REFERENCE.read_text("utf-8").partition("\n## Limits\n")[2]
    [cell] = re.findall(rf"^\| {re.escape(opening)}[^|]*\|(.*)", limits, re.MULTILINE)
    stated = [value(number) for number in NUMBER.finditer(cell)]
    assert stated == [resolve_name(f"onegin.{name}") for name in CONSTANTS[opening]]
