# The likeliest alignment of each hypothesis, which gives its words their frames.

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t

from onegin.decoding._hypotheses cimport BLANK, NONE, resized
from onegin.decoding._wording cimport Wording


cdef struct Run:  # frames in a row with one label
    int64_t previous
    int32_t label, start


cdef struct Alignments:  # a tree, since hypotheses share their earlier runs
    Run* runs
    Py_ssize_t size, room


cdef inline int64_t add_run(Alignments* alignments, Run run) except -1 nogil:
    """Store the run, and give its number."""
    if alignments.size == alignments.room:
        alignments.room = 2 * alignments.room + 1024
        alignments.runs = <Run*>resized(alignments.runs, alignments.room * sizeof(Run))
    alignments.runs[alignments.size] = run
    alignments.size += 1
    return alignments.size - 1


cdef inline list aligned_words(
    const Alignments* alignments, int64_t at, Wording wording, const float[:, ::1] log_probs
):
    """The fields of `Word` for each word of an alignment, read back from its last run, `at`."""
    cdef Py_ssize_t run_end = log_probs.shape[0], start = 0, end = 0, frames = 0, frame
    cdef double log_prob = 0
    cdef Run run
    cdef list words = [], pieces = []
    while at != NONE:
        run = alignments.runs[at]
        if run.label != BLANK and wording.writes(run.label):
            if not pieces:
                end, frames, log_prob = run_end, 0, 0
            pieces.append(wording.written[run.label])
            for frame in range(run.start, run_end):
                log_prob += log_probs[frame, run.label]
            start, frames = run.start, frames + run_end - run.start
        at, run_end = run.previous, run.start
        is_break = run.label != BLANK and wording.starts_word[run.label]
        if pieces and (is_break or at == NONE):
            pieces.reverse()
            words.append(("".join(pieces), start, end, min(exp(log_prob / frames), 1.0)))
            pieces = []
    words.reverse()
    return words
