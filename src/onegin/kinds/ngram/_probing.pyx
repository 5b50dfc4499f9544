"""Scoring with KenLM's hash tables, where they lie in the file.

Nearly every look-up misses the cache. So a block of tokens is taken one order at a time: all its
buckets are prefetched, and only then read. probing_writer.py explains the flags in the signs.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from onegin.system._intrinsics cimport load64, prefetch
from onegin.exchange.kenlm_binary._hashing cimport (
    Buckets,
    HashLookup,
    Numbering,
    buckets_of,
    extended,
    file_id,
    home,
    load32,
    probe,
)
from onegin.query._scoring cimport MAX_CONTEXT, Link, Scorer, Step
from onegin.text._lexicon cimport BOS, START, UNK

import numpy as np


cdef enum:
    BLOCK = 256


cdef struct Search:
    uint64_t key
    uint8_t* home
    Py_ssize_t place


# These take an entry's weights: its probability and, below the top order, its backoff.

cdef inline float as_float(const uint8_t* address) noexcept nogil:
    cdef float value
    memcpy(&value, address, 4)
    return value


cdef inline double prob(const uint8_t* weights) noexcept nogil:
    return 0 - fabs(as_float(weights))


cdef inline float backoff(const uint8_t* weights) noexcept nogil:
    return as_float(weights + 4)


cdef inline bint is_suffix(const uint8_t* weights) noexcept nogil:
    return weights[3] < 0x80


cdef inline bint is_context(const uint8_t* weights) noexcept nogil:
    return load32(weights + 4) != 0x80000000U


cdef class HashScorer(Scorer):
    """Takes our ids. It never changes, so threads can share it."""

    cdef Buckets tables[MAX_CONTEXT + 2]  # by order
    cdef const uint8_t* unigrams
    cdef size_t unigram_width
    cdef Numbering numbering
    cdef object arrays

    def __init__(self, HashLookup lookup not None, const uint8_t[:, ::1] unigrams not None, tables):
        """`unigrams` has a row for each of the file's ids; `tables` begin with the bigrams."""
        self.arrays = unigrams, tables
        self.numbering = lookup.numbering
        self.order, self.window = len(tables) + 1, BLOCK
        if not 2 <= self.order <= MAX_CONTEXT + 1:
            raise ValueError(f"a model cannot have {self.order} orders")
        self.unigrams, self.unigram_width = &unigrams[0, 0], unigrams.shape[1]
        for order, table in enumerate(tables, 2):
            self.tables[<int>order] = buckets_of(table)

    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil:
        # For each position, its word and the longest n-gram found that ends there:
        cdef uint32_t word[BLOCK]
        cdef uint8_t length[BLOCK + 1]  # 0 where nothing is predicted
        cdef uint64_t key[BLOCK]
        cdef const uint8_t* weights[BLOCK + 1]
        cdef double penalty[BLOCK + 1]
        cdef Search searches[BLOCK]  # the n-grams of the order in hand
        cdef Search* search
        cdef Buckets table
        cdef const uint8_t* entry
        cdef Py_ssize_t i, place, found = 0, count
        cdef int order
        for i in range(size):
            key[i] = word[i] = file_id(&self.numbering, ids[i])
            length[i] = (ids[i] != BOS) & (ids[i] != START)
            weights[i], penalty[i] = unigram(self, word[i]), 0
            prefetch(weights[i])
            searches[found].place = i
            found += ids[i] != START
        length[size], weights[size], penalty[size] = 0, self.unigrams, 0

        for order in range(2, self.order + 1):
            table, count = self.tables[order], 0
            # An n-gram can exist only if its context and its suffix do, and both are flagged so.
            for i in range(found):
                place = searches[i].place + 1
                penalty[place] += backoff(weights[place - 1])
                searches[count].place = place
                count += (
                    (length[place] == order - 1)
                    & is_context(weights[place - 1])
                    & is_suffix(weights[place])
                )
            for i in range(count):
                search = searches + i
                search.key = extended(key[search.place], word[search.place + 1 - order])
                search.home = home(&table, search.key)
            found = 0
            for i in range(count):
                search = searches + i
                entry = probe(&table, search.key, search.home)
                if load64(entry) == search.key:
                    place = searches[found].place = search.place
                    key[place], weights[place] = search.key, entry + 8
                    length[place], penalty[place] = order, 0
                    found += 1
            if not found:
                break
        for i in range(skip, size):
            scores[i] = penalty[i] + prob(weights[i]) if length[i] else 0
            matched[i] = length[i]

    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil:
        """A link's place is its word's id in the file."""
        cdef Search searches[MAX_CONTEXT]
        cdef uint64_t key = file_id(&self.numbering, word)
        cdef const uint8_t* weights = unigram(self, key)
        cdef const uint8_t* entry
        cdef Step step = Step(0, 1, is_context(weights))
        cdef int i
        out[0] = Link(word if word < self.numbering.size else UNK, backoff(weights), key)
        # The keys need no look-up, so their cache misses can overlap.
        for i in range(length):
            key = searches[i].key = extended(key, <uint32_t>state[i].place)
            searches[i].home = home(&self.tables[i + 2], key)
        for i in range(length):
            if not is_suffix(weights):
                break
            entry = probe(&self.tables[i + 2], searches[i].key, searches[i].home)
            if load64(entry) != searches[i].key:
                break
            weights, step.matched = entry + 8, i + 2
            if step.matched <= room:
                out[i + 1] = Link(state[i].word, backoff(weights), state[i].place)
                if is_context(weights):
                    step.length = step.matched
        step.score = prob(weights)
        for i in range(step.matched - 1, length):
            step.score += state[i].backoff
        return step

    def backoffs(self, const uint32_t[::1] history not None):
        """The weight of each suffix of the history that the model holds, shortest first."""
        cdef double weights[MAX_CONTEXT]
        cdef uint32_t words[MAX_CONTEXT]
        return [weights[k] for k in range(follow(self, history, words, weights))]

    def log_distribution(self, const uint32_t[::1] history not None):
        cdef double owed[MAX_CONTEXT + 1]  # by a word that matches this many tokens of history
        cdef uint32_t words[MAX_CONTEXT]
        cdef int k, length = follow(self, history, words, owed)
        cdef Py_ssize_t count, done = 0, size = self.numbering.size
        owed[length] = 0
        for k in reversed(range(length)):
            owed[k] += owed[k + 1]
        scores = np.empty(size)
        cdef double[::1] out = scores
        with nogil:
            while done < size:
                count = min(size - done, <Py_ssize_t>BLOCK)
                score_words(self, words, owed, length, done, done + count, &out[0])
                done += count
        out[BOS] = -INFINITY
        return scores


cdef inline const uint8_t* unigram(HashScorer model, uint64_t word) noexcept nogil:
    return model.unigrams + word * model.unigram_width


cdef int follow(
    HashScorer model, const uint32_t[::1] history, uint32_t* words, double* backoffs
) noexcept:
    """The length of the history's longest suffix in the model. Its words are given last first."""
    cdef int k, longest = <int>min(history.shape[0], model.order - 1)
    cdef const uint8_t* entry
    cdef uint64_t key = 0
    for k in range(longest):
        words[k] = file_id(&model.numbering, history[history.shape[0] - 1 - k])
        if not k:
            key, backoffs[k] = words[k], backoff(unigram(model, words[k]))
            continue
        key = extended(key, words[k])
        entry = probe(&model.tables[k + 1], key, home(&model.tables[k + 1], key))
        if load64(entry) != key:
            return k
        backoffs[k] = backoff(entry + 8)
    return longest


cdef void score_words(
    HashScorer model, const uint32_t* context, const double* owed, int length,
    Py_ssize_t first, Py_ssize_t end, double* scores,
) noexcept nogil:
    """Score each id from `first` to `end` after one context, which is given last word first."""
    cdef Search searches[BLOCK]
    cdef Search search
    cdef const uint8_t* weights
    cdef Py_ssize_t i, count, left = 0
    cdef int k
    for i in range(first, end):
        searches[left] = Search(file_id(&model.numbering, <uint32_t>i), NULL, i)
        weights = unigram(model, searches[left].key)
        scores[i] = owed[0] + prob(weights)
        left += is_suffix(weights)
    for k in range(length):
        count, left = left, 0
        for i in range(count):
            searches[i].key = extended(searches[i].key, context[k])
            searches[i].home = home(&model.tables[k + 2], searches[i].key)
        for i in range(count):
            search = searches[left] = searches[i]
            weights = probe(&model.tables[k + 2], search.key, search.home) + 8
            if load64(weights - 8) == search.key:
                scores[search.place] = owed[k + 1] + prob(weights)
                left += is_suffix(weights)
