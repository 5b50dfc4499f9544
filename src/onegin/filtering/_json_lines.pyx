"""Taking one field from each line of JSON, and adding two.

A JSON library builds every object under the GIL, which for short records takes longer than
scoring them, and leaves other cores idle. These loops hold no lock. They pass whatever is unusual
or wrong to such a library, and so need to give no reasons.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcmp, memcpy

import numpy as np


cdef enum:
    MAX_DEPTH = 64


cdef struct Text:
    const char* at
    const char* end


cdef struct Line:
    # A line feed always ends it. Nothing here takes one, so few reads need a bound.
    const char* at
    const char* end
    char* out  # where the next string is spelled out, which never lengthens it


cdef inline Text text_of(bytes data):
    return Text(data, <const char*>data + len(data))


cdef inline const char* find(const char* at, const char* end, char byte) noexcept nogil:
    cdef const char* found = <const char*>memchr(at, byte, end - at)
    return found if found else end


cdef inline char* put(char* out, Text text) noexcept nogil:
    memcpy(out, text.at, text.end - text.at)
    return out + (text.end - text.at)


cdef inline bint equal(Text a, Text b) noexcept nogil:
    return a.end - a.at == b.end - b.at and not memcmp(a.at, b.at, a.end - a.at)


cdef inline bint take(Line* line, char byte) noexcept nogil:
    cdef bint found = line.at[0] == byte
    line.at += found
    return found


cdef inline bint take_mark(Line* line, char mark) noexcept nogil:
    """The same, with any spaces around it."""
    while line.at[0] in b" \t":
        line.at += 1
    cdef bint found = take(line, mark)
    while line.at[0] in b" \t":
        line.at += 1
    return found


cdef inline bint take_word(Line* line, const char* word) noexcept nogil:
    while word[0] and take(line, word[0]):
        word += 1
    return not word[0]


cdef inline bint take_digits(Line* line) noexcept nogil:
    cdef const char* start = line.at
    while c"0" <= line.at[0] <= c"9":
        line.at += 1
    return line.at != start


cdef inline bint take_number(Line* line) noexcept nogil:
    take(line, c"-")
    if not (take(line, c"0") or take_digits(line)) or take(line, c".") and not take_digits(line):
        return False
    if take(line, c"e") or take(line, c"E"):
        line.at += line.at[0] in b"+-"
        return take_digits(line)
    return True


cdef inline int take_hexadecimal(Line* line) noexcept nogil:
    """Four digits' value, or -1."""
    cdef int code = 0
    for _ in range(4):
        if c"0" <= line.at[0] <= c"9":
            code = 16 * code + line.at[0] - 48
        elif c"a" <= line.at[0] | 32 <= c"f":
            code = 16 * code + (line.at[0] & 7) + 9
        else:
            return -1
        line.at += 1
    return code


cdef inline int take_escape(Line* line) noexcept nogil:
    """The character that follows a backslash, or -1."""
    cdef int low, code = line.at[0]
    line.at += 1
    if code == c"u":
        code = take_hexadecimal(line)
        if not 0xD800 <= code < 0xE000:
            return code
        low = take_hexadecimal(line) - 0xDC00 if code < 0xDC00 and take_word(line, b"\\u") else -1
        return 0x10000 + ((code - 0xD800) << 10) + low if 0 <= low < 0x400 else -1
    if code in b'"\\/':
        return code
    return (
        10 if code == c"n" else 9 if code == c"t" else 13 if code == c"r"
        else 8 if code == c"b" else 12 if code == c"f" else -1
    )


cdef inline char* put_utf8(char* out, uint32_t code) noexcept nogil:
    cdef int i, more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[0] = <char>(0xFF80 >> more | code >> 6 * more if more else code)
    for i in range(more):
        out[more - i] = <char>(0x80 | code >> 6 * i & 0x3F)
    return out + 1 + more


cdef inline bint take_string(Line* line, Text* spelled) noexcept nogil:
    """`spelled` lasts until the next string, unless `line.out` is moved past it."""
    if not take(line, c'"'):
        return False
    cdef char* out = line.out
    cdef const char* quote = find(line.at, line.end, c'"')
    cdef const char* stop
    cdef int code
    while quote < line.end:
        stop = line.at if line.at[0] == c"\\" else find(line.at, quote, c"\\")
        out, line.at = put(out, Text(line.at, stop)), stop + 1
        if stop == quote:
            spelled[0] = Text(line.out, out)
            return True
        code = take_escape(line)
        if code < 0:
            break
        out = put_utf8(out, code)
        if line.at > quote:
            quote = find(line.at, line.end, c'"')
    return False


cdef bint take_value(Line* line, int depth) noexcept nogil:
    cdef Text unused
    cdef char first = line.at[0]
    if first == c'"':
        return take_string(line, &unused)
    if first in b"tfn":
        return take_word(line, b"true" if first == c"t" else b"false" if first == c"f" else b"null")
    if first not in b"{[":
        return take_number(line)
    cdef char last = c"}" if first == c"{" else c"]"
    take_mark(line, first)
    if take(line, last):
        return True
    while depth < MAX_DEPTH:
        if first == c"{" and not (take_string(line, &unused) and take_mark(line, c":")):
            break
        if not take_value(line, depth + 1):
            break
        if not take_mark(line, c","):
            return take(line, last)
    return False


cdef bint take_record(Line* line, const Text* names, Text* text) noexcept nogil:
    """An object with a string under the first name, and with neither of the other two."""
    cdef Text name
    cdef bint found = False, more = take_mark(line, c"{")
    while more:
        if not (take_string(line, &name) and take_mark(line, c":")):
            return False
        if equal(name, names[0]):
            if not take_string(line, text):
                return False
            found, line.out = True, <char*>text.end
        elif equal(name, names[1]) or equal(name, names[2]) or not take_value(line, 0):
            return False
        more = take_mark(line, c",")
    return found and take_mark(line, c"}") and line.at == line.end


def field_texts(bytes lines not None, Py_ssize_t count, bytes field not None, added):
    """For each of `count` lines, the field's text; or None unless the record is an ordinary one.

    That is strict JSON, but for control characters in strings, and has no field named in `added`.
    """
    cdef Text names[3]
    cdef Text text, rest = text_of(lines)
    cdef Line line
    cdef Py_ssize_t i
    cdef int64_t[:, ::1] spans = np.full((count, 2), -1, np.int64)
    cdef char[::1] spelled = np.empty(len(lines) + 1, np.byte)
    cdef char* start = &spelled[0]
    names[0], names[1], names[2] = text_of(field), text_of(added[0]), text_of(added[1])
    line.out = start
    with nogil:
        for i in range(count):
            line.at, line.end = rest.at, find(rest.at, rest.end, c"\n")
            if line.end == rest.end:
                break
            rest.at = line.end + 1
            if take_record(&line, names, &text):
                spans[i, 0], spans[i, 1] = text.at - start, text.end - start
    return [start[spans[i, 0] : spans[i, 1]] if spans[i, 0] >= 0 else None for i in range(count)]


cdef inline Text next_item(Text* items, char separator) noexcept nogil:
    cdef Text item = Text(items.at, find(items.at, items.end, separator))
    items.at = item.end + (item.end < items.end)
    return item


def with_members(bytes lines not None, const uint8_t[::1] kept not None, openings, values):
    """The objects on the lines where `kept`, none of them empty, with two more members each.

    A member is one of `openings`, and then the next item of one of the `values`, which are lists
    with commas.
    """
    cdef Text line, rest = text_of(lines)
    cdef Text opening[2]
    cdef Text items[2]
    cdef Py_ssize_t i, k, size = len(lines) + 1
    for k in range(2):
        opening[k], items[k] = text_of(openings[k]), text_of(values[k])
        size += (len(openings[k]) + 1) * kept.shape[0] + len(values[k])
    cdef char[::1] written = np.empty(size, np.byte)
    cdef char* start = &written[0]
    cdef char* out = start
    with nogil:
        for i in range(kept.shape[0]):
            line = next_item(&rest, c"\n")
            if not kept[i]:
                continue
            while line.end > line.at:
                line.end -= 1
                if line.end[0] == c"}":
                    break
            out = put(out, line)
            for k in range(2):
                out = put(put(out, opening[k]), next_item(&items[k], c","))
            out[0], out[1] = c"}", c"\n"
            out += 2
    return start[: out - start]
