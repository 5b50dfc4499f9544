"""Tokens to ids and back, through a hash table that can be mapped from a file."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from onegin.system._intrinsics cimport prefetch, scramble
from onegin.text._scan cimport INLINE_BYTES, Cursor, Scanner, Token, cursor_over, set_token
from onegin.text._speller cimport Speller

import numpy as np

from onegin.errors import InputError


cdef enum:
    MAX_PROBES = 1024  # far beyond any real run of full slots; a damaged table cannot hang us

cdef uint64_t MAX_BYTES = 0xFFFFFFFFULL
cdef uint64_t MAX_WORDS = 1ULL << 30
cdef uint32_t INNER_START = 0xFFFFFFFDU  # no word's id, so that `encode` can find these again


cdef inline int spell_unknown(
    Speller speller, const Token* tokens, const uint32_t* ids, Py_ssize_t count, Spelled* spelled
) except -1 nogil:
    cdef double score
    cdef Py_ssize_t i
    for i in range(count):
        if ids[i] == OOV and tokens[i].text != NULL:
            score = speller.score(tokens[i].text, tokens[i].size)
            spelled.total += score
            if spelled.each != NULL:
                spelled.each[spelled.count] = score
                spelled.count += 1
    return 0


cdef class Lookup:
    """Whatever gives tokens their ids."""

    cdef int find(self, const Token* tokens, Py_ssize_t count, uint32_t* ids) except -1 nogil:
        """Give each token its id, or OOV. Entries that end a sentence are passed over."""
        with gil:
            raise NotImplementedError

    cdef Py_ssize_t write_ids(
        self, Scanner scanner, Cursor* cursor, Framing* framing, uint32_t* out,
        Speller speller, Spelled* spelled,
    ) except -1 nogil:
        """Write the text's ids, with markers. `out` has room for two for each byte, and two.

        Unless `speller` is None, each unknown word is spelled too.
        """
        cdef Token tokens[BATCH]
        cdef uint32_t ids[BATCH]
        cdef Py_ssize_t i, count, used = 0
        while cursor.at < cursor.end:
            count = scanner.scan(cursor, tokens, BATCH)
            self.find(tokens, count, ids)
            if speller is not None:
                spell_unknown(speller, tokens, ids, count, spelled)
            for i in range(count):
                if tokens[i].text == NULL:
                    used += end_sentence(framing, out + used)
                    continue
                # The usual case, in mid-sentence. Unsigned, the last test rules out <s> and </s>.
                if framing.opened and not framing.saw_break and ids[i] - BOS > 1U:
                    out[used] = ids[i]
                    used += 1
                    continue
                if not scanner.parts_sentences:
                    framing.stray_markers += framing.saw_eos + (ids[i] == BOS and framing.opened)
                framing.saw_eos = ids[i] == EOS
                if ids[i] == BOS or ids[i] == EOS:
                    framing.saw_bos |= ids[i] == BOS
                    framing.saw_break = True
                    continue
                if not framing.opened:
                    out[used] = BOS if framing.saw_bos else framing.first
                    used += 1
                elif scanner.parts_sentences:
                    out[used], out[used + 1] = EOS, framing.inner_start
                    used += 2
                    framing.inner_starts += 1
                framing.opened, framing.saw_break = True, False
                out[used] = ids[i]
                used += 1
        return used

    def encode(
        self, Scanner scanner not None, bytes text not None, *,
        bint bos, bint eos, bint keep_empty, bint continued, Speller speller=None,
    ):
        """A block's ids; where a sentence starts in mid-line; how many markers were dropped;
        and, given a `speller`, the log10 probability of spelling each unknown word.
        """
        cdef Cursor cursor = cursor_over(text, len(text))
        cdef Framing framing = framing_for(bos, eos, keep_empty)
        cdef Py_ssize_t used
        # One allocation, which glibc keeps for the next block. Two of half the size would go back
        # to the system each time, and every block would then fault its pages in again.
        both = np.empty((2, len(text) + 1))
        room, spelling = both[0].view(np.uint32), both[1]
        cdef uint32_t* out = <uint32_t*>address(room)
        cdef Spelled spelled = Spelled(0, <double*>address(spelling), 0)
        cursor.at_start = not continued
        framing.opened = continued
        framing.inner_start = INNER_START
        with nogil:
            used = self.write_ids(scanner, &cursor, &framing, out, speller, &spelled)
        ids, inner_starts = room[:used].copy(), np.empty(0, np.int64)
        if framing.inner_starts:
            inner_starts = np.flatnonzero(ids == INNER_START)
            ids[inner_starts] = BOS
        return ids, inner_starts, framing.stray_markers, spelling[:spelled.count].copy()

    def id_of(self, bytes word not None):
        cdef Token token
        cdef uint32_t id
        set_token(&token, word, len(word))
        self.find(&token, 1, &id)
        return id

    def ids_of(self, Lexicon other not None):
        """The id here of each of another lexicon's words."""
        cdef Token tokens[BATCH]
        cdef const uint8_t* text
        cdef Py_ssize_t i, size, count, done = 0
        ids = np.empty(other.size, np.uint32)
        cdef uint32_t* out = <uint32_t*>address(ids)
        with nogil:
            while done < other.size:
                count = min(<Py_ssize_t>BATCH, other.size - done)
                for i in range(count):
                    text = bytes_of(other, done + i, &size)
                    set_token(&tokens[i], text, size)
                self.find(tokens, count, out + done)
                done += count
        return ids


cdef inline uint64_t home(const Token* token, uint64_t slot_count) noexcept nogil:
    """The first slot to probe. Multiplying scales the hash to the table with no division."""
    return (scramble(token.key + token.tail * 0x9E3779B97F4A7C15ULL) >> 32) * slot_count >> 32


cdef inline Slot* probe(Lexicon lexicon, const Token* token, uint64_t at) noexcept nogil:
    """The token's slot, or the free one where it belongs; NULL in a damaged table."""
    cdef Slot* slot
    cdef const uint8_t* text
    cdef Py_ssize_t size
    cdef int _probe
    for _probe in range(MAX_PROBES):
        slot = lexicon.table + at
        if slot.key == token.key and slot.tail == token.tail:
            if token.size <= INLINE_BYTES:
                return slot
            text = bytes_of(lexicon, slot.id, &size)
            if size == token.size and memcmp(text, token.text, size) == 0:
                return slot
        if slot.id == OOV:
            return slot
        at = at + 1 if at + 1 < lexicon.slot_count else 0
    return NULL


cdef class Lexicon(Lookup):
    """A fixed list of words.

    Word i is `text[offsets[i]:offsets[i + 1]]`. `slots` holds two uint64 for each slot of a
    linearly probed table, filled in id order so that the commonest words are never displaced.
    """

    def __init__(self, text, offsets, slots=None):
        self.size = len(offsets) - 1
        if slots is None:
            slots = _hashed(text, offsets, self.size, self.size * 3 // 2 + 8)
        self.bind(text, offsets, slots)

    cdef int bind(self, text, offsets, slots) except -1:
        self.text, self.offsets, self.slots = text, offsets, slots
        self.bytes_ = <uint8_t*>address(text)
        self.starts = <uint32_t*>address(offsets)
        self.table = <Slot*>address(slots)
        self.byte_count = len(text)
        self.slot_count = len(slots) // 2
        return 0

    cdef int make_room(self, const Token* tokens, Py_ssize_t count) except -1 nogil:
        return 0

    cdef uint32_t add(self, const Token* token, Slot* slot) except? 0 nogil:
        return OOV

    cdef int find(self, const Token* tokens, Py_ssize_t count, uint32_t* ids) except -1 nogil:
        cdef Slot* slot
        cdef int slow[BATCH]
        cdef Py_ssize_t i, j, slow_count = 0
        self.make_room(tokens, count)
        cdef const Slot* table = self.table
        cdef uint64_t slot_count = self.slot_count, size = self.size
        for i in range(count):
            ids[i] = <uint32_t>home(&tokens[i], slot_count)
            prefetch(table + ids[i])
        # Nearly every token is short and in its home slot. Settle those without a branch, and
        # list the others in `slow`.
        for i in range(count):
            slot = <Slot*>table + ids[i]
            slow[slow_count] = <int>i
            ids[i] = slot.id
            slow_count += (tokens[i].text != NULL) & (
                (slot.key != tokens[i].key)
                | (slot.tail != tokens[i].tail)
                | (tokens[i].size > INLINE_BYTES)
                | (slot.id >= size)
            )
        for j in range(slow_count):
            i = slow[j]
            slot = probe(self, &tokens[i], home(&tokens[i], slot_count))
            if slot != NULL and slot.id < self.size:
                ids[i] = slot.id
            else:
                ids[i] = self.add(&tokens[i], slot)
        return 0

    def words(self, const uint32_t[::1] ids not None):
        cdef const uint8_t* text
        cdef Py_ssize_t i, size
        words = []
        for i in range(ids.shape[0]):
            text = bytes_of(self, ids[i], &size)
            words.append((<const char*>text)[:size].decode("utf-8", "replace"))
        return words

    def gather(self, const uint32_t[::1] ids not None):
        """The `text` and `offsets` of a lexicon of these words."""
        cdef const uint8_t* word
        cdef Py_ssize_t i, size
        cdef uint64_t total = 0
        offsets = np.zeros(ids.shape[0] + 1, np.uint32)
        cdef uint32_t[::1] ends = offsets[1:]
        for i in range(ids.shape[0]):
            bytes_of(self, ids[i], &size)
            total += size
            ends[i] = <uint32_t>total
        text = np.empty(total, np.uint8)
        cdef uint8_t* out = <uint8_t*>address(text)
        for i in range(ids.shape[0]):
            word = bytes_of(self, ids[i], &size)
            memcpy(out, word, size)
            out += size
        return text, offsets

    def starting_with(self, bytes prefix not None):
        """A mask over the ids."""
        cdef const uint8_t* text
        cdef const char* wanted = prefix
        cdef Py_ssize_t i, size, length = len(prefix)
        mask = np.empty(self.size, np.uint8)
        cdef uint8_t[::1] out = mask
        for i in range(self.size):
            text = bytes_of(self, i, &size)
            out[i] = size >= length and memcmp(text, wanted, length) == 0
        return mask.view(bool)


cdef _hashed(text, offsets, Py_ssize_t size, uint64_t slot_count):
    """The slots for the first `size` words, which must all differ."""
    cdef Lexicon lexicon = Lexicon.__new__(Lexicon)
    cdef Token tokens[BATCH]
    cdef const uint8_t* word
    cdef Slot* slot
    cdef Py_ssize_t i, length, count, done = 0
    lexicon.size = size
    lexicon.bind(text, offsets, np.full(2 * slot_count, ~np.uint64(0)))
    with nogil:
        while done < size:
            count = min(<Py_ssize_t>BATCH, size - done)
            for i in range(count):
                word = bytes_of(lexicon, done + i, &length)
                set_token(&tokens[i], word, length)
                prefetch(lexicon.table + home(&tokens[i], slot_count))
            for i in range(count):
                slot = probe(lexicon, &tokens[i], home(&tokens[i], slot_count))
                fill(slot, &tokens[i], done + i)
            done += count
    return lexicon.slots


cdef inline int fill(Slot* slot, const Token* token, Py_ssize_t id) except -1 nogil:
    if slot == NULL:
        with gil:
            raise InputError(f"over {MAX_PROBES} different tokens share one hash value.")
    slot.key = token.key
    slot.tail = token.tail
    slot.id = <uint32_t>id
    return 0


cdef class GrowingLexicon(Lexicon):
    """Gives each new word the next id. For one thread at a time."""

    def __init__(self):
        self.bind(np.empty(0, np.uint8), np.zeros(1, np.uint32), np.empty(0, np.uint64))
        for marker in (b"<unk>", b"<s>", b"</s>"):
            self.id_of(marker)

    cdef int make_room(self, const Token* tokens, Py_ssize_t count) except -1 nogil:
        cdef uint64_t words = self.size + count, needed = self.starts[self.size]
        cdef Py_ssize_t i
        for i in range(count):
            needed += tokens[i].size if tokens[i].text != NULL else 0
        if 2 * words <= self.slot_count and needed <= self.byte_count:
            return 0
        with gil:
            if needed > MAX_BYTES or words > MAX_WORDS:
                raise InputError(
                    f"the text has over {MAX_WORDS:,} different tokens, or they take over 4 GB. "
                    "Use a subword tokenizer."
                )
            text, offsets, slots = self.text, self.offsets, self.slots
            if needed > self.byte_count:
                text = np.pad(text, (0, min(2 * needed, MAX_BYTES) - self.byte_count))
            if 2 * words > self.slot_count:
                offsets = np.pad(offsets, (0, 2 * words + 1 - len(offsets)))
                slots = _hashed(text, offsets, self.size, 4 * words)
            self.bind(text, offsets, slots)
        return 0

    cdef uint32_t add(self, const Token* token, Slot* slot) except? 0 nogil:
        cdef uint32_t id = <uint32_t>self.size
        fill(slot, token, id)
        memcpy(self.bytes_ + self.starts[id], token.text, token.size)
        self.starts[id + 1] = self.starts[id] + <uint32_t>token.size
        self.size += 1
        return id
