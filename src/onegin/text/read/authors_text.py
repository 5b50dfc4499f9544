"""What an author wrote, in the units to imitate: sentences of prose, or else lines and records."""

import dataclasses
import re
from typing import Any

from onegin.text.read.corpus import FILES, AnyCorpus, FileCorpus, as_files
from onegin.text.read.documents import sentences_in
from onegin.text.read.files import source_name
from onegin.text.read.prose import DASHES, UNSPACED
from onegin.text.tokenize.tokenizer import Adjustment, Tokenizer

# A line of verse or a message is seldom this long. Bytes count a Chinese character as three.
_PARAGRAPH_BYTES = 200
_GUTENBERG = re.compile(r"\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG")
# "31/12/23, 9:56 PM - " from Android, and "[31.12.23, 21:56:01] " from an iPhone.
_WHATSAPP_STAMP = re.compile(
    r"\u200e?\[?\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?[:.]\d\d[^\]-]{0,10}(?:\]| -) "
)
# In place of an attachment, Android writes "<Media omitted>" and an iPhone a note after U+200E.
_WHATSAPP_NOTE = re.compile(r"<[^<>]*>$|\u200e")
# Both add "<This message was edited>", in the phone's language, to what was typed.
_WHATSAPP_EDITED = re.compile(r" \u200e?<[^\W\d][^<>]*>$")
# A book's _italics_, which may span sentences. The marks stand outside words and addresses.
_ITALICS = re.compile(r"_(?<![\w@/]_)([\"'“‘(]?[^\W_][^_]{0,2000})(?<!\s)_(?!\w)")
# With no sentence to lead to, the dash of "He left.--" would look as if the rest were cut off.
_FINAL_DASH = re.compile(rf"([.!?][\"'’”»)]?)[{DASHES}]+$", re.MULTILINE)
_SAMPLE = 2000  # sentences


def authors_sentences(corpus: AnyCorpus) -> list[Any]:
    """Files are tidied. Sentences that are already strings or lists of tokens stay as they are."""
    sentences: list[Any] = []
    if isinstance(corpus, FileCorpus):
        for path in corpus.files:
            sentences += _file_sentences(dataclasses.replace(corpus, files=(path,)))
    else:
        for item in corpus.items:
            sentences += authors_sentences(as_files(item)) if isinstance(item, FILES) else [item]
    return sentences


def _file_sentences(file: FileCorpus) -> list[Any]:
    lines = list(file)
    if file.field is not None:
        return lines
    if file.split is None and _is_whatsapp(lines):
        return _whatsapp_messages(lines)
    body = _without_licence(lines)
    if file.split is None and _are_paragraphs(body):
        return _without_book_marks([each for line in body for each in sentences_in(line)])
    # In a chat or a list, an underscore may be part of a name.
    is_wrapped = source_name(file.files[0]) in file.wrapped
    is_book = is_wrapped or file.split == "sentences" or len(body) < len(lines)
    return _without_book_marks(body) if is_book and body else body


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
    lone_words = sum(len(sentence.split()) == 1 for sentence in sample)
    return lone_words > 0.7 * len(sample) or len(UNSPACED.findall(text)) > 0.3 * len(text)


def _is_whatsapp(lines: list[str]) -> bool:
    """A message may take several lines, so only some have a stamp and a sender."""
    sample = lines[:_SAMPLE]
    sent = sum(1 for line in sample if _WHATSAPP_STAMP.match(line) and ": " in line)
    return sent > len(sample) / 4


def _whatsapp_messages(lines: list[str]) -> list[str]:
    """What people typed. A stamped line with no sender is a notice from the app."""
    texts = (line.partition(": ")[2] if _WHATSAPP_STAMP.match(line) else line for line in lines)
    typed = (text for text in texts if text and not _WHATSAPP_NOTE.match(text))
    return [_WHATSAPP_EDITED.sub("", text) for text in typed]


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
