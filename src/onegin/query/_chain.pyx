"""What may follow one history, read from the continuations along its backoff chain."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t, uint64_t

from onegin.text._lexicon cimport BOS, address

import numpy as np


cdef enum:
    STRIDE = 32


cdef struct Candidate:
    double score
    uint64_t word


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


cdef class ChainScorer(Scorer):
    """A subclass also sets `sizes`, and overrides the three methods that are empty here."""

    cdef void extend(self, Chain* chains, const uint32_t* added, int count) noexcept nogil:
        pass

    cdef Continuations continuations(
        self, const Chain* chain, int length, uint32_t* scratch
    ) noexcept nogil:
        pass

    cdef int find(
        self, const Chain* chain, int shortest, uint32_t word, float* prob
    ) noexcept nogil:
        pass

    cdef void follow(self, Chain* chain, const uint32_t[::1] history) noexcept nogil:
        """Make the weighed chain of a history."""
        cdef Py_ssize_t i
        chain.longest = 0
        chain.suffixes[0] = Suffix(0, Range(0, self.sizes[0]), 0, 0)
        for i in range(max(history.shape[0] - self.order + 1, 0), history.shape[0]):
            self.extend(chain, &history[i], 1)
        weigh(chain)

    cdef Continuations unigrams(self):
        """Kept, since this list is the longest to unpack."""
        cdef Chain chain
        if self.unigram_scratch is None:
            self.follow(&chain, np.zeros(0, np.uint32))
            scratch = np.empty(2 * self.sizes[0], np.uint32)
            listed = self.continuations(&chain, 0, <uint32_t*>address(scratch))
            if self.unigram_scratch is None:  # Another thread may be reading its own by now.
                self.unigram_scratch, self.listed_unigrams = scratch, listed
        return self.listed_unigrams

    cdef rank_unigrams(self):
        scores = self.log_distribution(np.zeros(0, np.uint32)).astype(np.float32)
        ids = np.argsort(-scores).astype(np.uint32)
        scores = scores[ids]
        cdef Continuations ranked = Continuations(<uint32_t*>address(ids), <float*>address(scores))
        if self.ranked_arrays is None:  # Another thread may be reading its own by now.
            self.ranked_arrays, self.ranked_unigrams = (ids, scores), ranked

    def backoffs(self, const uint32_t[::1] history not None):
        """(length, log10 backoff) for each suffix that the model has, longest first."""
        cdef Chain chain
        self.follow(&chain, history)
        return [
            (k, chain.suffixes[k].backoff)
            for k in range(chain.longest, 0, -1)
            if chain.suffixes[k].node >= 0
        ]

    def log_distribution(self, const uint32_t[::1] history not None):
        cdef Chain chain
        cdef Continuations after, unigrams = self.unigrams()
        cdef uint64_t i, size = self.sizes[0]
        cdef int k
        self.follow(&chain, history)
        cdef uint32_t[::1] scratch = scratch_for(&chain)
        cdef double[::1] scores = np.full(size, -np.inf)
        with nogil:
            for k in range(chain.shortest, chain.longest + 1):
                after = self.continuations(&chain, k, &scratch[0]) if k else unigrams
                for i in range(chain.suffixes[k].words.size):
                    if after.word[i] < size:
                        scores[after.word[i]] = chain.suffixes[k].weight + after.prob[i]
            scores[BOS] = -INFINITY
        return scores.base

    def top(self, const uint32_t[::1] history not None, uint64_t count):
        """The likeliest `count` (at least 1) tokens in no order, and their log10 probabilities.

        Places that no possible token fills have a score of minus infinity.
        """
        cdef Chain chain
        cdef Continuations after
        cdef uint64_t i
        cdef int k
        if self.ranked_arrays is None:
            self.rank_unigrams()
        self.follow(&chain, history)
        cdef uint32_t[::1] scratch = scratch_for(&chain)
        best = np.empty(2 * count)
        cdef Candidate* heap = <Candidate*>address(best)
        with nogil:
            for i in range(count):
                heap[i] = Candidate(-INFINITY, 0)
            for k in range(chain.longest, chain.shortest - 1, -1):
                after = self.continuations(&chain, k, &scratch[0]) if k else self.ranked_unigrams
                keep_best(self, &chain, k, after, heap, count)
        return best.view(np.uint64)[1::2].astype(np.uint32), best[::2]


cdef scratch_for(const Chain* chain):
    """Room to unpack what follows any suffix but the empty one."""
    cdef uint64_t widest = 1
    cdef int k
    for k in range(1, chain.longest + 1):
        widest = max(widest, chain.suffixes[k].words.size)
    return np.empty(2 * widest, np.uint32)


cdef void keep_best(
    ChainScorer model, const Chain* chain, int length, Continuations after,
    Candidate* heap, uint64_t count,
) noexcept nogil:
    """Offer one suffix's continuations to a heap that has its worst candidate on top."""
    cdef double weight = chain.suffixes[length].weight
    cdef uint64_t i = 0, size = chain.suffixes[length].words.size
    cdef Candidate candidate
    while i < size:
        if (
            length and not i % STRIDE and i + STRIDE <= size
            and not any_reaches(after.prob + i, heap.score - weight)
        ):
            i += STRIDE
            continue
        candidate.score = weight + after.prob[i]
        if candidate.score >= heap.score:  # Most fail here, and their words are never read.
            candidate.word = after.word[i]
            if (
                worse(heap[0], candidate)
                and candidate.word != BOS
                and candidate.word < model.sizes[0]
                and not shadowed(model, chain, length, <uint32_t>candidate.word)
            ):
                replace_worst(heap, count, candidate)
        elif not length:
            return  # The unigrams come by falling probability.
        i += 1
