"""When an object's name and a word mean the same thing."""

import re
from functools import lru_cache

import inflection

_SYNONYMS = (
    ("sofa", "couch", "loveseat", "settee"),
    ("television", "tv"),
    ("refrigerator", "fridge"),
    ("picture", "painting", "photo", "artwork", "portrait"),
    ("rug", "carpet"),
    ("stair", "staircase", "stairway", "stairwell", "step"),
    ("bathtub", "tub"),
    ("sink", "washbasin", "basin"),
    ("counter", "countertop"),
    ("chair", "armchair"),
    ("pillow", "cushion"),
    ("railing", "banister", "handrail", "rail"),
    ("bookshelf", "bookcase"),
    ("oven", "stove"),
    ("statue", "sculpture"),
    ("door", "doorway"),
    ("closet", "wardrobe"),
    ("curtain", "drape"),
)
_GROUP_OF = {word: group for group in _SYNONYMS for word in group}
_AFTER_THE_HEAD = re.compile(r"/| (?:of|with|for|on|in) ")


@lru_cache(maxsize=2**16)
def concept(word: str) -> str:
    """A noun's singular, or the first of its synonyms: "Couches" gives "sofa"."""
    singular = inflection.singularize(word.lower())
    return _GROUP_OF.get(singular, (singular,))[0]


@lru_cache(maxsize=2**16)
def head_concept(name: str) -> str:
    """The concept of a name's head noun: "chest of drawers" gives "chest", "coffee table" gives "table"."""
    words = re.findall(r"\w+", _AFTER_THE_HEAD.split(name.lower())[0])
    return concept(words[-1]) if words else ""
