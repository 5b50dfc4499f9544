"""Counting and renumbering arrays of ids."""

from libc.stdint cimport int64_t, uint32_t


def tally(const uint32_t[::1] ids not None, int64_t[::1] counts not None):
    """`counts += bincount(ids)`, without bincount's copy of the ids or its new array."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            counts[ids[i]] += 1


def renumber(
    const uint32_t[::1] ids not None, const uint32_t[::1] new_ids not None,
    uint32_t[::1] out not None,
):
    """`out[:] = new_ids[ids]`, without NumPy's 64-bit copy of the ids."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            out[i] = new_ids[ids[i]]
