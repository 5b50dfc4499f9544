"""What compiled backends share: scoring a block of ids, and one sentence straight from its text."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr

from onegin.query._utf8 cimport utf8_or_null
from onegin.text._lexicon cimport (
    BOS, OOV, START, UNK, Framing, Lookup, Spelled, end_sentence, framing_for
)
from onegin.text._scan cimport Cursor, Scanner, cursor_over
from onegin.text._speller cimport Speller

import numpy as np

from onegin.query.hints import check_unknown


cdef enum:
    SHORT_TEXT = 2047  # bytes; its ids and scores fit on the stack
    SHORT_IDS = SHORT_TEXT + 4
    TRIAL_TOKENS = 500


cdef class Scorer:
    cdef void score(
        self, const uint32_t* ids, Py_ssize_t size, double* scores, uint8_t* matched
    ) noexcept nogil:
        """A window at a time. Each begins with the end of the one before, as its context."""
        cdef Py_ssize_t start, end, done = 0
        while done < size:
            start = max(done - (self.order - 1), 0)
            end = min(start + self.window, size)
            self.score_window(
                ids + start, <int>(end - start), <int>(done - start),
                scores + start, matched + start,
            )
            done = end

    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil:
        pass

    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil:
        """Scores the state's words again, and keeps as many as matched. <s> gets ARPA's zero."""
        cdef uint32_t ids[MAX_CONTEXT + 2]
        cdef double scores[MAX_CONTEXT + 2]
        cdef uint8_t matched[MAX_CONTEXT + 2]
        cdef Step step = Step(LOG_ZERO, 1, 0)
        cdef int i
        if word != BOS:
            ids[0], ids[length + 1] = START, word
            for i in range(length):
                ids[length - i] = state[i].word
            self.score(ids, length + 2, scores, matched)
            step.score, step.matched = scores[length + 1], matched[length + 1]
        step.length = min(step.matched, length + 1, room)
        out[0] = Link(<uint32_t>UNK if word == OOV else word, 0, 0)
        for i in range(1, step.length):
            out[i] = state[i - 1]
        return step

    def score_block(self, const uint32_t[::1] ids not None):
        scores, matched = np.empty(ids.shape[0]), np.empty(ids.shape[0], np.uint8)
        cdef double[::1] out_scores = scores
        cdef uint8_t[::1] out_matched = matched
        if ids.shape[0]:
            with nogil:
                self.score(&ids[0], ids.shape[0], &out_scores[0], &out_matched[0])
        return scores, matched


cdef class SentenceScorer:
    """Scores an ordinary sentence without making a single Python object on the way."""

    cdef Scanner scanner
    cdef Lookup lookup
    cdef Scorer scorer
    cdef Speller speller  # or None
    cdef object respell, normalise
    cdef Py_ssize_t tokens, unknown

    def __init__(
        self, Scanner scanner not None, Lookup lookup not None, Scorer scorer not None,
        Speller speller, respell, normalise,
    ):
        self.scanner, self.lookup, self.scorer, self.speller = scanner, lookup, scorer, speller
        self.respell, self.normalise = respell, normalise

    def score(self, sentence, bint bos, bint eos):
        """None for what needs the general path: line ends, and not a str."""
        cdef uint32_t ids[SHORT_IDS]
        cdef double scores[SHORT_IDS]
        cdef uint8_t matched[SHORT_IDS]
        cdef Py_ssize_t size
        cdef const char* text = utf8_or_null(sentence, &size)
        if text == NULL or <uint8_t>text[0] == 0xEF:  # 0xEF may begin a byte order mark.
            return None
        if memchr(text, c"<", size):
            respelled = self.respell(text[:size])
            text, size = <bytes>respelled, len(respelled)
        if self.normalise is not None:
            normalised = self.normalise(text[:size].removesuffix(b"\n") + b"\n")
            text, size = <bytes>normalised, len(normalised)
        if memchr(text, c"\n", max(size - 1, 0)):
            return None
        if size <= SHORT_TEXT:
            return self.total(text, size, bos, eos, ids, scores, matched)
        cdef double[:, ::1] room = np.empty((3, size + 4))
        return self.total(
            text, size, bos, eos, <uint32_t*>&room[0, 0], &room[1, 0], <uint8_t*>&room[2, 0]
        )

    cdef total(
        self, const char* text, Py_ssize_t size, bint bos, bint eos,
        uint32_t* ids, double* scores, uint8_t* matched,
    ):
        cdef Py_ssize_t i, count
        cdef double total = 0
        cdef Cursor cursor = cursor_over(<const uint8_t*>text, size)
        cdef Framing framing = framing_for(bos, eos, True)
        cdef Spelled spelled = Spelled(0, NULL, 0)
        count = self.lookup.write_ids(self.scanner, &cursor, &framing, ids, self.speller, &spelled)
        if not size or text[size - 1] != c"\n":
            count += end_sentence(&framing, ids + count)
        self.scorer.score(ids, count, scores, matched)
        for i in range(count):
            total += scores[i]
        if self.tokens < TRIAL_TOKENS:
            self.watch_unknown(ids, count, eos)
        return total + spelled.total

    cdef watch_unknown(self, const uint32_t* ids, Py_ssize_t count, bint eos):
        """One sentence may well be gibberish, but a whole run of them points to a mismatch."""
        cdef Py_ssize_t i
        self.tokens += count - 1 - eos
        for i in range(count):
            self.unknown += ids[i] == OOV
        if self.tokens >= TRIAL_TOKENS:
            check_unknown(self.unknown, self.tokens)


def sentence_totals(const uint32_t[::1] ids not None, const double[::1] scores not None):
    """Where each sentence starts, and the end; its score; that without OOV words; their number.

    It adds in the order that SentenceScorer does, so that the two give the same bits.
    """
    cdef Py_ssize_t i, sentence, unknown, count = 0, size = ids.shape[0]
    cdef double total, known_total
    with nogil:
        for i in range(size):
            count += (ids[i] == BOS) | (ids[i] == START)
    cdef int64_t[::1] starts = np.empty(count + 1, np.int64), oov = np.empty(count, np.int64)
    cdef double[::1] totals = np.empty(count), known = np.empty(count)
    with nogil:
        count = 0
        for i in range(size):
            starts[count] = i
            count += (ids[i] == BOS) | (ids[i] == START)
        starts[count] = size
        for sentence in range(count):
            total, known_total, unknown = 0, 0, 0
            for i in range(starts[sentence] + 1, starts[sentence + 1]):
                total += scores[i]
                known_total += 0 if ids[i] == OOV else scores[i]
                unknown += ids[i] == OOV
            totals[sentence], known[sentence], oov[sentence] = total, known_total, unknown
    return np.asarray(starts), np.asarray(totals), np.asarray(known), np.asarray(oov)
