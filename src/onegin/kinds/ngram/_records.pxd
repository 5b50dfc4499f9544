# One order of the compact layout, and how to read an n-gram's record where it lies.
#
# A block holds 32 records, end to end. Each of a record's four fields is as wide as its largest
# value in that block, so one look at the block's head finds any of them.

from libc.stdint cimport uint64_t

from onegin.query._chain cimport Range
from onegin.system._intrinsics cimport load64


cdef enum:
    BLOCK = 32  # records; so a block takes as many 32-bit words as a record takes bits
    WIDTH_BITS = 6
    HEAD_BITS = 24  # of widths, under the block's place

cdef enum:  # the fields of a record
    KEY, PROB, BACKOFF, END, FIELDS


cdef struct Level:  # as packing.PackedLevel
    const uint64_t* heads
    const uint64_t* children
    const char* records
    const float* prob
    const float* backoff
    uint64_t size
    uint64_t last_byte, last_prob, last_backoff  # to which every read is clamped
    bint ranked


cdef inline uint64_t width(uint64_t head, int field) noexcept nogil:
    return (head >> (WIDTH_BITS * field)) & ((1 << WIDTH_BITS) - 1)


cdef inline uint64_t bits_before(uint64_t head, int field) noexcept nogil:
    cdef uint64_t total = 0
    cdef int i
    for i in range(field):
        total += width(head, i)
    return total


cdef inline uint64_t first_bit(uint64_t head, uint64_t node) noexcept nogil:
    return (head >> HEAD_BITS) * BLOCK + node % BLOCK * bits_before(head, FIELDS)


cdef inline uint64_t read(const Level* level, uint64_t node, int field) noexcept nogil:
    cdef uint64_t head = level.heads[node // BLOCK]
    cdef uint64_t bit = first_bit(head, node) + bits_before(head, field)
    cdef uint64_t bits = load64(level.records + min(bit >> 3, level.last_byte))
    return (bits >> (bit & 7)) & ((1ULL << width(head, field)) - 1)


cdef inline const char* record(const Level* level, uint64_t node) noexcept nogil:
    return level.records + min(first_bit(level.heads[node // BLOCK], node) >> 3, level.last_byte)


cdef inline float prob_of(const Level* level, uint64_t node) noexcept nogil:
    return level.prob[min(read(level, node, PROB), level.last_prob)]


cdef inline float backoff_of(const Level* level, uint64_t node) noexcept nogil:
    return level.backoff[min(read(level, node, BACKOFF), level.last_backoff)]


cdef inline uint64_t end_of(const Level* level, uint64_t node) noexcept nogil:
    return min(level.children[node // BLOCK] + read(level, node, END), level[1].size)


cdef inline Range children_of(const Level* level, uint64_t node) noexcept nogil:
    """Where an n-gram's continuations lie in the next level, kept inside it whatever the file."""
    cdef uint64_t follows = node % BLOCK != 0, end = end_of(level, node)
    cdef uint64_t start = level.children[node // BLOCK] + follows * read(level, node - follows, END)
    start = min(start, end)
    return Range(start, end - start)
