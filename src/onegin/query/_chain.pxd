# The backoff chain of a history is its suffixes, from the longest that the model has down to the
# empty one. A kind of model that can list what follows each of them subclasses ChainScorer, and
# gets distributions, top-k and sampling in return.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t, uint64_t

from onegin.query._scoring cimport Scorer


cdef enum:
    MAX_ORDER = 64
    LANES = 32  # histories extended side by side, so that their cache misses overlap


cdef struct Range:
    uint64_t start
    uint64_t size


cdef struct Suffix:
    int64_t node  # where the model has it; or -1, with no words and a backoff of 0
    Range words  # its continuations among the next order's n-grams; at most the vocabulary's size
    float backoff  # log10
    double weight  # log10 of the backoff weights of all the longer suffixes, set by `weigh`


cdef struct Chain:
    int longest
    int shortest  # that has any weight, set by `weigh`
    Suffix suffixes[MAX_ORDER]  # by length, from 0 to `longest`


cdef struct Continuations:
    const uint32_t* word  # a damaged file's may lie outside the vocabulary
    const float* prob  # log10


cdef class ChainScorer(Scorer):
    cdef uint64_t sizes[MAX_ORDER]  # the number of n-grams of each order
    # Made when first needed:
    cdef Continuations listed_unigrams, ranked_unigrams
    cdef object unigram_scratch, ranked_arrays

    # Add a word, which may be OOV, to each of up to LANES histories.
    cdef void extend(self, Chain* chains, const uint32_t* added, int count) noexcept nogil

    # What follows the suffix of this length; after the empty one, every word in order of id.
    # A kind that stores no such arrays writes them to `scratch`, at two items a continuation.
    cdef Continuations continuations(
        self, const Chain* chain, int length, uint32_t* scratch
    ) noexcept nogil

    # The length of the first suffix, from `shortest` tokens up, that a word of the
    # vocabulary follows; or -1. Unless `prob` is NULL, it gets that n-gram's log10 probability.
    cdef int find(self, const Chain* chain, int shortest, uint32_t word, float* prob) noexcept nogil

    cdef void follow(self, Chain* chain, const uint32_t[::1] history) noexcept nogil
    cdef Continuations unigrams(self)
    cdef rank_unigrams(self)


cdef inline void weigh(Chain* chain) noexcept nogil:
    """Suffixes below a backoff weight of zero, as in an unsmoothed model, are left unweighed."""
    cdef double weight = 0
    cdef int k
    for k in range(chain.longest, -1, -1):
        chain.suffixes[k].weight, chain.shortest = weight, k
        weight += chain.suffixes[k].backoff
        if weight == -INFINITY:
            break


cdef inline bint shadowed(
    ChainScorer model, const Chain* chain, int length, uint32_t word
) noexcept nogil:
    """Whether a longer suffix than this one has the word, and so decides its probability."""
    return length < chain.longest and model.find(chain, length + 1, word, NULL) >= 0
