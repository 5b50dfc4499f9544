# Which labels are worth trying in a frame.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport qsort

from onegin.decoding._hypotheses cimport BLANK, log_add
from onegin.decoding._wording cimport Wording


cdef enum:
    LEAST_LOG_PROB = -10000  # keeps sums finite where a lexicon forces an impossible label


cdef struct Option:
    double log_prob
    int32_t label


cdef inline int likeliest_first(const void* left, const void* right) noexcept nogil:
    cdef const Option* one = <const Option*>left
    cdef const Option* other = <const Option*>right
    if one.log_prob == other.log_prob:
        return one.label - other.label
    return 1 if one.log_prob < other.log_prob else -1


cdef inline int list_options(
    Wording wording, const float* row, double margin, Option* options
) noexcept nogil:
    """Put the labels within `margin` of the best in `options`, likeliest first, and count them."""
    cdef float highest = -INFINITY
    cdef double blank = -INFINITY, log_prob
    cdef int column, columns = wording.starts_word.shape[0], count = 0
    for column in range(columns):
        highest = max(highest, row[column])
    for column in range(columns):
        if row[column] < highest - margin:
            continue
        log_prob = max(row[column], <double>LEAST_LOG_PROB)
        if wording.starts_word[column] or wording.writes(column):
            options[count] = Option(log_prob, column)
            count += 1
        else:
            blank = log_prob if blank == -INFINITY else log_add(blank, log_prob)
    if blank > -INFINITY:
        options[count] = Option(blank, BLANK)
        count += 1
    if count > 1:
        qsort(options, count, sizeof(Option), likeliest_first)
    return count
