"""Finding phrases in a suffix array (Manber and Myers 1993). docs/formats.md has the arrays."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr

from onegin.system._intrinsics cimport prefetch
from onegin.kinds.index._packed cimport Packed, number, place
from onegin.query._utf8 cimport utf8_or_null
from onegin.text._lexicon cimport EOS, Lookup, address
from onegin.text._scan cimport Cursor, Scanner, Token, cursor_over


cdef enum:
    SHORT_PHRASE = 256  # tokens


cdef inline int compare(
    Suffixes suffixes, uint64_t row, uint64_t depth, const uint32_t* ids, Py_ssize_t size
) noexcept nogil:
    cdef uint64_t token, position = number(&suffixes.positions, row) + depth
    cdef Py_ssize_t i
    for i in range(size):
        token = number(&suffixes.text, position + i)
        if token != ids[i]:
            return -1 if token < ids[i] else 1
    return 0


cdef inline uint64_t halfway(
    Suffixes suffixes, uint64_t start, uint64_t stop, uint64_t depth
) noexcept nogil:
    """The row to probe. Both that may follow it are fetched, so that their misses overlap."""
    cdef uint64_t middle = (start + stop) >> 1, quarter = (stop - start) >> 2
    cdef const Numbers* positions = &suffixes.positions
    prefetch(place(&suffixes.text, number(positions, (start + middle) >> 1) + depth))
    prefetch(place(&suffixes.text, number(positions, (middle + 1 + stop) >> 1) + depth))
    prefetch(place(positions, start + (quarter >> 1)))
    prefetch(place(positions, middle - (quarter >> 1)))
    prefetch(place(positions, middle + (quarter >> 1)))
    prefetch(place(positions, stop - (quarter >> 1)))
    return middle


cdef inline uint64_t first_from(
    Suffixes suffixes, uint64_t start, uint64_t stop, uint64_t depth,
    const uint32_t* ids, Py_ssize_t size, int sign,
) noexcept nogil:
    """The first row that compares as `sign` or higher."""
    cdef uint64_t middle
    while start < stop:
        middle = halfway(suffixes, start, stop, depth)
        if compare(suffixes, middle, depth, ids, size) < sign:
            start = middle + 1
        else:
            stop = middle
    return start


cdef inline TypeCounts types_between(
    const uint8_t* lcp, uint64_t start, uint64_t stop, uint8_t n
) noexcept nogil:
    """A row begins a new n-gram if it shares fewer than n tokens with the row above."""
    cdef TypeCounts total = TypeCounts(0, 0)
    cdef uint8_t distinct, preceded, high = n << 4
    cdef uint64_t row, end
    while start < stop:
        # The sums fit bytes, so the compiler takes 16 rows at a time.
        end, distinct, preceded = min(start + 240, stop), 0, 0
        for row in range(start, end):
            distinct += <uint8_t>(lcp[row] & 15) < n
            preceded += lcp[row] < high
        total = TypeCounts(total.distinct + distinct, total.preceded + preceded)
        start = end
    return total


cdef inline TypeCounts types_before(Suffixes suffixes, uint64_t row, int n) noexcept nogil:
    """From the nearest checkpoint, on either side."""
    cdef uint64_t nearest = min(row + STRIDE // 2, suffixes.text.size) // STRIDE
    cdef TypeCounts rest, stored = suffixes.checkpoints[nearest * DEPTH + n - 1]
    if row < nearest * STRIDE:
        return subtract(stored, types_between(suffixes.lcp, row, nearest * STRIDE, n))
    rest = types_between(suffixes.lcp, nearest * STRIDE, row, n)
    return TypeCounts(stored.distinct + rest.distinct, stored.preceded + rest.preceded)


cdef class Suffixes:
    def __init__(self, Packed text not None, Packed positions not None, buckets, lcp, checkpoints):
        size = len(text)
        if not (
            0 < size == len(positions) == lcp.nbytes
            and checkpoints.nbytes == (size // STRIDE + 1) * DEPTH * sizeof(TypeCounts)
        ):
            raise ValueError("the arrays of the index differ in size")
        self.arrays = text, positions, buckets, lcp, checkpoints
        self.text, self.positions = text.numbers, positions.numbers
        self.buckets = <const uint32_t*>address(buckets)
        self.lcp = <const uint8_t*>address(lcp)
        self.checkpoints = <const TypeCounts*>address(checkpoints)
        self.vocab_size = buckets.nbytes // sizeof(uint32_t) - 1

    cdef Rows bucket(self, uint32_t word) noexcept nogil:
        if word >= self.vocab_size:
            return Rows(0, 0)
        cdef uint64_t stop = min(<uint64_t>self.buckets[word + 1], self.text.size)
        return Rows(min(<uint64_t>self.buckets[word], stop), stop)

    cdef Rows narrow(
        self, Rows rows, uint64_t depth, const uint32_t* ids, Py_ssize_t size
    ) noexcept nogil:
        """Of rows that share `depth` tokens, those that go on with `ids`."""
        cdef uint64_t middle
        cdef int sign
        while rows.start < rows.stop:
            middle = halfway(self, rows.start, rows.stop, depth)
            sign = compare(self, middle, depth, ids, size)
            if sign < 0:
                rows.start = middle + 1
            elif sign > 0:
                rows.stop = middle
            else:
                return Rows(
                    first_from(self, rows.start, middle, depth, ids, size, 0),
                    first_from(self, middle + 1, rows.stop, depth, ids, size, 1),
                )
        return rows

    cdef Rows locate(self, const uint32_t* ids, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(size - 1):
            if ids[i] == EOS:  # No phrase runs from one sentence into the next.
                return Rows(0, 0)
        if size == 1:
            return self.bucket(ids[0])
        return self.narrow(self.bucket(ids[0]), 1, ids + 1, size - 1)

    cdef TypeCounts types(self, Rows rows, int n) noexcept nogil:
        """`rows` must not split the rows of an n-gram, and n is from 1 to DEPTH."""
        if rows.stop - rows.start < STRIDE // 2:
            return types_between(self.lcp, rows.start, rows.stop, n)
        return subtract(types_before(self, rows.stop, n), types_before(self, rows.start, n))

    def rows(self, const uint32_t[::1] ids not None):
        """The start and stop of the rows that begin with these ids."""
        cdef Rows rows = self.locate(&ids[0], ids.shape[0]) if ids.shape[0] else Rows(0, 0)
        return rows.start, rows.stop


cdef class PhraseCounter:
    """Counts an ordinary phrase of words without making a Python object for each."""

    cdef Scanner scanner
    cdef Lookup lookup
    cdef Suffixes suffixes
    cdef object normalise

    def __init__(
        self, Scanner scanner not None, Lookup lookup not None, Suffixes suffixes not None,
        normalise,
    ):
        self.scanner, self.lookup = scanner, lookup
        self.suffixes, self.normalise = suffixes, normalise

    def count(self, phrase):
        """None for what needs the general path: markers, line ends, and not a short str."""
        cdef Token tokens[SHORT_PHRASE]
        cdef uint32_t ids[SHORT_PHRASE]
        cdef Py_ssize_t size
        cdef const char* text = utf8_or_null(phrase, &size)
        if text == NULL:
            return None
        # 0xEF may begin a byte order mark.
        if <uint8_t>text[0] == 0xEF or memchr(text, c"\n", size) or memchr(text, c"<", size):
            return None
        if self.normalise is not None:
            normalised = self.normalise(text[:size])
            text, size = <bytes>normalised, len(normalised)
        cdef Cursor cursor = cursor_over(<const uint8_t*>text, size)
        size = self.scanner.scan(&cursor, tokens, SHORT_PHRASE)
        if not size or cursor.at < cursor.end:
            return None
        self.lookup.find(tokens, size, ids)
        cdef Rows rows = self.suffixes.locate(ids, size)
        return rows.stop - rows.start
