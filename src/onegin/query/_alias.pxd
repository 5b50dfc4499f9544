# An alias table (Walker, 1977) draws from a fixed distribution with one cache miss: pick a cell
# uniformly, and then one of its two words.

from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef struct Cell:
    double share  # of this cell that goes to `word`
    uint32_t word
    uint32_t alias


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """SplitMix64, as a number strictly between 0 and 1."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return (((bits ^ (bits >> 31)) >> 12) + 0.5) / 4503599627370496.0


cdef inline void balance(Cell* cells, uint64_t size) noexcept nogil:
    """Given shares that average 1, fill each cell that is short from one that is over.

    This is Vose's construction (1991), with two cursors in place of his two lists.
    """
    cdef uint64_t i, under, over = 0
    for i in range(size):
        under = i
        while under <= i and cells[under].share < 1:
            while over < size and cells[over].share < 1:
                over += 1
            if over == size:
                return
            cells[under].alias = cells[over].word
            cells[over].share -= 1 - cells[under].share
            under = over


cdef inline uint32_t word_at(const Cell* cells, double place) noexcept nogil:
    """A place's whole part picks the cell, and its fraction picks one of that cell's words."""
    cdef const Cell* cell = cells + <int64_t>place
    return cell.word if place - <int64_t>place < cell.share else cell.alias
