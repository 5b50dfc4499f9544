from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef enum:
    MAX_CONTEXT = 63  # one less than the highest order

cpdef enum:
    LOG_ZERO = -99  # ARPA's stand-in for the log10 of zero


# A state is an array of links, newest token first. Link i stands for the last i + 1 tokens.
cdef struct Link:
    uint32_t word  # Only the words decide whether two states are equal.
    # What a scorer wants to remember of that suffix, to spare the next step a look-up:
    float backoff
    uint64_t place


cdef struct Step:
    double score  # log10
    int matched  # the length of the n-gram that gave it
    int length  # of the new state


cdef class Scorer:
    # A model that looks back a fixed distance sets these two, and overrides `score_window`.
    # Any other overrides `score`.
    cdef int order
    cdef int window  # the most tokens that `score_window` takes, which is more than `order`

    # As Backend.score_ids.
    cdef void score(
        self, const uint32_t* ids, Py_ssize_t size, double* scores, uint8_t* matched
    ) noexcept nogil

    # Score `ids[skip:size]`. The first `skip` ids are only context.
    cdef void score_window(
        self, const uint32_t* ids, int size, int skip, double* scores, uint8_t* matched
    ) noexcept nogil

    # Score one token after `state[:length]`, and write the state that follows to `out`.
    #
    # - `room` is the model's order less one. `length` is at most that, and `out`, which never
    #   overlaps `state`, has that many links and one to spare.
    # - `word` may be OOV, which is <unk>. <s> and </s> are words like any other, so the state that
    #   begins a sentence is the one that follows <s> from the empty state.
    # - Decoders merge hypotheses whose states are equal, so keep the state short: end it at the
    #   longest suffix that the model has with a continuation, or with a backoff other than 0.
    # - The state may be another model's. Clamp whatever is used as an index.
    cdef Step step(
        self, const Link* state, int length, uint32_t word, Link* out, int room
    ) noexcept nogil
