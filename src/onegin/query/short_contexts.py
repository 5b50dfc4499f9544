"""What follows a context in mid-sentence that is shorter than the model's own.

Kneser-Ney's lower orders count the different tokens before an n-gram, and not its occurrences. That
suits a longer context that has failed, but not one that was never given. So a model stores the
occurrences that were left out, x(hw) = raw count - continuation count, and a short context h gets

    p(w | h) = x(hw) / c(h) + (1 - Σ x(h·) / c(h)) p_KN(w | h)

This sums to 1 whichever of the x are kept.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onegin.storage.container import Container, damaged
from onegin.system.arrays import F64, I64, U32, U64, Unsigned, divides
from onegin.text.ids import OOV_ID, UNK_ID

FILE_SHARE = 0.03  # the most that they add to a model's arrays
MIN_BYTES = 2048  # A small model may add this much all the same: a right answer comes first.
_HEADER_BYTES = 512  # for their names and places in the file
_CONTEXT_BYTES = 16
_MAJOR_SHARE = 32  # A context's words stay or go together, if each has one part in this many.


def priority(extra: U32, total: U64) -> I64:
    """Entries are kept from the highest down. None ranks above the entry for its own context.

    By x alone, one of two equally likely words could stay, and would then seem far the likelier.
    """
    return np.minimum(extra.astype(np.int64) * _MAJOR_SHARE, total.astype(np.int64))


class Shares(NamedTuple):
    """The terms of the formula for one context."""

    words: U32  # rising
    shares: F64  # x(hw) / c(h)
    log_rest: float  # log10 of the weight of p_KN

    def applied(self, scores: F64) -> F64:
        """Changes a log10 distribution in place."""
        scores += self.log_rest
        scores[self.words] = np.log10(10.0 ** scores[self.words] + self.shares)
        return scores

    def applied_at(self, ids: U32, scores: F64) -> F64:
        """The same for some ids alone."""
        places = np.minimum(self.words.searchsorted(ids), len(self.words) - 1)
        listed = self.words[places] == ids
        scores = scores + self.log_rest
        scores[listed] = np.log10(10.0 ** scores[listed] + self.shares[places[listed]])
        return scores

    def applied_to(self, token: int, score: float) -> float:
        score += self.log_rest
        place = _find(self.words, token)
        return score if place is None else float(np.log10(10.0**score + self.shares[place]))


@dataclass(frozen=True)
class ShortContexts:
    """A trie of the n-grams that have an x, by order and then as in a table.

    Node 0 is the empty context, and node i + 1 is entry i.
    """

    # For each entry:
    word: Unsigned  # as narrow as the vocabulary allows
    extra: U32  # x(hw)
    # For each node that has continuations:
    node: U32  # rising
    total: U64  # c(h)
    offsets: U32  # where its entries begin; and one more

    def after(self, history: U32, vocab_size: int) -> Shares | None:
        """None if nothing is stored for this very history, as for any that holds <s>."""
        context = _find(self.node, 0)
        for token in history.tolist():
            if context is None:
                return None
            span = self._entries(context)
            place = _find(self.word[span], token)
            context = None if place is None else _find(self.node, span.start + place + 1)
        if context is None:
            return None
        span, total = self._entries(context), int(self.total[context])
        words, extra = self.word[span], self.extra[span]
        rest = total - int(extra.sum(dtype=np.uint64))
        if rest <= 0 or not len(words) or words.max() >= vocab_size:
            raise damaged("the model", "its counts for short contexts disagree")
        return Shares(words.astype(np.uint32), extra / total, float(np.log10(rest / total)))

    def _entries(self, context: int) -> slice:
        return slice(int(self.offsets[context]), int(self.offsets[context + 1]))

    def beside(self, model_bytes: int) -> "ShortContexts | None":
        """The entries that a model of this size has room for; None if there are none."""
        starts = self.offsets[:-1]
        ranks = priority(self.extra, self.total.repeat(np.diff(self.offsets)))
        context_ranks = np.maximum.reduceat(ranks, starts)
        every_rank = np.append(ranks, context_ranks)
        entry_bytes = self.word.itemsize + self.extra.itemsize
        costs = np.repeat([entry_bytes, _CONTEXT_BYTES], [len(ranks), len(starts)])
        falling = np.argsort(-every_rank)
        room = max(model_bytes * FILE_SHARE, MIN_BYTES) - _HEADER_BYTES
        too_many = costs[falling].cumsum(dtype=np.int64) > room
        if not too_many.any():
            return self
        cut = every_rank[falling[too_many.argmax()]]
        entries, contexts = ranks > cut, context_ranks > cut
        if not entries.any():
            return None
        kept_before = np.append(0, entries.cumsum(dtype=np.int64)).astype(np.uint32)
        return ShortContexts(
            word=self.word[entries],
            extra=self.extra[entries],
            node=kept_before[self.node[contexts]],
            total=self.total[contexts],
            offsets=kept_before[self.offsets[np.append(contexts, True)]],
        )

    def shorter_than(self, length: int) -> "ShortContexts | None":
        """The contexts that are still short once a model's own have `length` tokens."""
        contexts = entries = 0
        for _ in range(length):
            contexts = int(self.node.searchsorted(entries, side="right"))
            entries = int(self.offsets[contexts])
        if not contexts:
            return None
        return ShortContexts(
            word=self.word[:entries],
            extra=self.extra[:entries],
            node=self.node[:contexts],
            total=self.total[:contexts],
            offsets=self.offsets[: contexts + 1],
        )

    def is_sound(self, vocab_size: int) -> bool:
        return bool(
            divides(self.offsets, len(self.word))
            and np.diff(self.offsets).all()
            and self.word.max(initial=0) < vocab_size
            and self.node.max(initial=0) <= len(self.word)
            and (np.add.reduceat(self.extra, self.offsets[:-1], dtype=np.uint64) < self.total).all()
        )


def short_arrays(short: ShortContexts | None) -> dict[str, NDArray[Any]]:
    if short is None:
        return {}
    return {f"short.{field.name}": getattr(short, field.name) for field in fields(short)}


def read_short(stored: Container) -> ShortContexts | None:
    if "short.word" not in stored.arrays:
        return None
    word = stored.array("short.word", np.uint8, np.uint16, np.uint32)
    node = stored.array("short.node", np.uint32)
    if not len(node):
        raise ValueError("there are no short contexts")
    return ShortContexts(
        word=word,
        extra=stored.array("short.extra", np.uint32, length=len(word)),
        node=node,
        total=stored.array("short.total", np.uint64, length=len(node)),
        offsets=stored.array("short.offsets", np.uint32, length=len(node) + 1),
    )


def _find(rising: Unsigned, value: int) -> int | None:
    """The place of a node or a token. An unknown token is found as <unk>."""
    key = np.uint32(UNK_ID if value == OOV_ID else value)  # An int would widen the array.
    place = int(rising.searchsorted(key))
    return place if place < len(rising) and rising[place] == key else None
