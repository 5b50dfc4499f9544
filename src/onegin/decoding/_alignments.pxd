# The likeliest alignment of each hypothesis, which gives its words their frames.

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t

from onegin.decoding._hypotheses cimport BLANK, NONE, SEAM, resized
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
    """The words of an alignment, read back from its last run, `at`.

    Each is a pair: the space before it or "", and the fields of `Word`.
    """
    cdef Py_ssize_t run_end = log_probs.shape[0], start = 0, end = 0, frames = 0, frame
    cdef double log_prob = 0
    cdef Run run
    cdef bint is_label, is_break
    cdef list words = [], pieces = []
    while at != NONE:
        run = alignments.runs[at]
        is_label = run.label != BLANK and run.label != SEAM
        if is_label and wording.writes(run.label):
            if not pieces:
                end, frames, log_prob = run_end, 0, 0
            pieces.append(wording.written[run.label])
            for frame in range(run.start, run_end):
                log_prob += log_probs[frame, run.label]
            start, frames = run.start, frames + run_end - run.start
        at, run_end = run.previous, run.start
        is_break = is_label and wording.starts_word[run.label]
        if pieces and (is_break or run.label == SEAM or at == NONE):
            pieces.reverse()
            # Byte pieces add up to characters, or to U+FFFD where they make none.
            text = b"".join(pieces).decode(errors="replace")
            word = text, start, end, min(exp(log_prob / frames), 1.0)
            words.append((" " if is_break else "", word))
            pieces = []
    words.reverse()
    return words
