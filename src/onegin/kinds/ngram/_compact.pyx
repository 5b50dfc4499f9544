"""Finding and scoring n-grams in the compact layout of `_records.pxd`, and packing them."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from onegin.kinds.ngram._records cimport (
    BLOCK, FIELDS, HEAD_BITS, KEY, WIDTH_BITS, Level, backoff_of, bits_before, children_of,
    end_of, first_bit, prob_of, read, record, width,
)
from onegin.query._chain cimport MAX_ORDER, Chain, ChainScorer, Continuations, Range, Suffix
from onegin.query._scoring cimport Link, Step
from onegin.system._intrinsics cimport load64, prefetch
from onegin.text._lexicon cimport BOS, OOV, START, UNK, address

import numpy as np


cdef enum:
    WINDOW = 256  # tokens that are scored side by side


cdef struct Search:
    uint64_t first
    uint64_t at
    uint32_t size
    uint32_t key
    int place  # in the window


cdef inline Search begin_search(Range within, uint32_t key, int place) noexcept nogil:
    # Keys differ and rise within a context, so none lies further in than its own value.
    cdef uint32_t size = <uint32_t>min(within.size, <uint64_t>key + 1)
    return Search(within.start, within.start, size, key, place)


cdef inline void halve(Search* search, const Level* level) noexcept nogil:
    """When its size is 1, a search is at the last key that is not greater than its own."""
    cdef uint32_t half = search.size >> 1
    search.at += half * (read(level, search.at + half, KEY) <= search.key)
    search.size -= half


cdef inline int64_t search_one(const Level* level, Range within, uint32_t key) noexcept nogil:
    """The place of a key among one context's continuations, or -1."""
    cdef Search search = begin_search(within, key, 0)
    while search.size > 1:
        halve(&search, level)
    return <int64_t>search.at if search.size and read(level, search.at, KEY) == key else -1


cdef void locate(
    const Level* levels, const Chain* chain, int longest, uint32_t word, int64_t* nodes
) noexcept nogil:
    """For each suffix up to `longest`, the place of the n-gram that adds the word to it, or -1."""
    cdef uint32_t rank
    cdef int k
    nodes[0] = word
    for k in range(1, longest + 1):
        if not levels[k].ranked:
            nodes[k] = search_one(levels + k, chain.suffixes[k].words, word)
        elif nodes[k - 1] >= 0:
            rank = <uint32_t>(nodes[k - 1] - chain.suffixes[k - 1].words.start)
            nodes[k] = search_one(levels + k, chain.suffixes[k].words, rank)
        else:
            nodes[k] = -1


cdef inline void narrow(Search* searches, int count, const Level* level) noexcept nogil:
    """In lockstep, so that the searches' cache misses overlap."""
    cdef Search* waiting[WINDOW]
    cdef Search* search
    cdef int i, left = 0
    for i in range(count):
        search = waiting[left] = searches + i
        prefetch(record(level, search.at + (search.size >> 1)))
        left += search.size > 1
    while left:
        count, left = left, 0
        for i in range(count):
            search = waiting[left] = waiting[i]
            halve(search, level)
            prefetch(record(level, search.at + (search.size >> 1)))
            left += search.size > 1


cdef class PackedTrie(ChainScorer):
    """A compact model's arrays, bound once. It never changes, so threads can share it.

    The methods that take an `order` and `nodes` read those n-grams, by their places in that order.
    """

    cdef Level levels[MAX_ORDER]
    cdef object arrays

    def __init__(self, levels):
        cdef Level* bound
        self.arrays = tuple(levels)
        self.order, self.window = len(levels), WINDOW
        if not 1 <= self.order <= MAX_ORDER:
            raise ValueError(f"a table cannot have {self.order} orders")
        for k, level in enumerate(levels):
            blocks = (level.size + BLOCK - 1) // BLOCK
            if (
                len(level.heads) != blocks
                or len(level.children) != (blocks if k + 1 < self.order else 0)
                or level.records.nbytes < 8
                or level.size and not (len(level.prob) and len(level.backoff))
            ):
                raise ValueError("the arrays of a level disagree")
            bound = &self.levels[<int>k]
            bound.heads = <const uint64_t*>address(level.heads)
            bound.children = <const uint64_t*>address(level.children)
            bound.records = <const char*>address(level.records)
            bound.prob = <const float*>address(level.prob)
            bound.backoff = <const float*>address(level.backoff)
            bound.size = self.sizes[<int>k] = level.size
            bound.ranked = level.ranked
            bound.last_byte = level.records.nbytes - 8
            bound.last_prob = max(len(level.prob) - 1, 0)
            bound.last_backoff = max(len(level.backoff) - 1, 0)

    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil:
        """One order at a time."""
        # For each position, and one past the last:
        cdef uint32_t word[WINDOW + 1]
        cdef uint32_t rank[WINDOW + 1]  # of the longest n-gram found, among its context's
        cdef uint8_t longest[WINDOW + 1]  # 0 where nothing is predicted
        cdef float prob[WINDOW + 1]
        cdef double penalty[WINDOW + 1]
        # For each n-gram of the order last searched, where it ends and where the level has it:
        cdef int places[WINDOW]
        cdef uint64_t nodes[WINDOW]
        cdef Search searches[WINDOW]
        cdef Search* search
        cdef const Level* level = self.levels
        cdef const uint32_t* keys
        cdef int i, place, length, needed, pending, count = 0

        for i in range(size):
            word[i] = rank[i] = ids[i] if ids[i] < level.size else UNK
            longest[i], penalty[i] = (ids[i] != BOS) & (ids[i] != START), 0
            places[count], nodes[count] = i, word[i]
            count += ids[i] != START
            prefetch(record(level, word[i]))
        word[size] = rank[size] = longest[size] = 0
        penalty[size] = 0

        for length in range(1, self.order):
            needed = length if level[1].ranked else 1
            keys = &rank[0] if level[1].ranked else &word[0]
            pending = 0
            for i in range(count):
                place = places[i] + 1
                prob[place - 1] = prob_of(level, nodes[i])
                penalty[place] += backoff_of(level, nodes[i])  # until a longer n-gram cancels it
                search = searches + pending
                search[0] = begin_search(children_of(level, nodes[i]), keys[place], place)
                prefetch(level[1].heads + (search.at + (search.size >> 1)) // BLOCK)
                pending += (search.size > 0) & (longest[place] >= needed)
            level += 1
            narrow(searches, pending, level)

            count = 0
            for i in range(pending):
                search = searches + i
                rank[search.place] = <uint32_t>(search.at - search.first)
                places[count], nodes[count] = search.place, search.at
                count += read(level, search.at, KEY) == search.key
            if not count:
                break
            for i in range(count):
                longest[places[i]], penalty[places[i]] = length + 1, 0
                prefetch(level.children + nodes[i] // BLOCK)

        for i in range(count):
            prob[places[i]] = prob_of(level, nodes[i])
        for i in range(skip, size):
            scores[i] = penalty[i] + prob[i] if longest[i] else 0
            matched[i] = longest[i]

    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil:
        """A link's place is its n-gram's in its level, or -1."""
        cdef const Level* level = self.levels
        cdef Step step = Step(0, 1, 0)
        cdef Range within
        cdef int64_t node
        cdef uint32_t rank
        cdef int i
        word = rank = word if word < level.size else UNK
        out[0] = Link(word, 0, word)
        for i in range(length):
            out[i + 1] = Link(state[i].word, 0, <uint64_t>-1)
            if state[i].place >= level[i].size or level[i + 1].ranked and step.matched <= i:
                continue
            within = children_of(level + i, state[i].place)
            node = search_one(level + i + 1, within, rank if level[i + 1].ranked else word)
            if node >= 0:
                out[i + 1].place, step.matched = node, i + 2
                rank = <uint32_t>(node - within.start)
        step.score = prob_of(level + step.matched - 1, out[step.matched - 1].place)
        for i in range(step.matched - 1, length):
            step.score += state[i].backoff
        for i in range(min(step.matched, room)):
            if out[i].place < level[i].size:
                out[i].backoff = backoff_of(level + i, out[i].place)
                if out[i].backoff != 0 or children_of(level + i, out[i].place).size:
                    step.length = i + 1
        return step

    cdef void extend(self, Chain* chains, const uint32_t* added, int count) noexcept nogil:
        cdef int64_t nodes[MAX_ORDER]
        cdef Chain* chain
        cdef Suffix* suffix
        cdef uint32_t word
        cdef int i, k, longest
        for i in range(count):
            chain = chains + i
            longest = min(chain.longest + 1, self.order - 1)
            word = added[i] if added[i] < self.sizes[0] else <uint32_t>UNK
            locate(self.levels, chain, longest - 1, word, nodes)
            chain.longest = 0
            for k in range(longest):
                suffix = chain.suffixes + k + 1
                suffix[0] = Suffix(nodes[k], Range(0, 0), 0, 0)
                if suffix.node >= 0:
                    chain.longest = k + 1
                    suffix.backoff = backoff_of(self.levels + k, suffix.node)
                    suffix.words = children_of(self.levels + k, suffix.node)
                    suffix.words.size = min(suffix.words.size, self.sizes[0])

    cdef Continuations continuations(
        self, const Chain* chain, int length, uint32_t* scratch
    ) noexcept nogil:
        cdef const Level* level = self.levels + length
        cdef Range within = chain.suffixes[length].words
        cdef uint32_t* word = scratch
        cdef float* prob = <float*>(scratch + within.size)
        cdef uint64_t i, size = within.size
        for i in range(size):
            word[i] = <uint32_t>(read(level, within.start + i, KEY) if length else i)
            prob[i] = prob_of(level, within.start + i)
        # A rank leads to the next shorter suffix's key, and so on down to a bigram's word.
        while length > 1 and level.ranked:
            level, length = level - 1, length - 1
            within = chain.suffixes[length].words
            for i in range(size):
                if word[i] < within.size:
                    word[i] = <uint32_t>read(level, within.start + word[i], KEY)
                else:
                    word[i] = OOV  # The file is damaged.
        return Continuations(word, prob)

    cdef int find(
        self, const Chain* chain, int shortest, uint32_t word, float* prob
    ) noexcept nogil:
        cdef int64_t nodes[MAX_ORDER]
        cdef int k
        locate(self.levels, chain, chain.longest, word, nodes)
        for k in range(shortest, chain.longest + 1):
            if nodes[k] >= 0:
                if prob:
                    prob[0] = prob_of(self.levels + k, nodes[k])
                return k
        return -1

    cdef const Level* holding(self, int order, const int64_t[::1] nodes) except NULL:
        cdef Py_ssize_t i
        if not 1 <= order <= self.order:
            raise IndexError(f"there is no order {order}")
        for i in range(nodes.shape[0]):
            if <uint64_t>nodes[i] >= self.levels[order - 1].size:
                raise IndexError(f"order {order} has no n-gram {nodes[i]}")
        return self.levels + order - 1

    def keys(self, int order, const int64_t[::1] nodes not None):
        cdef const Level* level = self.holding(order, nodes)
        cdef uint32_t[::1] out = np.empty(nodes.shape[0], np.uint32)
        cdef Py_ssize_t i
        with nogil:
            for i in range(nodes.shape[0]):
                out[i] = <uint32_t>read(level, nodes[i], KEY)
        return out.base

    def weights(self, int order, const int64_t[::1] nodes not None, bint backoff=False):
        """Their probabilities, or their backoff weights."""
        cdef const Level* level = self.holding(order, nodes)
        cdef float[::1] out = np.empty(nodes.shape[0], np.float32)
        cdef Py_ssize_t i
        with nogil:
            for i in range(nodes.shape[0]):
                out[i] = backoff_of(level, nodes[i]) if backoff else prob_of(level, nodes[i])
        return out.base

    def starts(self, int order, const int64_t[::1] nodes not None):
        """Where their continuations begin."""
        cdef const Level* level = self.holding(order, nodes)
        cdef int64_t[::1] out = np.empty(nodes.shape[0], np.int64)
        cdef Py_ssize_t i
        if order == self.order:
            raise IndexError("the top order has no continuations")
        with nogil:
            for i in range(nodes.shape[0]):
                out[i] = children_of(level, nodes[i]).start
        return out.base

    def contexts(self, int order, const int64_t[::1] nodes not None):
        """The places of their contexts in the order below. The nodes must not fall."""
        cdef const Level* level = self.holding(order, nodes) - 1
        cdef int64_t[::1] out = np.empty(nodes.shape[0], np.int64)
        cdef uint64_t half, size, at = 0
        cdef Py_ssize_t i
        if order == 1 or nodes.shape[0] and not level.size:
            raise IndexError(f"order {order} has no contexts")
        with nogil:
            for i in range(nodes.shape[0]):
                size = 1  # The context is seldom far from the last, so gallop.
                while at + size < level.size and end_of(level, at + size - 1) <= <uint64_t>nodes[i]:
                    at, size = at + size, 2 * size
                size = min(size, level.size - at)
                while size > 1:
                    half = size >> 1
                    at += half * (end_of(level, at + half - 1) <= <uint64_t>nodes[i])
                    size -= half
                out[i] = at
        return out.base


def pack(const uint64_t[:, ::1] fields not None):
    """The heads and the records of some blocks, from a row of values for each field."""
    cdef Py_ssize_t block, node, size = fields.shape[1]
    cdef uint64_t[::1] heads = np.empty((size + BLOCK - 1) // BLOCK, np.uint64)
    cdef uint64_t bits, bit, head, words = 0
    cdef int field
    with nogil:
        for block in range(heads.shape[0]):
            head = words << HEAD_BITS
            for field in range(FIELDS):
                bits = 0
                for node in range(block * BLOCK, min(block * BLOCK + BLOCK, size)):
                    bits |= fields[field, node]
                while bits:
                    head, bits = head + (1ULL << (WIDTH_BITS * field)), bits >> 1
            heads[block] = head
            words += bits_before(head, FIELDS)
    records = np.zeros(words + 2, np.uint32)
    cdef char* out = <char*>address(records)
    with nogil:
        for node in range(size):
            head = heads[node // BLOCK]
            bit = first_bit(head, node)
            for field in range(FIELDS):
                bits = load64(out + (bit >> 3)) | fields[field, node] << (bit & 7)
                memcpy(out + (bit >> 3), &bits, 8)
                bit += width(head, field)
    return heads.base, records[:words]


BLOCK_RECORDS = BLOCK
PLACE_SHIFT = HEAD_BITS
