cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from onegin.system._intrinsics cimport scramble


cdef enum:
    ROOT = 0
    NOWHERE = -1
    SPACE = 32


cdef inline uint32_t bit(uint8_t byte) noexcept nogil:
    """The letters of one case, and the space, each have their own."""
    return <uint32_t>1 << (byte & 31)


@cython.final
cdef class PrefixTrie:
    cdef uint64_t[::1] edges  # for each node, its parent's number above its own last byte
    cdef int32_t[::1] slots  # a hash table of the nodes, by edge; ROOT where a slot is free
    # For each node, the `bit` of each child's byte. Most searches fail, and this spares the table.
    cdef uint32_t[::1] next_bytes
    cdef uint64_t mask
    cdef readonly Py_ssize_t size
    cdef readonly object ends

    cdef inline int32_t* slot(self, int32_t node, uint8_t byte) noexcept nogil:
        """Where the child's number is, or belongs."""
        cdef uint64_t edge = <uint64_t>node << 8 | byte
        cdef uint64_t at = scramble(edge) >> 32 & self.mask
        while self.slots[at] != ROOT and self.edges[self.slots[at]] != edge:
            at = (at + 1) & self.mask
        return &self.slots[at]

    cdef inline int32_t child(self, int32_t node, uint8_t byte) noexcept nogil:
        if not self.next_bytes[node] & bit(byte):
            return NOWHERE
        cdef int32_t found = self.slot(node, byte)[0]
        return NOWHERE if found == ROOT else found


cdef struct Match:  # how far a text has got into the hotwords
    int32_t node
    # A label may write only part of a character, whose script is not known until its last byte.
    int32_t before  # the node before that character
    uint32_t character  # its bytes so far, as one number


@cython.final
cdef class Hotwords:
    cdef PrefixTrie trie
    cdef int32_t[::1] fallback  # the longest proper suffix of each node that is a node too
    cdef double[::1] gain  # the weights of all the phrases that end at a node
    cdef double[::1] credit  # an advance on the weight of a phrase that is under way
    cdef const uint32_t[:, ::1] unspaced  # UTF8_RANGES

    cdef double read_beyond_ascii(self, Match* match, uint8_t byte) noexcept nogil
    cdef bint is_unspaced(self, uint32_t character) noexcept nogil

    cdef inline double read(self, Match* match, uint8_t byte) noexcept nogil:
        """Take a byte of a word, and give the weights of the phrases that it completes."""
        if self.trie.size == 1:  # There are no phrases.
            return 0
        if byte >= 0x80:
            return self.read_beyond_ascii(match, byte)
        match[0] = Match(self.after(match.node, byte), ROOT, 0)
        return 0

    cdef inline double read_break(self, Match* match) noexcept nogil:
        """Likewise for the end of a word. Several breaks in a row count as one."""
        if self.trie.edges[match.node] & 0xFF == SPACE:
            return 0
        match[0] = Match(self.after(match.node, SPACE), ROOT, 0)
        return self.gain[match.node]

    cdef inline int32_t after(self, int32_t node, uint8_t byte) noexcept nogil:
        cdef int32_t found
        while node != ROOT or byte == SPACE:  # Only a space leads out of the root.
            found = self.trie.child(node, byte)
            if found != NOWHERE:
                return found
            if node == ROOT:
                break
            node = self.fallback[node]
        return ROOT
