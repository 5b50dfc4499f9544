"""The kinds of character that the built-in tokenizers tell apart."""

import string
import unicodedata
from enum import IntEnum


class Kind(IntEnum):
    SPACE = 1
    LETTER = 2
    DIGIT = 3
    MARK = 4  # stays with the character before it
    UNSPACED = 5  # a letter of a script that writes no spaces, so each is a token
    PUNCTUATION = 6
    SYMBOL = 7


_UNSPACED_SCRIPTS = (
    range(0x0E00, 0x0F00),  # Thai, Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1780, 0x1800),  # Khmer
    range(0x3005, 0x3008),  # ideographic repetition and zero
    range(0x3040, 0x3100),  # Hiragana, Katakana
    range(0x3400, 0xA000),  # Han
    range(0xF900, 0xFB00),  # Han, compatibility forms
    range(0xFF66, 0xFFA0),  # Katakana, half width
    range(0x20000, 0x40000),  # Han, rare characters
)
_SKIN_TONES = range(0x1F3FB, 0x1F400)


def classify(code: int) -> Kind:
    character = chr(code)
    category = unicodedata.category(character)
    if character.isspace() or code == 0:
        return Kind.SPACE
    if category[0] == "M" or category == "Cf" or code in _SKIN_TONES:
        return Kind.MARK
    if category == "Nd":
        return Kind.DIGIT
    if category[0] in "LN":
        unspaced = any(code in script for script in _UNSPACED_SCRIPTS)
        return Kind.UNSPACED if unspaced else Kind.LETTER
    if category[0] == "P" or character in string.punctuation:
        return Kind.PUNCTUATION
    return Kind.SYMBOL
