"""The unit in which text is streamed: some sentences, and where they came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from onegin.errors import InputError
from onegin.system.arrays import I64

# Bytes that UTF-8 never uses, so that a ready-made token may hold any character.
TOKEN_END = b"\xff"
SENTENCE_END = b"\xfe"
# The longest sentence that is scored, which takes many times its size, and that is only held.
SCORED_BYTES = 16 << 20
HELD_BYTES = 256 << 20
# Below this, handing a block to a thread costs more than the work on it.
_GATHERED_BYTES = 64 << 10
_BREAK_IT = "Break it into lines or, if it is prose, use --split sentences."


@dataclass(frozen=True, slots=True)
class Block:
    """About a megabyte of sentences from one source. Blank sentences are included."""

    text: bytes
    """Valid UTF-8 with a line feed after each sentence; or, if `tokenized`, see `pack_tokens`."""
    source: str = ""
    """The file as the user named it, "standard input", or "" for a Python iterable."""
    lines: int | I64 = 1
    """The line that each sentence starts on; an int gives the first, and the rest follow it."""
    documents: Sequence[int] = ()
    """The sentences, by rising index in this block, that open a new document."""
    tokenized: bool = False
    continued: bool = False
    """The first sentence began in the block before."""
    unfinished: bool = False
    """The last sentence goes on in the next block, and has no line feed here."""
    has_records: bool = False
    """Its documents are whole records, each of which gets one score."""


def whole_sentences(
    blocks: Iterable[Block],
    limit: int = SCORED_BYTES,
    *,
    unit: str = "sentence",
    advice: str = _BREAK_IT,
) -> Iterator[Block]:
    """The blocks, with the pieces of a long sentence joined. One over `limit` bytes is refused."""
    pieces: list[Block] = []
    size = 0
    for block in blocks:
        pieces.append(block)
        size += len(block.text)
        if block.unfinished and size <= limit:
            continue
        if len(pieces) > 1:
            text = b"".join(piece.text for piece in pieces)
            block = replace(pieces[0], text=text, unfinished=False)
        pieces, size = [], 0
        _check_lengths(block, limit, unit, advice)
        yield block


def _check_lengths(block: Block, limit: int, unit: str, advice: str) -> None:
    end = SENTENCE_END if block.tokenized else b"\n"
    start = 0
    while len(block.text) - start > limit:
        if (last := block.text.rfind(end, start, start + limit + 1)) < 0:
            index = block.text.count(end, 0, start)
            line = block.lines + index if isinstance(block.lines, int) else block.lines[index]
            place = f"{block.source}, line {line}" if block.source else f"sentence {line}"
            raise InputError(
                f"{place}: this is over the limit of {limit >> 20} MB for one {unit}. {advice}"
            )
        start = last + 1


def gathered(blocks: Iterable[Block]) -> Iterator[Block]:
    """Small blocks of whole lines joined, for work that needs no sentence's place or document."""
    texts: list[bytes] = []
    size = 0
    for block in blocks:
        is_plain = not (block.tokenized or block.continued or block.unfinished)
        if texts and (not is_plain or size + len(block.text) > _GATHERED_BYTES):
            yield Block(b"".join(texts))
            texts, size = [], 0
        if is_plain and len(block.text) < _GATHERED_BYTES:
            texts.append(block.text)
            size += len(block.text)
        else:
            yield block
    if texts:
        yield Block(b"".join(texts))


def sentences_of(block: Block) -> Sequence[str | list[str]]:
    """A block of whole sentences as strings, or as lists if its tokens are ready-made."""
    if not block.tokenized:
        return block.text.decode().split("\n")[:-1]
    sentences = block.text.split(SENTENCE_END)[:-1]
    return [[token.decode() for token in each.split(TOKEN_END) if token] for each in sentences]


def pack_tokens(sentences: Iterable[Iterable[str]]) -> bytes:
    """Ready-made tokens as a block's text: TOKEN_END between them, SENTENCE_END after each list."""
    return b"".join(TOKEN_END.join(map(str.encode, tokens)) + SENTENCE_END for tokens in sentences)
