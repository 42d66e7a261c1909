"""The words of model-made captions, and which of them name an object. No tagger has a say in this."""

import re
from functools import lru_cache

from vlnviz.text.nouns import concept, head_concept

WORD = re.compile(r"\w+")

_FILLER = frozenset(
    {"a", "an", "the", "of", "with", "and", "in", "on", "it", "is", "to", "that", "has", "at", "are", "there"}
    | {"next", "sitting", "close", "up", "view", "top", "front", "some", "its", "by", "from", "s"}
)
# The list says what is no object, so that a word that nobody foresaw is masked and cannot leak.
_NO_OBJECT = frozenset(
    WORD.findall(
        """
        room rooms wall walls floor floors flooring ceiling ceilings
        above across against around behind between down inside into near off out outside over through under
        underneath together side sides middle center corner back background foreground bottom edge end
        another each either both other very no for this their them his her have been being
        one two three four five six few several many lot lots bunch couple pair row group piece pieces set
        black white grey gray brown beige tan red orange yellow green blue purple pink gold silver dark clear
        colored colorful multicolored striped checkered patterned
        wooden wood hardwood hard metal metallic marble stone brick concrete leather plastic wicker tiled
        large small little big long tall high narrow round square circular curved flat double
        blurry old modern fancy ornate decorative empty full open closed dirty shiny neatly
        filled hanging hangs leading leads holding standing laying lying mounted made covered topped stacked
        attached built looking lit painted framed shaped folded written
        """
    )
)
# What captions call an annotated object, besides its name and that name's synonyms.
_ALSO_CALLED = {
    "bathtub": "bath",
    "bicycle": "bike",
    "blackboard": "chalkboard",
    "bookshelf": "shelf shelving",
    "cabinet": "cupboard",
    "chair": "seat recliner",
    "chandelier": "light fixture",
    "desk": "table",
    "dresser": "drawer chest",
    "fireplace": "fire place mantel mantle",
    "heater": "radiator",
    "lamp": "light lantern",
    "laptop": "computer",
    "light": "lamp chandelier fixture",
    "nightstand": "night stand",
    "ottoman": "footstool",
    "person": "man woman child boy girl",
    "phone": "telephone",
    "picture": "art drawing photograph poster",
    "plant": "houseplant planter",
    "shelf": "bookshelf shelving",
    "statue": "bust figurine",
    "stool": "barstool footstool",
    "table": "desk",
    "television": "monitor screen",
}


def caption_words(caption: str) -> list[str]:
    """All of a caption's words, in lower case."""
    lowered = caption.lower()
    has_only_words = lowered.replace(" ", "").isalnum()  # as most have, and splitting is much quicker
    return lowered.split() if has_only_words else WORD.findall(lowered)


@lru_cache(maxsize=2**17)
def content_words(caption: str) -> tuple[str, ...]:
    return tuple(word for word in caption_words(caption) if word not in _FILLER)


@lru_cache(maxsize=2**16)
def named_object(word: str) -> str:
    """The concept of a word that names an object or a kind of room. Empty for any other word."""
    word = word.lower()
    return "" if word in _FILLER or word in _NO_OBJECT else concept(word)


@lru_cache(maxsize=2**17)
def named_objects(caption: str) -> frozenset[str]:
    return frozenset(filter(None, map(named_object, content_words(caption))))


@lru_cache(maxsize=2**14)
def concepts_for(name: str) -> frozenset[str]:
    """All by which a caption may speak of an object of this name."""
    head = head_concept(name)
    return named_objects(_ALSO_CALLED.get(head, "")) | {head}
