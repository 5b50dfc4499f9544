from libc.stdint cimport uint8_t, uint64_t

from onegin._machine cimport load64, scramble


cdef struct Token:
    const uint8_t* text  # NULL where a sentence ends
    Py_ssize_t size
    uint64_t key  # the bytes themselves if there are at most 8, or else their hash


cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    # The rest is for characters, where spaces are tokens except at a sentence's two ends.
    bint trim
    bint at_start
    const uint8_t* inner_spaces_end


cdef inline void set_token(
    Token* token, const uint8_t* text, Py_ssize_t size
) noexcept nogil:
    cdef uint64_t key = 0
    cdef Py_ssize_t i
    if size <= 8:
        for i in range(size):
            key |= <uint64_t>text[i] << (8 * i)
    else:
        i = 0
        while i + 8 < size:
            key = scramble(key ^ load64(text + i))
            i += 8
        key = scramble(key ^ load64(text + size - 8))
    token.text = text
    token.size = size
    token.key = key


cdef inline Cursor cursor_over(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef Cursor cursor
    cursor.at = text
    cursor.end = text + size
    cursor.trim = True
    cursor.at_start = True
    cursor.inner_spaces_end = text
    return cursor


cdef class Scanner:
    cdef int rule
    cdef bint punctuation
    cdef Py_ssize_t scan(self, Cursor* cursor, Token* out, Py_ssize_t room) noexcept nogil
