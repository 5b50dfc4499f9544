"""How labels add up to words, and what the language model makes of them."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from onegin.decoding._prefixes cimport NOWHERE, ROOT, SPACE
from onegin.query._scoring cimport LOG_ZERO, MAX_CONTEXT, Step
from onegin.system._intrinsics cimport scramble
from onegin.text._lexicon cimport BOS, EOS, OOV
from onegin.text._scan cimport Token, set_token

import numpy as np

from onegin.decoding import unspaced

# What was said must be written somehow, so a word that the model rules out gets this log10
# probability.
cdef double RULED_OUT = -10
# A rough log10 probability for a letter, where nothing better is known: past WORD_BYTES, and in
# the unfinished words of a model that cannot list its own.
cdef double LETTER = -1
cdef uint64_t SEAM_KEY = 1ULL << 32  # unlike any byte or id


cdef inline uint64_t hashed(uint64_t key, uint64_t item) noexcept nogil:
    key = scramble(key + item + 1)
    return key ^ key >> 29


cdef bytes utf8(str text):
    return text.encode(errors="surrogateescape")


cdef tuple end_to_end(texts):
    encoded = [utf8(text) for text in texts]
    return b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.intp)


cdef flags(test, texts):
    return np.array([test(text) for text in texts], np.uint8)


@cython.final
cdef class Wording:
    """Each column is `written` in a transcript, and `folded` to the case of the words in `trie`.

    For each node, `ids` has the model's id (UNK if it lacks the word, OOV if the node is no whole
    word), and `best` the highest unigram score of a word that begins so. If `closed`, only the
    trie's words may be written. A word ends at every seam (see unspaced.py), unless
    `words_span_seams`, when the search tries both ending it and going on.
    """

    def __init__(self, written, *, folded, starts_word, trie, ids, best, closed, words_span_seams):
        self.written = tuple([utf8(text) for text in written])
        self.written_bytes, self.written_starts = end_to_end(written)
        self.folded_bytes, self.folded_starts = end_to_end(folded)
        self.starts_word = np.array(starts_word, np.uint8)
        self.trie, self.ids, self.best, self.closed = trie, ids, best, closed
        self.begins_unspaced = flags(unspaced.begins_unspaced, written)
        self.ends_unspaced = flags(unspaced.ends_unspaced, written)
        self.begins_with_mark = flags(unspaced.begins_with_mark, written)
        self.words_span_seams = words_span_seams
        self.divides_before = divides_before = np.zeros(len(self.folded_bytes), np.uint8)
        if not words_span_seams:
            for start, text in zip(self.folded_starts, folded):
                for seam in unspaced.seams(text):
                    divides_before[start + len(utf8(text[:seam]))] = True

    def use_model(self, backend):
        self.scorer, self.room = backend.scorer, backend.context_length
        self.bos, self.eos = backend.markers.bos, backend.markers.eos

    def score_words(self, *, speller, lookup, unknown):
        """`lookup` finds the words that the trie lacks, if any. `unknown` is <unk>'s unigram."""
        self.speller, self.lookup, self.unknown = speller, lookup, unknown
        self.scores_words = True

    def score_labels(self, pieces):
        """`pieces` has three lists of ids for each column, as `label_tokens` makes them."""
        self.pieces = np.array([token for tokens in pieces for token in tokens], np.uint32)
        self.piece_starts = np.cumsum([0, *map(len, pieces)], dtype=np.intp)

    cdef void begin(self, Text* text, Link* state, Hotwords hotwords) noexcept nogil:
        memset(text, 0, sizeof(Text))
        hotwords.read_break(&text.hot)
        if self.bos:
            self.advance(text, state, BOS)
            text.lm = 0

    cdef int write(
        self, Text* text, Link* state, int column, bint divides, Hotwords hotwords
    ) except -1 nogil:
        """Add a label to the text, and say whether the lexicon allows that.

        If it `divides`, the word before it ends at their seam.
        """
        cdef Py_ssize_t at
        cdef uint8_t byte
        cdef int characters = 0
        if self.starts_word[column] and not self.end_word(text, state, hotwords):
            return False
        if not self.writes(column):
            return True
        if self.scorer is not None and not self.scores_words:
            self.score_label(text, state, column)
        if divides and not self.divide(text, state, hotwords):
            return False
        if text.size == 0:
            text.words += 1
        for at in range(self.written_starts[column], self.written_starts[column + 1]):
            text.key = hashed(text.key, self.written_bytes[at])
        for at in range(self.folded_starts[column], self.folded_starts[column + 1]):
            if self.divides_before[at] and not self.divide(text, state, hotwords):
                return False
            byte = self.folded_bytes[at]
            if text.node != NOWHERE:
                text.node = self.trie.child(text.node, byte)
            if text.size < WORD_BYTES:
                text.word[text.size] = byte
            text.size += 1
            characters += byte & 0xC0 != 0x80  # UTF-8 marks the bytes that continue one.
            text.boost += hotwords.read(&text.hot, byte)
            if self.scores_words:
                text.future = hashed(text.future, byte)
        text.ends_unspaced = self.ends_unspaced[column]

        if text.node != NOWHERE:
            text.ahead = self.best[text.node]
        elif self.closed:
            return False
        elif self.lookup is not None:  # Any word may yet turn out to be known.
            text.ahead += LETTER * characters
        elif self.scores_words:
            text.ahead = self.unknown + self.spelling(text)
        return True

    cdef int divide(self, Text* text, Link* state, Hotwords hotwords) except -1 nogil:
        """`end_word` at a seam, where the text gets no space."""
        cdef uint64_t undivided = text.key
        if not self.end_word(text, state, hotwords):
            return False
        # To a model or a lexicon, each division of a text into words is another hypothesis.
        if self.closed or self.scorer is not None:
            text.key = hashed(undivided, SEAM_KEY)
        else:
            text.key = undivided
        return True

    cdef int end_word(self, Text* text, Link* state, Hotwords hotwords) except -1 nogil:
        """Score the unfinished word, if there is one, and say whether the lexicon allows it."""
        cdef Token token
        if text.size == 0:
            return True
        cdef uint32_t word = OOV if text.node == NOWHERE else self.ids[text.node]
        if word == OOV and self.closed:
            return False
        if self.scores_words:
            if word == OOV and self.lookup is not None and text.size <= WORD_BYTES:
                set_token(&token, text.word, text.size)
                self.lookup.find(&token, 1, &word)
            if word == OOV or word <= EOS:
                word = OOV
                text.lm += self.spelling(text)
            self.advance(text, state, word)
        text.key = text.finished_key = hashed(text.key, SPACE)
        text.boost += hotwords.read_break(&text.hot)
        text.node, text.size, text.ahead, text.ends_unspaced = ROOT, 0, 0, False
        return True

    cdef void score_label(self, Text* text, Link* state, int column) noexcept nogil:
        cdef Py_ssize_t at, which = 3 * column + (2 if text.size else 1 if text.words else 0)
        for at in range(self.piece_starts[which], self.piece_starts[which + 1]):
            self.advance(text, state, self.pieces[at])
            # Other pieces for the same text have another score, so they must not be merged.
            text.key = hashed(text.key, self.pieces[at])

    cdef void end_sentence(self, Text* text, Link* state) noexcept nogil:
        if self.eos:
            self.advance(text, state, EOS)

    cdef void advance(self, Text* text, Link* state, uint32_t word) noexcept nogil:
        cdef Link after[MAX_CONTEXT + 1]
        cdef Step step = self.scorer.step(state, text.length, word, after, self.room)
        cdef int i
        text.lm += step.score if LOG_ZERO < step.score < INFINITY else RULED_OUT
        text.length, text.future = step.length, 0
        for i in range(step.length):
            state[i] = after[i]
            text.future = hashed(text.future, <uint64_t>after[i].word + 256)  # unlike any byte

    cdef double spelling(self, const Text* text) except? 1 nogil:
        cdef int kept = min(text.size, <int>WORD_BYTES)
        return self.speller.score(text.word, kept) + LETTER * (text.size - kept)


def possible(scores):
    """Log10 probabilities as the search takes them."""
    return np.where((LOG_ZERO < scores) & (scores < INFINITY), scores, RULED_OUT)
