"""Exact sampling along the backoff chain, with no distribution built for each token.

A word's probability is set by the longest suffix of the history that has it. So propose a suffix
in proportion to the weighted mass of all its continuations, propose one of those, and reject the
word if a longer suffix has it. What is accepted follows the model exactly, at any temperature
and whether or not the model sums to 1. For top-p, a word is also rejected if the words that rank
above it already hold that share of the mass.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t, uint32_t, uint64_t

from onegin.query._alias cimport Cell, balance, uniform, word_at
from onegin.query._chain cimport (
    LANES, MAX_ORDER, Chain, ChainScorer, Continuations, Range, Suffix, shadowed, weigh
)
from onegin.system._intrinsics cimport prefetch, scramble
from onegin.text._lexicon cimport BOS, EOS, OOV, UNK, address

import numpy as np


cdef enum:
    MAX_REJECTIONS = 300  # then one pass over the chain settles the draw
    MAX_SLOT_BITS = 19
    ROOM = 1 << 23  # the most cells kept, beyond those that one draw can need
    BATCH_TOKENS = 1 << 18  # no further sentence is begun after this many


cdef struct AliasTable:  # of one context's continuations, by their tempered probabilities
    uint64_t key
    uint32_t epoch
    float peak  # log10 of the largest probability
    double mass  # in multiples of the largest
    Cell* cells


cdef struct Lane:  # a sentence being drawn
    Py_ssize_t sentence
    Py_ssize_t length
    uint64_t state  # of its random numbers


cdef struct Split:  # tempered mass that outranks a word, and the rest, in multiples of its own
    double score
    uint32_t word
    double above
    double rest


cdef inline bint outranks(double score, uint32_t word, const Split* split) noexcept nogil:
    return score > split.score or (score == split.score and word < split.word)


cdef inline void copy_chain(Chain* chain, const Chain* source) noexcept nogil:
    """Only the suffixes in use, which are few of the MAX_ORDER."""
    cdef int k
    chain.longest = source.longest
    for k in range(source.longest + 1):
        chain.suffixes[k] = source.suffixes[k]


@cython.final
cdef class ChainSampler:
    """Draws at one temperature. It holds the GIL through each draw, which guards its cache."""

    cdef ChainScorer model
    cdef double sharpness  # turns a log10 probability into the natural log of its tempered value
    cdef uint32_t first_word  # 1 to leave out <unk>, which is id 0
    cdef uint64_t vocab_size
    cdef object arrays
    cdef uint32_t* scratch
    # A cache of alias tables, one to a slot. When their cells fill the arena, all are dropped.
    cdef AliasTable* slots
    cdef int slot_bits
    cdef Cell* arena
    cdef uint64_t used, room
    cdef uint32_t epoch  # a table from an earlier one has lost its cells
    cdef Cell single[MAX_ORDER]
    # Made when top-p first needs them:
    cdef const float* unigrams  # log10 probabilities, by id
    cdef const uint32_t[::1] ranked  # the words but the markers, by falling unigram probability
    cdef const double[::1] tails  # the natural log of their tempered mass, from each rank on
    cdef bint has_ranks

    def __init__(self, ChainScorer model not None, double temperature, bint allow_unk):
        self.model, self.vocab_size = model, model.sizes[0]
        self.sharpness = log(10) / temperature
        self.first_word = UNK if allow_unk else UNK + 1
        sizes = [model.sizes[k] for k in range(model.order)]
        widest = [min(size, sizes[0]) for size in sizes]
        self.room = min(ROOM, 16 * sum(sizes))
        self.slot_bits = min(MAX_SLOT_BITS, (16 * sum(sizes)).bit_length())
        # Pages that are never touched take no memory.
        slots = np.zeros((sizeof(AliasTable) // 8) << self.slot_bits, np.uint64)
        # Top-p asks for a chain's tables twice, and two of its suffixes may share a slot.
        arena = np.empty((self.room + 2 * sum(widest), sizeof(Cell) // 8))
        scratch = np.empty(2 * sizes[0], np.uint32)
        self.arrays = slots, arena, scratch
        self.slots, self.arena = <AliasTable*>address(slots), <Cell*>address(arena)
        self.scratch = <uint32_t*>address(scratch)
        self.epoch = 1

    @property
    def refusals(self):
        return 0

    def cost(self, double top_p):
        """As Sampler.cost. Top-p reads whole lists of continuations."""
        return 1 if top_p == 1 else 100

    cdef inline bint allows(self, uint32_t word) noexcept:
        return self.first_word <= word < self.vocab_size and word != BOS

    cdef inline AliasTable* slot(self, int length, Range words) noexcept:
        return self.slots + (scramble(words.start * MAX_ORDER + length) >> (64 - self.slot_bits))

    cdef void prepare(self, Chain* chains, Lane* lanes, int count) noexcept:
        """Weigh the chains, and ask for the memory that their draws will read.

        This is one function because GCC drops a call that does nothing but prefetch.
        """
        cdef Range words
        cdef uint64_t state
        cdef double place
        cdef int i, k
        for i in range(count):
            weigh(chains + i)
            for k in range(chains[i].shortest, chains[i].longest + 1):
                words = chains[i].suffixes[k].words
                if words.size > 1:
                    prefetch(self.slot(k, words))
        for i in range(count):
            state = lanes[i].state  # a copy foretells the cell of the first proposal
            place = uniform(&state)
            for k in range(chains[i].shortest, chains[i].longest + 1):
                words = chains[i].suffixes[k].words
                if words.size > 1:
                    prefetch(self.slot(k, words).cells + <int64_t>(place * words.size))

    cdef inline AliasTable alias_table(self, const Chain* chain, int length) noexcept:
        cdef Range words = chain.suffixes[length].words
        cdef Continuations after
        cdef float peak
        if words.size == 1:  # the commonest kind, and not worth a slot
            after = self.model.continuations(chain, length, self.scratch)
            self.single[length] = Cell(1, after.word[0], after.word[0])
            peak = after.prob[0] if self.allows(after.word[0]) else -INFINITY
            return AliasTable(0, 0, peak, 1, &self.single[length])
        cdef AliasTable* slot = self.slot(length, words)
        # The size is part of the key because a damaged file's ranges can overlap.
        cdef uint64_t key = (words.start * MAX_ORDER + length) ^ (scramble(words.size) << 40)
        if slot.key != key or slot.epoch != self.epoch:
            slot[0] = AliasTable(key, self.epoch, -INFINITY, 0, self.arena + self.used)
            self.used += words.size
            self.fill(slot, self.model.continuations(chain, length, self.scratch), words.size)
        return slot[0]

    cdef void fill(self, AliasTable* table, Continuations after, uint64_t size) noexcept:
        cdef uint32_t likeliest = OOV  # gets what rounding leaves over
        cdef double mass
        cdef uint64_t i
        for i in range(size):
            if self.allows(after.word[i]) and after.prob[i] > table.peak:
                table.peak, likeliest = after.prob[i], after.word[i]
        for i in range(size):
            mass = 0
            if self.allows(after.word[i]) and after.prob[i] > -INFINITY:
                mass = exp(self.sharpness * (<double>after.prob[i] - table.peak))
            table.cells[i] = Cell(mass, after.word[i], likeliest)
            table.mass += mass
        for i in range(size):
            table.cells[i].share *= size / table.mass
        balance(table.cells, size)

    cdef uint32_t draw(
        self, const Chain* chain, bint may_end, double top_p, uint64_t* state
    ) noexcept:
        """The next token, or OOV if every token that is allowed is impossible."""
        cdef int _attempt
        cdef uint32_t word
        # Each draw passes with a chance of top_p or more, so all fail less than once in e**40.
        for _attempt in range(<int>(40 / top_p)):
            word = self.draw_from_all(chain, may_end, state)
            if top_p == 1 or word == OOV or self.in_nucleus(chain, word, may_end, top_p):
                return word
        return OOV

    cdef uint32_t draw_from_all(self, const Chain* chain, bint may_end, uint64_t* state) noexcept:
        cdef int k, i, count = 0
        # For each suffix that has any mass:
        cdef AliasTable tables[MAX_ORDER]
        cdef int lengths[MAX_ORDER]
        cdef double masses[MAX_ORDER]  # first log10 of its likeliest word's, then running totals
        cdef double peak = -INFINITY, total = 0, place, target
        cdef uint32_t word
        cdef int _attempt
        if self.used > self.room:
            self.epoch, self.used = self.epoch + 1, 0
        for k in range(chain.shortest, chain.longest + 1):
            if chain.suffixes[k].words.size:
                tables[count], lengths[count] = self.alias_table(chain, k), k
                masses[count] = chain.suffixes[k].weight + tables[count].peak
                peak = max(peak, masses[count])
                count += masses[count] > -INFINITY
        if not count:
            return OOV
        if count > 1:
            for i in range(count):
                total += exp(self.sharpness * (masses[i] - peak)) * tables[i].mass
                masses[i] = total
        for _attempt in range(MAX_REJECTIONS):
            place, i = uniform(state), 0
            if count > 1:
                target = uniform(state) * total
                while i < count - 1 and masses[i] <= target:
                    i += 1
            k = lengths[i]
            place *= chain.suffixes[k].words.size  # stays below the size, even when rounded
            word = word_at(tables[i].cells, place)
            if self.accepts(chain, k, word, may_end):
                return word
        return self.draw_by_scan(chain, may_end, state)

    cdef inline bint accepts(
        self, const Chain* chain, int length, uint32_t word, bint may_end
    ) noexcept:
        return (
            self.allows(word)
            and (may_end or word != EOS)
            and not shadowed(self.model, chain, length, word)
        )

    cdef uint32_t draw_by_scan(self, const Chain* chain, bint may_end, uint64_t* state) noexcept:
        """The Gumbel-max trick, which needs no sums and so cannot underflow."""
        cdef Continuations after
        cdef double score, best = -INFINITY
        cdef uint32_t winner = OOV
        cdef uint64_t i
        cdef int k
        for k in range(chain.shortest, chain.longest + 1):
            after = self.model.continuations(chain, k, self.scratch)
            for i in range(chain.suffixes[k].words.size):
                score = self.sharpness * (chain.suffixes[k].weight + after.prob[i])
                score -= log(-log(uniform(state)))
                if score > best and self.accepts(chain, k, after.word[i], may_end):
                    best, winner = score, after.word[i]
        return winner

    cdef bint in_nucleus(
        self, const Chain* chain, uint32_t word, bint may_end, double top_p
    ) noexcept:
        """Whether the words that outrank this one hold less than `top_p` of the mass."""
        cdef const Suffix* suffixes = chain.suffixes
        cdef Split split = Split(-INFINITY, word, 0, 0)
        cdef AliasTable table
        cdef Continuations after
        cdef double unread[MAX_ORDER + 1]  # at least the mass of all the shorter suffixes
        cdef double mass
        cdef float prob = 0
        cdef uint32_t marker
        cdef uint64_t i
        cdef int k = self.model.find(chain, chain.shortest, word, &prob)
        while k >= 0:  # The longest suffix that has the word decides.
            split.score = suffixes[k].weight + prob
            k = self.model.find(chain, k + 1, word, &prob)
        unread[chain.shortest] = 0
        for k in range(chain.shortest, chain.longest):
            unread[k + 1] = unread[k]
            if suffixes[k].words.size:
                table = self.alias_table(chain, k)
                mass = exp(self.sharpness * (suffixes[k].weight + table.peak - split.score))
                unread[k + 1] += mass * table.mass
        for k in range(chain.longest, chain.shortest - 1, -1):
            if k:
                after = self.model.continuations(chain, k, self.scratch)
                for i in range(suffixes[k].words.size):
                    if self.accepts(chain, k, after.word[i], may_end):
                        self.add(&split, suffixes[k].weight + after.prob[i], after.word[i], 1)
            else:
                for marker in range(EOS + 1):
                    if self.accepts(chain, 0, marker, may_end):
                        self.add(&split, suffixes[0].weight + self.unigrams[marker], marker, 1)
                self.add_unigrams(&split, chain)
            # The long, narrow suffixes often settle it, wherever the rest of the mass falls.
            if (1 - top_p) * (split.above + unread[k]) < top_p * split.rest:
                return True
            if (1 - top_p) * split.above >= top_p * (split.rest + unread[k]):
                break
        return False

    cdef inline void add(self, Split* split, double score, uint32_t word, double sign) noexcept:
        cdef double mass = sign * exp(self.sharpness * (score - split.score))
        if outranks(score, word, split):
            split.above += mass
        else:
            split.rest += mass

    cdef void add_unigrams(self, Split* split, const Chain* chain) noexcept:
        """Add the ranked words in two sums, and take back those that longer suffixes have."""
        cdef const float* prob = self.unigrams
        cdef double weight = chain.suffixes[0].weight
        cdef Continuations after
        cdef uint64_t first = 0, size = self.ranked.shape[0], low, high, i
        cdef double rest, shift = self.sharpness * (weight - split.score)
        cdef uint32_t word, best
        cdef int k
        # From here on nothing taken back outweighs a word that stays, so no precision is lost.
        while first < size and shadowed(self.model, chain, 0, self.ranked[first]):
            first += 1
        if first == size:
            return
        low, high, best = first, size, self.ranked[first]
        while low < high:
            i = (low + high) >> 1
            if outranks(weight + prob[self.ranked[i]], self.ranked[i], split):
                low = i + 1
            else:
                high = i
        rest = exp(self.tails[low] + shift)
        split.rest += rest
        split.above += exp(self.tails[first] + shift) - rest
        for k in range(1, chain.longest + 1):
            after = self.model.continuations(chain, k, self.scratch)
            for i in range(chain.suffixes[k].words.size):
                word = after.word[i]
                if (
                    EOS < word < self.vocab_size
                    and (prob[word] < prob[best] or (prob[word] == prob[best] and word > best))
                    and not shadowed(self.model, chain, k, word)
                ):
                    self.add(split, weight + prob[word], word, -1)

    cdef rank_unigrams(self):
        self.unigrams = self.model.unigrams().prob
        prob = np.array(<float[:self.vocab_size]><float*>self.unigrams, np.float64)
        ranked = np.argsort(-prob[EOS + 1:], kind="stable").astype(np.uint32) + np.uint32(EOS + 1)
        rising = np.append(prob[ranked] * self.sharpness, -np.inf)[::-1]
        tails = np.logaddexp.accumulate(rising)[::-1].copy()
        self.ranked, self.tails, self.has_ranks = ranked, tails, True

    def sentences(
        self, const uint32_t[::1] history not None, const uint64_t[::1] seeds not None,
        Py_ssize_t min_tokens, Py_ssize_t max_tokens, double top_p,
    ):
        """As Sampler.sentences."""
        cdef Chain opening
        cdef Chain chains[LANES]
        cdef Lane lanes[LANES]
        cdef uint32_t words[LANES]
        cdef Lane* lane
        cdef Py_ssize_t begun = 0, used = 0
        cdef int i, busy = 0
        cdef uint32_t[:, ::1] drawn = np.empty((1024, 2), np.uint32)  # sentence and word
        if top_p < 1 and not self.has_ranks:
            self.rank_unigrams()
        self.model.follow(&opening, history)
        while True:
            while busy < LANES and begun < seeds.shape[0] and used <= BATCH_TOKENS:
                lanes[busy] = Lane(begun, 0, seeds[begun])
                copy_chain(chains + busy, &opening)
                begun, busy = begun + 1, busy + 1
            if not busy:
                return by_sentence(drawn[:used], begun)
            if used + busy > drawn.shape[0]:
                drawn = np.concatenate([drawn, drawn])
            self.prepare(chains, lanes, busy)
            for i in range(busy - 1, -1, -1):
                lane = lanes + i
                words[i] = self.draw(chains + i, lane.length >= min_tokens, top_p, &lane.state)
                drawn[used, 0], drawn[used, 1] = <uint32_t>lane.sentence, words[i]
                used, lane.length = used + 1, lane.length + 1
                if words[i] == EOS or words[i] == OOV or lane.length == max_tokens:
                    busy -= 1
                    lanes[i], words[i] = lanes[busy], words[busy]
                    copy_chain(chains + i, chains + busy)
            self.model.extend(chains, words, busy)
            PyErr_CheckSignals()


cdef by_sentence(const uint32_t[:, ::1] drawn, Py_ssize_t count):
    """The words of rows (sentence, word), a sentence after another, and where each ends."""
    cdef Py_ssize_t i
    ids, ends = np.empty(drawn.shape[0], np.uint32), np.zeros(count + 1, np.int64)
    cdef uint32_t[::1] out = ids
    cdef int64_t[::1] place = ends
    for i in range(drawn.shape[0]):
        place[drawn[i, 0] + 1] += 1
    for i in range(count):
        place[i + 1] += place[i]
    for i in range(drawn.shape[0]):
        out[place[drawn[i, 0]]] = drawn[i, 1]
        place[drawn[i, 0]] += 1
    return ids, ends[:count]
