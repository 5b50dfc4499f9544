"""Which words a vocabulary may hold. The others become <unk>."""

import os
import re
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from onegin.errors import InputError, InputTypeError, OptionError, whole_number
from onegin.text.read.corpus import Corpus, FileCorpus, as_files
from onegin.text.strings import utf8
from onegin.text.tokenize.tokenizer import Tokenizer, splitter_of
from onegin.text.vocabulary import VocabularyView

WordList = Iterable[str] | str | os.PathLike[str]

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
# A Kaldi or OpenFst symbol table lists the empty label and disambiguation symbols with its words.
_EPSILON = "<eps>"
_DISAMBIGUATION = re.compile(r"#\d+")


@dataclass(frozen=True)
class VocabularyLimits:
    min_count: int = 1
    max_vocab: int | None = None  # words, not counting the three markers
    fixed: tuple[bytes, ...] | None = None
    # Unlike `fixed`, this leaves the other words to be counted as themselves. They get the last
    # ids, so that training can cut them from the model.
    listed: tuple[bytes, ...] | None = None

    @classmethod
    def checked(
        cls,
        min_count: int,
        max_vocab: int | None,
        vocab: WordList | None,
        tokenizer: Tokenizer,
        source: object,
        within_budget: Callable[[Iterable[str]], Iterable[str]] = iter,
    ) -> "VocabularyLimits":
        """If the `source` of the model is files, a path as `vocab` is read in their encoding."""
        min_count = whole_number("min_count", min_count, 1, 2**62)
        if max_vocab is not None:
            max_vocab = whole_number("max_vocab", max_vocab, 1)
        if vocab is None:
            return cls(min_count, max_vocab)
        if min_count > 1 or max_vocab is not None:
            raise OptionError("a fixed vocab leaves nothing for min_count or max_vocab to choose.")
        if isinstance(vocab, str | os.PathLike):
            vocab = as_files(vocab)
            if isinstance(source, FileCorpus):
                vocab = replace(vocab, encoding=source.encoding, errors=source.errors)
        if isinstance(vocab, Corpus | FileCorpus):
            vocab = _words_in(as_files(vocab), within_budget)
        elif not isinstance(vocab, Iterable):
            raise InputTypeError(
                f"vocab is a list of words or a file, not {vocab!r}. For a size, use max_vocab."
            )
        # Another model's vocabulary is already spelled as tokens.
        splitter = splitter_of(tokenizer)
        spelled = splitter.respeller.token if isinstance(vocab, VocabularyView) else splitter.single
        words = map(spelled, vocab)
        fixed = tuple(utf8(word) for word in words if word)
        if not fixed:
            raise OptionError("vocab is empty. List the words to keep, or leave it out.")
        return cls(fixed=fixed)


def _words_in(
    file: FileCorpus, within_budget: Callable[[Iterable[str]], Iterable[str]]
) -> list[str]:
    """A word on each line, perhaps with its id, count or score; or all the words on one line."""
    lines = replace(file, split="lines", field=None, keep_empty=False, is_word_list=True)
    rows = [line.split() for line in within_budget(lines)]
    if not rows:
        raise InputError(f"{file.name}: holds no words. List one word on each line.")
    if all(len(row) > 1 and all(map(_NUMBER.fullmatch, row[1:])) for row in rows):
        rows = [row[:1] for row in rows]
    crowded = [row for row in rows if len(row) > 1]
    if len(rows) > 1 and 2 * len(crowded) > len(rows):
        raise InputError(
            f"{file.name}: its lines hold more than a word, as in "
            f"{reprlib.repr(' '.join(crowded[0]))}. List one word on each line: of a lexicon or a "
            "table, keep only the column of words."
        )
    words = [word for row in rows for word in row]
    if _EPSILON in words:
        return [word for word in words if word != _EPSILON and not _DISAMBIGUATION.fullmatch(word)]
    return words
