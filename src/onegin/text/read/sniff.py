"""Knowing a file by its first bytes, and refusing to read as text what is plainly not."""

import re
from enum import Enum

from onegin.errors import InputError
from onegin.system.output import content_suffix

HEAD_BYTES = 512
"""How much of a file `identify` needs."""
_SAMPLE_BYTES = 8192


class FileType(Enum):
    """The one table of signatures. Each is a pattern for a file's start, and the first wins."""

    ONEGIN = rb'.{8}\{"__metadata__":\{"format":"onegin"'  # a model, or counts
    KENLM = rb"mmap lm http"
    SRILM_MODEL = rb"SRILM_BINARY_NGRAM"
    SRILM_COUNTS = rb"SRILM_BINARY_COUNTS"
    SPHINX = rb"Trie Language Model|.{4,8}Darpa Trigram LM"
    PARQUET = rb"PAR1\x15"  # with the first byte of the Thrift structure that always follows
    PDF = rb"%PDF-\d\.\d"
    ZIP = rb"PK\x03\x04"
    TAR = rb".{257}ustar(?:\x0000|  \x00)"
    UTF32 = rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff"
    UTF16 = rb"\xff\xfe|\xfe\xff"
    IRSTLM = rb"\s*(?:[iq]ARPA|[qQ]?blmt)\b"
    GIT_LFS = rb"version https://git-lfs"
    HTML = rb"(?i)\s*<(?:!doctype )?html"
    OTHER = rb""  # Text, ARPA and SRILM's counts have no signature.


_SIGNATURES = [(kind, re.compile(kind.value, re.DOTALL)) for kind in FileType]


def identify(head: bytes) -> FileType:
    """What a file is, from its first HEAD_BYTES or more, after any decompression."""
    return next(kind for kind, signature in _SIGNATURES if signature.match(head))


NATIVE_COUNTS = re.compile(FileType.ONEGIN.value + rb'[^{}]*"kind":"counts"', re.DOTALL)
_NOT_A_CORPUS = (
    "not text. To combine models use `onegin mix`; to change a model's format use `onegin convert`."
)
_EXTRACT = "not text. Extract its text first."
_NOT_TEXT = {
    FileType.ONEGIN: f"this is an Onegin model, {_NOT_A_CORPUS}",
    FileType.KENLM: f"this is a KenLM binary model, {_NOT_A_CORPUS}",
    FileType.SRILM_COUNTS: (
        "these are SRILM's binary counts. Convert them to its text format with "
        "`ngram-count -order N -read FILE -write OUT`."
    ),
    FileType.PDF: f"this is a PDF file, {_EXTRACT}",
    FileType.ZIP: f"this is a zip archive or an office document, {_EXTRACT}",
    FileType.TAR: f"this is a tar archive, {_EXTRACT}",
}
WIDE_ENCODINGS = {FileType.UTF16: "utf-16", FileType.UTF32: "utf-32"}
# The counts and then a first row, so that prose which quotes a header passes.
_ARPA = re.compile(
    rb"^[ \t]*\\data\\\s+(?:ngram[ \t]+\d+[ \t]*=[ \t]*\d+\s+)+\\1-grams:\s+-?(?:\d|inf)", re.M
)
_MARKUP = re.compile(
    rb"\s*+(?:<!--.*?-->\s*+)*+<(?:\?xml\s|!doctype\s|(?:html|head|body)\b[^<>]*>\s*(?:<|$))",
    re.IGNORECASE | re.DOTALL,
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# Prose may open with a bracket, so each of these asks for more.
JSON_OBJECT = re.compile(r'\s*\{\s*"([^"\n]+)"\s*:')
_JSON_ARRAY = re.compile(
    rf"(?:\[\s*)++(?:\{{\s*(?:{_STRING}\s*:|\}})|{_STRING}\s*(?:,\s*[\"\d]|\]\s*(?:[],[]|$)))"
)
# Control characters, but for white space and the escape that starts a terminal colour.
_CONTROLS = bytes([*range(9), *range(14, 27)])


def check_is_text(head: bytes, source: str, encoding: str) -> None:
    """Refuse a file whose first bytes show a model, binary data or another encoding."""
    head = head[:_SAMPLE_BYTES]
    if NATIVE_COUNTS.match(head):
        raise counts_as_text(source)
    kind = identify(head)
    if kind in _NOT_TEXT:
        raise not_text(kind, source)
    if (wide := WIDE_ENCODINGS.get(kind)) and not encoding.startswith(wide):
        raise InputError(
            f"{source}: this is {wide.upper()} text, not {encoding.upper()}. "
            f"Read it with --encoding {wide}."
        )
    if not encoding.startswith(tuple(WIDE_ENCODINGS.values())) and _is_binary(head):
        raise InputError(
            f"{source}: this is a binary file, not {encoding.upper()} text. Check the path. If it "
            "is UTF-16, read it with --encoding utf-16-le or --encoding utf-16-be."
        )


def not_text(kind: FileType, source: str) -> InputError:
    return InputError(f"{source}: {_NOT_TEXT[kind]}")


def check_is_not_markup(text: bytes, source: str) -> None:
    if _MARKUP.match(text, 0, _SAMPLE_BYTES):
        raise InputError(
            f"{source}: this is HTML or XML, whose tags would be learned as words. "
            "Extract its text first, as `pandoc -t plain` does."
        )


def is_json_lines_name(name: str) -> bool:
    return content_suffix(name) in (".jsonl", ".ndjson")


def is_json_document(opening: str, source: str, field: str | int | None) -> bool:
    """Whether text that opens so is JSON, but not one object a line."""
    first, line_end, rest = opening.partition("\n")
    is_named = content_suffix(source) == ".json"
    if opening.startswith("["):
        is_expected = field is not None and first.strip() in ("[", "[]")
        return is_named or is_expected or _JSON_ARRAY.match(opening) is not None
    if not JSON_OBJECT.match(opening):
        return is_named and bool(opening)
    if line_end and first.rstrip().endswith(("{", "[", ",")):
        return True
    if is_json_lines_name(source):
        return False
    if line_end and not first.rstrip().endswith("}"):
        return is_named or rest.lstrip().startswith(("}", ","))
    # A path may lead to a list of records, in a file that is all one line.
    return "." in str(field) and (not line_end or (is_named and not rest.strip()))


def check_is_not_arpa(text: bytes, source: str) -> None:
    """Refuse decoded text that opens with an ARPA header, perhaps after some comments."""
    if _ARPA.search(text, 0, _SAMPLE_BYTES):
        raise InputError(f"{source}: this is an ARPA model, {_NOT_A_CORPUS}")


def counts_as_text(source: str) -> InputError:
    return InputError(
        f"{source}: these are n-gram counts, not text. Give them to `onegin train --counts`, "
        "`onegin count --counts` or onegin.load_counts."
    )


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    # Random bytes are 9% controls, and are never valid UTF-8. Valid text gets far more leeway.
    if "\ufffd" in head.decode(errors="replace")[:-1]:
        return controls >= 4 and controls > 0.04 * len(head)
    return controls >= 4 and controls > 0.4 * len(head)
