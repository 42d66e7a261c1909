"""Fine-Grained R2R gives its sub-instructions as lists of lemmas, in a Python literal."""

import ast
import re
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

from vlnviz.datasets.episode import MAX_CHARACTERS
from vlnviz.storage.errors import InputError
from vlnviz.text.words import LETTERS

_WORD = re.compile(LETTERS)
_MAX_LITERAL = 10 * MAX_CHARACTERS


def parse_lemmas(written: str | list[Any], place: str) -> Any:
    if isinstance(written, list):
        return written
    if len(written) > _MAX_LITERAL:
        raise InputError(f"{place}: `new_instructions` is over the limit of {_MAX_LITERAL:,} characters.")
    try:
        return ast.literal_eval(written)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise InputError(f"{place}: `new_instructions` is no list of lists of words. Mend it.") from error


def text_ends(text: str, lemmas: list[list[str]]) -> tuple[int, ...]:
    """Lines the lemmas up with the words, so that agents read the original text."""
    words = list(_WORD.finditer(text))
    pieces = [_WORD.findall(" ".join(listed).lower()) for listed in lemmas]
    firsts = list(accumulate(map(len, pieces)))[:-1]
    if sum(map(len, pieces)) != len(words):
        stems = [lemma[:3] for listed in pieces for lemma in listed]
        blocks = SequenceMatcher(None, stems, [word[0].lower()[:3] for word in words]).get_opcodes()
        word_of = {at: min(b + at - a, b_end) for _, a, a_end, b, b_end in blocks for at in range(a, a_end)}
        firsts = [word_of.get(first, len(words)) for first in firsts]
    ends = []
    for first in firsts:
        start = words[first].start() if first < len(words) else len(text)
        # An opening quote or bracket goes with the word after it.
        ends.append(text.rfind(" ", words[first - 1].end() if first and words else 0, start) + 1 or start)
    return (*ends, len(text)) if lemmas else ()
