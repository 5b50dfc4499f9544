"""The sentences that hold a phrase."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onegin.context.suffixes.layout import Layout
from onegin.text.tokenizer import Tokenizer


class Passage(NamedTuple):
    text: str
    """The sentence, put back together from its tokens."""
    source: str
    """Its file, named as it was to `index`; or "" for a Python iterable."""
    line: int
    """The line that it starts on, or its number in the iterable, from 1."""


def passages(layout: Layout, tokenizer: Tokenizer, start: int, stop: int) -> Iterator[Passage]:
    """Each sentence that one of these rows starts in, once, in the order of the corpus."""
    places = layout.places
    positions = layout.sorted.positions.between(start, stop)
    positions.sort()
    done = 0
    while done < len(positions):
        # The bounds matter only in a damaged file.
        sentence = bisect_right(places.starts, int(positions[done]), 1, len(places.lines)) - 1
        source = bisect_right(places.first_sentences, sentence, 1) - 1
        first, end = places.starts[sentence], places.starts[sentence + 1]
        ids = layout.sorted.text.between(first, end)[1:-1]
        name = places.names[places.name_offsets[source] : places.name_offsets[source + 1]]
        yield Passage(
            tokenizer._joined(layout.vocab._lexicon.words(ids)),
            name.tobytes().decode(errors="surrogateescape"),
            places.lines[sentence],
        )
        done = max(done + 1, int(positions.searchsorted(np.uint32(end % 2**32))))
