"""Scoring in the hashed layout: a window of tokens at a time, one order after another.

All of an order's look-ups are listed first, so that each bucket can be prefetched well before it
is read. No loop branches on what it finds, since that could not be predicted: it writes an entry
in any case, and counts it only if it is wanted.
"""

from libc.math cimport INFINITY, signbit
from libc.stdint cimport uint8_t, uint32_t

from onegin.kinds.ngram._buckets cimport (
    EMPTY, LANE_BITS, Order, backoff_at, bound, bucket_of, first_key, lanes_with, may_lie_further,
    prob_at,
)
from onegin.query._chain cimport MAX_ORDER
from onegin.query._scoring cimport Link, Scorer, Step
from onegin.system._intrinsics cimport lowest_bit, prefetch
from onegin.text._lexicon cimport BOS, START, UNK, address

import numpy as np


cdef enum:
    WINDOW = 2048  # tokens
    RUN = 16  # buckets that are read twice, while they are in the nearest cache
    AHEAD = 48  # look-ups whose buckets are on their way from memory


cdef struct Unigram:
    float prob
    float backoff


# A run of tokens, by place. They begin at place 1, and one more place follows them.
cdef struct Window:
    uint32_t word[WINDOW + 2]
    uint32_t context[WINDOW + 2]  # the slot of the n-gram that the next look-up continues
    # Of the longest n-gram found so far that ends here:
    uint32_t slot[WINDOW + 2]
    uint32_t length[WINDOW + 2]  # 0 where nothing is predicted
    float prob[WINDOW + 2]
    float backoff[WINDOW + 2]


cdef inline int try_buckets(
    const Order* level, uint32_t length, uint32_t attempt, const uint32_t* places, int count,
    Window* window, uint32_t* further,
) noexcept nogil:
    """Look in one bucket for each place's n-gram. List in `further` those that may be elsewhere."""
    cdef Order order = level[0]  # A copy stays in registers.
    cdef uint32_t keys[WINDOW]
    cdef uint32_t buckets[WINDOW + AHEAD]
    cdef uint32_t lanes[WINDOW]
    cdef uint32_t place, slot, at
    cdef int i, stop, start = 0, left = 0
    for i in range(count):
        place = places[i]
        keys[i] = first_key(&order, window.context[place], window.word[place]) + attempt
        buckets[i] = bucket_of(&order, window.context[place], keys[i])
    for i in range(AHEAD):
        buckets[count + i] = 0
        prefetch(order.buckets + buckets[i])
    while start < count:
        stop = min(start + RUN, count)
        # The shorter the loop that waits for memory, the more of its waits the processor overlaps.
        for i in range(start, stop):
            prefetch(order.buckets + buckets[i + AHEAD])
            lanes[i] = lanes_with(&order, buckets[i], keys[i])
        for i in range(start, stop):
            slot = buckets[i] << LANE_BITS | lowest_bit(lanes[i] | 128)
            at = places[i] * (lanes[i] != 0)  # A miss is written to place 0, which nothing reads.
            window.slot[at], window.length[at] = slot, length
            window.prob[at], window.backoff[at] = prob_at(&order, slot), backoff_at(&order, slot)
            further[left] = places[i]
            left += (lanes[i] == 0) & may_lie_further(&order, buckets[i], keys[i])
        start = stop
    return left


cdef inline void look_up(
    const Order* order, uint32_t length, const uint32_t* places, int count, Window* window
) noexcept nogil:
    """At each of these places, find the n-gram of its context and word, if there is one."""
    cdef uint32_t further[WINDOW + 1]
    cdef uint32_t attempt = 0
    while count:
        count = try_buckets(order, length, attempt, places, count, window, further)
        places, attempt = further, attempt + 1


cdef inline uint32_t find(const Order* order, uint32_t context, uint32_t word) noexcept nogil:
    """One n-gram's slot, or EMPTY."""
    cdef uint32_t lanes, bucket, key = first_key(order, context, word)
    while True:
        bucket = bucket_of(order, context, key)
        lanes = lanes_with(order, bucket, key)
        if lanes:
            return bucket << LANE_BITS | lowest_bit(lanes)
        if not may_lie_further(order, bucket, key):
            return EMPTY
        key += 1


cdef inline bint has_effect(float backoff) noexcept nogil:
    """A backoff of minus zero marks an n-gram that no longer one begins with."""
    return backoff != 0 or not signbit(backoff)


cdef class BucketScorer(Scorer):
    cdef const Unigram* unigrams
    cdef uint32_t vocab_size
    cdef Order orders[MAX_ORDER]  # by the length of the context, from 1
    cdef bint has_suffixes
    cdef object arrays

    def __init__(self, unigrams, levels, bint has_suffixes):
        self.arrays = unigrams, levels
        self.unigrams, self.vocab_size = <const Unigram*>address(unigrams), len(unigrams) // 2
        self.order, self.window, self.has_suffixes = len(levels) + 1, WINDOW, has_suffixes
        if self.order > MAX_ORDER:
            raise ValueError(f"a model cannot have {self.order} orders")
        for length, level in enumerate(levels, 1):
            self.orders[<int>length] = bound(level)

    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil:
        cdef Window window
        cdef double penalty[WINDOW + 2]  # the backoffs paid on the way down to each n-gram
        cdef uint32_t places[WINDOW + 1]
        cdef Unigram unigram
        cdef uint32_t word, place, k, needed
        cdef int i, contexts, count = 0
        for i in range(size):
            word, place = ids[i] if ids[i] < self.vocab_size else UNK, i + 1
            unigram = self.unigrams[word]
            window.word[place] = window.slot[place] = word
            window.length[place] = (ids[i] != BOS) & (ids[i] != START)
            window.prob[place], window.backoff[place] = unigram.prob, unigram.backoff
            penalty[place] = 0
            places[count] = place
            count += ids[i] != START
        window.length[size + 1], penalty[size + 1] = 0, 0

        for k in range(1, self.order):
            # `places` lists the k-grams that were found. Each is the context of the next token.
            needed = k if self.has_suffixes else 1  # An n-gram is there only if its suffix is.
            contexts, count = count, 0
            for i in range(contexts):
                place = places[i] + 1
                window.context[place] = window.slot[place - 1]
                penalty[place] += window.backoff[place - 1]
                places[count] = place
                count += window.length[place] >= needed
            look_up(self.orders + k, k + 1, places, count, &window)
            contexts, count = count, 0
            for i in range(contexts):
                places[count] = places[i]
                count += window.length[places[i]] > k
            for i in range(count):
                penalty[places[i]] = 0

        for i in range(skip, size):
            matched[i] = window.length[i + 1]
            scores[i] = penalty[i + 1] + window.prob[i + 1] if matched[i] else 0

    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil:
        """A link's place is its n-gram's slot, or EMPTY."""
        cdef const Order* order
        cdef uint32_t context, slot
        cdef int i
        word = word if word < self.vocab_size else UNK
        cdef Step step = Step(self.unigrams[word].prob, 1, 0)
        out[0] = Link(word, self.unigrams[word].backoff, word)
        for i in range(length):
            out[i + 1] = Link(state[i].word, -0.0, EMPTY)
            order, context = self.orders + i + 1, <uint32_t>state[i].place
            prefetch(order.buckets + bucket_of(order, context, first_key(order, context, word)))
        for i in range(length):
            order, context = self.orders + i + 1, <uint32_t>state[i].place
            slot = find(order, context, word) if context < order.contexts else EMPTY
            if slot != EMPTY:
                out[i + 1].place, out[i + 1].backoff = slot, backoff_at(order, slot)
                step.score, step.matched = prob_at(order, slot), i + 2
            elif self.has_suffixes:
                break
        for i in range(step.matched - 1, length):
            step.score += state[i].backoff
        for i in range(min(step.matched, room)):
            if has_effect(out[i].backoff):
                step.length = i + 1
        return step

    cdef int follow(self, const uint32_t[::1] history, Link* state) noexcept:
        """Write the state after a history, and give its length."""
        cdef Link following[MAX_ORDER + 1]
        cdef Py_ssize_t i
        cdef int k, length = 0
        for i in range(max(history.shape[0] - (self.order - 1), 0), history.shape[0]):
            length = self.step(state, length, history[i], following, self.order - 1).length
            for k in range(length):
                state[k] = following[k]
        return length

    def backoffs(self, const uint32_t[::1] history not None):
        """The length and log10 backoff weight of each suffix of the history, longest first."""
        cdef Link state[MAX_ORDER]
        cdef int k, length = self.follow(history, state)
        return [(k, state[k - 1].backoff + 0.0) for k in range(length, 0, -1)]

    def log_distribution(self, const uint32_t[::1] history not None):
        """Looks up every word after each suffix, since nothing lists a context's continuations."""
        cdef Link state[MAX_ORDER]
        cdef Window window
        cdef uint32_t places[WINDOW + 1]
        cdef double weights[MAX_ORDER + 1]  # by a match's length: the backoffs above it
        cdef double[::1] scores = np.empty(self.vocab_size)
        cdef uint32_t first = 0
        cdef int i, k, size, count, longest = self.follow(history, state)
        weights[longest + 1] = 0
        for k in range(longest, 0, -1):
            weights[k] = weights[k + 1] + state[k - 1].backoff
        with nogil:
            while first < self.vocab_size:
                size = min(self.vocab_size - first, <uint32_t>WINDOW)
                for i in range(1, size + 1):
                    window.word[i], window.length[i] = first + i - 1, 1
                    window.prob[i] = self.unigrams[window.word[i]].prob
                for k in range(1, longest + 1):
                    if state[k - 1].place == EMPTY:
                        continue
                    count = 0
                    for i in range(1, size + 1):
                        window.context[i], places[count] = <uint32_t>state[k - 1].place, i
                        count += window.length[i] == <uint32_t>k or not self.has_suffixes
                    look_up(self.orders + k, k + 1, places, count, &window)
                for i in range(1, size + 1):
                    scores[window.word[i]] = weights[window.length[i]] + window.prob[i]
                first += size
        scores[BOS] = -INFINITY
        return np.asarray(scores)
