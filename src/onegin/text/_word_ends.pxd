# Where a token of the `words` tokenizer ends: a word, a sign, an address, a mention or a tag.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, strchr

from onegin.text._utf8 cimport DIGIT, LETTER, MARK, SPACE, SYMBOL, Character, read


cdef enum:
    ZERO_WIDTH_JOINER = 0x200D
    LOOKAHEAD = 64  # bytes searched for the sign of an address; a bound keeps scanning linear


cdef inline bint joins(int before, uint32_t code, int after) noexcept nogil:
    """Whether a mark between two letters or digits is part of one word: don't, 3.14, e-mail."""
    if after != LETTER and after != DIGIT:
        return False
    if code == c"-" or code == c"_" or code == 0x2010 or code == 0x2011:
        return True
    if code == c"'" or code == 0x2019:
        return after == LETTER
    if code == c".":
        return before == after
    if code == c"," or code == c":":
        return before == DIGIT and after == DIGIT
    # The Catalan middle dot, and the Hebrew geresh and gershayim.
    return before == after == LETTER and (code == 0xB7 or code == 0x5F3 or code == 0x5F4)


cdef inline const uint8_t* end_of_word(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef int before = LETTER
    cdef Character c
    while at < end and <uint8_t>((at[0] | 0x20) - c"a") < 26:  # ASCII letters need no look-up.
        at += 1
    if at < end and at[0] == c" ":
        return at
    while True:
        c = read(at, end)
        if c.kind == LETTER or c.kind == DIGIT:
            before = c.kind
        elif c.kind == SPACE or (
            c.kind != MARK and not joins(before, c.code, read(at + c.size, end).kind)
        ):
            return at
        at += c.size


cdef inline const uint8_t* end_of_sign(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """One character with its combining marks; or a joined emoji, an ellipsis, a typed dash."""
    cdef Character first = read(at, end)
    cdef Character c
    cdef bint joined = False
    at += first.size
    while True:
        c = read(at, end)
        if not (
            c.kind == MARK
            or (joined and c.kind == SYMBOL)
            or (c.code == first.code and (c.code == c"." or c.code == c"-"))
        ):
            return at
        joined = c.code == ZERO_WIDTH_JOINER
        at += c.size


cdef inline bint is_among(uint32_t code, const char* signs) noexcept nogil:
    return 0 < code < 128 and strchr(signs, <int>code) != NULL


cdef inline bint starts_word(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef int kind = read(at, end).kind
    return kind == LETTER or kind == DIGIT


cdef inline const uint8_t* end_of_name(
    const uint8_t* at, const uint8_t* end, const char* links
) noexcept nogil:
    """Past any further words that one of `links` ties on, as in first.last+tag or web2.org."""
    while at < end and is_among(at[0], links) and starts_word(at + 1, end):
        at = end_of_word(at + 1, end)
    return at


cdef inline const uint8_t* end_of_url(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Stops, commas and closing brackets at its end belong to the sentence."""
    cdef const uint8_t* last = at
    cdef Py_ssize_t depth = 0
    cdef Character c
    while True:
        c = read(at, end)
        at += c.size
        if c.kind == LETTER or c.kind == DIGIT or c.kind == MARK or is_among(c.code, b"/=_-"):
            last = at
        elif is_among(c.code, b"(["):
            depth += 1
        elif depth and is_among(c.code, b")]"):
            depth -= 1
            last = at
        elif not is_among(c.code, b".,:;!?#@$%&*+~'"):
            return last


cdef inline bint ends_as_host(const uint8_t* start, const uint8_t* stop) noexcept nogil:
    """Whether a name ends as example.org does, unlike the first half of and/or or U.S/Canada."""
    cdef const uint8_t* at = stop
    while at > start and c"a" <= (at - 1)[0] <= c"z":
        at -= 1
    return stop - at >= 2 and at > start and (at - 1)[0] == c"."


cdef inline const uint8_t* end_of_address(
    const uint8_t* start, const uint8_t* word_end, const uint8_t* end
) noexcept nogil:
    """The end of the web or e-mail address that this word begins; or else of the word."""
    cdef const uint8_t* horizon = word_end + min(end - word_end, <Py_ssize_t>LOOKAHEAD)
    cdef const uint8_t* at = end_of_name(word_end, horizon, b".+")
    if at == end:
        return word_end
    if at[0] == c"@" and starts_word(at + 1, end):
        return end_of_name(end_of_word(at + 1, end), end, b".")
    if end - at >= 3 and memcmp(at, b"://", 3) == 0:
        return end_of_url(at, end)
    if at[0] == c"/" and ends_as_host(start, at):
        return end_of_url(at, end)
    return word_end


cdef inline bint leads_word(
    const uint8_t* begin, const uint8_t* at, const uint8_t* end
) noexcept nogil:
    """Whether the sign at `at` begins a @mention, a #tag or a number such as .5."""
    cdef Character after = read(at + 1, end)
    cdef const uint8_t* back = at
    if at[0] == c"." and after.kind != DIGIT:
        return False
    while back > begin:
        back -= 1
        if back[0] & 0xC0 != 0x80:  # the first byte of a character
            break
    cdef Character before = read(back, at)
    if at[0] == c".":
        return before.kind in (SPACE, SYMBOL) or is_among(before.code, b"([\"$=<>+-~")
    if before.kind == LETTER or before.kind == DIGIT:
        return False
    return after.kind == LETTER or after.kind == DIGIT or after.code == c"_"


cdef inline const uint8_t* end_of_handle(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """A mention or tag may have underscores anywhere, and a server: @_sam_@example.org."""
    at = end_of_word(at, end)
    while at < end and at[0] == c"_":
        at += 1
        if starts_word(at, end):
            at = end_of_word(at, end)
    return end_of_name(at, end, b"@")
