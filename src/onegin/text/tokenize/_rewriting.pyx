"""Rewriting text a character at a time: from a table that Python fills, or to straight quotes."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memchr, memcpy


cpdef enum Role:
    UNSEEN
    PLAIN
    SPACE  # stripped from both ends of a line
    IGNORED  # gone before the line is stripped
    DIGIT  # a whole number is written as its first digit is
    DECIMAL_POINT  # a number may have one, between two digits


cdef enum:
    CODE_POINTS = 0x110000
    LONGEST = 14  # bytes in a replacement
    GROWTH = 3  # A Hangul syllable has three bytes, and its letters have nine.


cdef enum Number:
    OUTSIDE
    WHOLE_PART
    AT_POINT
    FRACTION


cdef struct Entry:
    uint8_t role
    uint8_t size
    char text[LONGEST]


cdef class Rewriter:
    """`rule` gives a character's role and its replacement in UTF-8. Not for two threads at once."""

    cdef Entry* table  # by code point; only the pages that are used take memory
    cdef object rule

    def __cinit__(self, rule):
        self.rule = rule
        self.table = <Entry*>calloc(CODE_POINTS, sizeof(Entry))
        if self.table == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.table)

    cdef int learn(self, uint32_t code) except -1:
        cdef bytes text
        character = chr(code)
        role, text = self.rule(character)
        if len(text) > min(<int>LONGEST, GROWTH * len(character.encode())):
            raise ValueError(f"the replacement for {character!r} is too long")
        memcpy(self.table[code].text, <char*>text, len(text))
        self.table[code].size = len(text)
        self.table[code].role = role
        return 0

    def lines(self, bytes text not None):
        """Each line of this valid UTF-8, rewritten and stripped. The line feeds stay."""
        cdef const uint8_t* start = text
        cdef Py_ssize_t size = len(text)
        cdef char* out = <char*>malloc(GROWTH * size + LONGEST)
        if out == NULL:
            raise MemoryError
        try:
            with nogil:
                size = self.rewrite(start, start + size, out)
            return PyBytes_FromStringAndSize(out, size)
        finally:
            free(out)

    cdef Py_ssize_t rewrite(
        self, const uint8_t* at, const uint8_t* end, char* out
    ) except -1 nogil:
        cdef Py_ssize_t size = 0, stripped = 0, number_end = 0
        cdef bint begun = False
        cdef Number number = OUTSIDE
        cdef uint32_t code
        cdef int following
        cdef Entry* entry
        while at < end:
            code = at[0]
            at += 1
            if code == 10:
                out[stripped] = 10
                stripped += 1
                size, begun, number = stripped, False, OUTSIDE
                continue
            if code >= 0x80:
                following = 1 + (code >= 0xE0) + (code >= 0xF0)
                code &= 0x3F >> following
                while following and at < end:
                    code = code << 6 | (at[0] & 0x3F)
                    at += 1
                    following -= 1
                code = min(code, <uint32_t>CODE_POINTS - 1)
            entry = self.table + code
            if entry.role == UNSEEN:
                with gil:
                    self.learn(code)

            if entry.role == DIGIT and number != OUTSIDE:
                size = stripped = number_end
                if number == AT_POINT:
                    number = FRACTION
                continue
            if entry.role == DIGIT:
                number, number_end = WHOLE_PART, size + entry.size
            elif entry.role == DECIMAL_POINT and number == WHOLE_PART:
                number = AT_POINT
            else:
                number = OUTSIDE

            if entry.role == IGNORED or (entry.role == SPACE and not begun):
                continue
            memcpy(out + size, entry.text, LONGEST)  # A fixed size needs no call.
            size += entry.size
            if entry.role != SPACE:
                stripped, begun = size, True
        return stripped


def straightened(bytes text not None):
    """The text with ' for the curly quotes U+2018 to U+201B, and " for U+201C to U+201F."""
    cdef const uint8_t* at = text
    cdef const uint8_t* end = at + len(text)
    if memchr(at, 0xE2, end - at) == NULL:
        return text
    room = bytearray(len(text))
    cdef uint8_t* out = room
    cdef Py_ssize_t used = 0
    with nogil:
        while at < end:
            if at[0] == 0xE2 and end - at >= 3 and at[1] == 0x80 and 0x98 <= at[2] <= 0x9F:
                out[used] = c"'" if at[2] < 0x9C else c'"'
                at += 3
            else:
                out[used] = at[0]
                at += 1
            used += 1
    return out[:used]
