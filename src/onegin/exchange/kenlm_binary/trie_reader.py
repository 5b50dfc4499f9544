"""Turning a KenLM trie into a backoff table.

KenLM's trie runs backwards: an n-gram's parent is its suffix, and its record holds its first word.
So the n-grams that end in one word lie together. Taking those runs in the order of our ids, and
then a stable counting sort by context, leaves every context's continuations sorted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from onegin.exchange.kenlm_binary._hashing import HashLookup, word_hashes
from onegin.exchange.kenlm_binary.bit_arrays import PackedTrie, Records, find_parts
from onegin.exchange.kenlm_binary.hashed_words import (
    HashedVocabulary,
    find_strings,
    hash_table,
    marker_hashes,
    read_lexicon,
    warn_of_absent_markers,
)
from onegin.exchange.kenlm_binary.header import Header, Sections, damaged
from onegin.exchange.kenlm_binary.word_runs import by_word
from onegin.system.arrays import F32, I64, U8, U32, U64, Unsigned
from onegin.system.progress import stage
from onegin.system.threads import run_all, spans
from onegin.table import _building, _trie
from onegin.table.level import Level, offset_type
from onegin.table.table import Table
from onegin.text.ids import BOS_ID, EOS_ID, MARKERS
from onegin.text.vocabulary import Vocabulary

_ROWS = 1 << 16


def read_trie(file: Sections, header: Header, threads: int) -> tuple[Table, bool, bytes]:
    """The table, whether the file has </s>, and its tokenizer's stamp."""
    trie = find_parts(file, header)
    file_ids = _ranked(trie)
    warn_of_absent_markers(file.name, file_ids[BOS_ID : len(MARKERS)])
    vocab = _vocabulary(file.name, trie.hashes, find_strings(file, header), file_ids)
    with stage("Loading", sum(header.sizes[1:])) as advance:
        reverser = _TrieReverser(file.name, trie, file_ids, threads, advance)
        for records in trie.orders:
            reverser.add_order(records, is_top=records is trie.orders[-1])
    return Table(vocab, reverser.levels, has_suffixes=True), bool(file_ids[EOS_ID]), trie.stamp


def _ranked(trie: PackedTrie) -> U32:
    """The file's id for each of ours. Likely words come first, which shortens searches."""
    markers = [0]
    for key in marker_hashes()[1:]:
        found = np.flatnonzero(trie.hashes[1:] == key)
        markers.append(int(found[0]) + 1 if len(found) else 0)
    words = np.argsort(-trie.unigrams["prob"][:-1], kind="stable")
    return np.append(markers, words[~np.isin(words, markers)]).astype(np.uint32)


def _vocabulary(name: str, stored: U64, strings: U8 | None, file_ids: U32) -> Vocabulary:
    hashes = np.append(marker_hashes(), stored[file_ids[len(MARKERS) :]])
    if np.any(stored[2:] < stored[1:-1]):
        raise damaged(name, "its words are out of order")
    if strings is None:
        lookup = HashLookup(hash_table(hashes, 2 * len(hashes)), len(hashes))
        return HashedVocabulary(name, lookup, None)
    lexicon = read_lexicon(name, strings, file_ids)
    if not np.array_equal(word_hashes(lexicon), hashes):
        raise damaged(name, "its words do not match their hashes")
    return Vocabulary(lexicon)


@dataclass
class _ReversedLevel:
    """One order, with the n-grams as the file numbers them."""

    word: U32  # the first one
    context: Unsigned  # the n-gram without its last word, in the order below
    place: Unsigned  # in our table
    runs: I64  # where the n-grams that end in each word begin
    children: Unsigned


class _TrieReverser:
    """Builds the table's `levels` from the file's orders, lowest first."""

    def __init__(
        self,
        name: str,
        trie: PackedTrie,
        file_ids: U32,
        threads: int,
        advance: Callable[[float], None],
    ) -> None:
        self._name = name
        self._file_ids = file_ids
        self._threads = threads
        self._advance = advance
        ids, unigrams = np.arange(len(file_ids), dtype=np.uint32), trie.unigrams[file_ids]
        self.levels = [Level(ids, unigrams["prob"].copy(), _unflagged(unigrams["backoff"]))]
        # A marker that the file lacks has <unk>'s id there, but none of its n-grams here.
        self._is_stored = (file_ids > 0) | (ids == 0)
        place = np.empty(len(trie.hashes), np.uint32)
        place[file_ids[self._is_stored]] = ids[self._is_stored]
        children = trie.unigrams["children"].astype(np.uint64)
        self._below = _ReversedLevel(ids[:0], ids[:0], place, np.arange(len(children)), children)
        self._grandparents = children[:0]

    def add_order(self, records: Records, is_top: bool) -> None:
        pointers = self._below.children
        if pointers[0] or pointers[-1] != records.size or np.any(pointers[1:] < pointers[:-1]):
            raise damaged(self._name, "its trie's pointers are out of order")
        order = self._unpacked(records, is_top)
        self.levels.append(self._sorted_by_context(records, order, is_top))
        self._below, self._grandparents = order, pointers

    def _unpacked(self, records: Records, is_top: bool) -> _ReversedLevel:
        """For now, an n-gram's `place` is that of its context."""
        below, size = self._below, records.size
        order = _ReversedLevel(
            word=np.empty(0 if is_top else size, np.uint32),
            context=np.empty(0 if is_top else size, below.place.dtype),
            place=np.empty(size, offset_type(max(size, len(below.place)))),
            runs=below.children[below.runs].astype(np.int64),
            children=np.empty(0 if is_top else size + 1, offset_type(records.children)),
        )

        def unpack(span: slice) -> None:
            nodes = np.arange(span.start, span.stop, dtype=np.int64)
            words = records.words(nodes)
            if len(self.levels) == 1:
                contexts = words.astype(np.int64)
            else:
                # The context's suffix is the suffix's context.
                suffixes = _trie.parents(below.children, span.start, span.stop)
                middles = below.context[suffixes].astype(np.int64)
                contexts = _trie.descend(self._grandparents, below.word, middles, words)
            if contexts.min() < 0 or contexts.max() >= len(below.place):
                raise damaged(self._name, "an n-gram in it has no context")
            order.place[span] = below.place[contexts]
            if not is_top:
                order.word[span], order.context[span] = words, contexts
                order.children[span] = records.pointers(nodes)

        run_all(unpack, spans(size, _ROWS), self._threads)
        if not is_top:
            order.children[size:] = records.pointers(np.array([size], np.int64))
        return order

    def _sorted_by_context(self, records: Records, order: _ReversedLevel, is_top: bool) -> Level:
        size = records.size
        offsets = np.zeros(len(self.levels[-1].word) + 1, np.int64)
        for span in spans(size, _ROWS):
            _building.count_contexts(order.place[span].astype(np.int64), offsets[1:])
        np.cumsum(offsets, out=offsets)
        self.levels[-1].children = offsets.astype(offset_type(size))
        level = Level(np.empty(size, np.uint32), np.empty(size, np.float32))
        level.backoff = np.empty(0 if is_top else size, np.float32)

        def claimed() -> Iterator[tuple[I64, I64, I64]]:
            """In the order of our ids: records, their last words, and their places here."""
            sizes = np.where(self._is_stored, np.diff(order.runs)[self._file_ids], 0)
            for nodes, words in by_word(order.runs[self._file_ids], sizes, _ROWS):
                contexts = order.place[nodes].astype(np.int64)
                yield nodes, words, _building.claim_places(contexts, offsets)
                self._advance(len(nodes))

        def move(task: tuple[I64, I64, I64]) -> None:
            nodes, words, places = task
            level.word[places], level.prob[places] = words, records.probs(nodes)
            if not is_top:
                level.backoff[places] = _unflagged(records.backoffs(nodes))
                order.place[nodes] = places

        run_all(move, claimed(), self._threads)
        return level


def _unflagged(backoffs: F32) -> F32:
    """The sign of a zero is a flag for KenLM, which a table has no use for."""
    return np.where(backoffs == 0, np.float32(0), backoffs)
