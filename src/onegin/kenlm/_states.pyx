"""Scoring by KenLM's rules: a word at a time from a state, and markers as words like any other."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject_RichCompare
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport INFINITY, pow
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from onegin.system._intrinsics cimport scramble
from onegin.query._scoring cimport LOG_ZERO, MAX_CONTEXT, Link, Scorer, Step
from onegin.text._lexicon cimport BATCH, BOS, EOS, OOV, START, UNK, Lookup
from onegin.text._scan cimport Cursor, Scanner, Token, cursor_over, set_token

import numpy as np

from onegin.errors import InputError, InputTypeError


cdef enum:
    INLINE_LINKS = 5  # Decoders keep many states, and few use an order above 6.
    SHORT_IDS = 1024  # what fits on the stack

cdef Scanner scanner = Scanner("ascii-whitespace")


@cython.freelist(64)
cdef class State:
    """The words so far that can still change a score. Equal states score every word alike."""

    cdef int length
    cdef Link* links
    cdef Link inline_links[INLINE_LINKS]

    def __cinit__(self):
        self.links = self.inline_links

    def __dealloc__(self):
        if self.links != self.inline_links:
            PyMem_Free(self.links)

    def __richcmp__(self, other, int op):
        if not isinstance(other, State):
            return NotImplemented
        cdef State that = other
        cdef int64_t i, difference = self.length - that.length
        for i in range(0 if difference else self.length):
            difference = <int64_t>self.links[i].word - that.links[i].word
            if difference:
                break
        return PyObject_RichCompare(difference, 0, op)

    def __hash__(self):
        cdef uint64_t bits = self.length
        cdef int i
        for i in range(self.length):
            bits = scramble(bits << 1 ^ self.links[i].word)
        return <Py_hash_t>(bits >> 1)

    def __copy__(self):
        cdef State copy = State.__new__(State)
        store(copy, self.links, self.length)
        return copy

    def __deepcopy__(self, memo=None):
        # KenLM's takes no argument, so its users call it by name.
        return self.__copy__()

    def __reduce__(self):
        return State, (), (<char*>self.links)[:self.length * sizeof(Link)]

    def __setstate__(self, bytes stored not None):
        cdef Link links[MAX_CONTEXT]
        cdef size_t size = len(stored)
        if size % sizeof(Link) or size > sizeof(links):
            raise InputError("this is not a pickled State.")
        memcpy(links, <char*>stored, size)
        store(self, links, <int>(size // sizeof(Link)))


cdef inline int store(State state, const Link* links, int length) except -1:
    cdef Link* larger
    cdef int i
    if length > INLINE_LINKS and state.links == state.inline_links:
        larger = <Link*>PyMem_Malloc(MAX_CONTEXT * sizeof(Link))
        if larger == NULL:
            raise MemoryError
        state.links = larger
    for i in range(length):
        state.links[i] = links[i]
    state.length = length
    return 0


@cython.auto_pickle(True)
cdef class FullScoreReturn:
    """A word's log10 probability, the length of the n-gram that gave it, and whether it is OOV."""

    cdef readonly double log_prob
    cdef readonly int ngram_length
    cdef readonly bint oov

    def __init__(self, double log_prob, int ngram_length, bint oov):
        self.log_prob, self.ngram_length, self.oov = log_prob, ngram_length, oov

    def __repr__(self):
        return f"FullScoreReturn({self.log_prob!r}, {self.ngram_length}, {self.oov})"


cdef inline const char* utf8(text, Py_ssize_t* size) except NULL:
    if isinstance(text, str):
        return PyUnicode_AsUTF8AndSize(text, size)
    if not isinstance(text, bytes):
        raise InputTypeError(f"expected str or bytes, not {type(text).__name__}.")
    size[0] = len(<bytes>text)
    return <bytes>text


cdef inline bint is_unknown(uint32_t id) noexcept nogil:
    return id == OOV or id == UNK


cdef inline double finite(double score) noexcept nogil:
    """Decoders subtract scores, which minus infinity would make NaN."""
    return LOG_ZERO if score == -INFINITY else score


cdef struct Scores:  # for each token, as in Backend.score_block
    uint32_t* ids
    double* scores
    uint8_t* matched


cdef class Stepper:
    """The compiled part of Model."""

    cdef Lookup lookup
    cdef Scorer scorer
    cdef int room  # the most links that a state has

    def __cinit__(self):
        # Until `_bind`, every look-up raises an error, and so nothing is scored.
        self.lookup, self.scorer = Lookup(), Scorer()

    def _bind(self, Lookup lookup not None, Scorer scorer not None, int order):
        if not 1 <= order <= MAX_CONTEXT + 1:
            raise ValueError(f"a model cannot have {order} orders")
        self.lookup, self.scorer, self.room = lookup, scorer, order - 1

    def __contains__(self, word):
        return not is_unknown(id_of(self, word))

    def BeginSentenceWrite(self, State state not None):
        """Make `state` the one that follows <s>."""
        state.length = 0
        advance(self, state, BOS, state)

    def NullContextWrite(self, State state not None):
        """Make `state` the one with no context."""
        state.length = 0

    def BaseScore(self, State in_state not None, word, State out_state not None):
        """The log10 probability of `word` after `in_state`. The new state goes to `out_state`."""
        return advance(self, in_state, id_of(self, word), out_state).score

    def BaseFullScore(self, State in_state not None, word, State out_state not None):
        """As `BaseScore`, but gives a `FullScoreReturn`."""
        cdef uint32_t id = id_of(self, word)
        cdef Step step = advance(self, in_state, id, out_state)
        cdef FullScoreReturn result = FullScoreReturn.__new__(FullScoreReturn)
        result.log_prob, result.ngram_length, result.oov = step.score, step.matched, is_unknown(id)
        return result

    def score(self, sentence, bint bos=True, bint eos=True):
        """The log10 probability of a sentence, after <s> if `bos` and with </s> if `eos`."""
        return score_sentence(self, sentence, bos, eos, total)

    def perplexity(self, sentence):
        """The perplexity of a sentence's words and its </s>."""
        return score_sentence(self, sentence, True, True, perplexity)

    def full_scores(self, sentence, bint bos=True, bint eos=True):
        """Yield each word's log10 probability, its n-gram's length, and whether it is OOV."""
        yield from score_sentence(self, sentence, bos, eos, listed)


def score_lines(Stepper model not None, bytes text not None, bint markers):
    """The ids, scores and n-gram lengths of whole lines, each of which opens with START.

    OOV is given as <unk>.
    """
    cdef Py_ssize_t i, count, start = 0
    cdef uint32_t first = BOS if markers else START
    cdef uint32_t[::1] ids = np.empty(2 * len(text) + 2, np.uint32)
    count = write_ids(model, text, len(text), &ids[0], True, markers) - 1
    cdef double[::1] scores = np.empty(count + 1)
    cdef uint8_t[::1] matched = np.empty(count + 1, np.uint8)
    result = np.asarray(ids[:count]).copy()
    cdef uint32_t[::1] shown = result
    with nogil:
        for i in range(count):
            shown[i] = UNK if ids[i] == OOV else ids[i]
            ids[i] = first if ids[i] == START else ids[i]
        model.scorer.score(&ids[0], count, &scores[0], &matched[0])
        for i in range(1, count + 1):
            if i == count or shown[i] == START:
                rescore(model, Scores(&ids[start], &scores[start], &matched[start]), i - start)
                start = i
    return result, np.asarray(scores[:count]), np.asarray(matched[:count])


cdef inline uint32_t id_of(Stepper model, word) except? 1:
    cdef Token token
    cdef uint32_t id
    cdef Py_ssize_t size
    cdef const char* text = utf8(word, &size)
    set_token(&token, <const uint8_t*>text, size)
    model.lookup.find(&token, 1, &id)
    return id


cdef inline Step advance(Stepper model, State before, uint32_t id, State after) except *:
    cdef Link links[MAX_CONTEXT + 1]  # The two states may be one.
    cdef Step step = model.scorer.step(
        before.links, min(before.length, model.room), id, links, model.room
    )
    store(after, links, step.length)
    step.score = finite(step.score)
    return step


cdef Py_ssize_t write_ids(
    Stepper model, const char* text, Py_ssize_t size, uint32_t* out, bint by_line, bint eos
) except -1:
    """START and the text's ids. If `by_line`, a line feed gives </s> (if `eos`) and START."""
    cdef Token tokens[BATCH]
    cdef uint32_t ids[BATCH]
    cdef Cursor cursor = cursor_over(<const uint8_t*>text, size)
    cdef Py_ssize_t i, count, used = 1
    out[0] = START
    while cursor.at < cursor.end:
        count = scanner.scan(&cursor, tokens, BATCH)
        model.lookup.find(tokens, count, ids)
        for i in range(count):
            if tokens[i].text != NULL:
                out[used] = ids[i]
                used += 1
            elif by_line:
                out[used] = EOS
                out[used + eos] = START
                used += 1 + eos
    return used


cdef void rescore(Stepper model, Scores sentence, Py_ssize_t count) noexcept nogil:
    """Make scores finite, and take them again if <s> is a word: a block starts afresh there."""
    cdef Link links[2][MAX_CONTEXT + 1]
    cdef Step step = Step(0, 0, 0)
    cdef Py_ssize_t i
    cdef bint found = False
    for i in range(1, count):
        found |= sentence.ids[i] == BOS
        sentence.scores[i] = finite(sentence.scores[i])
    if not found:
        return
    for i in range(sentence.ids[0] == START, count):
        step = model.scorer.step(
            links[i & 1], step.length, sentence.ids[i], links[~i & 1], model.room
        )
        if i:
            sentence.scores[i], sentence.matched[i] = finite(step.score), <uint8_t>step.matched


ctypedef object (*Summary)(Scores sentence, Py_ssize_t count)


cdef score_sentence(Stepper model, sentence, bint bos, bint eos, Summary summary):
    cdef uint32_t ids[SHORT_IDS]
    cdef double scores[SHORT_IDS]
    cdef uint8_t matched[SHORT_IDS]
    cdef Scores out = Scores(&ids[0], &scores[0], &matched[0])
    cdef Py_ssize_t count, size
    cdef const char* text = utf8(sentence, &size)
    cdef Py_ssize_t most = size // 2 + 3
    cdef void* heap = NULL
    if most > SHORT_IDS:
        heap = PyMem_Malloc(most * (sizeof(double) + sizeof(uint32_t) + 1))
        if heap == NULL:
            raise MemoryError
        out.scores = <double*>heap
        out.ids = <uint32_t*>(out.scores + most)
        out.matched = <uint8_t*>(out.ids + most)
    try:
        count = write_ids(model, text, size, out.ids, False, False)
        out.ids[0], out.ids[count] = BOS if bos else START, EOS
        count += eos
        model.scorer.score(out.ids, count, out.scores, out.matched)
        rescore(model, out, count)
        return summary(out, count)
    finally:
        PyMem_Free(heap)


cdef total(Scores sentence, Py_ssize_t count):
    cdef double result = 0
    cdef Py_ssize_t i
    for i in range(1, count):
        result += sentence.scores[i]
    return result


cdef perplexity(Scores sentence, Py_ssize_t count):
    return pow(10, -<double>total(sentence, count) / (count - 1))


cdef listed(Scores sentence, Py_ssize_t count):
    cdef Py_ssize_t i
    return [
        (sentence.scores[i], sentence.matched[i], is_unknown(sentence.ids[i]))
        for i in range(1, count)
    ]
