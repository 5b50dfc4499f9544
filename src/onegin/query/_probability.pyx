"""One token's probability after a list of tokens, which a user's own search asks for very often."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from cpython.number cimport PyNumber_Power
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint32_t

from onegin.query._scoring cimport MAX_CONTEXT, Scorer
from onegin.query._utf8 cimport utf8_or_null
from onegin.text._lexicon cimport BOS, EOS, OOV, START, Lookup
from onegin.text._scan cimport Token, set_token
from onegin.text._speller cimport Speller

from onegin.query.hints import hint_at_smoothing


cdef enum:
    MAX_IDS = MAX_CONTEXT + 2  # what opens the history, the history, and the token
    DECLINED = -1


cdef bint read_token(text, Token* token) except -1:
    """Whether this is a valid str. If so, `token` points into it."""
    cdef Py_ssize_t size
    cdef const char* utf8 = utf8_or_null(text, &size)
    if utf8 == NULL:
        return False
    set_token(token, <const uint8_t*>utf8, size)
    return True


cdef class TokenScorer:
    """Answers `LanguageModel.prob` without the arrays that take most of the general path's time."""

    cdef Lookup lookup
    cdef Scorer scorer
    cdef Speller speller  # or None
    cdef Py_ssize_t context_length
    cdef bint has_short  # whether the model corrects short contexts, which the general path does
    cdef frozenset spellings  # the tokens that may stand for others
    cdef object single, following

    def __init__(
        self,
        encoder,
        Scorer scorer not None,
        Py_ssize_t context_length,
        Speller speller,
        *,
        bint has_short,
    ):
        self.has_short = has_short
        self.lookup, self.scorer, self.speller = encoder.vocab.lookup, scorer, speller
        # Even a unigram model needs the last token, since text can split otherwise after <s>.
        self.context_length = max(context_length, 1)
        self.spellings = frozenset(
            encoder.respeller.spellings | encoder.splitter.respeller.spellings
        )
        self.single, self.following = encoder.splitter.single, encoder.following

    def prob(self, text, context, bint bos):
        """None for what needs the general path, such as text of several tokens, or any error."""
        cdef uint32_t ids[MAX_IDS]
        cdef double scores[MAX_IDS]
        cdef uint8_t matched[MAX_IDS]
        cdef Token token
        if type(text) is not str or text in self.spellings:
            return None
        cdef Py_ssize_t last = self.write_history(context, bos, ids)
        if last == DECLINED:
            return None
        word = self.single(text)
        ids[last] = self.id_of(word, &token)
        if ids[last] == OOV:
            words = self.following(text, ids[last - 1] == BOS)
            if len(words) != 1:
                return None
            word = words[0]
            ids[last] = self.id_of(word, &token)
        if ids[last] == BOS:
            return None
        self.scorer.score(ids, last + 1, scores, matched)
        cdef double score = scores[last]
        if ids[last] == OOV and self.speller is not None:
            score += self.speller.score(token.text, token.size)
        if score == -INFINITY:
            hint_at_smoothing()
        # Python's own power, as on the general path. A C compiler's may round otherwise.
        return PyNumber_Power(10.0, score, None)

    cdef uint32_t id_of(self, str word, Token* token) except? 0:
        cdef Py_ssize_t size
        cdef uint32_t id
        cdef const char* utf8 = PyUnicode_AsUTF8AndSize(word, &size)
        set_token(token, <const uint8_t*>utf8, size)
        self.lookup.find(token, 1, &id)
        return id

    cdef Py_ssize_t write_history(self, context, bint bos, uint32_t* ids) except -2:
        """Write <s> or START, and the ids that the model looks back on. How many, or DECLINED."""
        cdef Token tokens[MAX_CONTEXT]
        cdef uint32_t found[MAX_CONTEXT]
        cdef Token token
        cdef Py_ssize_t i, used = 1
        if type(context) is not list and type(context) is not tuple:
            return DECLINED
        cdef tuple words = tuple(context)  # which no other thread can change
        cdef Py_ssize_t count = min(len(words), self.context_length)
        cdef Py_ssize_t skipped = len(words) - count
        if count > MAX_CONTEXT:
            return DECLINED
        for i in range(len(words)):
            if not read_token(words[i], &token) or not token.size or words[i] in self.spellings:
                return DECLINED
            if i >= skipped:
                tokens[i - skipped] = token
        self.lookup.find(tokens, count, found)
        ids[0] = <uint32_t>BOS if bos and count < self.context_length else START
        for i in range(count):
            if found[i] == EOS:
                return DECLINED
            if found[i] == BOS:
                ids[0], used = BOS, 1
            else:
                ids[used] = found[i]
                used += 1
        if self.has_short and ids[0] == START and count < self.context_length:
            return DECLINED
        return used
