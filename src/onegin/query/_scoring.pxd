from libc.stdint cimport uint8_t, uint32_t


cdef class Scorer:
    cdef void score(
        self, const uint32_t* ids, Py_ssize_t size, double* scores, uint8_t* matched
    ) noexcept nogil
