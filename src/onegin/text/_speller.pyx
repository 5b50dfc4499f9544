"""The probability of a word's bytes, under the model that `spelling.py` learns."""

from onegin.system._intrinsics cimport prefetch, scramble

import numpy as np


cdef enum:
    ORDER = 4
    BITS = 9  # A key is an n-gram's symbols, the last one lowest. A byte is its value plus one.
    END = 257
    START = 258

SPELLING_ORDER, SYMBOL_BITS, END_SYMBOL, START_SYMBOL = ORDER, BITS, END, START


cdef inline uint64_t home(uint64_t mask, uint64_t key) noexcept nogil:
    return scramble(key) >> 32 & mask


cdef inline const Entry* find(const Entry* entries, uint64_t mask, uint64_t key) noexcept nogil:
    """The key's entry, or the free one where it belongs, whose weights are 0."""
    cdef uint64_t at = home(mask, key)
    while entries[at].key != key and entries[at].key:
        at = (at + 1) & mask
    return entries + at


cdef inline uint64_t last(uint64_t symbols, int count) noexcept nogil:
    return symbols & ((1ULL << BITS * count) - 1)


cdef class Speller:
    def __init__(self, learn):
        """`learn` gives the keys, probabilities and backoffs. It is called when they are needed."""
        self.learn = learn

    cdef int prepare(self) except -1:
        cdef const uint64_t[::1] keys
        cdef const float[::1] prob, backoff
        keys, prob, backoff = self.learn()
        cdef uint64_t mask = (2 << len(keys).bit_length()) - 1
        cdef uint64_t[::1] table = np.zeros(2 * (mask + 1), np.uint64)
        cdef Entry* entries = <Entry*>&table[0]
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            (<Entry*>find(entries, mask, keys[i]))[0] = Entry(keys[i], prob[i], backoff[i])
        if self.entries == NULL:  # Another thread may have got here first, and be using its own.
            self.table, self.mask = table, mask
            self.entries = entries
        return 0

    cdef double score(self, const uint8_t* word, Py_ssize_t size) except? 1 nogil:
        cdef const Entry* entry
        cdef uint64_t symbols = START
        cdef double total = 0
        cdef int length = 1  # of the n-gram last found. The next is at most one symbol longer.
        cdef Py_ssize_t i
        if self.entries == NULL:
            with gil:
                self.prepare()
        # Most look-ups are of the two longest n-grams. Asked for first, their cache misses overlap.
        for i in range(size + 1):
            symbols = symbols << BITS | (word[i] + 1 if i < size else END)
            prefetch(self.entries + home(self.mask, last(symbols, ORDER)))
            prefetch(self.entries + home(self.mask, last(symbols, ORDER - 1)))
        symbols = START
        for i in range(size + 1):
            symbols = symbols << BITS | (word[i] + 1 if i < size else END)
            length = min(length + 1, <int>ORDER)
            entry = find(self.entries, self.mask, last(symbols, length))
            while not entry.key:  # Every symbol is a unigram, so this ends.
                length -= 1
                total += find(self.entries, self.mask, last(symbols >> BITS, length)).backoff
                entry = find(self.entries, self.mask, last(symbols, length))
            total += entry.prob
        return total

    def log10_prob(self, bytes word not None):
        """Of the word's bytes, and then its end."""
        return self.score(word, len(word))
