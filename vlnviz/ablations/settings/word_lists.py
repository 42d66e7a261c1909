"""A class of words given as a list, with a control that masks as many other words. Room words are one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache, partial

import inflection

from vlnviz.ablations.setting import Reading, WordSetting
from vlnviz.storage.errors import InputError
from vlnviz.text.words import split_words

MAX_ENTRIES, MAX_LENGTH = 5_000, 60
_ROOMS = """attic, balcony, basement, bathroom, bedroom, cellar, closet, corridor, den, dining area
dining room, entryway, family room, foyer, garage, gym, hall, hallway, kitchen, laundry room, library
living area, living room, lobby, lounge, office, pantry, patio, porch, restroom, room, sauna, sitting area
sitting room, study, terrace, theater, washroom"""

Phrase = tuple[str, ...]
_stem = lru_cache(maxsize=2**16)(
    lambda word: inflection.singularize(unicodedata.normalize("NFC", word.lower())) or word
)


def entries_of(text: str, place: object) -> list[str]:
    """Words or phrases, between line breaks, commas, semicolons or tabs."""
    entries = {" ".join(entry.strip(" \"'").lower().split()) for entry in re.split(r"[\r\n,;\t+]", text)} - {
        ""
    }
    if not entries:
        raise InputError(f"{place}: lists no word. Write one a line, or put commas between them.")
    if len(entries) > MAX_ENTRIES or max(map(len, entries)) > MAX_LENGTH:
        raise InputError(
            f"{place}: may list {MAX_ENTRIES:,} words or phrases of up to {MAX_LENGTH} characters. Write one "
            "a line, or put commas between them."
        )
    return sorted(entries)


def _members(phrases: dict[str, list[Phrase]], text: str) -> list[int]:
    """Plurals count."""
    words = tuple(map(_stem, split_words(text)))
    starts = ((at, phrase) for at, word in enumerate(words) for phrase in phrases.get(word, ()))
    return sorted(
        {at + part for at, it in starts if words[at : at + len(it)] == it for part in range(len(it))}
    )


def _mask(phrases: dict[str, list[Phrase]], read: Reading, others: bool = False) -> dict[int, str]:
    pool = members = _members(phrases, read.text)
    if members and others:
        taken = set(members)
        pool = [at for at, word in enumerate(split_words(read.text)) if at not in taken and word[0].isalnum()]
    return dict.fromkeys(read.ablation.sample(pool, len(members), read.episode, "listed"), read.mask)


def word_class(entries: Iterable[str], name: str, title: str, words: str) -> tuple[WordSetting, WordSetting]:
    """The settings `mask-<name>` and `control-<name>`. `words` says what the class is."""
    phrases: dict[str, list[Phrase]] = {}
    for phrase in (tuple(map(_stem, split_words(entry))) for entry in entries):
        phrases.setdefault(phrase[0], []).append(phrase)
    setting = partial(WordSetting, word_class="listed", members=partial(_members, phrases))
    mask = setting(
        name=f"mask-{name}",
        title=f"mask-{title}",
        meaning=f"{words} masked",
        edit=partial(_mask, phrases),
        control=f"control-{name}",
    )
    return mask, setting(
        name=mask.control,
        title=f"control-{title}",
        meaning=f"as many other words masked as there are {words}",
        edit=partial(_mask, phrases, others=True),
        is_control=True,
        is_random=True,
    )


SETTINGS = word_class(entries_of(_ROOMS, "The room words"), "room", "room", "room words")
