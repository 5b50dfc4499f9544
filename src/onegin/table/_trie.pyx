"""Finding and scoring n-grams in a backoff table."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from onegin.query._chain cimport LANES, MAX_ORDER, Chain, ChainScorer, Continuations, Range, Suffix
from onegin.query._scoring cimport Link, Step
from onegin.system._intrinsics cimport prefetch
from onegin.table._lockstep cimport (
    BLOCK, Search, begin_search, has_found, narrow, narrow_one, node_of
)
from onegin.text._lexicon cimport BOS, START, UNK, address

import numpy as np

ctypedef fused offset_t:
    uint32_t
    uint64_t


cdef struct Backoff:  # from a context that lacks the word after it
    const float* weight
    int place
    int length  # of the context


cdef struct Window:
    # For each position:
    uint32_t word[BLOCK]
    uint32_t rank[BLOCK]  # how far into its context's continuations the word can lie
    uint8_t length[BLOCK + 1]  # of the longest n-gram found; 0 where nothing is predicted
    const float* prob[BLOCK]
    double penalty[BLOCK]
    # For each n-gram of the order last searched, where it ends and where the table has it:
    int count
    int place[BLOCK]
    uint64_t node[BLOCK]
    # Weights are read late, which gives their prefetches time.
    int pending_count
    Backoff pending[4 * BLOCK]


cdef inline int seek(
    Search* search, const Level* level, uint64_t context, uint32_t word, uint32_t rank, int place
) noexcept nogil:
    """Begin a search among a context's first `rank` + 1 continuations, and return its depth."""
    cdef Range within = continuations(level, context)
    search.context, search.place = context, place
    return begin_search(
        search, level[1].word + within.start, min(within.size, <uint64_t>rank + 1), word
    )


cdef inline void prefetch_node(const Level* level, uint64_t node) noexcept nogil:
    prefetch(level.prob + node)
    prefetch(level.backoff + node)
    prefetch(level.children + node * level.offset_size)


cdef inline void add_backoffs(Window* w) noexcept nogil:
    """Add the pending backoff weights, but for those that a longer match has cancelled."""
    cdef Backoff* backoff
    cdef int i
    for i in range(w.pending_count):
        backoff = w.pending + i
        if backoff.length >= w.length[backoff.place]:
            w.penalty[backoff.place] += backoff.weight[0]
    w.pending_count = 0


cdef inline void match_next_order(
    Window* w, const Level* level, int length, bint has_suffixes
) noexcept nogil:
    """From the n-grams of `length` in `level` to those that are one token longer.

    No loop here branches on what it finds, since that could not be predicted.
    """
    cdef Search begun[BLOCK]
    cdef Search searches[BLOCK]
    cdef uint8_t depths[BLOCK]
    cdef Search* search
    cdef Backoff* backoff = w.pending + w.pending_count
    cdef const float* weights = level.backoff
    cdef int i, place, searched, count = 0, found = 0
    cdef int needed = length if has_suffixes else 1
    cdef uint64_t node
    cdef bint go
    # What is read of a context next: its backoff weight or, if it goes on, its continuations.
    cdef const char* arrays[2]
    cdef uint64_t strides[2]
    arrays[0], strides[0] = <const char*>weights, sizeof(float)
    arrays[1], strides[1] = level.children, level.offset_size

    for i in range(w.count):
        place, node = w.place[i] + 1, w.node[i]
        go = w.length[place] >= needed
        backoff[0] = Backoff(weights + node, place, length)
        backoff += (w.length[place] > 0) & (not go)
        prefetch(arrays[go] + node * strides[go])
        w.place[count], w.node[count] = place, node
        count += go

    for i in range(count):
        place = w.place[i]
        depths[i] = seek(&begun[i], level, w.node[i], w.word[place], w.rank[place], place)
    searched = narrow(begun, depths, count, searches)

    cdef Backoff* unfetched = backoff
    for search in searches[:searched]:
        go = has_found(search)
        backoff[0] = Backoff(weights + search.context, search.place, length)
        backoff += not go
        if has_suffixes:
            w.rank[search.place] = search.at
        w.place[found], w.node[found] = search.place, node_of(search, level[1].word)
        found += go
    for search in searches[searched:count]:
        backoff[0] = Backoff(weights + search.context, search.place, length)
        backoff += 1
    w.count, w.pending_count = found, <int>(backoff - w.pending)
    for backoff in unfetched[:backoff - unfetched]:
        prefetch(backoff.weight)

    for i in range(found):
        place = w.place[i]
        w.prob[place], w.length[place] = level[1].prob + w.node[i], length + 1
        w.penalty[place] = 0


cdef class Trie(ChainScorer):
    """A table's arrays, bound once. It never changes, so threads can share it."""

    def __init__(self, levels, bint has_suffixes=False):
        cdef Level* bound
        self.has_suffixes = has_suffixes
        self.arrays = [(level.word, level.prob, level.backoff, level.children) for level in levels]
        self.order, self.window = len(levels), BLOCK
        if not 1 <= self.order <= MAX_ORDER:
            raise ValueError(f"a table cannot have {self.order} orders")
        for k, level in enumerate(levels):
            bound = &self.levels[<int>k]
            bound.word = <const uint32_t*>address(level.word)
            bound.prob = <const float*>address(level.prob)
            bound.backoff = <const float*>address(level.backoff)
            bound.children = <const char*>address(level.children)
            bound.offset_size = level.children.itemsize
            bound.size = self.sizes[<int>k] = len(level.word)

    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil:
        """One order at a time."""
        cdef Window w
        cdef const Level* levels = self.levels
        cdef int i, length
        w.count = w.pending_count = 0
        for i in range(size):
            # Ids differ and rise within a context, so a word lies no further in than its id.
            w.word[i] = w.rank[i] = ids[i] if ids[i] < levels.size else UNK
            w.length[i] = (ids[i] != BOS) & (ids[i] != START)
            w.prob[i], w.penalty[i] = levels.prob + w.word[i], 0
            w.place[w.count], w.node[w.count] = i, w.word[i]
            w.count += ids[i] != START
        w.length[size] = 0

        for length in range(1, self.order):
            if w.pending_count >= 3 * BLOCK:
                add_backoffs(&w)
            match_next_order(&w, levels + length - 1, length, self.has_suffixes)
            if not w.count:
                break
        for i in range(skip, size):
            prefetch(w.prob[i])
        add_backoffs(&w)
        for i in range(skip, size):
            scores[i] = w.penalty[i] + w.prob[i][0] if w.length[i] else 0
            matched[i] = w.length[i]

    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil:
        """A link's place is its n-gram's in the table, or -1."""
        cdef const Level* level = self.levels
        cdef Step step = Step(0, 1, 0)
        cdef Search searches[MAX_ORDER]
        cdef uint8_t depths[MAX_ORDER]
        cdef Range within
        cdef uint64_t node
        cdef int i
        word = word if word < level.size else UNK
        cdef const float* prob = level.prob + word
        out[0] = Link(word, 0, word)
        prefetch_node(level, word)
        for i in range(length):
            out[i + 1] = Link(state[i].word, 0, <uint64_t>-1)
            depths[i] = 0
            if state[i].place < level[i].size:
                depths[i] = seek(&searches[i], level + i, state[i].place, word, word, i)
        for i in range(length):
            if depths[i]:
                narrow_one(&searches[i])
            if depths[i] and has_found(&searches[i]):
                node = out[i + 1].place = node_of(&searches[i], level[i + 1].word)
                prob, step.matched = level[i + 1].prob + node, i + 2
                prefetch_node(level + i + 1, node)
            elif self.has_suffixes:
                break
        step.score = prob[0]
        for i in range(step.matched - 1, length):
            step.score += state[i].backoff
        for i in range(min(step.matched, room)):
            node = out[i].place
            if node < level[i].size:
                out[i].backoff = level[i].backoff[node]
                within = continuations(level + i, node)
                prefetch(level[i + 1].word + within.start + (within.size >> 1))
                if within.size or out[i].backoff != 0:
                    step.length = i + 1
        return step

    cdef void extend(self, Chain* chains, const uint32_t* added, int count) noexcept nogil:
        cdef const Level* levels = self.levels
        cdef const Level* level
        cdef uint32_t words[LANES]
        cdef Search begun[LANES]
        cdef Search searches[LANES]
        cdef uint8_t depths[LANES]
        cdef Search* found
        cdef Chain* chain
        cdef Suffix* suffix
        cdef Range within
        cdef uint64_t node, size
        cdef int i, k, longest = 0
        for i in range(count):
            words[i] = added[i] if added[i] < levels.size else UNK
            chains[i].longest = min(chains[i].longest + 1, self.order - 1)
            chains[i].suffixes[1].node = words[i]
            longest = max(longest, chains[i].longest)
        # A new suffix of k tokens is a continuation of the old one of k - 1.
        for k in range(longest, 1, -1):
            level = levels + k - 1
            for i in range(count):
                within = chains[i].suffixes[k - 1].words if k <= chains[i].longest else Range(0, 0)
                size = min(within.size, <uint64_t>words[i] + 1)
                depths[i] = begin_search(begun + i, level.word + within.start, size, words[i])
                begun[i].place, chains[i].suffixes[k].node = i, -1
            for found in searches[:narrow(begun, depths, count, searches)]:
                if has_found(found):
                    node = chains[found.place].suffixes[k].node = node_of(found, level.word)
                    prefetch(level.backoff + node)
                    prefetch(level.children + node * level.offset_size)
        for chain in chains[:count]:
            while chain.suffixes[chain.longest].node < 0:
                chain.longest -= 1
            for k in range(1, chain.longest + 1):
                suffix = chain.suffixes + k
                suffix.words, suffix.backoff = Range(0, 0), 0
                if suffix.node >= 0:
                    suffix.backoff = levels[k - 1].backoff[suffix.node]
                    suffix.words = continuations(levels + k - 1, suffix.node)
                    suffix.words.size = min(suffix.words.size, levels.size)
                if suffix.words.size == 1:  # The sampler reads a lone continuation from the table.
                    prefetch(levels[k].word + suffix.words.start)
                    prefetch(levels[k].prob + suffix.words.start)

    cdef Continuations continuations(
        self, const Chain* chain, int length, uint32_t* scratch
    ) noexcept nogil:
        cdef uint64_t start = chain.suffixes[length].words.start
        return Continuations(self.levels[length].word + start, self.levels[length].prob + start)

    cdef int find(
        self, const Chain* chain, int shortest, uint32_t word, float* prob
    ) noexcept nogil:
        cdef int64_t node
        cdef int k
        for k in range(shortest, chain.longest + 1):
            node = search(self.levels + k, chain.suffixes[k].words, word)
            if node >= 0:
                if prob:
                    prob[0] = self.levels[k].prob[node]
                return k
        return -1


def descend(
    children, level_words, const int64_t[::1] contexts not None, const uint32_t[::1] words not None
):
    """The place in `level_words` of each context's continuation by its word, or -1."""
    cdef Level levels[2]
    cdef Search begun[BLOCK]
    cdef Search searches[BLOCK]
    cdef uint8_t depths[BLOCK]
    cdef Search* search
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
                    depths[count] = seek(
                        &begun[count], levels, contexts[i], words[i], words[i], <int>(i - start)
                    )
                    count += 1
            count = narrow(begun, depths, count, searches)
            for search in searches[:count]:
                if has_found(search):
                    out[start + search.place] = node_of(search, levels[1].word)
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
