"""Finds where in an instruction each of another program's tokens lies, whichever its tokenizer."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from vlnviz.text.words import Span, word_spans

_MASK = "[mask]"
_SPECIAL = re.compile(r"\[[a-z_]+\d*\]|<\S+>")  # such as [CLS] and </s>
_FOR_A_WORD = ("[unk]", "<unk>", _MASK)
_JOINERS = re.compile(r"^##|^[▁Ġ]+|</w>$|@@$")  # those of BERT, XLM-R, GPT-2, CLIP and subword-nmt
_LOOK_AHEAD = 4  # words, past those that a tokenizer drops
_LEAST_FOUND = 2 / 3


class PlacedTokens(NamedTuple):
    spans: list[Span | None]  # None for a special token
    fit: bool  # most of them spell the text


def place_tokens(tokens: Sequence[str], text: str) -> PlacedTokens:
    """Reads both from left to right. Case, accents and spaces do not count."""
    sources = [at for at, character in enumerate(text) for _ in _letters(character)]
    letters = "".join(map(_letters, text))
    word_ends = [bisect_right(sources, end - 1) for _, end in word_spans(text)]
    spans: list[Span | None] = []
    cursor = found = missed = 0

    def take(start: int, end: int) -> Span | None:
        return (sources[start], sources[end - 1] + 1) if start < end else None

    for token in tokens:
        word = bisect_right(word_ends, cursor)
        ahead = word_ends[word : word + _LOOK_AHEAD] or [cursor]
        piece = _letters(token).replace("<mask>", _MASK)
        if not letters.startswith(piece, cursor):
            piece = _letters(_JOINERS.sub("", token)).replace("<mask>", _MASK)
        start = next((at for at in (cursor, *ahead) if letters.startswith(piece, at)), None)
        if start is not None:
            spans.append(take(start, cursor := start + len(piece)))
            found += bool(piece)
        elif _SPECIAL.fullmatch(piece) and piece not in _FOR_A_WORD:
            spans.append(None)
        elif letters.startswith(_MASK, cursor):  # whatever the program has in a mask's place
            spans.append(take(cursor, cursor := cursor + len(_MASK)))
        elif piece in _FOR_A_WORD:
            spans.append(take(cursor, cursor := ahead[0]))
        else:  # such as a byte of an accent, which belongs to the word at hand
            spans.append(take(cursor, ahead[0]))
            missed += 1
    return PlacedTokens(spans, found >= _LEAST_FOUND * (found + missed))


def _letters(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.lower())
    return "".join(it for it in decomposed if not (it.isspace() or unicodedata.combining(it)))
