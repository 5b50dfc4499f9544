"""Writing a KenLM trie, in any of its four layouts.

KenLM's trie runs backwards: an n-gram's parent is its suffix, and its record holds its first word.
In a table, the n-grams that begin with one word lie together. Taking those runs in the order of the
file's ids, and then a stable counting sort by suffix, leaves every suffix's children sorted.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from onegin.exchange.kenlm_binary._bits import pack
from onegin.exchange.kenlm_binary.bit_arrays import UNIGRAM, low_pointer_bits
from onegin.exchange.kenlm_binary.hashed_words import hashes_of
from onegin.exchange.kenlm_binary.header import Header, TrieOptions
from onegin.exchange.kenlm_binary.trie_weights import TrieWeights, trie_weights
from onegin.exchange.kenlm_binary.word_runs import by_word
from onegin.exchange.kenlm_binary.writable import stored_weights, writable_levels
from onegin.system.arrays import I64, U8, U32, Signed, Unsigned
from onegin.system.progress import stage
from onegin.system.threads import in_order, run_all, spans
from onegin.table import _building
from onegin.table.level import Level, offset_type
from onegin.table.suffix_links import link_order
from onegin.table.table import Table
from onegin.text.vocabulary import Vocabulary

_ROWS = 1 << 16  # a multiple of 8, so that each batch of records ends with a whole byte


def write_trie(
    table: Table, options: TrieOptions, stamp: bytes, stream: BinaryIO, threads: int
) -> None:
    """`stamp` goes in the last unigram, which KenLM never uses."""
    vocab, levels = table.vocab, writable_levels(table, threads)
    sizes = tuple(len(level.word) for level in levels)
    header = Header(options.layout, sizes, options.has_strings and vocab.has_strings)
    hashes = hashes_of(vocab)
    # Our id for each of the file's. <unk> is first in both.
    our_ids = np.append(0, 1 + np.argsort(hashes[1:])).astype(np.uint32)
    opening, weights = trie_weights(levels, options, threads)
    written = stream.write(header.packed() + struct.pack("<Q", len(vocab) - 1))
    written += stream.write(hashes[our_ids[1:]].tobytes() + bytes(8) + opening)

    reverser = _Reverser(levels, our_ids, threads)
    above = reverser.next_order(weights[0])
    written += stream.write(_unigrams(levels[0], our_ids, above.starts, stamp))
    with stage("Writing", sum(sizes[1:])) as advance:
        for order in range(2, len(levels) + 1):
            rows, pointers, pointer_bits = above.rows, None, 0
            if order < len(levels):
                above = reverser.next_order(weights[order - 1])
                pointers, pointer_bits = above.starts, sizes[order].bit_length()
                if options.array_bits is not None:
                    pointer_bits, steps = _steps(pointers, options.array_bits, written)
                    written += stream.write(steps)
            widths = [len(vocab).bit_length(), *weights[order - 2].widths]
            for packed in _records(rows, widths, pointers, pointer_bits, threads):
                written += stream.write(packed.data)
            advance(len(rows))
    if header.has_strings:
        stream.write(_strings(vocab, our_ids).data)


@dataclass(frozen=True)
class _ReversedOrder:
    rows: U32  # in the file's order: each n-gram's first word, and the fields of its weights
    starts: Unsigned  # where the children of each n-gram of the order below begin, and the end


class _Reverser:
    """Sorts the orders from the second up, one at each call."""

    def __init__(self, levels: Sequence[Level], our_ids: U32, threads: int) -> None:
        self._levels = levels
        self._our_ids = our_ids
        self._threads = threads
        # Of the order last sorted:
        self._order = 1
        self._links: Signed = np.zeros(0, np.int32)
        self._places: Unsigned = np.argsort(our_ids).astype(np.uint32)  # in the file
        # For each word, the place of the first n-gram that begins with it.
        self._runs = np.arange(len(our_ids) + 1, dtype=np.int64)

    def next_order(self, weights: TrieWeights) -> _ReversedOrder:
        self._order += 1
        below, level = self._levels[self._order - 2 : self._order]
        size = len(level.word)
        self._links = link_order(self._levels, self._order, self._links, self._threads)
        self._runs = below.children[self._runs].astype(np.int64)
        # Until an n-gram has its own place, this holds that of its suffix.
        places = np.empty(size, offset_type(max(size, len(below.word))))
        cursors = np.zeros(len(below.word) + 1, np.int64)

        def suffixes(span: slice) -> I64:
            places[span] = self._places.take(self._links[span])
            return places[span].astype(np.int64)

        for found in in_order(suffixes, spans(size, _ROWS), self._threads):
            _building.count_contexts(found, cursors[1:])
        starts = np.cumsum(cursors, out=cursors).astype(offset_type(size))
        rows = np.empty((size, 1 + len(weights.widths)), np.uint32)
        whole_row = np.dtype((np.void, rows.itemsize * rows.shape[1]))  # one cache miss to move

        def move(task: tuple[I64, I64, I64]) -> None:
            nodes, words, claimed = task
            fields = weights.fields(stored_weights(level, nodes))
            batch = np.column_stack([words.astype(np.uint32), *fields])
            rows.view(whole_row).put(claimed, batch.view(whole_row))
            places[nodes] = claimed

        firsts, sizes = self._runs[self._our_ids], np.diff(self._runs)[self._our_ids]
        claims = (
            (nodes, words, _building.claim_places(places[nodes].astype(np.int64), cursors))
            for nodes, words in by_word(firsts, sizes, _ROWS)
        )
        run_all(move, claims, self._threads)
        self._places = places
        return _ReversedOrder(rows, starts)


def _unigrams(level: Level, our_ids: U32, children: Unsigned, stamp: bytes) -> bytes:
    """After the words come the end of the last one's children, and a spare entry."""
    unigrams = np.zeros(len(our_ids) + 1, UNIGRAM)
    weights = stored_weights(level, our_ids.astype(np.int64)).view(np.float32)
    unigrams["prob"][:-1], unigrams["backoff"][:-1] = weights.T
    unigrams["children"] = children
    return unigrams.tobytes() + stamp.ljust(UNIGRAM.itemsize, b"\0")


def _steps(pointers: Unsigned, most_moved: int, position: int) -> tuple[int, bytes]:
    """How many low bits of the pointers stay in the records, and the array for the rest.

    The array is aligned to eight bytes in the file, in which it comes after `position`.
    """
    largest, padding = int(pointers[-1]), -position % 8
    kept = low_pointer_bits(len(pointers), largest, most_moved)
    steps = pointers.searchsorted(np.arange(0, largest + 1, 1 << kept).astype(pointers.dtype))
    opening = bytes([0, most_moved]).ljust(8 + padding, b"\0")  # 0 is the array's version
    return kept, opening + steps.astype("<u8").tobytes() + bytes(7 - padding)


def _records(
    rows: U32, widths: Sequence[int], pointers: Unsigned | None, pointer_bits: int, threads: int
) -> Iterator[U8]:
    """The rows' fields bit to bit, with their pointers. One more record holds the last pointer."""
    width = sum(widths) + pointer_bits

    def packed(span: slice) -> U8:
        size = -(-(span.stop - span.start) * width // 8)
        records = np.zeros(size + 8, np.uint8)
        for column, fields in enumerate(rows[span].T):
            pack(fields.astype(np.uint64), records, width, sum(widths[:column]))
        if pointers is not None:
            low_bits = pointers[span].astype(np.uint64) & np.uint64((1 << pointer_bits) - 1)
            pack(low_bits, records, width, sum(widths))
        return records[:size]

    yield from in_order(packed, spans(len(rows) + 1, _ROWS), threads)
    yield np.zeros(8, np.uint8)  # Readers load eight bytes at a time.


def _strings(vocab: Vocabulary, our_ids: U32) -> U8:
    text, offsets = vocab.lexicon.gather(our_ids)
    return np.insert(text, offsets[1:].astype(np.int64), 0)
