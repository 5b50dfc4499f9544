"""Finds the tokens in UTF-8 text, by each of the built-in rules."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from onegin.system._intrinsics cimport break_mask, lowest_bit
from onegin.text._utf8 cimport (
    DIGIT, LETTER, MARK, PUNCTUATION, SPACE, Character, learn_kind, read,
)
from onegin.text._word_ends cimport (
    end_of_address, end_of_handle, end_of_sign, end_of_word, leads_word,
)


cdef enum:  # the rules
    WHITESPACE, ASCII_WHITESPACE, WORDS, CHARS, TOKENIZED

RULES = ("whitespace", "ascii-whitespace", "words", "chars", "tokenized")

cdef enum:
    VISIBLE_SPACE_KEY = 0x8196E2  # the bytes of VISIBLE_SPACE, little-endian
    TOKEN_END = 0xFF
    SENTENCE_END = 0xFE
    BOS_BYTES = 3
    EOS_BYTES = 4
    UNK_BYTES = 5

cdef const uint8_t* VISIBLE_SPACE = b"\xe2\x96\x81"

for _code in range(128):
    learn_kind(_code)


cdef inline int marker_size(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The size of the marker that starts here, which tells which it is; or 0."""
    if end - at < BOS_BYTES or at[0] != c"<":
        return 0
    if memcmp(at, b"<s>", BOS_BYTES) == 0:
        return BOS_BYTES
    if end - at >= EOS_BYTES and memcmp(at, b"</s>", EOS_BYTES) == 0:
        return EOS_BYTES
    return UNK_BYTES if end - at >= UNK_BYTES and memcmp(at, b"<unk>", UNK_BYTES) == 0 else 0


cdef inline bint is_break(int marker) noexcept nogil:
    return marker == BOS_BYTES or marker == EOS_BYTES


cdef inline bint is_ascii_space(uint8_t byte) noexcept nogil:
    return byte == c" " or 9 <= byte <= 13 or byte == 0


cdef inline const uint8_t* end_of_run(
    const uint8_t* at, const uint8_t* end, bint ascii_only
) noexcept nogil:
    """The first white space at or after `at`."""
    cdef Character c
    if ascii_only:
        while at < end and not is_ascii_space(at[0]):
            at += 1
        return at
    while True:
        c = read(at, end)
        if c.kind == SPACE:
            return at
        at += c.size


cdef bint set_bare_token(Token* token, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Set the token without the punctuation at its two ends. False if nothing is left."""
    cdef const uint8_t* first = NULL
    cdef const uint8_t* last = NULL
    cdef Character c
    cdef int marker
    while at < end:
        c = read(at, end)
        marker = marker_size(at, end) if c.code == c"<" else 0
        if marker or (c.kind != PUNCTUATION and (c.kind != MARK or at == last)):
            if first == NULL:
                first = at
            last = at + (marker or c.size)
        at += marker or c.size
    if first != NULL:
        set_token(token, first, last - first)
    return first != NULL


cdef Py_ssize_t scan_spaced(
    Cursor* cursor, Token* out, Py_ssize_t room, bint ascii_only, bint punctuation
) noexcept nogil:
    cdef const uint8_t* at = cursor.at
    cdef const uint8_t* end = cursor.end
    cdef const uint8_t* stop
    cdef const uint8_t* window
    cdef uint64_t breaks
    cdef Py_ssize_t found = 0
    while at < end and found + 64 < room:
        if punctuation and end - at >= 80:
            # Find 64 bytes' spaces at once, so that no token waits for the one before it.
            window = at
            breaks = break_mask(window, ascii_only)
            while breaks:
                stop = window + lowest_bit(breaks)
                if stop[0] != c" " and stop[0] != c"\n":
                    break
                if stop > at:
                    set_padded_token(&out[found], at, stop - at)
                    found += 1
                # Without a branch: write a sentence's end, and keep it only at a line feed.
                out[found].text = NULL
                found += stop[0] == c"\n"
                at = stop + 1
                breaks &= breaks - 1  # clears the lowest bit
            if at > window:
                continue
        stop = end_of_run(at, end, ascii_only)
        if stop > at:
            if punctuation:
                set_token(&out[found], at, stop - at)
                found += 1
            else:
                found += set_bare_token(&out[found], at, stop)
            at = stop
        else:
            if at[0] == c"\n":
                out[found].text = NULL
                found += 1
            at += read(at, end).size
    cursor.at = at
    return found


cdef Py_ssize_t scan_words(
    Cursor* cursor, Token* out, Py_ssize_t room, bint punctuation, bint addresses
) noexcept nogil:
    cdef const uint8_t* at = cursor.at
    cdef const uint8_t* end = cursor.end
    cdef const uint8_t* start
    cdef Character c
    cdef Py_ssize_t found = 0
    while at < end and found < room:
        start = at
        c = read(at, end)
        if c.kind == SPACE:
            if c.code == c"\n":
                out[found].text = NULL
                found += 1
            at += c.size
            continue
        if c.kind == LETTER or c.kind == DIGIT:
            at = end_of_word(at, end)
            # Nearly every word has a space within two bytes. One branch passes over them all.
            if addresses and end - at >= 2 and (at[0] > c" ") & (at[1] > c" "):
                at = end_of_address(start, at, end)
        elif marker_size(at, end):
            at += marker_size(at, end)
        elif addresses and c.code == c"." and leads_word(cursor.begin, at, end):
            at = end_of_word(at + 1, end)
        elif addresses and c.code in (c"@", c"#") and leads_word(cursor.begin, at, end):
            at = end_of_handle(at + 1, end)
        else:
            at = end_of_sign(at, end)
            if c.kind == PUNCTUATION and not punctuation:
                continue
        if end - start >= 16:
            set_padded_token(&out[found], start, at - start)
        else:
            set_token(&out[found], start, at - start)
        found += 1
    cursor.at = at
    return found


cdef inline const uint8_t* end_of_gap(
    const uint8_t* at, const uint8_t* end, bint punctuation
) noexcept nogil:
    """Past the spaces on this line, and past any punctuation among them that is being dropped."""
    cdef Character c
    while at < end and at[0] != c"\n" and not marker_size(at, end):
        c = read(at, end)
        if c.kind != SPACE and (punctuation or c.kind != PUNCTUATION):
            break
        at += c.size
    return at


cdef inline bint is_visible(uint8_t byte) noexcept nogil:
    """From "!" to "~", except "<". Written so as to need no branch."""
    return (<uint8_t>(byte - 33) < 94) & (byte != c"<")


cdef inline bint is_plain(const uint8_t* at) noexcept nogil:
    """A visible ASCII character that starts no marker, or a single space before one."""
    return is_visible(at[1 if at[0] == c" " else 0])


cdef Py_ssize_t scan_chars(
    Cursor* cursor, Token* out, Py_ssize_t room, bint punctuation, bint parts_sentences
) noexcept nogil:
    cdef const uint8_t* at = cursor.at
    cdef const uint8_t* end = cursor.end
    cdef const uint8_t* after
    cdef Character c
    cdef int marker
    cdef Py_ssize_t space, found = 0
    while at < end and found < room:
        if punctuation and not cursor.at_start and end - at >= 2 and is_plain(at):
            # Whether a letter or a space comes next cannot be predicted, so do not branch on it.
            # This is set_token, of the letter if `space` is 0 and of VISIBLE_SPACE if it is 1.
            space = at[0] == c" "
            out[found].text = <const uint8_t*>(<size_t>at + space * (VISIBLE_SPACE - at))
            out[found].size = 1 + 2 * space
            out[found].key = at[0] + space * (VISIBLE_SPACE_KEY - 32)
            out[found].tail = (1 + 2 * space) << 24
            at += 1
            found += 1
            continue
        c = read(at, end)
        if c.code == c"\n":
            out[found].text = NULL
            cursor.at_start = True
        elif c.kind == SPACE:
            if at >= cursor.inner_spaces_end:
                after = end_of_gap(at, end, punctuation)
                if cursor.trim and (
                    cursor.at_start
                    or (after < end and after[0] == c"\n")
                    or is_break(marker_size(after, end))
                ):
                    at = after
                    continue
                cursor.inner_spaces_end = after
                if not punctuation:
                    c.size = <int>(after - at)
            set_token(&out[found], VISIBLE_SPACE, 3)
        else:
            marker = marker_size(at, end)
            if c.kind == PUNCTUATION and not punctuation and not marker:
                at += c.size
                continue
            c.size = marker or c.size
            set_token(&out[found], at, c.size)
            if parts_sentences:
                cursor.at_start = is_break(marker)
            else:
                cursor.at_start = cursor.at_start and marker == BOS_BYTES
        at += c.size
        found += 1
    cursor.at = at
    return found


cdef Py_ssize_t scan_tokenized(Cursor* cursor, Token* out, Py_ssize_t room) noexcept nogil:
    cdef const uint8_t* at = cursor.at
    cdef const uint8_t* start
    cdef Py_ssize_t found = 0
    while at < cursor.end and found < room:
        start = at
        while at < cursor.end and at[0] < SENTENCE_END:
            at += 1
        if at > start:
            set_token(&out[found], start, at - start)
            found += 1
            continue
        if at[0] == SENTENCE_END:
            out[found].text = NULL
            found += 1
        at += 1
    cursor.at = at
    return found


cdef class Scanner:
    """One of RULES, with or without punctuation. See `Splitter.rules` for the versions."""

    def __init__(self, str rule not None, bint punctuation=True, int version=1):
        self.rule = RULES.index(rule)
        self.punctuation = punctuation
        self.finds_addresses = self.parts_sentences = version >= 2

    cdef Py_ssize_t scan(self, Cursor* cursor, Token* out, Py_ssize_t room) noexcept nogil:
        """Find the next tokens. `out` has room for at least 128."""
        if self.rule == WORDS:
            return scan_words(cursor, out, room, self.punctuation, self.finds_addresses)
        if self.rule == CHARS:
            return scan_chars(cursor, out, room, self.punctuation, self.parts_sentences)
        if self.rule == TOKENIZED:
            return scan_tokenized(cursor, out, room)
        return scan_spaced(cursor, out, room, self.rule == ASCII_WHITESPACE, self.punctuation)

    def split(self, bytes text not None, bint trim=True):
        """The tokens as strings. Without `trim`, spaces at the two ends count as characters."""
        cdef Cursor cursor = cursor_over(text, len(text))
        cdef Token found[128]
        cdef Py_ssize_t i
        cursor.trim = trim
        tokens = []
        while cursor.at < cursor.end:
            for i in range(self.scan(&cursor, found, 128)):
                if found[i].text != NULL:
                    tokens.append((<const char*>found[i].text)[:found[i].size].decode())
        return tokens


def longest_run_of_marks(bytes text not None):
    cdef const uint8_t* at = text
    cdef const uint8_t* end = at + len(text)
    cdef Py_ssize_t run = 0, longest = 0
    cdef Character c
    with nogil:
        while at < end:
            c = read(at, end)
            run = run + 1 if c.kind == MARK else 0
            longest = max(longest, run)
            at += c.size
    return longest
