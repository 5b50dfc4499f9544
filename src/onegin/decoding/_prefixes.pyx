"""A trie over bytes, and the automaton that finds hotwords with one."""

cimport cython

import numpy as np

from onegin.decoding import unspaced


@cython.final
cdef class PrefixTrie:
    """A node for each prefix, numbered after its parent. `ends` has the node of each line."""

    def __init__(self, bytes lines not None):
        """Every line ends in a line feed."""
        cdef int32_t node = ROOT
        cdef int32_t* slot
        cdef Py_ssize_t line = 0
        cdef uint8_t byte
        self.mask = (1 << (3 * len(lines) // 2 + 1).bit_length()) - 1
        self.slots = np.zeros(self.mask + 1, np.int32)
        self.edges = np.zeros(len(lines) + 1, np.uint64)
        self.next_bytes = np.zeros(len(lines) + 1, np.uint32)
        self.ends = np.zeros(lines.count(b"\n"), np.int32)
        self.size = 1
        cdef int32_t[::1] ends = self.ends
        for byte in lines:
            if byte == b"\n":
                ends[line], node = node, ROOT
                line += 1
                continue
            slot = self.slot(node, byte)
            if slot[0] == ROOT:
                slot[0] = self.size
                self.edges[self.size] = <uint64_t>node << 8 | byte
                self.next_bytes[node] |= bit(byte)
                self.size += 1
            node = slot[0]

    def spread_best(self, double[::1] values):
        """Raise each node's value to the highest of any node that it is a prefix of."""
        cdef Py_ssize_t node, parent
        for node in range(self.size - 1, ROOT, -1):
            parent = self.edges[node] >> 8
            values[parent] = max(values[parent], values[node])


@cython.final
cdef class Hotwords:
    """Aho and Corasick's automaton (1975): a byte takes the same time with any number of phrases.

    Each line is a phrase between two spaces, so that only whole words match. A character of a
    script without spaces is read as a word of its own, and must be written so in the lines.
    """

    def __init__(self, bytes lines not None, const double[::1] weights):
        cdef PrefixTrie trie = PrefixTrie(lines)
        cdef const int32_t[::1] ends = trie.ends
        cdef int32_t[::1] depth = np.zeros(trie.size, np.int32)
        cdef Py_ssize_t node, phrase, parent, at
        cdef double share
        self.trie, self.unspaced = trie, np.array(unspaced.UTF8_RANGES, np.uint32)
        self.fallback = np.zeros(trie.size, np.int32)
        self.gain, self.credit = np.zeros(trie.size), np.zeros(trie.size)
        for node in range(1, trie.size):
            depth[node] = depth[trie.edges[node] >> 8] + 1

        # Without an advance, a phrase would leave the beam before it had earned its weight.
        for phrase in range(ends.shape[0]):
            node = ends[phrase]
            self.gain[node] = weights[phrase]
            share = weights[phrase] / (depth[node] - 1)
            while node != ROOT:
                node = trie.edges[node] >> 8
                if node != ROOT:
                    self.credit[node] = max(self.credit[node], share * (depth[node] - 1))

        cdef const Py_ssize_t[::1] shortest_first = np.argsort(depth)
        for at in range(2, trie.size):  # past the root and the opening space
            node = shortest_first[at]
            parent = trie.edges[node] >> 8
            self.fallback[node] = self.after(self.fallback[parent], trie.edges[node] & 0xFF)
            self.gain[node] += self.gain[self.fallback[node]]
            self.credit[node] = max(self.credit[node], self.credit[self.fallback[node]])

    cdef double read_beyond_ascii(self, Match* match, uint8_t byte) noexcept nogil:
        cdef uint32_t character
        cdef double gain
        cdef int shift
        if byte >= 0xC0:  # It begins a character.
            match.before, match.character = match.node, 0
        character = match.character << 8 | byte
        if not self.is_unspaced(character):
            match.node, match.character = self.after(match.node, byte), character
            return 0
        # Go back, and read the character again between two breaks.
        match.node = match.before
        gain = self.read_break(match)
        for shift in range(24, -8, -8):
            if character >> shift:
                match.node = self.after(match.node, character >> shift & 0xFF)
        return gain + self.read_break(match)

    cdef bint is_unspaced(self, uint32_t character) noexcept nogil:
        """UTF-8 keeps the order of characters, and part of one falls in no range."""
        cdef Py_ssize_t script
        for script in range(self.unspaced.shape[0]):
            if self.unspaced[script, 0] <= character <= self.unspaced[script, 1]:
                return True
        return False
