"""What an author wrote, in the units to imitate: sentences of prose, or else lines and records."""

import dataclasses
import re
from collections.abc import Iterable
from io import IOBase
from itertools import groupby
from typing import Any

from onegin.text.block import Block
from onegin.text.read import whatsapp
from onegin.text.read.corpus import FILES, AnyCorpus, FileCorpus, as_files
from onegin.text.read.documents import sentences_in
from onegin.text.read.files import size_on_disk
from onegin.text.read.formats import open_records
from onegin.text.read.prose import DASHES, UNSPACED
from onegin.text.read.wrapping import SAMPLE_BYTES, is_wrapped_prose
from onegin.text.tokenize.tokenizer import Adjustment, Tokenizer

_LINE_END = re.compile(r"\r\n?|\n")
# A line of verse or a message is seldom this long. Bytes count a Chinese character as three.
_PARAGRAPH_BYTES = 200
_GUTENBERG = re.compile(r"\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG")
# A book's _italics_, which may span sentences. The marks stand outside words and addresses.
_ITALICS = re.compile(r"_(?<![\w@/]_)([\"'“‘(]?[^\W_][^_]{0,2000})(?<!\s)_(?!\w)")
# With no sentence to lead to, the dash of "He left.--" would look as if the rest were cut off.
_FINAL_DASH = re.compile(rf"([.!?][\"'’”»)]?)[{DASHES}]+$", re.MULTILINE)
_SAMPLE = 2000  # sentences


def authors_sentences(corpus: AnyCorpus) -> list[Any]:
    """Strings are read as the lines of a file are. Records and lists of tokens stay as they are."""
    if isinstance(corpus, FileCorpus):
        if corpus.field is not None:
            return list(corpus)
        split = corpus.options.split
        return [each for path in corpus.files for each in _units(_file_lines(corpus, path), split)]
    if isinstance(corpus.items, IOBase):
        return _units(_lines(corpus.blocks()))
    sentences: list[Any] = []
    for are_strings, items in groupby(corpus.items, lambda item: isinstance(item, str)):
        if are_strings:
            # Lines may come with their ends, as from `readlines`.
            lines = [line for text in items for line in _LINE_END.split(text.rstrip("\r\n"))]
            sentences += _units(_lines(dataclasses.replace(corpus, items=lines).blocks()))
        else:
            for item in items:
                is_file = isinstance(item, FILES)
                sentences += authors_sentences(as_files(item)) if is_file else [item]
    return sentences


def _file_lines(corpus: FileCorpus, path: str) -> list[str]:
    """As they were written. Joined into sentences, a chat's lines would hide their stamps."""
    if size_on_disk(path) and (chat := whatsapp.zipped_chat(path)):
        return chat
    with open_records(path, dataclasses.replace(corpus.options, split="lines")) as records:
        return _lines(records.blocks())


def _lines(blocks: Iterable[Block]) -> list[str]:
    return b"".join(block.text for block in blocks).decode().split("\n")


def _units(lines: list[str], split: str | None = None) -> list[str]:
    if whatsapp.is_chat(lines):
        # Blank lines keep one message from running into the next.
        typed = "\n\n".join(whatsapp.typed_lines(lines))
        return _split(typed, split)
    body = _without_licence(lines)
    text = "\n".join(body)
    if split is None and is_wrapped_prose(text[:SAMPLE_BYTES]):
        split = "sentences"
    elif split is None and _are_paragraphs(body):
        text, split = "\n\n".join(body), "sentences"
    units = _split(text, split)
    # In a chat or a list, an underscore may be part of a name.
    is_book = split == "sentences" or len(body) < len(lines)
    return _without_book_marks(units) if is_book and units else units


def _split(text: str, split: str | None) -> list[str]:
    if split == "sentences":
        return sentences_in(text)
    lines = [line for line in text.split("\n") if line.strip()]
    return [" ".join(lines)] if split == "documents" and lines else lines


def authors_tokenizer(sentences: list[Any], chosen: Tokenizer | None) -> Tokenizer:
    """The one that was `chosen`. If that names no kind, the kind is the one that suits the text."""
    if chosen is not None and not isinstance(chosen, Adjustment):
        return chosen
    given = chosen or Tokenizer()
    kind = "chars" if _needs_characters(sentences) else "whitespace"
    return Tokenizer(
        kind, lowercase=given.lowercase, punctuation=given.punctuation, normalize=given.normalize
    )


def _needs_characters(sentences: list[Any]) -> bool:
    """Whether spaces part too little: in a list of names, or a script such as Chinese."""
    sample = [each for each in sentences[:: len(sentences) // _SAMPLE + 1] if isinstance(each, str)]
    text = "".join(sample)
    # Two words can never make a new sentence. Words are counted, and not lines, because most of
    # a chat's lines may be "ok" and "haha".
    lengths = [len(sentence.split()) for sentence in sample]
    in_names = sum(length for length in lengths if length <= 2)
    return in_names > 0.5 * sum(lengths) or len(UNSPACED.findall(text)) > 0.3 * len(text)


def _without_licence(lines: list[str]) -> list[str]:
    """Project Gutenberg marks where each book starts and ends. Several may have been joined."""
    books: list[str] = []
    start: int | None = 0
    for number, line in enumerate(lines):
        if not (mark := _GUTENBERG.search(line)):
            continue
        if mark[1] == "START":
            start = number + 1
        elif start is not None:
            books += lines[start:number]
            start = None
    return books if start is None else books + lines[start:]


def _without_book_marks(sentences: list[str]) -> list[str]:
    upright = _ITALICS.sub(r"\1", "\n".join(sentences))
    return _FINAL_DASH.sub(r"\1", upright).split("\n")


def _are_paragraphs(lines: list[str]) -> bool:
    sizes = [len(line.encode()) for line in lines]
    return sum(size for size in sizes if size > _PARAGRAPH_BYTES) > 0.5 * sum(sizes)
