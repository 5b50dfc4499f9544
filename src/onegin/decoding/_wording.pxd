cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from onegin.decoding._prefixes cimport Hotwords, Match, PrefixTrie
from onegin.query._scoring cimport Link, Scorer
from onegin.text._lexicon cimport Lookup
from onegin.text._speller cimport Speller


cdef enum:
    WORD_BYTES = 64  # how much of an unfinished word is kept, to spell it or look it up


cdef struct Text:  # what a hypothesis has written
    uint64_t key  # a hash of all of it
    uint64_t finished_key  # and of its finished words
    uint64_t future  # a hash of what can still matter: the model's state and the unfinished word
    double lm  # log10, of the finished words
    double ahead  # log10, a guess at the unfinished word
    double boost  # from the hotwords that are complete
    int32_t words  # with the unfinished one
    int32_t length  # of the model's state, whose links are kept beside this
    int32_t node  # of the unfinished word in the trie, or NOWHERE
    Match hot
    int32_t size  # of the unfinished word
    bint ends_unspaced
    uint8_t word[WORD_BYTES]


@cython.final
cdef class Wording:
    cdef tuple written
    cdef const uint8_t[::1] written_bytes, folded_bytes
    cdef const Py_ssize_t[::1] written_starts, folded_starts
    cdef const uint8_t[::1] starts_word, begins_unspaced, ends_unspaced, begins_with_mark
    cdef uint8_t[::1] divides_before  # for each of `folded_bytes`: a word ends inside its label
    cdef PrefixTrie trie
    cdef const uint32_t[::1] ids
    cdef const double[::1] best
    cdef bint closed, words_span_seams, bos, eos
    cdef Scorer scorer
    cdef Speller speller
    cdef Lookup lookup
    cdef int room
    cdef double unknown
    cdef bint scores_words  # or else there is no model, or one that scores each label
    cdef const uint32_t[::1] pieces
    cdef const Py_ssize_t[::1] piece_starts

    cdef void begin(self, Text* text, Link* state, Hotwords hotwords) noexcept nogil
    cdef int write(
        self, Text* text, Link* state, int column, bint divides, Hotwords hotwords
    ) except -1 nogil
    cdef int divide(self, Text* text, Link* state, Hotwords hotwords) except -1 nogil
    cdef int end_word(self, Text* text, Link* state, Hotwords hotwords) except -1 nogil
    cdef void score_label(self, Text* text, Link* state, int column) noexcept nogil
    cdef void end_sentence(self, Text* text, Link* state) noexcept nogil
    cdef void advance(self, Text* text, Link* state, uint32_t word) noexcept nogil
    cdef double spelling(self, const Text* text) except? 1 nogil

    cdef inline bint writes(self, int column) noexcept nogil:
        return self.written_starts[column] < self.written_starts[column + 1]

    cdef inline bint makes_seam(self, const Text* text, int column) noexcept nogil:
        """Whether a word may end between the text and this label, though no break is written."""
        if not (text.ends_unspaced or self.begins_unspaced[column]):
            return False
        return text.size > 0 and not (self.starts_word[column] or self.begins_with_mark[column])
