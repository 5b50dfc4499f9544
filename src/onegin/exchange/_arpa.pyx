"""The rows of an ARPA file, to and from arrays."""

from libc.math cimport INFINITY, fabs, isfinite, pow
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from onegin.exchange._fields cimport is_blank, read_word, room_for_words, skip_blanks, write_words
from onegin.query._scoring cimport LOG_ZERO
from onegin.text._lexicon cimport BATCH, OOV, Lexicon, address
from onegin.text._scan cimport Token

import numpy as np


cdef enum:
    NUMBER_BYTES = 32  # more than write_number ever writes

cdef double POWERS[23]  # of ten, as far as a double holds them exactly
for _power in range(23):
    POWERS[_power] = float(10 ** int(_power))


cdef char* write_number(char* out, float number) noexcept nogil:
    """Seven, eight or nine digits: the first that read back as the same float."""
    cdef double size = fabs(number)
    cdef char digits[24]
    cdef uint64_t whole = 0
    cdef int places = 6, count = 0
    cdef int _attempt
    if not size < 1e9:  # Some readers abort on "-inf".
        size = -LOG_ZERO
    if size < 1e-13:
        out[0] = c"0"
        return out + 1
    if not number > 0:
        out[0] = c"-"
        out += 1
    while size * POWERS[places] < 1e6:
        places += 1
    for _attempt in range(3):
        whole = <uint64_t><int64_t>(size * POWERS[places] + 0.5)
        if <float>(<int64_t>whole / POWERS[places]) == <float>size or _attempt == 2:
            break
        places += 1
    while places and whole % 10 == 0:
        whole, places = whole // 10, places - 1
    while whole or count <= places:
        digits[count] = c"0" + whole % 10
        whole, count = whole // 10, count + 1
    while count:
        if count == places:
            out[0] = c"."
            out += 1
        count -= 1
        out[0] = digits[count]
        out += 1
    return out


def format_rows(
    Lexicon lexicon not None, const uint32_t[:, ::1] rows not None,
    const float[::1] prob not None, const float[::1] backoff,
):
    """The lines for these n-grams, as an array of bytes. `backoff` is None at the top order."""
    cdef Py_ssize_t i, order = rows.shape[1], room = 0
    cdef bint with_backoff = backoff is not None
    with nogil:
        for i in range(rows.shape[0]):
            room += room_for_words(lexicon, &rows[i, 0], order)
    text = np.empty(room + rows.shape[0] * 2 * NUMBER_BYTES, np.uint8)
    cdef char* start = <char*>address(text)
    cdef char* out = start
    with nogil:
        for i in range(rows.shape[0]):
            out = write_number(out, prob[i])
            out[0] = c"\t"
            out = write_words(out + 1, lexicon, &rows[i, 0], order)
            if with_backoff:
                out[0] = c"\t"
                out = write_number(out + 1, backoff[i])
            out[0] = c"\n"
            out += 1
    return text[:out - start]


cdef inline const uint8_t* read_digits(
    const uint8_t* at, uint64_t* digits, int64_t* dropped
) noexcept nogil:
    """Append them to `digits` while they fit, and count the rest as `dropped`."""
    while <uint8_t>(at[0] - c"0") < 10:
        if digits[0] < 100000000000000000ULL:
            digits[0] = digits[0] * 10 + (at[0] - c"0")
        else:
            dropped[0] += 1
        at += 1
    return at


cdef inline int lower_case(uint8_t letter) noexcept nogil:
    return letter | 32


cdef inline const uint8_t* skip_word(const uint8_t* at, const char* word) noexcept nogil:
    """Past this lower-case word in any case; or `at`, if it is not there."""
    cdef int i = 0
    while word[i]:
        if lower_case(at[i]) != word[i]:
            return at
        i += 1
    return at + i


cdef inline const uint8_t* read_number(const uint8_t* at, float* out) noexcept nogil:
    """Past the number and its blanks; NULL unless the field is finite or minus infinity."""
    cdef bint negative = at[0] == c"-", negative_power
    cdef uint64_t digits = 0, power = 0
    cdef int64_t exponent = 0, dropped = 0
    cdef double value
    cdef const uint8_t* start = at + (negative or at[0] == c"+")
    cdef const uint8_t* fraction
    at = read_digits(start, &digits, &exponent)
    if at[0] == c".":
        fraction = at + 1
        at = read_digits(fraction, &digits, &exponent)
        exponent -= at - fraction
        start += 1
    if at == start:
        at = skip_word(start, b"inf")
        if at == start or not negative:
            return NULL
        at, out[0] = skip_word(at, b"inity"), -INFINITY
    else:
        if lower_case(at[0]) == c"e":
            negative_power = at[1] == c"-"
            start = at + 1 + (negative_power or at[1] == c"+")
            at = read_digits(start, &power, &dropped)
            if at == start:
                return NULL
            exponent += -<int64_t>power if negative_power else <int64_t>power
        value = <int64_t>digits
        value = value / POWERS[-exponent] if -22 <= exponent <= 0 else value * pow(10, exponent)
        out[0] = <float>(-value if negative else value)
        if not (isfinite(out[0]) or out[0] < 0):
            return NULL
    return skip_blanks(at) if is_blank(at[0]) or at[0] == c"\n" else NULL


cdef inline const uint8_t* read_row(
    const uint8_t* at, const uint8_t* end, int order, Token* words, float* prob, float* backoff
) noexcept nogil:
    """To the row's line feed, or NULL if the row is malformed."""
    cdef int k
    at = read_number(at, prob)
    if at == NULL:
        return NULL
    for k in range(order):
        if at[0] == c"\n":
            return NULL
        at = read_word(at, end, words + k)
    backoff[0] = 0
    if at[0] != c"\n":
        at = read_number(at, backoff)
    return at if at != NULL and at[0] == c"\n" else NULL


def parse_rows(
    const uint8_t[::1] text not None, Py_ssize_t lines, int order, Lexicon lexicon not None
):
    """The ids, probabilities and backoffs of the rows in this many whole lines of text.

    The last value is -1, or else the number of the first row that is malformed or has a word that
    the lexicon lacks. Blank lines are no rows.
    """
    cdef Token words[BATCH]
    cdef Py_ssize_t i, rows = 0, done = 0, bad = -1
    if not text.shape[0] or text[text.shape[0] - 1] != c"\n" or not 0 < order <= BATCH:
        raise ValueError("rows must end in a line feed")
    cdef const uint8_t* at = &text[0]
    cdef const uint8_t* end = at + text.shape[0]
    lines = min(lines, text.shape[0] // (2 * order) + 1)
    cdef uint32_t[::1] ids = np.empty(lines * order, np.uint32)
    cdef float[::1] prob = np.empty(lines, np.float32), backoff = np.empty(lines, np.float32)
    with nogil:
        while at < end and bad < 0:
            while at < end and (rows - done + 1) * order <= BATCH:
                at = skip_blanks(at)
                if at[0] != c"\n":
                    at = read_row(
                        at, end, order, words + (rows - done) * order, &prob[rows], &backoff[rows]
                    )
                    if at == NULL:
                        bad = rows
                        break
                    rows += 1
                at += 1
            if rows > done:
                lexicon.find(words, (rows - done) * order, &ids[done * order])
            for i in range(rows * order - 1, done * order - 1, -1):
                if ids[i] == OOV:
                    bad = i // order
            done = rows
    return (
        np.asarray(ids)[:rows * order].reshape(rows, order),
        np.asarray(prob)[:rows],
        np.asarray(backoff)[:rows],
        bad,
    )
