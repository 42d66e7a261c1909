"""A dialogue as one text: each turn after its speaker's tag, as NDH's makers give it to their agents."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from vlnviz.text.words import TAGS, split_words, word_spans

QUESTION, ANSWER, TARGET = TAGS


class Turn(NamedTuple):
    tag: str
    words: range  # positions in the text, from the tag's on
    message: str


def joined(turns: Iterable[tuple[str, str]]) -> str:
    """Takes each turn's tag and message."""
    return " ".join(f"{tag} {message.strip()}" for tag, message in turns)


def turns_of(text: str) -> list[Turn]:
    """None, unless the text is a dialogue."""
    words, spans = split_words(text), [*word_spans(text), (len(text), len(text))]
    starts = [at for at, word in enumerate(words) if word.upper() in TAGS]
    return [
        Turn(words[at].upper(), range(at, end), text[spans[at][1] : spans[end][0]].strip())
        for at, end in pairwise([*starts, len(words)])
    ]
