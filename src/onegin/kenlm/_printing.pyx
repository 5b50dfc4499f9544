"""The lines that KenLM's query prints for words and sentences."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from onegin.exchange._arpa cimport write_number
from onegin.text._lexicon cimport BATCH, UNK, address
from onegin.text._scan cimport Cursor, Scanner, Token, cursor_over

import numpy as np


cdef enum:
    FIELD_BYTES = 64  # more than is written for a word besides itself, or for a total

cdef Scanner scanner = Scanner("ascii-whitespace")


cdef inline char* write_text(char* out, const void* text, Py_ssize_t size) noexcept nogil:
    memcpy(out, text, size)
    return out + size


cdef inline char* write_whole(char* out, uint64_t number) noexcept nogil:
    cdef char digits[20]
    cdef int count = 0
    while number or not count:
        count += 1
        digits[20 - count], number = c"0" + number % 10, number // 10
    return write_text(out, digits + 20 - count, count)


cdef inline char* write_word(
    char* out, const Token* word, uint32_t id, uint8_t matched, double score
) noexcept nogil:
    out = write_text(write_text(out, word.text, word.size), b"=", 1)
    out = write_text(write_whole(out, id), b" ", 1)
    out = write_text(write_whole(out, matched), b" ", 1)
    return write_text(write_number(out, <float>score), b"\t", 1)


def format_lines(
    bytes text not None, const uint32_t[::1] ids not None, const double[::1] scores not None,
    const uint8_t[::1] matched not None, bint markers, bint words, bint sentences,
):
    """The arrays are what `score_lines` gave for this text and these `markers`."""
    cdef Token tokens[BATCH]
    cdef Token end = Token(<const uint8_t*>b"</s>", 4, 0, 0)
    cdef Cursor cursor = cursor_over(text, len(text))
    cdef Py_ssize_t i, at = 1, size = ids.shape[0]
    cdef uint64_t oov = 0
    cdef double total = 0
    cdef const Token* word
    printed = np.empty(len(text) + FIELD_BYTES * (size + 1), np.uint8)
    cdef char* start = <char*>address(printed)
    cdef char* out = start
    with nogil:
        while cursor.at < cursor.end:
            for i in range(scanner.scan(&cursor, tokens, BATCH)):
                word = &tokens[i] if tokens[i].text != NULL else &end
                if (word != &end or markers) and at < size:
                    if words:
                        out = write_word(out, word, ids[at], matched[at], scores[at])
                    total, oov, at = total + scores[at], oov + (ids[at] == UNK), at + 1
                if word == &end and at <= size:
                    if sentences:
                        out = write_number(write_text(out, b"Total: ", 7), <float>total)
                        out = write_text(write_whole(write_text(out, b" OOV: ", 6), oov), b"\n", 1)
                    total, oov, at = 0, 0, at + 1
    return printed[:out - start]
