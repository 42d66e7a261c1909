"""An instruction's words, and the closed classes among them."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

WordClass = Literal["object", "direction", "numeric", "listed"]
Span = tuple[int, int]

DIRECTION_GROUPS = (("front", "forward"), ("left",), ("right",), ("back",), ("stop",))
DIRECTIONS = frozenset(word for group in DIRECTION_GROUPS for word in group)

_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen twenty"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
NUMBERS: dict[str, tuple[str, int]] = {
    spelling: (kind, value)
    for value, cardinal, ordinal in zip(range(1, 21), _CARDINALS.split(), _ORDINALS.split(), strict=True)
    for kind, spelling in (
        ("cardinal", cardinal),
        ("cardinal", str(value)),
        ("ordinal", ordinal),
        ("ordinal", f"{value}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(value, 'th') }"),
    )
}
"""Each numeric word's kind and value."""

_CLOSED_CLASSES: dict[str, WordClass] = dict.fromkeys(DIRECTIONS, "direction")
_CLOSED_CLASSES |= dict.fromkeys(NUMBERS, "numeric")
LETTERS = r"\w[\w\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]*"
"""Matches a word. Decomposed text (NFD) writes accents as marks of their own, which `\\w` leaves out."""
TAGS = ("<NAV>", "<ORA>", "<TAR>")
"""What opens a dialogue's question, answer and target. Each is one token, and no word."""
_WORD = re.compile(rf"({LETTERS}|\.+|(?i:{'|'.join(TAGS)})|[^\w\s])")
_LONG = 120  # tokens
_MOST_JOINED = 8  # tokens, so that a text without spaces can still be broken
_APOSTROPHES = "'’‘´`′"
_CONTRACTED = re.compile(rf"(?<=\w)[{_APOSTROPHES}](?:t|s|re|ve|ll|d|m|clock|am)\b", re.IGNORECASE)


def split_words(text: str) -> list[str]:
    """The tokens that ablations count: words and punctuation marks."""
    return _WORD.findall(text)


def split_with_gaps(text: str) -> list[str]:
    """The gap before each word, then the word; last, what follows them all."""
    return _WORD.split(text)


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def written_words(text: str) -> list[range]:
    """The positions of the tokens that no space parts, such as those of "you're" or "door,"."""
    spans = word_spans(text)
    starts = [at for at, (start, _) in enumerate(spans) if not at or spans[at - 1][1] < start]
    return [
        range(first, min(first + _MOST_JOINED, stop))
        for start, stop in pairwise([*starts, len(spans)])
        for first in range(start, stop, _MOST_JOINED)
    ]


def is_long(text: str) -> bool:
    """Whether figures must show it by lines or in part, as they must most of RxR's instructions."""
    return len(split_words(text)) > _LONG


@lru_cache(maxsize=2**15)
def contractions(text: str) -> tuple[range, ...]:
    """The positions of each contraction or possessive. It is three tokens: "you", the apostrophe, "re"."""
    apostrophes = {match.start() for match in _CONTRACTED.finditer(text)}
    spans = word_spans(text) if apostrophes else []
    return tuple(range(at - 1, at + 2) for at, (start, _) in enumerate(spans) if start in apostrophes)


def contraction_pieces(text: str) -> set[int]:
    return {at for pieces in contractions(text) for at in pieces}


def closed_class(word: str) -> WordClass | None:
    """The class of a word that needs no tagger."""
    return _CLOSED_CLASSES.get(word.lower())


@lru_cache(maxsize=2**15)  # a study asks again for every setting and seed
def closed_classes(text: str) -> tuple[WordClass | None, ...]:
    return tuple(map(closed_class, split_words(text)))


def has_number(text: str) -> bool:
    return "numeric" in closed_classes(text)
