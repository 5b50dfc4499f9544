"""The weights of sentences, from Python's numbers or from a column of records."""

import math
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

import numpy as np

from onegin.errors import InputError, InputTypeError, OptionError
from onegin.system.arrays import U32
from onegin.text.read.corpus import Corpus, FileCorpus, as_files
from onegin.text.read.formats import open_records

MAX_WEIGHT = 2**32 - 1
_NOT_LISTS = (str, bytes, Mapping, Set)
# A spreadsheet may save 12 as 12.0 or 12,00. But 12.000 is twelve thousand in much of the world.
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,20})([.,]00?)?")


def checked_weights(weights: object) -> U32:
    """One weight for each item of an iterable, or for each record of a `read(...)`."""
    if isinstance(weights, Corpus | FileCorpus):
        return np.fromiter(_in_column(as_files(weights)), np.uint32)
    is_list = getattr(weights, "ndim", 1) == 1 and not isinstance(weights, _NOT_LISTS)
    if not (isinstance(weights, Iterable) and is_list):
        raise InputTypeError(
            f"weights takes a number for each sentence, not {reprlib.repr(weights)}. Give a list, "
            "or for a column of a file, onegin.read(path, field=...)."
        )
    checked = (_checked(weight, f"sentence {n}") for n, weight in enumerate(weights, 1))
    return np.fromiter(checked, np.uint32)


def _in_column(column: FileCorpus) -> Iterator[int]:
    if column.by:
        raise OptionError(
            "a column of weights has one for each row, but --by joins rows. Leave out one of the "
            "two or, in Python, give a list with a weight for each sequence."
        )
    if column.skip_bad:
        raise OptionError(
            "weights from a column cannot go with --skip-bad, which could give a record "
            "another's weight. Mend or remove the bad records."
        )
    options = replace(column.options, takes_numbers=True, field_flag="--weight-field")
    for path in column.files:
        with open_records(path, options) as records:
            for batch in records.batches():
                cells = [cell.decode().strip() for cell in batch.parse()]
                for cell, line in zip(cells, batch.lines.tolist(), strict=True):
                    number = _WHOLE_NUMBER.fullmatch(cell)
                    weight = int(number[1]) if number else cell or None
                    yield _checked(weight, f"{records.source}, line {line}")


def _checked(given: object, place: str) -> int:
    weight = given.item() if isinstance(given, np.generic) else given
    if weight is None or (isinstance(weight, float) and math.isnan(weight)):
        raise InputError(f"{place}: the weight is missing. Give one, or 0 to leave this text out.")
    if not isinstance(weight, int | float):
        fault = "not a plain whole number"
    elif weight < 0:
        fault = "negative"
    elif weight > MAX_WEIGHT:
        fault = "too large"
    elif weight != int(weight):
        fault = "not a whole number"
    else:
        return int(weight)
    raise InputError(
        f"{place}: the weight {reprlib.repr(weight)} is {fault}. A weight says how many times its "
        f"text counts, so give a whole number from 0 to {MAX_WEIGHT}."
    )
