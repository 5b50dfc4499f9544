"""What may follow one history, read from the continuations along its backoff chain."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t, uint64_t

from onegin.table._trie cimport Level, Trie
from onegin.text._lexicon cimport BOS, address

import numpy as np


cdef enum:
    STRIDE = 32


cdef struct Candidate:
    double score
    uint64_t word


def suffixes(Trie trie not None, const uint32_t[::1] history not None):
    """(length, its log10 backoff) for each suffix of the history that the table holds."""
    cdef Chain chain
    follow(&chain, trie, history)
    return [
        (k, trie.levels[k - 1].backoff[chain.node[k]])
        for k in range(chain.longest, 0, -1)
        if chain.node[k] >= 0
    ]


def log_distribution(Trie trie not None, const uint32_t[::1] history not None):
    cdef Chain chain
    cdef const Level* level
    cdef uint64_t i, word, size = trie.levels[0].size
    cdef int k
    scores = np.full(size, -np.inf)
    cdef double[::1] out = scores
    with nogil:
        follow(&chain, trie, history)
        for k in range(weigh_chain(&chain, trie.levels), chain.longest + 1):
            level = trie.levels + k
            for i in range(chain.words[k].start, chain.words[k].start + chain.words[k].size):
                word = level.word[i]
                if word < size:
                    out[word] = chain.weight[k] + level.prob[i]
        out[BOS] = -INFINITY
    return scores


cdef inline bint worse(Candidate a, Candidate b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.word > b.word)


cdef void replace_worst(Candidate* heap, uint64_t size, Candidate candidate) noexcept nogil:
    cdef uint64_t at = 0, child = 1
    while child < size:
        child += child + 1 < size and worse(heap[child + 1], heap[child])
        if not worse(heap[child], candidate):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = candidate


cdef inline bint any_reaches(const float* prob, double least) noexcept nogil:
    """Whether one of STRIDE values may be this high. It compiles to vector instructions."""
    cdef float floor = <float>(least - 1e-6 * (1 + fabs(least)))  # allows for rounding
    cdef int i, found = 0
    for i in range(STRIDE):
        found |= -(prob[i] >= floor)
    return found != 0


def top(
    Trie trie not None, const uint32_t[::1] history not None, uint64_t count,
    const uint32_t[::1] unigrams_by_prob not None,
):
    """The likeliest `count` (at least 1) tokens in no order, and their log10 probabilities.

    Places that no possible token fills have a score of minus infinity.
    """
    cdef Chain chain
    cdef Candidate candidate
    cdef const Level* level
    cdef uint64_t i, at
    cdef int k
    best = np.empty(2 * count)
    cdef Candidate* heap = <Candidate*>address(best)
    with nogil:
        for i in range(count):
            heap[i] = Candidate(-INFINITY, 0)
        follow(&chain, trie, history)
        for k in range(chain.longest, weigh_chain(&chain, trie.levels) - 1, -1):
            level = trie.levels + k
            i = 0
            while i < chain.words[k].size:
                at = chain.words[k].start + i if k else unigrams_by_prob[i]
                if (
                    k and not i % STRIDE and i + STRIDE <= chain.words[k].size
                    and not any_reaches(level.prob + at, heap.score - chain.weight[k])
                ):
                    i += STRIDE
                    continue
                i += 1
                candidate.score = chain.weight[k] + level.prob[at]
                if candidate.score >= heap.score:
                    candidate.word = level.word[at]
                    if (
                        worse(heap[0], candidate)
                        and candidate.word != BOS
                        and candidate.word < trie.levels[0].size
                        and not shadowed(&chain, trie.levels, k, <uint32_t>candidate.word)
                    ):
                        replace_worst(heap, count, candidate)
                elif not k:
                    break
    return best.view(np.uint64)[1::2].astype(np.uint32), best[::2]
