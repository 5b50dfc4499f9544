# Reading one character of UTF-8, with its kind. Call `learn_kind` for all of ASCII first.

from libc.stdint cimport uint8_t, uint32_t


cdef extern from *:
    """
    static unsigned char onegin_kinds[0x110000];
    """
    # Filled as characters are met: classifying all of Unicode would take a third of a second.
    uint8_t* kinds "onegin_kinds"

cdef enum:  # as characters.Kind
    UNSEEN, SPACE, LETTER, DIGIT, MARK, UNSPACED, PUNCTUATION, SYMBOL

cdef enum:
    CODE_POINTS = 0x110000

cdef struct Character:
    uint32_t code
    int size
    int kind


cdef inline void learn_kind(uint32_t code) noexcept with gil:
    from onegin.text.characters import classify

    kinds[code] = classify(code)


cdef inline Character read(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The character at `at`; a space of no size at the end of the text."""
    cdef Character c
    cdef int i
    if at >= end:
        c.code, c.size, c.kind = 0, 0, SPACE
        return c
    c.code = at[0]
    c.size = 1
    if c.code >= 0x80:
        c.size = <int>min(2 + (c.code >= 0xE0) + (c.code >= 0xF0), end - at)
        c.code &= 0x7F >> c.size
        for i in range(1, c.size):
            c.code = c.code << 6 | (at[i] & 0x3F)
        c.code = min(c.code, <uint32_t>CODE_POINTS - 1)
        if kinds[c.code] == UNSEEN:
            learn_kind(c.code)
    c.kind = kinds[c.code]
    return c
