"""Lemmas by rule, for the words of navigation instructions. They need no tagger.

A tagger's would do harm here: in these clipped sentences it often takes "left" for a form of "leave".
"""

from functools import lru_cache

import inflection

from vlnviz.text.words import contraction_pieces, split_words

_VERBS = """approach arrive bear bring climb come continue cross descend ascend enter exit face find follow
go head keep lead leave look make move pass proceed reach see stand start stay step stop take turn veer wait
walk"""
_DOUBLING = ("step", "stop")
_IRREGULAR = {"an": "a", "is": "be", "are": "be", "been": "be", "has": "have", "towards": "toward"}
_NO_PLURALS = "always as backwards besides bus downstairs forwards his its plus this upstairs us was"


def _forms(verb: str) -> tuple[str, ...]:
    if verb in _DOUBLING:
        return f"{verb}ping", f"{verb}ped"
    stem = verb.removesuffix("e")
    return f"{stem}ing", f"{verb}ing", f"{stem}ed"


_OF_FORM = {form: verb for verb in _VERBS.split() for form in _forms(verb)} | _IRREGULAR


@lru_cache(maxsize=2**15)
def lemma(word: str) -> str:
    """In lower case, without the ending of a plural or of a common verb: "Stairs" gives "stair"."""
    word = word.lower()
    if word in _OF_FORM:
        return _OF_FORM[word]
    if word.endswith("s") and not word.endswith("ss") and word not in _NO_PLURALS.split():
        return inflection.singularize(word) or word
    return word


def lemmas(text: str) -> dict[int, str]:
    """Each word's lemma, by its position. Punctuation and the pieces of a contraction have none."""
    pieces = contraction_pieces(text)
    words = enumerate(split_words(text))
    return {at: lemma(word) for at, word in words if word[0].isalnum() and at not in pieces}
