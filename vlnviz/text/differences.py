"""Where two texts differ, word by word."""

import re
from difflib import SequenceMatcher

Marked = list[tuple[str, bool]]
"""Pieces that join up to a text, each with whether the other text lacks it."""

_TOKEN = re.compile(r"\[MASK\]\s*|\w+\s*|[^\w\s]\s*|\s+")
_MOST_TOKENS = 1500  # of lines that are compared by word; the time grows as the square, or worse
_MOST_CHARACTERS = 20_000


def abridged(text: str) -> str:
    """The end is kept with the start, since a reply ends with its action."""
    over, half = len(text) - _MOST_CHARACTERS, _MOST_CHARACTERS // 2
    return f"{text[:half]}\n(… {over:,} characters left out …)\n{text[-half:]}" if over > 100 else text


def _blocks(first: list[str], second: list[str]) -> list[tuple[bool, str, str]]:
    one, other = [[it.strip() for it in pieces] for pieces in (first, second)]
    matcher = SequenceMatcher(None, one, other, autojunk=len(second) > 400)
    return [
        (tag != "equal", "".join(first[a:b]), "".join(second[c:d]))
        for tag, a, b, c, d in matcher.get_opcodes()
    ]


def differences(first: str, second: str) -> tuple[Marked, Marked]:
    blocks = []
    for block in _blocks(first.splitlines(keepends=True), second.splitlines(keepends=True)):
        one, other = (_TOKEN.findall(text) for text in block[1:])
        by_word = block[0] and max(len(one), len(other)) <= _MOST_TOKENS
        blocks += _blocks(one, other) if by_word else [block]
    return [(it, differs) for differs, it, _ in blocks if it], [
        (it, differs) for differs, _, it in blocks if it
    ]
