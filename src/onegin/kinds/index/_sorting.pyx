"""The loops of sorting suffixes by induction, and what an index derives from the sorted rows.

The terms are those of Nong, Zhang and Chan (2009). A suffix is of type S if it is smaller than the
one that starts a token later, and of type L if larger. The last is L, since the empty suffix sorts
first. An S that follows an L is a leftmost S (LMS), and its substring runs to the next LMS. A
token's bucket is the rows whose suffixes begin with it: first the Ls, then the Ss.
"""

from libc.stdint cimport uint8_t, uint32_t

from onegin.system._intrinsics cimport prefetch
from onegin.kinds.index._search cimport DEPTH, STRIDE
from onegin.text._lexicon cimport BOS

import numpy as np


cdef enum:
    AHEAD = 32  # rows, for prefetching


def lms_positions(const uint32_t[::1] ids not None):
    """Where the LMS suffixes start, in the text's order."""
    cdef Py_ssize_t at, size = ids.shape[0], first = size // 2 + 1  # No two are neighbours.
    cdef uint32_t[::1] found = np.empty(first, np.uint32)
    cdef bint is_s = False, follows_s
    with nogil:
        for at in range(size - 1, 0, -1):
            # Written every time, and kept only if it is an LMS. A branch would mispredict.
            follows_s = (ids[at - 1] < ids[at]) | ((ids[at - 1] == ids[at]) & is_s)
            found[first - 1] = <uint32_t>at
            first -= is_s & (not follows_s)
            is_s = follows_s
    return np.asarray(found)[first:]


def induce(
    const uint32_t[::1] ids not None,
    const uint32_t[::1] buckets not None,
    uint32_t[::1] lms not None,
):
    """Every suffix, in the order that follows from that of `lms`, which is then put in that order.

    If `lms` is sorted, so is the result. If not, `lms` still ends up sorted by its substrings.
    """
    cdef Py_ssize_t i, row, at, size = ids.shape[0], left = lms.shape[0]
    cdef uint32_t token, before
    # A row that is still empty reads as suffix 0. Nothing precedes that, so both are passed over.
    cdef uint32_t[::1] rows = np.zeros(size, np.uint32)
    cdef uint32_t[::1] edges = np.array(buckets)  # of each bucket's filled part
    cdef uint32_t* heads = &edges[0]
    cdef uint32_t* tails = heads + 1
    with nogil:
        for i in range(left - 1, -1, -1):
            prefetch(&ids[lms[max(i - AHEAD, 0)]])
            token = ids[lms[i]]
            tails[token] -= 1
            rows[tails[token]] = lms[i]

        # Going down the rows, each suffix puts the L before it at the head of that one's bucket.
        edges[:] = buckets
        rows[heads[ids[size - 1]]] = <uint32_t>(size - 1)
        heads[ids[size - 1]] += 1
        for row in range(size):
            prefetch(&ids[rows[min(row + AHEAD, size - 1)]])
            at = rows[row]
            if at and ids[at - 1] >= ids[at]:
                before = ids[at - 1]
                rows[heads[before]] = <uint32_t>(at - 1)
                heads[before] += 1

        # Going up, each puts the S before it at the tail. A row in a filled tail is itself an S.
        edges[:] = buckets
        for row in range(size - 1, -1, -1):
            prefetch(&ids[rows[max(row - AHEAD, 0)]])
            at = rows[row]
            if not at:
                continue
            token, before = ids[at], ids[at - 1]
            if before < token or (before == token and row >= tails[token]):
                tails[before] -= 1
                rows[tails[before]] = <uint32_t>(at - 1)
            elif row >= tails[token]:
                left -= 1
                lms[left] = <uint32_t>at
    return np.asarray(rows)


def name_substrings(
    const uint32_t[::1] ids not None,
    const uint32_t[::1] lms not None,
    const uint32_t[::1] by_substring not None,
):
    """A shorter text, with the rank of each LMS substring for a token; and that text's buckets."""
    cdef Py_ssize_t i, at, shared, above = 0, names = 0, count = lms.shape[0]
    cdef uint32_t length, length_above = 0
    # At half of each LMS position: its substring's length, and later its name. The last substring
    # runs off the text and equals no other, so it keeps a length of 0.
    cdef uint32_t[::1] notes = np.zeros(ids.shape[0] // 2 + 1, np.uint32)
    cdef uint32_t[::1] buckets = np.empty(count + 1, np.uint32)
    cdef uint32_t[::1] text = np.empty(count, np.uint32)
    with nogil:
        for i in range(count - 1):
            notes[lms[i] >> 1] = lms[i + 1] - lms[i] + 1
        for i in range(count):
            at = by_substring[min(i + AHEAD, count - 1)]
            prefetch(&ids[at])
            prefetch(&notes[at >> 1])
            at = by_substring[i]
            length, shared = notes[at >> 1], 0
            if length == length_above:
                while shared < length and ids[at + shared] == ids[above + shared]:
                    shared += 1
            if not length or shared < length:
                buckets[names] = <uint32_t>i
                names += 1
            notes[at >> 1] = <uint32_t>(names - 1)
            above, length_above = at, length
        buckets[names] = <uint32_t>count
        for i in range(count):
            text[i] = notes[lms[i] >> 1]
    return np.asarray(text), np.asarray(buckets)[: names + 1]


def lcp_array(const uint32_t[::1] ids not None, const uint32_t[::1] positions not None):
    """Two longest common prefixes (LCP) for each row, of up to DEPTH tokens and in four bits each.

    The low one is with the row above: longer n-grams are new at this row. The high one says the
    same of them together with the token before. It is the LCP of the suffix that starts one token
    earlier, less one. With so low a cap, comparing directly takes linear time.
    """
    cdef Py_ssize_t row, here, above, most, shared, size = ids.shape[0]
    cdef uint8_t[::1] lcp = np.zeros(size, np.uint8)
    cdef uint8_t[::1] preceded = np.zeros(size + 1, np.uint8)  # the high ones, in the text's order
    with nogil:
        for row in range(1, size):
            here = positions[min(row + AHEAD, size - 1)]
            prefetch(&ids[here])
            prefetch(&preceded[here])
            here, above = positions[row], positions[row - 1]
            most, shared = min(DEPTH + 1, size - max(here, above)), 0
            while shared < most and ids[here + shared] == ids[above + shared]:
                shared += 1
            lcp[row] = <uint8_t>min(shared, DEPTH)
            # Nothing precedes <s>, so Kneser-Ney counts every n-gram that begins with it.
            if shared and here + 1 < size and ids[here + 1] != BOS:
                preceded[here + 1] = <uint8_t>(shared - 1)
        for row in range(size):
            lcp[row] |= preceded[positions[row]] << 4
    return np.asarray(lcp)


def checkpoints_of(const uint8_t[::1] lcp not None):
    """The TypeCounts, for each length of n-gram, of the rows before each multiple of STRIDE."""
    cdef Py_ssize_t block, row, blocks = lcp.shape[0] // STRIDE
    cdef uint32_t[:, :, ::1] histograms = np.zeros((blocks + 1, DEPTH + 1, 2), np.uint32)
    with nogil:
        for block in range(blocks):
            for row in range(block * STRIDE, (block + 1) * STRIDE):
                histograms[block + 1, lcp[row] & 15, 0] += 1
                histograms[block + 1, lcp[row] >> 4, 1] += 1
    return np.asarray(histograms)[:, :DEPTH].cumsum(1, np.uint32).cumsum(0, np.uint32).ravel()
