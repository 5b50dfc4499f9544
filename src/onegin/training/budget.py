"""How much memory a job may take, and how much each part of training needs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import AnyStr, TypeVar

from onegin.errors import InputError, OptionError
from onegin.system.sizes import parse_bytes
from onegin.text.block import Block
from onegin.text.numbering import Numbering
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.tokenize.tokenizer import Tokenizer, splitter_of
from onegin.text.vocabulary_limits import VocabularyLimits

Text = TypeVar("Text", bound=AnyCorpus | None)
MIB = 2**20
LEAST = 80 * MIB
PYTHON = 48 * MIB  # the interpreter, NumPy, and the blocks of text on their way in
_USABLE = 0.8  # of the rest: the allocator keeps some of what is freed
_THREAD = 128 * MIB  # below this for each, fewer threads work at once
_RECORD_COPIES = 16  # A record is held as it was written, as parsed, as text and as ids.
_LEAST_RECORD = 5 * MIB // 2  # Readers measure a record to within a block or two.


@dataclass(frozen=True)
class Budget:
    total: int  # bytes, for the whole process
    most_threads: int
    reserved: int = PYTHON  # for all but the arrays
    tasks: int = 1  # that Dask runs in the process at once, and that share it equally

    @classmethod
    def of(cls, total: int, threads: int) -> "Budget":
        return cls(max(total, LEAST), threads)

    @property
    def room(self) -> int:
        """Bytes for the arrays of one task, or of all the threads."""
        return int((self.total - self.reserved) * _USABLE) // self.tasks

    @property
    def threads(self) -> int:
        return max(min(self.most_threads, self.room // _THREAD), 1)

    @property
    def share(self) -> int:
        """What each of the threads may take."""
        return self.room // self.threads

    @property
    def alone(self) -> "Budget":
        """For a stage that is a single task."""
        return replace(self, tasks=1)

    def beside_libraries(
        self, corpus: AnyCorpus, tokenizer: Tokenizer, output: str | None
    ) -> "Budget":
        """Less what other libraries take for this job, as measured, and seldom give back."""
        users = corpus.library_memory(self.tasks) if isinstance(corpus, FileCorpus) else {}
        if output and output.lower().endswith(".xz"):
            users["xz"] = 96 * MIB
        if embedded := splitter_of(tokenizer).embedded:
            # The model, and a block's pieces as strings. More threads use their shares for those.
            users["the subword tokenizer"] = (40 * len(embedded) + 64 * MIB) * self.tasks
        budget = replace(self, reserved=self.reserved + sum(users.values()))
        budget.require(int((LEAST - PYTHON) * _USABLE), " and ".join(users) or "Python and Dask")
        return budget

    def beside_word_list(self, limits: VocabularyLimits) -> "Budget":
        """Less a list of words that is held throughout, and that joins the vocabulary."""
        words = limits.fixed or limits.listed or ()
        needed = _bytes_for_list(len(words), sum(map(len, words)))
        self.require(2 * needed, "the list of words")
        return replace(self, reserved=self.reserved + needed * self.tasks)

    def word_list(self, entries: Iterable[AnyStr], option: str) -> Iterator[AnyStr]:
        """A list's words or lines. Past what fits, they are only counted, to name an amount."""
        words = text_bytes = 0
        for entry in entries:
            words, text_bytes = words + len(entry.split()), text_bytes + len(entry)
            if 2 * _bytes_for_list(words, text_bytes) <= self.room:
                yield entry
        self.require(2 * _bytes_for_list(words, text_bytes), f"the words in {option}")

    def bounding(self, corpus: Text) -> Text:
        """The corpus, which now refuses a record that there is no room for."""
        if not isinstance(corpus, FileCorpus):
            return corpus
        return replace(corpus, record_bytes=max(self.room // _RECORD_COPIES, _LEAST_RECORD))

    def require(self, needed: int, what: str, advice: str = "") -> None:
        if needed > self.room:
            wanted = math.ceil(((needed + 1) * self.tasks / _USABLE + self.reserved) / MIB)
            sharing = f", shared by a worker's {self.tasks} threads," if self.tasks > 1 else ""
            raise InputError(
                f"{self.total // MIB}M of memory{sharing} is too little for {what}. "
                f"Allow {wanted}M with --memory{advice}."
            )


def checked_memory(memory: int | str | None) -> int | None:
    if memory is None:
        return None
    if (total := parse_bytes("memory", memory)) < LEAST:
        raise OptionError(
            f"memory is {total:,} bytes, too little for Python and a vocabulary. "
            f"Allow at least {LEAST // MIB}M."
        )
    return total


def only_while(has_room: Callable[[], bool], blocks: Iterator[Block]) -> Iterator[Block]:
    """At least one block, if there is any. The rest can be read later."""
    for block in blocks:
        yield block
        if not has_room():
            return


# Each of these is the peak when no n-gram repeats.


def bytes_in_memory(tokens: int, order: int) -> int:
    """Training with no spill files."""
    return tokens * (16 * order + 16)


def bytes_for_window(order: int) -> int:
    """One different window of `order` tokens, in a shard or a slice."""
    return 16 * order + 48


def bytes_for_words(words: int, text_bytes: int) -> int:
    """Gathering different words, and then sorting and hashing them."""
    return 220 * words + 4 * text_bytes


def _bytes_for_list(words: int, text_bytes: int) -> int:
    """A list of words, and its place in the vocabulary. Reading it takes up to twice this."""
    return 160 * words + 4 * text_bytes


def bytes_for_tuning(tokens: int, order: int) -> int:
    """The evidence on each held-out token, and a round of EM."""
    return tokens * (40 * order + 64)


def memory_of_words(numberings: Sequence[Numbering]) -> int:
    """The same for several threads' words: all are gathered, and about the most are sorted."""
    each = [bytes_for_words(n.lexicon.size, len(n.lexicon.text)) // 2 for n in numberings]
    return sum(each) + max(each, default=0)
