"""WhatsApp's exported chats: knowing one, and keeping only what people typed in it."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice

from onegin.text.block import HELD_BYTES

_SAMPLE = 2000  # lines
# The phone's language decides the order of a stamp's numbers and the words around them:
# "1/31/23, 9:56 PM - ", "31/01/2023 à 21:56 - ", "2023. 1. 31. 오후 9:56 - " and, from an iPhone,
# "[31.1.2023 klo 21.56.01] ". Messages that are pasted have "[31/01, 21:56] ".
_DATE = r"(?:\d{1,4}(?:\u200f?[./-] ?\d{1,4}){2}|\d\d?/\d\d?)"
_TIME = r"\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\]]"
_STAMP = re.compile(
    rf"[\u200e\u200f]*\[?(?:{_DATE}{_WORDS}{{1,12}}{_TIME}|{_TIME}{_WORDS}{{1,12}}{_DATE})"
    rf"(?:{_WORDS}{{0,16}}?(?:\]|\s[-–])|(?:\s[AP]M)?:)\s"
)
# A notice has no sender, but may quote a colon: Ann changed the subject to "Trip: Rome"
_SENDER = re.compile(r'(?:[^"“”„«»]|["“„«][^"“”„«»]*["“”»])+?:(?:\s|$)')
# What the app writes in place of a message. Only the last three lines depend on the language.
_NOTE = re.compile(
    r"""
      .*\u200e.*                                # An iPhone marks all of its notes so.
    | <[^<>]*>                                  # <Media omitted>
    | .+\.[a-z]\w{1,3}\ \([^\W\d]+\ [^\W\d]+\)  # Ann Lee.vcf (file attached)
    | [^:]+:\ https://maps\.google\.com/\?q=\S+
    | null
    | POLL: | OPTION:\ .*
    | This\ message\ was\ deleted | You\ deleted\ this\ message
    | Missed\ (?:voice|video)\ call | live\ location\ shared
    """,
    re.VERBOSE,
)
# "<This message was edited>", in the phone's language, follows what was typed.
_EDITED = re.compile(r" \u200e?<[^\W\d][^<>]*>$")
# A mention is exported as the person's phone number, or as their name in the address book.
_MENTION = re.compile(r" ?(?<!\w)@(?:\d{7,}\b|\u2068[^\u2069]*\u2069)")
# A zip file may be damaged or encrypted, and each kind of compression has its own error.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)


def is_chat(lines: list[str]) -> bool:
    """A message may take many lines, and only the first has a stamp and a sender."""
    sample = list(islice(filter(str.strip, lines), _SAMPLE))
    stamps = [stamp for line in sample if (stamp := _STAMP.match(line))]
    sent = sum(1 for stamp in stamps if _SENDER.match(stamp.string, stamp.end()))
    # A whole export opens with a stamp. A part of one, or one under a title, needs more proof.
    if sent > 1 and _STAMP.match(sample[0]):
        return sent > len(stamps) / 4
    return sent > len(sample) / 4


def typed_lines(lines: list[str]) -> Iterator[str]:
    for line in lines:
        text = line
        if stamp := _STAMP.match(line):
            sender = _SENDER.match(line, stamp.end())
            text = line[sender.end() :] if sender else ""
        text = _EDITED.sub("", text.strip())
        if not _NOTE.fullmatch(text):
            yield _MENTION.sub("", text)


def zipped_chat(path: str) -> list[str]:
    """The lines of the chat in an export's zip file, among its attachments. Else no lines."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if not member.filename.endswith(".txt") or member.file_size > HELD_BYTES:
                    continue
                with io.TextIOWrapper(archive.open(member), "utf-8-sig", "replace") as text:
                    lines = (line.removesuffix("\n") for line in text)
                    if is_chat(opening := list(islice(lines, _SAMPLE))):
                        return [*opening, *lines]
    except _UNREADABLE:
        pass  # The ordinary reader then takes the file, or says why it cannot.
    return []
