"""Finding and scoring n-grams in a backoff table.

A lone binary search waits for memory at every probe. So the searches of a whole block advance
in lockstep, each prefetching its next probe while the others take their turn.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from onegin._machine cimport prefetch
from onegin.query._scoring cimport Scorer
from onegin.text._lexicon cimport BOS, START, UNK, address

import numpy as np


cdef enum:
    BLOCK = 256

ctypedef fused offset_t:
    uint32_t
    uint64_t


cdef struct Search:
    const uint32_t* at
    uint32_t size
    uint32_t word


cdef inline bint begin_search(
    Search* search, const Level* level, uint64_t context, uint32_t word
) noexcept nogil:
    """Set up the search for a context's continuation. False if it has none."""
    cdef Range within = continuations(level, context)
    search.at = level[1].word + within.start
    # The ids differ and rise, so a word lies no further in than its id. Common words have small
    # ids, which spares them most of a wide search.
    search.size = <uint32_t>min(within.size, <uint64_t>word + 1)
    search.word = word
    prefetch(search.at + (search.size >> 1))
    return search.size > 0


cdef inline void narrow(Search* searches, int count) noexcept nogil:
    """Leave each search at the last word that is not greater than its own."""
    cdef int waiting[BLOCK]
    cdef int i, left = 0
    cdef uint32_t half
    cdef Search* search
    for i in range(count):
        waiting[left] = i
        left += searches[i].size > 1
    while left:
        count, left = left, 0
        for i in range(count):
            search = searches + waiting[i]
            half = search.size >> 1
            search.at += half * (search.at[half] <= search.word)
            search.size -= half
            prefetch(search.at + (search.size >> 1))
            waiting[left] = waiting[i]
            left += search.size > 1


cdef void score_window(
    const Level* levels, int order, const uint32_t* ids, int size, int skip,
    double* scores, uint8_t* matched,
) noexcept nogil:
    """Score `ids[skip:size]`, one order at a time. The first `skip` ids are only context."""
    cdef Search searches[BLOCK]
    cdef uint32_t words[BLOCK]
    cdef uint8_t predicted[BLOCK + 1]
    cdef uint8_t length[BLOCK]
    cdef const float* prob[BLOCK]
    cdef double penalty[BLOCK]
    cdef int places[BLOCK]  # the positions whose context of this length exists,
    cdef uint64_t contexts[BLOCK]  # and those contexts
    cdef const Level* level
    cdef int i, k, place, count = 0, searching, kept
    cdef uint64_t node

    for i in range(size):
        words[i] = ids[i] if ids[i] < levels.size else UNK
        predicted[i] = ids[i] != BOS and ids[i] != START
        prob[i], penalty[i], length[i] = levels.prob + words[i], 0, 1
        prefetch(levels.children + words[i] * levels.offset_size)
        if i and predicted[i] and ids[i - 1] != START:
            places[count], contexts[count] = i, words[i - 1]
            count += 1
    predicted[size] = False

    for k in range(1, order):
        level = levels + k
        # Each context's weight is charged now, and refunded below if the n-gram is found. That
        # is the backoff rule even where a longer n-gram exists without its suffix.
        searching = 0
        for i in range(count):
            place = places[searching] = places[i]
            penalty[place] += levels[k - 1].backoff[contexts[i]]
            searching += begin_search(&searches[searching], level - 1, contexts[i], words[place])
        narrow(searches, searching)
        kept = 0
        for i in range(searching):
            place = places[i]
            if searches[i].at[0] == searches[i].word:
                node = searches[i].at - level.word
                prob[place], penalty[place], length[place] = level.prob + node, 0, k + 1
                if k + 1 < order:
                    prefetch(level.children + node * level.offset_size)
                    prefetch(level.backoff + node)
                    places[kept], contexts[kept] = place + 1, node
                    kept += predicted[place + 1]
        count = kept
        if not count:
            break

    for i in range(skip, size):
        scores[i] = penalty[i] + prob[i][0] if predicted[i] else 0
        matched[i] = length[i] * predicted[i]


cdef class Trie(Scorer):
    """A table's arrays, bound once. It never changes, so threads can share it."""

    def __init__(self, levels):
        cdef Level* bound
        self.arrays = [(level.word, level.prob, level.backoff, level.children) for level in levels]
        self.order = len(levels)
        if not 1 <= self.order <= MAX_ORDER:
            raise ValueError(f"a table cannot have {self.order} orders")
        for k, level in enumerate(levels):
            bound = &self.levels[<int>k]
            bound.word = <const uint32_t*>address(level.word)
            bound.prob = <const float*>address(level.prob)
            bound.backoff = <const float*>address(level.backoff)
            bound.children = <const char*>address(level.children)
            bound.offset_size = level.children.itemsize
            bound.size = len(level.word)

    cdef void score(
        self, const uint32_t* ids, Py_ssize_t size, double* scores, uint8_t* matched
    ) noexcept nogil:
        cdef Py_ssize_t start, count, done = 0
        while done < size:
            start = max(done - (self.order - 1), 0)
            count = min(size - start, <Py_ssize_t>BLOCK)
            score_window(
                self.levels, self.order, ids + start, <int>count, <int>(done - start),
                scores + start, matched + start,
            )
            done = start + count


def descend(
    children, level_words, const int64_t[::1] contexts not None, const uint32_t[::1] words not None
):
    """The place in `level_words` of each context's continuation by its word, or -1."""
    cdef Level levels[2]
    cdef Search searches[BLOCK]
    cdef Py_ssize_t places[BLOCK]
    cdef Py_ssize_t i, start = 0, end, size = contexts.shape[0]
    cdef int count
    nodes = np.full(size, -1, np.int64)
    cdef int64_t[::1] out = nodes
    levels[0].children = <const char*>address(children)
    levels[0].offset_size = children.itemsize
    levels[0].size = len(children) - 1
    levels[1].word = <const uint32_t*>address(level_words)
    levels[1].size = len(level_words)
    with nogil:
        while start < size:
            end, count = min(start + BLOCK, size), 0
            for i in range(start, end):
                prefetch(levels[0].children + contexts[i] * levels[0].offset_size)
            for i in range(start, end):
                if <uint64_t>contexts[i] < levels[0].size:
                    places[count] = i
                    count += begin_search(&searches[count], levels, contexts[i], words[i])
            narrow(searches, count)
            for i in range(count):
                if searches[i].at[0] == searches[i].word:
                    out[places[i]] = searches[i].at - levels[1].word
            start = end
    return nodes


def parents(const offset_t[::1] children not None, int64_t start, int64_t end):
    """The context of each n-gram from `start` to `end`, given the contexts' `children`."""
    cdef Py_ssize_t i, half, context = 0, size = children.shape[0] - 1
    cdef int64_t latest = 0
    result = np.zeros(max(end - start, 0), np.int64)
    cdef int64_t[::1] out = result
    if end <= start:
        return result
    with nogil:
        while size > 1:
            half = size >> 1
            context += half if <int64_t>children[context + half] <= start else 0
            size -= half
        # Mark where each context begins and then fill forward: no loop of unpredictable length.
        out[0] = context
        for i in range(context + 1, children.shape[0] - 1):
            if <uint64_t>(<int64_t>children[i] - start) >= <uint64_t>(end - start):
                break
            out[<int64_t>children[i] - start] = i
        for i in range(end - start):
            out[i] = latest = max(latest, out[i])
    return result
