from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t

from onegin.table._trie cimport MAX_ORDER, Level, Range, Trie, continuations, search
from onegin.text._lexicon cimport UNK


cdef struct Chain:
    # The backoff chain of one history, by the length k of its suffix, from 0 to `longest`.
    int longest
    int64_t node[MAX_ORDER]  # that suffix in level k - 1, or -1
    Range words[MAX_ORDER]  # its continuations in level k
    double weight[MAX_ORDER]  # log10 of the backoff weights of all the longer suffixes


cdef inline void start_chain(Chain* chain) noexcept nogil:
    chain.longest = 0
    chain.node[0] = 0


cdef inline void extend_chain(
    Chain* chain, const Level* levels, int order, uint32_t word
) noexcept nogil:
    """Add a word to the history. The chain's `words` and `weight` then need `weigh_chain`."""
    cdef int k
    word = word if word < levels.size else UNK
    chain.longest = min(chain.longest + 1, order - 1)
    for k in range(chain.longest, 1, -1):
        chain.node[k] = -1
        if chain.node[k - 1] >= 0:
            chain.node[k] = search(
                levels + k - 1, continuations(levels + k - 2, chain.node[k - 1]), word
            )
    chain.node[1] = word
    while chain.node[chain.longest] < 0:
        chain.longest -= 1


cdef inline int weigh_chain(Chain* chain, const Level* levels) noexcept nogil:
    """Returns the shortest suffix that has any weight; those below it are left unset."""
    cdef double weight = 0
    cdef int k
    for k in range(chain.longest, 0, -1):
        chain.weight[k] = weight
        chain.words[k].start = chain.words[k].size = 0
        if chain.node[k] >= 0:
            chain.words[k] = continuations(levels + k - 1, chain.node[k])
            weight += levels[k - 1].backoff[chain.node[k]]
            if weight == -INFINITY:
                return k
    chain.weight[0] = weight
    chain.words[0].start, chain.words[0].size = 0, levels.size
    return 0


cdef inline bint shadowed(
    const Chain* chain, const Level* levels, int length, uint32_t word
) noexcept nogil:
    """Whether a longer suffix than this one has the word, and so decides its probability."""
    cdef int k
    for k in range(length + 1, chain.longest + 1):
        if search(levels + k, chain.words[k], word) >= 0:
            return True
    return False


cdef inline void follow(Chain* chain, Trie trie, const uint32_t[::1] history) noexcept nogil:
    cdef Py_ssize_t i
    start_chain(chain)
    for i in range(max(history.shape[0] - trie.order + 1, 0), history.shape[0]):
        extend_chain(chain, trie.levels, trie.order, history[i])
