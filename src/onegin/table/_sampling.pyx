"""Exact sampling along the backoff chain, with no distribution built for each token.

A word's probability is set by the longest suffix of the history that has it. So propose a suffix
in proportion to the weighted mass of all its continuations, propose one of those, and reject the
word if a longer suffix has it. What is accepted follows the model exactly, at any temperature
and whether or not the model sums to 1. For top-p, a word is also rejected if the words that rank
above it already hold that share of the mass.
"""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t, uint32_t, uint64_t

from onegin._machine cimport scramble
from onegin.table._chain cimport Chain, extend_chain, follow, shadowed, weigh_chain
from onegin.table._trie cimport MAX_ORDER, Level, Range, Trie, search
from onegin.text._lexicon cimport BOS, EOS, OOV, UNK, address

import numpy as np


cdef enum:
    NARROW = 4  # up to here, summing again is cheaper than looking the sums up
    MAX_REJECTIONS = 300  # then one pass over the chain settles the draw
    SLOT_BITS = 19
    ROOM = 1 << 23  # cumulative sums kept, beyond those that one draw can need
    BATCH_TOKENS = 1 << 18  # no further sentence is begun after this many


cdef struct Sums:  # of one context's tempered probabilities, as multiples of the largest
    uint64_t key
    uint64_t era
    double peak  # log10 of the largest
    double* cumulative


cdef struct Split:  # tempered mass on either side of one word, in multiples of that word's own
    double score
    uint32_t word
    double above
    double rest


cdef inline bint outranks(double score, uint32_t word, const Split* split) noexcept nogil:
    return score > split.score or (score == split.score and word < split.word)


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """SplitMix64, as a number strictly between 0 and 1."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return (((bits ^ (bits >> 31)) >> 12) + 0.5) / 4503599627370496.0


cdef inline uint64_t pick(const double* cumulative, uint64_t size, double share) noexcept nogil:
    """The first entry whose cumulative sum passes `share` of the total."""
    cdef double target = share * cumulative[size - 1]
    cdef uint64_t half, at = 0
    while size > 1:
        half = size >> 1
        at += half if cumulative[at + half - 1] <= target else 0
        size -= half
    return at


cdef class ChainSampler:
    """Draws at one temperature. It holds the GIL throughout, which guards its cache."""

    cdef Trie trie
    cdef double sharpness  # turns a log10 probability into the natural log of its tempered value
    cdef uint32_t first_word  # 1 to leave out <unk>, which is id 0
    cdef object arrays
    cdef Sums* slots
    cdef double* arena
    cdef uint64_t era, used
    cdef double narrow[MAX_ORDER][NARROW]
    # Made when top-p first needs them:
    cdef const uint32_t[::1] ranked  # the words but the markers, by falling unigram probability
    cdef const double[::1] tails  # the natural log of their tempered mass, from each rank on
    cdef bint has_ranks

    def __init__(self, Trie trie not None, double temperature, bint allow_unk):
        self.trie = trie
        self.sharpness = log(10) / temperature
        self.first_word = UNK if allow_unk else UNK + 1
        # Pages that are never touched take no memory.
        slots = np.zeros((sizeof(Sums) // 8) << SLOT_BITS, np.uint64)
        widest = [min(trie.levels[k].size, trie.levels[0].size) for k in range(trie.order)]
        arena = np.empty(ROOM + sum(widest))
        self.arrays = slots, arena
        self.slots, self.arena = <Sums*>address(slots), <double*>address(arena)
        self.era = 1

    cdef inline bint allows(self, uint32_t word) noexcept:
        return self.first_word <= word < self.trie.levels[0].size and word != BOS

    cdef Sums sums(self, int length, Range words) noexcept:
        cdef const Level* level = self.trie.levels + length
        cdef Sums* slot = NULL
        cdef Sums sums
        cdef double total = 0, prob
        cdef uint64_t i
        sums.key, sums.era, sums.peak = words.start * MAX_ORDER + length, self.era, -INFINITY
        sums.cumulative = self.narrow[length]
        if words.size > NARROW:
            slot = self.slots + (scramble(sums.key) >> (64 - SLOT_BITS))
            # The size is part of the key because a damaged file's ranges can overlap.
            sums.key ^= scramble(words.size) << 40
            if slot.key == sums.key and slot.era == self.era:
                return slot[0]
            sums.cumulative = self.arena + self.used
            self.used += words.size
        for i in range(words.start, words.start + words.size):
            if self.allows(level.word[i]):
                sums.peak = max(sums.peak, <double>level.prob[i])
        for i in range(words.size):
            prob = level.prob[words.start + i]
            if self.allows(level.word[words.start + i]) and prob > -INFINITY:
                total += 1 if prob == sums.peak else exp(self.sharpness * (prob - sums.peak))
            sums.cumulative[i] = total
        if slot != NULL:
            slot[0] = sums
        return sums

    cdef uint32_t draw(self, Chain* chain, bint may_end, double top_p, uint64_t* state) noexcept:
        """The next token, or OOV if every token that is allowed is impossible."""
        cdef int shortest = weigh_chain(chain, self.trie.levels), _attempt
        cdef uint32_t word
        # Each draw passes with a chance of top_p or more, so only a damaged file exhausts these.
        for _attempt in range(100 * MAX_REJECTIONS):
            word = self.draw_from_all(chain, shortest, may_end, state)
            if top_p == 1 or word == OOV or self.in_nucleus(chain, shortest, word, may_end, top_p):
                return word
        return OOV

    cdef uint32_t draw_from_all(
        self, Chain* chain, int shortest, bint may_end, uint64_t* state
    ) noexcept:
        cdef const Level* levels = self.trie.levels
        cdef int k, i, count = 0
        cdef Sums sums[MAX_ORDER]
        cdef int lengths[MAX_ORDER]
        cdef double masses[MAX_ORDER]
        cdef double peak = -INFINITY, total = 0
        cdef uint64_t at
        cdef uint32_t word
        cdef int _attempt
        if self.used > ROOM:
            self.era, self.used = self.era + 1, 0
        for k in range(shortest, chain.longest + 1):
            chain.words[k].size = min(chain.words[k].size, levels.size)
            if chain.words[k].size:
                sums[count], lengths[count] = self.sums(k, chain.words[k]), k
                masses[count] = chain.weight[k] + sums[count].peak
                peak = max(peak, masses[count])
                count += masses[count] > -INFINITY
        if not count:
            return OOV
        if count > 1:
            for i in range(count):
                total += (
                    exp(self.sharpness * (masses[i] - peak))
                    * sums[i].cumulative[chain.words[lengths[i]].size - 1]
                )
                masses[i] = total
        for _attempt in range(MAX_REJECTIONS):
            i = <int>pick(masses, count, uniform(state)) if count > 1 else 0
            k = lengths[i]
            at = pick(sums[i].cumulative, chain.words[k].size, uniform(state))
            word = levels[k].word[chain.words[k].start + at]
            if self.accepts(chain, k, word, may_end):
                return word
        return self.draw_by_scan(chain, shortest, may_end, state)

    cdef inline bint accepts(
        self, const Chain* chain, int length, uint32_t word, bint may_end
    ) noexcept:
        return (
            self.allows(word)
            and (may_end or word != EOS)
            and not shadowed(chain, self.trie.levels, length, word)
        )

    cdef uint32_t draw_by_scan(
        self, const Chain* chain, int shortest, bint may_end, uint64_t* state
    ) noexcept:
        """The Gumbel-max trick, which needs no sums and so cannot underflow."""
        cdef const Level* level
        cdef double score, best = -INFINITY
        cdef uint32_t winner = OOV
        cdef uint64_t i
        cdef int k
        for k in range(shortest, chain.longest + 1):
            level = self.trie.levels + k
            for i in range(chain.words[k].start, chain.words[k].start + chain.words[k].size):
                score = self.sharpness * (chain.weight[k] + level.prob[i])
                score -= log(-log(uniform(state)))
                if score > best and self.accepts(chain, k, level.word[i], may_end):
                    best, winner = score, level.word[i]
        return winner

    cdef bint in_nucleus(
        self, const Chain* chain, int shortest, uint32_t word, bint may_end, double top_p
    ) noexcept:
        """Whether the words that outrank this one hold less than `top_p` of the mass."""
        cdef const Level* levels = self.trie.levels
        cdef Split split = Split(-INFINITY, word, 0, 0)
        cdef Sums sums
        cdef double unread[MAX_ORDER + 1]  # at least the mass of all the shorter suffixes
        cdef double mass
        cdef int64_t at
        cdef uint64_t i
        cdef int k
        for k in range(shortest, chain.longest + 1):
            at = search(levels + k, chain.words[k], word)
            if at >= 0:
                split.score = chain.weight[k] + levels[k].prob[at]
        unread[shortest] = 0
        for k in range(shortest, chain.longest):
            unread[k + 1] = unread[k]
            if chain.words[k].size:
                sums = self.sums(k, chain.words[k])
                mass = exp(self.sharpness * (chain.weight[k] + sums.peak - split.score))
                unread[k + 1] += mass * sums.cumulative[chain.words[k].size - 1]
        for k in range(chain.longest, shortest - 1, -1):
            at = chain.words[k].start
            for i in range(at, at + (chain.words[k].size if k else EOS + 1)):
                if self.accepts(chain, k, levels[k].word[i], may_end):
                    self.add(&split, chain.weight[k] + levels[k].prob[i], levels[k].word[i], 1)
            if not k:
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
        cdef const Level* levels = self.trie.levels
        cdef const float* prob = levels.prob
        cdef uint64_t first = 0, size = self.ranked.shape[0], low, high, i
        cdef double rest, shift = self.sharpness * (chain.weight[0] - split.score)
        cdef uint32_t word, best
        cdef int k
        # From here on nothing taken back outweighs a word that stays, so no precision is lost.
        while first < size and shadowed(chain, levels, 0, self.ranked[first]):
            first += 1
        if first == size:
            return
        low, high, best = first, size, self.ranked[first]
        while low < high:
            i = (low + high) >> 1
            if outranks(chain.weight[0] + prob[self.ranked[i]], self.ranked[i], split):
                low = i + 1
            else:
                high = i
        rest = exp(self.tails[low] + shift)
        split.rest += rest
        split.above += exp(self.tails[first] + shift) - rest
        for k in range(1, chain.longest + 1):
            for i in range(chain.words[k].start, chain.words[k].start + chain.words[k].size):
                word = levels[k].word[i]
                if (
                    EOS < word < levels.size
                    and (prob[word] < prob[best] or (prob[word] == prob[best] and word > best))
                    and not shadowed(chain, levels, k, word)
                ):
                    self.add(split, chain.weight[0] + prob[word], word, -1)

    cdef rank_unigrams(self):
        cdef Py_ssize_t size = self.trie.levels.size
        prob = np.array(<float[:size]><float*>self.trie.levels.prob, np.float64)
        ranked = np.argsort(-prob[EOS + 1:], kind="stable").astype(np.uint32) + np.uint32(EOS + 1)
        rising = np.append(prob[ranked] * self.sharpness, -np.inf)[::-1]
        tails = np.logaddexp.accumulate(rising)[::-1].copy()
        self.ranked, self.tails, self.has_ranks = ranked, tails, True

    def sentences(
        self, const uint32_t[::1] history not None, const uint64_t[::1] seeds not None,
        Py_ssize_t min_tokens, Py_ssize_t max_tokens, double top_p,
    ):
        """As Sampler.sentences."""
        cdef Chain opening, chain
        cdef Py_ssize_t i, k, length, used = 0
        cdef uint64_t state
        cdef uint32_t word
        ids = np.empty(1024, np.uint32)
        ends = np.empty(seeds.shape[0], np.int64)
        cdef uint32_t[::1] out = ids
        cdef int64_t[::1] out_ends = ends
        if top_p < 1 and not self.has_ranks:
            self.rank_unigrams()
        follow(&opening, self.trie, history)
        for i in range(seeds.shape[0]):
            if used > BATCH_TOKENS:
                return ids[:used], ends[:i]
            state, chain.longest = seeds[i], opening.longest
            for k in range(opening.longest + 1):
                chain.node[k] = opening.node[k]
            for length in range(max_tokens):
                word = self.draw(&chain, length >= min_tokens, top_p, &state)
                if used == out.shape[0]:
                    ids = np.concatenate([ids, ids])
                    out = ids
                out[used] = word
                used += 1
                if word == EOS or word == OOV:
                    break
                extend_chain(&chain, self.trie.levels, self.trie.order, word)
            out_ends[i] = used
        return ids[:used], ends
