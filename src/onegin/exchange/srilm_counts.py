"""SRILM's count files: on each line an n-gram's words, a tab, and how often it occurred."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import numpy as np

from onegin.errors import InputError, warn
from onegin.estimate.counting import MAX_COUNT
from onegin.estimate.listed import Listed, from_listed
from onegin.estimate.merging import CountTrie
from onegin.exchange._srilm_counts import format_counts, parse_counts
from onegin.exchange.arpa_writer import ROWS, require_plain_tokens
from onegin.exchange.tokenizer_note import commented_tokenizer, tokenizer_comment
from onegin.system.arrays import U8, U32
from onegin.system.progress import stage
from onegin.system.threads import in_order, spans
from onegin.table.rows import rows_of
from onegin.text.block import Block, whole_sentences
from onegin.text.ids import BOS_ID, EOS_ID, MARKER_SPELLINGS, MAX_ORDER, UNK
from onegin.text.line_ends import count_lines
from onegin.text.numbering import Numbering
from onegin.text.read.count_rows import check_is_not_yearly
from onegin.text.read.sniff import check_is_not_arpa
from onegin.text.tokenize.tokenizer import Tokenizer, splitter_of

MAX_LINE_BYTES = 1 << 20
_IF_TEXT = "If this is text, count it with `onegin count` or `onegin.count`."
# A first line that gives the number of rows, or names the columns.
_HEADER = re.compile(rb"\A(?:\d+|[^\t\n]*\t(?:counts?|freq|frequency))[ \t]*(?=\n\s*\S)", re.I)


@dataclass
class CountList:
    """The rows of one file, or of several that were joined."""

    name: str
    words: Numbering = field(default_factory=Numbering)
    pieces: dict[int, list[Listed]] = field(default_factory=dict)  # for each order that it lists
    tokenizer: Tokenizer | None = None
    paths: tuple[str, ...] = ()

    def absorb(self, other: "CountList") -> None:
        moves = self.words.absorb(other.words.lexicon, np.zeros(other.words.lexicon.size, np.int64))
        for k, pieces in other.pieces.items():
            self.pieces.setdefault(k, []).extend(Listed(moves[rows], n) for rows, n in pieces)
        self.paths += other.paths
        other.pieces.clear()

    def trie(self, threads: int, allow_partial: bool) -> CountTrie:
        """Empties the list. Counts with rows missing are refused, unless `allow_partial`."""
        orders = []
        for k in range(1, max(self.pieces) + 1):
            none = Listed(np.zeros((0, k), np.uint32), np.zeros(0, np.uint32))
            columns = zip(none, *self.pieces.pop(k, ()), strict=True)
            orders.append(Listed(*map(np.concatenate, columns)))
        trie, flaw = from_listed(self.name, self.words, orders, threads)
        if flaw and not allow_partial:
            raise InputError(f"{self.name}: {flaw} To use the counts as they are, give --counts.")
        if flaw:
            warn(f"{self.name}: {flaw}")
        return trie


def write_srilm_counts(
    trie: CountTrie, tokenizer: Tokenizer | None, stream: BinaryIO, threads: int
) -> None:
    require_plain_tokens(trie.vocab, "SRILM's format")
    stream.write(tokenizer_comment(tokenizer))

    def lines(task: tuple[int, slice]) -> tuple[U8, int]:
        order, span = task
        rows, counts = rows_of(trie.levels, order, span), trie.levels[order - 1].count[span]
        return format_counts(trie.vocab.lexicon, rows, counts), len(rows)

    tasks = ((k, span) for k, size in enumerate(trie.sizes, 1) for span in spans(size, ROWS))
    with stage("Writing", sum(trie.sizes)) as advance:
        for text, count in in_order(lines, tasks, threads):
            stream.write(text.data)
            advance(count)


def read_srilm_counts(
    blocks: Iterable[Block], name: str, on_growth: Callable[[list[int]], object]
) -> CountList:
    """`on_growth` is told, by order, the most n-grams that the lines so far will make."""
    result = CountList(name)
    words, pieces = result.words, result.pieces
    sizes = np.zeros(MAX_ORDER + 1, np.int64)
    spaced, has_ends, has_tokens = 0, False, False
    blocks = whole_sentences(blocks, MAX_LINE_BYTES, unit="line of counts", advice=_IF_TEXT)
    for number, block in enumerate(_respelled(blocks)):
        if number == 0:
            check_is_not_yearly(block.text, name)
            result.tokenizer = commented_tokenizer(block.text, name)
            block = replace(block, text=_HEADER.sub(b"", block.text))
        ids, lengths, counts, without_tab = _parsed(block, words)
        spaced, has_ends = spaced + without_tab, has_ends or EOS_ID in ids
        has_tokens = has_tokens or bool((ids != BOS_ID).any())
        found, order_of = np.bincount(lengths, minlength=len(sizes)), lengths.repeat(lengths)
        for k in (np.flatnonzero(found[1:]) + 1).tolist():
            rows = ids[order_of == k].reshape(-1, k)
            pieces.setdefault(k, []).append(Listed(rows, counts[lengths == k]))
        sizes += found
        # An order that is not listed is made from the one above.
        listed = sizes[1 : max(pieces, default=0) + 1].tolist()
        on_growth([size or max(listed) for size in listed])
    if not has_tokens:
        raise InputError(f"{name}: holds no counts. Count the text again.")
    if spaced and not has_ends:
        raise InputError(
            f"{name}: it has no </s>, and no tabs before its numbers, so it could be counts or "
            f"text. If it is counts, put a tab before each. {_IF_TEXT}"
        )
    return result


def _respelled(blocks: Iterable[Block]) -> Iterator[Block]:
    """With each marker in its usual spelling. Beside <s> and </s>, <SOS> and <EOS> were words."""
    splitter, words = splitter_of(Tokenizer("ascii-whitespace")), set[str]()
    for block in blocks:
        for spelling, marker in MARKER_SPELLINGS.items():
            if marker != UNK and spelling not in words and marker.encode() in block.text:
                words.add(spelling)
        yield splitter.respeller_beside(words).block(block)


def _parsed(block: Block, words: Numbering) -> tuple[U32, U8, U32, int]:
    ids, lengths, counts, spaced = parse_counts(block.text, words.lexicon)
    if len(lengths) < count_lines(block.text):
        check_is_not_arpa(block.text, block.source)
        line = block.text.split(b"\n")[len(lengths)].decode()
        raise _error(block, len(lengths), _fault(line))
    # <s> may only be a line's first id, and </s> its last.
    ends = lengths.cumsum(dtype=np.int64)
    markers = np.flatnonzero((ids == BOS_ID) | (ids == EOS_ID))
    lines = ends.searchsorted(markers, side="right")
    proper = ends[lines] - np.where(ids[markers] == BOS_ID, lengths[lines], 1)
    if len(misplaced := lines[markers != proper]):
        raise _error(
            block,
            int(misplaced[0]),
            "this n-gram has <s> after its start or </s> before its end. Count each sentence "
            "by itself, with one <s> and one </s>.",
        )
    return ids, lengths, counts, spaced


def _error(block: Block, index: int, cause: str) -> InputError:
    return InputError(f"{block.source}, line {block.lines + index}: {cause}")


def _fault(line: str) -> str:
    *words, last = re.split(r"[ \t]+", line.strip(" \t"))
    if line.startswith("##") and "\t" not in line:
        return "this could be a comment or an n-gram. Remove it, or put a tab before its count."
    if words and re.fullmatch(r"[0-9]+(\.0)?", last):
        if len(words) > MAX_ORDER:
            return f"this line has {len(words):,} words, and the limit is {MAX_ORDER}. {_IF_TEXT}"
        return f"the count {last[:30]} is over the limit of {MAX_COUNT:,}. Count less text."
    if words and re.fullmatch(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", last, re.IGNORECASE):
        return (
            f"the count {last[:30]!r} is not a whole number in plain digits. Fractional counts, "
            "as from -float-counts, cannot be used: round them."
        )
    return f"expected an n-gram and then its count, not {line[:60]!r}. {_IF_TEXT}"
