"""Where a person would put spaces between words and punctuation marks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from onegin.text.characters import Kind, classify
from onegin.text.ids import MARKERS

# The sides on which a token touches its neighbours: BOTH is LEFT | RIGHT. UNSURE ones
# depend on the sentence.
NEITHER, LEFT, RIGHT, BOTH, UNSURE = range(5)

_SIDES = {
    **dict.fromkeys("@&§¶•†·=+<>|~^", NEITHER),
    **dict.fromkeys("°™®©", LEFT),
    **dict.fromkeys("¿¡#", RIGHT),
    **dict.fromkeys("/\\་", BOTH),
    **dict.fromkeys("\"'`_*“‘’„‚…", UNSURE),
}
_CLOSED_BY = {"`": "'", "‘": "’", "“": "”", "„": "“", "‚": "‘"}
_STOPS = frozenset(".!?")
_NEVER_QUOTED_FIRST = frozenset(".,;:!?)]}")
_SHORTENED = re.compile(r"tis|twas|twere|twill|em|til|\d0s", re.IGNORECASE)
_CLIPPED = frozenset(["o", "i", "th", "t", "wi"])
_SUFFIXES = frozenset(["s", "d", "ll"])
_OPENING_QUOTE = re.compile(r"""[\s(\[]?["'“‘„]""")
_CLOSING_QUOTE = re.compile(r'[\w.,;!?]["”]')
_CYRILLIC = re.compile("[\u0400-\u04ff]")


def join_words(
    tokens: Sequence[str], start: int = 0, *, finished: bool = True, split_addresses: bool = False
) -> str:
    """The text of `tokens[start:]`, with any space that parts it from the tokens before.

    Unless the tokens are `finished`, more may follow, so a last quotation mark may be an opening.
    With `split_addresses`, they come from rules that cut an e-mail address at its @.
    """
    sides = list(map(_usual_sides, tokens))
    if split_addresses and "@" in tokens:
        sides = [BOTH if token == "@" else side for token, side in zip(tokens, sides, strict=True)]
    if UNSURE in sides:
        sentence = _Sentence(tokens, sides, finished)
        for i in [i for i, side in enumerate(sides) if side == UNSURE]:
            sides[i] = sentence.sides_of(i)
    parts = []
    touching = sides[start - 1] & RIGHT if start else RIGHT
    for token, side in zip(tokens[start:], sides[start:], strict=True):
        parts.append(token if touching or side & LEFT else " " + token)
        touching = side & RIGHT
    return "".join(parts)


def spaced_as_typed(prompt: str, rest: str) -> str:
    """What follows a prompt. If that ends in a quotation mark, its spacing says which kind."""
    ending = prompt[-2:]
    if not rest.lstrip()[:1].isalnum():
        return rest
    if _OPENING_QUOTE.fullmatch(ending):
        return rest.lstrip()
    if _CLOSING_QUOTE.fullmatch(ending) and _usual_sides(rest.lstrip()[0]) == NEITHER:
        return " " + rest.lstrip()
    return rest


@lru_cache(maxsize=1 << 16)
def _usual_sides(token: str) -> int:
    if not token or classify(ord(token[0])) == Kind.UNSPACED:
        return BOTH
    if token in MARKERS or any(map(str.isalnum, token)):
        return NEITHER
    if token[0] in _SIDES:
        return _SIDES[token[0]]
    category = unicodedata.category(token[0])
    if category[0] == "P" and unicodedata.east_asian_width(token[0]) in "WFH":
        return BOTH  # Chinese and Japanese marks have their space drawn in.
    if category in ("Pd", "Sc") or token.startswith(".."):
        return UNSURE
    if category in ("Ps", "Pi"):
        return RIGHT
    return LEFT if category[0] == "P" else NEITHER


class _Sentence:
    """Settles the unsure marks, which must be asked about from left to right."""

    def __init__(self, tokens: Sequence[str], sides: list[int], finished: bool) -> None:
        self._finished = finished
        self._tokens = tokens
        self._sides = sides
        self._to_come = Counter(t for t, side in zip(tokens, sides, strict=True) if side == UNSURE)
        self._awaited = Counter[str]()  # the marks that would close an open quotation
        self._has_words = NEITHER in sides or BOTH in sides
        self._cyrillic = _CYRILLIC.search("".join(tokens)) is not None

    def sides_of(self, i: int) -> int:
        mark = self._tokens[i]
        before = self._tokens[i - 1] if i else ""
        after = self._tokens[i + 1] if i + 1 < len(self._tokens) else ""
        self._to_come[mark] -= 1
        category = unicodedata.category(mark[0])
        if category == "Pd":
            return self._dash(mark, before, after.removeprefix("."))
        if category == "Sc":
            return NEITHER if before[-1:].isdigit() and not after[:1].isdigit() else RIGHT
        if mark[0] in ".…":
            return LEFT if before else RIGHT
        if mark == before and mark in "_*`" and self._sides[i - 1] == RIGHT:
            if self._awaited[mark]:  # A second one must now close it too, as in **bold**.
                self._awaited[mark] += 1
            return RIGHT
        if mark in "'’" and after in _SUFFIXES and before in (".", ")"):
            return BOTH  # as in "Mr. K.'s"
        if mark in "'’" and before in _CLIPPED:
            return LEFT
        if mark in "'’" and _SHORTENED.fullmatch(after):
            return RIGHT
        if mark == "*" and not (self._awaited[mark] or (self._to_come[mark] and self._has_words)):
            return NEITHER
        return self._quote(mark, before, after)

    def _dash(self, mark: str, before: str, after: str) -> int:
        if mark in ("-", "–") and after[:1].isdigit():
            if before[-1:].isdigit():
                return BOTH if mark == "–" else NEITHER
            return RIGHT if mark == "-" else NEITHER
        return NEITHER if mark in ("-", "–") or self._cyrillic else BOTH

    def _quote(self, mark: str, before: str, after: str) -> int:
        # A backtick opens `this' as well as `this`.
        closer = "`" if mark == "`" and not self._to_come["'"] else _CLOSED_BY.get(mark, mark)
        if self._awaited[mark] and before != ":":
            self._awaited[mark] -= 1
            return LEFT
        if mark == "’" or (mark == closer and before and self._stands_last(mark, before, after)):
            return LEFT
        self._awaited[closer] = 1
        return RIGHT

    def _stands_last(self, mark: str, before: str, after: str) -> bool:
        """Whether a mark ends a word, or a quotation that began in an earlier sentence."""
        if not (after or self._finished):
            return mark == "'" and before.endswith(("s", "in"))
        if after in _NEVER_QUOTED_FIRST:
            return True
        # After a whole quotation, none from an earlier sentence can still be open.
        if before in _STOPS and not after[:1].isupper() and mark not in self._awaited:
            return True
        if mark == "'" and before.endswith(("s", "in")):
            return self._to_come[mark] % 2 == 0
        return not after
