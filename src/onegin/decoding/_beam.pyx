"""CTC prefix beam search (Hannun and others, 2014).

A hypothesis is a text and the label of the last frame. It sums all the alignments that give both.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from onegin.decoding._alignments cimport Alignments, Run, add_run, aligned_words
from onegin.decoding._frames cimport Option, list_options
from onegin.decoding._hypotheses cimport (
    BLANK, NONE, SEAM, Beam, Hypothesis, log_add, outlook, ranked, resize_beam, resized, total
)
from onegin.decoding._prefixes cimport Hotwords
from onegin.decoding._wording cimport Text, Wording
from onegin.query._scoring cimport Link
from onegin.system._intrinsics cimport scramble


cdef enum:
    FEW_LABELS = 32  # So many may be tried in a frame, however narrow the beam.
    FRAMES_BETWEEN_SIGNALS = 512


@cython.final
cdef class BeamSearch:
    """The search through one utterance."""

    cdef Wording wording
    cdef Hotwords hotwords
    cdef const float[:, ::1] log_probs
    cdef double lm_weight, beta, margin, label_margin
    cdef Py_ssize_t width, alike, stride

    cdef Beam beam, grown  # before and after the current frame
    cdef double best  # the highest score in `grown`
    cdef int32_t* buckets
    cdef Py_ssize_t bucket_count
    cdef double* scores  # twice as many as `grown` has room for
    cdef uint64_t* outlooks  # of the hypotheses in `grown`
    cdef Option* options
    cdef Alignments alignments

    def __init__(self, wording, hotwords, log_probs, *, alpha, beta, limits):
        self.wording, self.hotwords, self.log_probs = wording, hotwords, log_probs
        self.lm_weight, self.beta, self.stride = alpha * log(10), beta, self.wording.room
        self.width, self.alike = limits.width, limits.alike
        self.margin, self.label_margin = limits.margin, limits.label_margin
        self.options = <Option*>resized(NULL, (self.log_probs.shape[1] + 1) * sizeof(Option))
        self.reserve(64)

    def __dealloc__(self):
        free(self.beam.items)
        free(self.beam.states)
        free(self.grown.items)
        free(self.grown.states)
        free(self.buckets)
        free(self.scores)
        free(self.outlooks)
        free(self.options)
        free(self.alignments.runs)

    def run(self, top):
        """The best texts as the fields of `Transcript`, with those of `Word` for each word."""
        cdef Hypothesis* first = self.beam.items
        cdef Hypothesis* last
        cdef Py_ssize_t frame, i
        cdef int count
        cdef bint all_blank = True
        with nogil:
            memset(first, 0, sizeof(Hypothesis))
            self.wording.begin(&first.text, self.beam.states, self.hotwords)
            first.label, first.run, self.beam.size = BLANK, NONE, 1
            for frame in range(self.log_probs.shape[0]):
                count = list_options(
                    self.wording, &self.log_probs[frame, 0], self.label_margin, self.options
                )
                if all_blank and count == 1 and self.options[0].label == BLANK:
                    for i in range(self.beam.size):  # Nothing is written, and no rank changes.
                        self.beam.items[i].acoustic += self.options[0].log_prob
                else:
                    self.grow(count)
                    self.prune(frame)
                    all_blank = count == 1 and self.options[0].label == BLANK
                if frame % FRAMES_BETWEEN_SIGNALS == FRAMES_BETWEEN_SIGNALS - 1:
                    with gil:
                        PyErr_CheckSignals()
            self.finish()

        found = {}
        for _, i in sorted([(-total(self.grown.items + i), i) for i in range(self.grown.size)]):
            last = self.grown.items + i
            spaced = aligned_words(&self.alignments, last.run, self.wording, self.log_probs)
            if last.text.size:  # `finish` left out an unfinished word.
                spaced.pop()
            text = "".join([space + word[0] for space, word in spaced]).removeprefix(" ")
            words = [word for _, word in spaced]
            found.setdefault(text, (text, total(last), last.acoustic, last.text.lm, words))
            if len(found) == top:
                break
        return list(found.values())

    cdef int grow(self, int count) except -1 nogil:
        """Extend each hypothesis by each option."""
        cdef const Hypothesis* old
        cdef bint at_seam
        cdef Option option
        cdef Py_ssize_t i, at, tried
        self.clear_grown(self.beam.size * min(count, 4))
        for at in range(count):
            option, tried = self.options[at], 0
            for i in range(self.beam.size):
                old = self.beam.items + i
                if total(old) + option.log_prob < self.best - self.margin:
                    continue
                tried += 1
                at_seam = (
                    option.label != BLANK
                    and option.label != old.label
                    and self.wording.makes_seam(&old.text, option.label)
                )
                self.extend(i, option, at_seam)
                if at_seam and self.wording.words_span_seams:
                    self.extend(i, option, False)
            # An unsure frame of a large alphabet has more likely labels than the beam has places.
            if tried == 0 or (at >= max(self.width, <Py_ssize_t>FEW_LABELS) and self.grown.size):
                break
        return 0

    cdef inline int extend(self, Py_ssize_t source, Option option, bint divides) except -1 nogil:
        cdef Hypothesis* new = self.copied(source)
        new.acoustic += option.log_prob
        new.is_new_run, new.label, new.divides = new.label != option.label, option.label, divides
        if new.is_new_run and option.label != BLANK:
            if not self.wording.write(
                &new.text, self.new_state(), option.label, divides, self.hotwords
            ):
                return 0
            new.language = self.weighed(&new.text) + self.hotwords.credit[new.text.hot.node]
        if total(new) >= self.best - self.margin:
            self.add(new)
        return 0

    cdef int finish(self) except -1 nogil:
        """End each hypothesis's last word and its sentence, and leave each text once in `grown`."""
        cdef Hypothesis* new
        cdef Py_ssize_t i
        cdef int attempt
        self.clear_grown(self.beam.size)
        for attempt in range(2):
            for i in range(self.beam.size):
                new = self.copied(i)
                if not self.wording.end_word(&new.text, self.new_state(), self.hotwords):
                    if attempt == 0:
                        continue
                    # All were cut off in the middle of a word of the lexicon, which is left out.
                    new.text.words -= 1
                    new.text.key, new.text.ahead = new.text.finished_key, 0
                self.wording.end_sentence(&new.text, self.new_state())
                new.label, new.language = BLANK, self.weighed(&new.text)
                self.add(new)
            if self.grown.size:
                break
        return 0

    cdef inline double weighed(self, const Text* text) noexcept nogil:
        return self.lm_weight * (text.lm + text.ahead) + self.beta * text.words + text.boost

    cdef inline Link* new_state(self) noexcept nogil:
        return self.grown.states + self.grown.size * self.stride

    cdef inline Hypothesis* copied(self, Py_ssize_t source) except NULL nogil:
        """A copy just past the end of `grown`, where `add` may keep it."""
        if self.grown.size == self.grown.room:
            self.reserve(2 * self.grown.room)
        self.move(&self.beam, source, &self.grown, self.grown.size)
        return self.grown.items + self.grown.size

    cdef inline void move(
        self, const Beam* source, Py_ssize_t old, Beam* target, Py_ssize_t new
    ) noexcept nogil:
        cdef int i
        target.items[new] = source.items[old]
        for i in range(source.items[old].text.length):
            target.states[new * self.stride + i] = source.states[old * self.stride + i]

    cdef inline void add(self, Hypothesis* new) noexcept nogil:
        """Keep the copy, or add its probability to that of the same hypothesis."""
        cdef int32_t* bucket = self.bucket(new.text.key + new.label)
        cdef int32_t known = bucket[0]
        cdef Hypothesis* same
        while known != NONE:
            same = self.grown.items + known
            if same.text.key == new.text.key and same.label == new.label:
                if new.acoustic > same.lead:
                    same.lead, same.run = new.acoustic, new.run
                    same.is_new_run, same.divides = new.is_new_run, new.divides
                same.acoustic = log_add(same.acoustic, new.acoustic)
                self.best = max(self.best, total(same))
                return
            known = same.collision
        new.lead, new.collision, bucket[0] = new.acoustic, bucket[0], self.grown.size
        self.grown.size += 1
        self.best = max(self.best, total(new))

    cdef int prune(self, Py_ssize_t frame) except -1 nogil:
        """Move the best of `grown` to `beam`."""
        cdef Py_ssize_t i, count = self.recombine(), ties = self.width
        cdef double* survivors = self.scores + self.grown.room
        cdef double least = self.best - self.margin
        cdef Hypothesis* kept
        if count > self.width:
            least = ranked(survivors, count, self.width - 1)
            for i in range(count):
                ties -= survivors[i] > least
        self.beam.size = 0
        for i in range(self.grown.size):
            if self.scores[i] < least or (self.scores[i] == least and ties == 0):
                continue
            ties -= self.scores[i] == least
            self.move(&self.grown, i, &self.beam, self.beam.size)
            kept = self.beam.items + self.beam.size
            self.beam.size += 1
            if kept.divides:
                kept.run = add_run(&self.alignments, Run(kept.run, SEAM, frame))
            if kept.is_new_run:
                kept.run = add_run(&self.alignments, Run(kept.run, kept.label, frame))
        return 0

    cdef Py_ssize_t recombine(self) noexcept nogil:
        """Of hypotheses that any further frames would treat alike, only the best few can win.

        `scores` gets each one's score, or minus infinity if it is dropped. Its second half gets
        those of the survivors, and their number is returned.
        """
        cdef Hypothesis* items = self.grown.items
        cdef uint64_t* outlooks = self.outlooks
        cdef int32_t* bucket
        cdef int32_t other
        cdef Py_ssize_t i, better, count = 0
        memset(self.buckets, 0xFF, self.bucket_count * sizeof(int32_t))
        for i in range(self.grown.size):
            self.scores[i] = total(items + i)
            if self.scores[i] >= self.best - self.margin:
                outlooks[i] = outlook(items + i)
                bucket = self.bucket(outlooks[i])
                items[i].collision, bucket[0] = bucket[0], i
        for i in range(self.grown.size):
            if self.scores[i] < self.best - self.margin:
                continue
            better = 0
            other = self.bucket(outlooks[i])[0] if self.grown.size > self.alike else NONE
            while other != NONE and better < self.alike:
                if outlooks[other] == outlooks[i]:
                    better += total(items + other) > total(items + i) or (
                        total(items + other) == total(items + i) and other > i
                    )
                other = items[other].collision
            if better == self.alike:
                self.scores[i] = -INFINITY
            else:
                self.scores[self.grown.room + count] = self.scores[i]
                count += 1
        return count

    cdef inline int32_t* bucket(self, uint64_t key) noexcept nogil:
        return self.buckets + (scramble(key) >> 32 & (self.bucket_count - 1))

    cdef int clear_grown(self, Py_ssize_t expected) except -1 nogil:
        self.grown.size, self.best, self.bucket_count = 0, -INFINITY, 16
        while self.bucket_count < 2 * expected:
            self.bucket_count *= 2
        if self.bucket_count > self.grown.room:
            self.reserve(self.bucket_count)
        memset(self.buckets, 0xFF, self.bucket_count * sizeof(int32_t))
        return 0

    cdef int reserve(self, Py_ssize_t room) except -1 nogil:
        resize_beam(&self.beam, room, self.stride)
        resize_beam(&self.grown, room, self.stride)
        self.buckets = <int32_t*>resized(self.buckets, room * sizeof(int32_t))
        self.scores = <double*>resized(self.scores, 2 * room * sizeof(double))
        self.outlooks = <uint64_t*>resized(self.outlooks, room * sizeof(uint64_t))
        return 0
