"""The loops of counting in shards. shard_counts.py explains the method."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from onegin.system._intrinsics cimport prefetch, scramble
from onegin.text._lexicon cimport BOS

import numpy as np


cdef enum:
    AHEAD = 24  # how far before its use a random address is prefetched
    BATCH = 64


def windows(const uint32_t[::1] ids not None, uint32_t[::1] window not None):
    """A row for each predicted token: the tokens up to it, padded with <s>, and a count of 1.

    `window` holds the tokens before these, and is left holding the last of these.
    """
    cdef Py_ssize_t i, k, used = 0, order = window.shape[0]
    rows = np.empty((ids.shape[0], order + 1), np.uint32)
    cdef uint32_t[:, ::1] out = rows
    with nogil:
        for i in range(ids.shape[0]):
            for k in range(order - 1):
                out[used, k] = window[k] = BOS if ids[i] == BOS else window[k + 1]
            out[used, order - 1] = window[order - 1] = ids[i]
            out[used, order] = 1
            used += ids[i] != BOS
    return rows[:used]


cdef class WindowCounts:
    """Rows of tokens and a count, in which equal tokens are merged by adding their counts."""

    cdef uint32_t[:, ::1] stored
    cdef uint32_t[::1] slots  # a row's number plus 1, or 0
    cdef Py_ssize_t size

    def __init__(self, Py_ssize_t order, Py_ssize_t capacity):
        self.stored = np.empty((capacity + 1, order + 1), np.uint32)
        self.slots = np.zeros(2 * capacity + 2, np.uint32)

    def rows(self):
        return np.asarray(self.stored)[:self.size]

    def add(self, const uint32_t[:, ::1] rows not None):
        """Returns how many of the rows there was room for."""
        cdef uint64_t homes[BATCH]
        cdef uint64_t at, slot_count = self.slots.shape[0]
        cdef Py_ssize_t i, k, count, done = 0, order = rows.shape[1] - 1
        cdef uint32_t* row
        cdef uint32_t differs
        with nogil:
            while done < rows.shape[0] and self.size < self.stored.shape[0]:
                count = min(rows.shape[0] - done, self.stored.shape[0] - self.size)
                count = min(count, <Py_ssize_t>BATCH)
                for i in range(count):
                    at = 0
                    for k in range(order):
                        at = (at + rows[done + i, k] + 1) * 0x9E3779B97F4A7C15ULL
                    homes[i] = (scramble(at) >> 32) * slot_count >> 32
                    prefetch(&self.slots[homes[i]])
                for i in range(count):
                    prefetch(&self.stored[max(self.slots[homes[i]], 1U) - 1, 0])
                for i in range(count):
                    at = homes[i]
                    while self.slots[at]:
                        row, differs = &self.stored[self.slots[at] - 1, 0], 0
                        for k in range(order):
                            differs |= row[k] ^ rows[done + i, k]
                        if not differs:
                            row[order] += rows[done + i, order]
                            break
                        at = at + 1 if at + 1 < slot_count else 0
                    else:
                        for k in range(order + 1):
                            self.stored[self.size, k] = rows[done + i, k]
                        self.size += 1
                        self.slots[at] = <uint32_t>self.size
                done += count
        return done


def name_contexts(
    uint32_t[::1] items not None, uint32_t[::1] groups not None,
    const uint32_t[::1] keys not None, const uint32_t[::1] weights not None,
    uint32_t[::1] ngram_of not None,
):
    """Make each run of equal groups and keys a context, and each word in it an n-gram.

    Returns the n-grams' counts and links; the contexts' first tokens, links and offsets; and how
    many items can go a token further back. Those are left at the front of `items`, with their
    context in `groups` and their new n-gram in `ngram_of`.
    """
    cdef Py_ssize_t i, kept = 0, size = items.shape[0]
    cdef uint32_t[::1] count = np.empty(size, np.uint32), link = np.empty(size, np.uint32)
    cdef uint32_t[::1] token = np.empty(size, np.uint32), parent = np.empty(size, np.uint32)
    cdef uint32_t[::1] offsets = np.zeros(size + 1, np.uint32)
    cdef uint32_t ngrams = 0, contexts = 0, group = 0xFFFFFFFFU, key = 0, lower = 0, seen = 0, item
    cdef bint same_context, same
    with nogil:
        for i in range(size):
            if i + AHEAD < size:
                prefetch(&ngram_of[items[i + AHEAD]])
                prefetch(&weights[items[i + AHEAD]])
            item = items[i]
            same_context = (groups[i] == group) & (keys[i] == key)
            same = same_context & (ngram_of[item] == lower)
            group, key, lower = groups[i], keys[i], ngram_of[item]
            contexts += 1 - same_context
            ngrams += 1 - same
            seen = seen * same + weights[item]
            count[ngrams - 1], link[ngrams - 1] = seen, lower
            token[contexts - 1], parent[contexts - 1], offsets[contexts] = key, group, ngrams
            ngram_of[item] = ngrams - 1
            items[kept], groups[kept] = item, contexts - 1
            kept += key != BOS
    return (
        np.asarray(count)[:ngrams], np.asarray(link)[:ngrams], np.asarray(token)[:contexts],
        np.asarray(parent)[:contexts], np.asarray(offsets)[:contexts + 1], kept,
    )


def segment_places(const int64_t[::1] starts not None, const uint32_t[::1] sizes not None):
    """`range(start, start + size)` for each segment, end to end."""
    cdef uint32_t[::1] out = np.empty(np.sum(sizes, dtype=np.int64), np.uint32)
    cdef Py_ssize_t i, used = 0
    cdef uint32_t j
    with nogil:
        for i in range(starts.shape[0]):
            for j in range(sizes[i]):
                out[used] = <uint32_t>starts[i] + j
                used += 1
    return np.asarray(out)
