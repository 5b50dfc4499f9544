# What a beam holds, and how its hypotheses are compared.

from libc.math cimport exp, fabs, log1p
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport realloc

from onegin.decoding._wording cimport Text
from onegin.query._scoring cimport Link
from onegin.system._intrinsics cimport scramble


cdef enum:
    NONE = -1
    BLANK = -1  # stands for every column that writes nothing
    SEAM = -2  # the label of a run of no frames, where a word ends without a break


cdef struct Hypothesis:
    Text text
    double acoustic  # ln
    double language  # all the rest of its score
    double lead  # the largest term of `acoustic`, whose alignment `run` follows
    int64_t run  # its latest run, or the one before that if `is_new_run`
    int32_t label
    int32_t collision  # the next in its bucket
    bint is_new_run
    bint divides  # whether that new run begins a word at a seam


cdef struct Beam:
    Hypothesis* items
    Link* states  # the model's state for each, at a fixed stride
    Py_ssize_t size, room


cdef inline void* resized(void* items, size_t size) except NULL nogil:
    items = realloc(items, size + 1)
    if items == NULL:
        with gil:
            raise MemoryError()
    return items


cdef inline int resize_beam(Beam* beam, Py_ssize_t room, Py_ssize_t stride) except -1 nogil:
    beam.items = <Hypothesis*>resized(beam.items, room * sizeof(Hypothesis))
    beam.states = <Link*>resized(beam.states, room * stride * sizeof(Link))
    beam.room = room
    return 0


cdef inline double log_add(double one, double other) noexcept nogil:
    return max(one, other) + log1p(exp(-fabs(one - other)))


cdef inline double total(const Hypothesis* hypothesis) noexcept nogil:
    return hypothesis.acoustic + hypothesis.language


cdef inline uint64_t outlook(const Hypothesis* hypothesis) noexcept nogil:
    """A hash of all that decides what further frames add to a hypothesis's score."""
    cdef const Text* text = &hypothesis.text
    cdef uint64_t nodes = <uint64_t>text.hot.node << 32 ^ <uint64_t>(text.node + 1)
    cdef uint64_t partial = <uint64_t>text.hot.before << 32 ^ text.hot.character
    cdef int32_t edge = 2 * hypothesis.label + text.ends_unspaced
    return scramble(text.future + nodes + scramble(partial)) + edge


cdef inline double ranked(double* values, Py_ssize_t size, Py_ssize_t rank) noexcept nogil:
    """The value with `rank` others above it, by Hoare's selection, which reorders them."""
    cdef Py_ssize_t low = 0, high = size - 1, left, right
    cdef double pivot
    while low < high:
        pivot, left, right = values[rank], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right
    return values[rank]
