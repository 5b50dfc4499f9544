"""Counts with their tokenizer and their file: what the public `Counts` holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import BinaryIO, cast

from onegin.errors import InputError, OptionError
from onegin.estimate.merging import CountTrie, merged
from onegin.exchange.srilm_counts import CountList, write_srilm_counts
from onegin.query.encoder import QueryEncoder
from onegin.storage.container import Container
from onegin.storage.model_files import checked_format
from onegin.system.output import StrPath, content_suffix, replacing
from onegin.system.spreadsheet import IndentedFormulas
from onegin.text.tokenize.agreement import can_replace, chosen_over, newest
from onegin.text.tokenize.tokenizer import FROM_FILES, Tokenizer, splitter_of, with_rules
from onegin.text.vocabulary import Vocabulary
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training import counts_file

FORMATS = ("onegin", "srilm")


@dataclass(frozen=True)
class CountStore:
    trie: CountTrie  # if it is mapped from `container`, fit only for looking up: see `linked`
    tokenizer: Tokenizer | None  # SRILM's own files store none
    name: str = "the counts"
    format: str | None = None
    file_bytes: int | None = None
    container: Container | None = None
    # The files whose counts are all here, so that these may replace them.
    whole_files: tuple[str, ...] = ()
    made_from: tuple[str, ...] = ()  # the other files behind them

    @property
    def order(self) -> int:
        return len(self.trie.levels)

    @cached_property
    def encoder(self) -> QueryEncoder:
        return QueryEncoder(self.tokenizer or Tokenizer("ascii-whitespace"), self.trie.vocab)

    def inputs(self) -> tuple[str, ...]:
        return self.whole_files + self.made_from

    def require_order(self, order: int) -> None:
        if order > self.order and not self.trie.is_exhausted:
            raise OptionError(
                f"{self.name}: counted only to order {self.order}, which cannot give order "
                f"{order}. Ask for order {self.order}, or count the text again."
            )

    def linked(self, order: int, threads: int) -> CountTrie:
        """The counts up to `order`, checked and with their suffix links, so fit for any work."""
        self.require_order(order)
        trie = self.trie.at_order(order)
        return trie if self.container is None else counts_file.linked(self.container, trie, threads)

    def save(self, path: StrPath, format: str | None, threads: int) -> None:
        format = checked_format(path, format, FORMATS, self.made_from)
        trie = self.linked(self.order, threads)
        if format == "onegin":
            counts_file.write_counts(path, trie, self.tokenizer)
        else:
            with replacing(path) as stream:
                is_sheet = content_suffix(path) in (".tsv", ".csv")
                rows = cast(BinaryIO, IndentedFormulas(stream)) if is_sheet else stream
                write_srilm_counts(trie, self.tokenizer, rows, threads)


def added(
    parts: Sequence[CountStore], order: int, tokenizer: Tokenizer | None, threads: int
) -> CountStore:
    tries = [part.linked(order, threads) for part in parts]
    return with_origins(CountStore(merged(tries, VocabularyLimits(), threads), tokenizer), parts)


def with_origins(
    store: CountStore, parts: Sequence[CountStore], texts: Iterable[str] = ()
) -> CountStore:
    """`store`, knowing its files. Those of a higher order hold more than it does."""
    whole, others = list[str](), list(texts)
    for part in parts:
        (whole if part.order <= store.order else others).extend(part.whole_files)
        others += part.made_from
    return replace(store, whole_files=tuple(whole), made_from=tuple(others))


def common_order(parts: Sequence[CountStore]) -> int:
    longest = max(parts, key=lambda part: part.order)
    for part in parts:
        if part.order < longest.order and not part.trie.is_exhausted:
            raise InputError(
                f"counts of order {part.order} ({part.name}) cannot be added to those of "
                f"order {longest.order} ({longest.name}). Lower the second with --order "
                f"{part.order}, or in Python with onegin.count(counts, {part.order})."
            )
    return longest.order


def common_tokenizer(
    parts: Sequence[CountStore | CountList], chosen: Tokenizer | None
) -> Tokenizer | None:
    """Counts that store no tokenizer take the others'. Text takes the rules of the counts."""
    if stored := [part.tokenizer for part in parts if part.tokenizer]:
        latest = newest(stored)
        chosen = with_rules(chosen, splitter_of(latest).rules) if chosen else latest
    if chosen is None:
        return None
    for part in parts:
        own = part.tokenizer
        vocab = part.trie.vocab if isinstance(part, CountStore) else Vocabulary(part.words.lexicon)
        if not stored:
            chosen = chosen_over(chosen, None, vocab)
        elif own and not (_lacks_its_file(own) or can_replace(chosen, own, vocab)):
            raise InputError(
                f"{part.name}: counted with {own!r}, which cannot go with {chosen!r}. "
                "Keep to the first, or count the text again."
            )
    return chosen


def _lacks_its_file(tokenizer: Tokenizer) -> bool:
    """SRILM's format names a subword tokenizer but cannot hold it, so the user supplies it."""
    return tokenizer.kind in FROM_FILES and not splitter_of(tokenizer).embedded
