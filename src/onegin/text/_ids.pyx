"""Counting, ranking and renumbering arrays of ids."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp

from onegin.text._lexicon cimport Lexicon, address, bytes_of

import numpy as np


def tally(const uint32_t[::1] ids not None, int64_t[::1] counts not None):
    """`counts += bincount(ids)`, without bincount's copy of the ids or its new array."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            counts[ids[i]] += 1


def renumber(
    const uint32_t[::1] ids not None, const uint32_t[::1] new_ids not None,
    uint32_t[::1] out not None,
):
    """`out[:] = new_ids[ids]`, without NumPy's 64-bit copy of the ids."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            out[i] = new_ids[ids[i]]


cdef struct Ranked:
    int64_t count
    uint64_t head  # the first bytes, big-endian, which settle most ties without a cache miss
    const uint8_t* text
    uint32_t size
    uint32_t id


cdef inline Ranked ranked_word(Lexicon lexicon, uint32_t id, int64_t count) noexcept nogil:
    cdef Py_ssize_t i, size
    cdef const uint8_t* text = bytes_of(lexicon, id, &size)
    cdef uint64_t head = 0
    for i in range(min(size, 8)):
        head |= <uint64_t>text[i] << (56 - 8 * i)
    return Ranked(count, head, text, <uint32_t>size, id)


cdef inline uint64_t rough_rank(const Ranked* word) noexcept nogil:
    """A byte for the count and seven of the word. The few words that are commoner all tie."""
    return 0 if word.count >= 255 else <uint64_t>(255 - word.count) << 56 | word.head >> 8


cdef int compare_ranked(const void* left, const void* right) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>left
    cdef const Ranked* b = <const Ranked*>right
    if a.count != b.count:
        return -1 if a.count > b.count else 1
    if a.head != b.head:
        return -1 if a.head < b.head else 1
    return memcmp(a.text, b.text, min(a.size, b.size)) or (a.size > b.size) - (a.size < b.size)


def ranked(
    Lexicon lexicon not None, const uint32_t[::1] ids not None, const int64_t[::1] counts not None
):
    """`ids` by falling count, and then by their bytes. `counts` is indexed by id."""
    cdef Py_ssize_t i, start = 0, size = ids.shape[0]
    cdef Ranked row
    cdef uint64_t[::1] keys = np.empty(size, np.uint64)
    with nogil:
        for i in range(size):
            row = ranked_word(lexicon, ids[i], counts[ids[i]])
            keys[i] = rough_rank(&row)
    # NumPy sorts integers several times as fast as qsort, which is left with only the ties.
    order = np.argsort(keys)
    keys, ordered = np.asarray(keys)[order], np.asarray(ids)[order]
    cdef uint32_t[::1] out = ordered
    scratch = np.empty(size * sizeof(Ranked) // 8, np.uint64)
    cdef Ranked* ties = <Ranked*>address(scratch)
    cdef Py_ssize_t end
    with nogil:
        for end in range(1, size + 1):
            if end < size and keys[end] == keys[start]:
                continue
            if end - start > 1:
                for i in range(start, end):
                    ties[i - start] = ranked_word(lexicon, out[i], counts[out[i]])
                qsort(ties, end - start, sizeof(Ranked), compare_ranked)
                for i in range(start, end):
                    out[i] = ties[i - start].id
            start = end
    return ordered
