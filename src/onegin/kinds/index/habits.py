"""What an author's sentences look like, as far as n-grams do not show it."""

import re
from collections.abc import Callable

from onegin.kinds.index.layout import Layout
from onegin.kinds.index.pairing import Pairing
from onegin.text.ids import BOS_ID, EOS_ID
from onegin.text.read.prose import DASHES, UNSPACED
from onegin.text.tokenize.tokenizer import Tokenizer

_SAMPLE = 400  # sentences
_SAMPLE_TOKENS = 1000  # of each
_USUAL = 0.9  # the share of sentences that makes a habit
_FIRST_LETTER = re.compile(r"[\W_]*(\w)")
_FINAL_STOP = re.compile(rf"[.!?…。！？।؟][\"'’”“»«)\]_」』）{DASHES}]*$")
# Words of up to three letters with a capital are passed over, since most are like "Mrs."
_INNER_STOP = re.compile(rf"[.!?](?<!\b[A-Z].)(?<!\b[A-Z]\w.)(?<!\b[A-Z]\w\w.)[ {DASHES}]+[A-ZА-Я]")


class Habits:
    """Prose is held to capitals and full stops. Verse and chat, which do without, are not."""

    def __init__(self, layout: Layout, tokenizer: Tokenizer) -> None:
        sentences = _sample(layout)
        texts = [tokenizer.detokenize(tokens) for tokens in sentences]
        lengths = sorted(map(len, sentences))
        # The sentence splitter leaves a quoted speech whole, and a walk through those can ramble.
        median = lengths[len(lengths) // 2]
        self.usual_tokens = max(lengths[int(_USUAL * len(lengths))], 2 * median)
        self.is_unspaced = sum(1 for text in texts if UNSPACED.search(text)) > len(texts) / 2
        self.pairing = Pairing(texts)
        outsides = [self.pairing.outside(text) or "" for text in texts]

        def is_usual(rule: Callable[[str], bool], sample: list[str]) -> bool:
            return sum(map(rule, sample)) >= _USUAL * len(sample)

        self._rules = [rule for rule in (_starts_well, _ends_well) if is_usual(rule, texts)]
        self._is_single = _ends_well in self._rules and is_usual(_has_no_inner_stop, outsides)

    def is_whole(self, text: str, outside: str) -> bool:
        """Whether this is one whole sentence. `outside` is the part that no marks enclose."""
        if self._is_single and not _has_no_inner_stop(outside):
            return False
        return all(rule(text) for rule in self._rules)


def _starts_well(text: str) -> bool:
    first = _FIRST_LETTER.match(text)
    return not (first and first[1].islower())


def _ends_well(text: str) -> bool:
    return _FINAL_STOP.search(text[-8:]) is not None


def _has_no_inner_stop(text: str) -> bool:
    return _INNER_STOP.search(text) is None


def _sample(layout: Layout) -> list[list[str]]:
    """The tokens of sentences spread evenly through the rows that begin with <s>."""
    stored, sentences = layout.sorted, []
    first, count = int(stored.buckets[BOS_ID]), len(layout.places.lines)
    for row in range(first, first + count, -(-count // _SAMPLE)):
        start = stored.positions[min(row, len(stored.text) - 1)] + 1  # The file may be damaged.
        ids = stored.text.between(start, start + _SAMPLE_TOKENS)
        ends = (ids == EOS_ID).nonzero()[0]
        sentences.append(layout.vocab.lexicon.words(ids[: ends[0]] if len(ends) else ids))
    return sentences
