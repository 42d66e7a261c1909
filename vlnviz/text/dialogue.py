"""A dialogue as one text: each turn after its speaker's tag, as NDH's makers give it to their agents."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from vlnviz.text.words import TAGS, split_words, word_spans

QUESTION, ANSWER, TARGET = TAGS
SPEAKERS = {QUESTION: "Navigator", ANSWER: "Oracle", TARGET: "Target"}


class Turn(NamedTuple):
    tag: str
    words: range  # positions in the text, from the tag's on
    message: str


def joined(turns: Iterable[tuple[str, str]]) -> str:
    """Takes each turn's tag and message."""
    return " ".join(f"{tag} {message.strip()}" for tag, message in turns)


def tags_in(text: str) -> dict[int, str]:
    """By position."""
    words = map(str.upper, split_words(text) if "<" in text else ())
    return {at: word for at, word in enumerate(words) if word in TAGS}


def turns_of(text: str) -> list[Turn]:
    """None, unless the text is a dialogue."""
    tags, spans = tags_in(text), [*word_spans(text), (len(text), len(text))]
    return [
        Turn(tags[at], range(at, end), text[spans[at][1] : spans[end][0]].strip())
        for at, end in pairwise([*tags, len(spans) - 1])
    ]
