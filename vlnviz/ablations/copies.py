"""A record's other copies of its instructions: lemmas, timed words and parts.

A program that reads one that was left unedited would seem to lose nothing by the ablation.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from vlnviz.ablations.text import EditedText
from vlnviz.datasets.lemmas import parse_lemmas
from vlnviz.storage.errors import InputError
from vlnviz.text.words import split_words

_COPY = 0.6  # the share of an instruction's words that a copy has, in their order
_PROSE = re.compile(r"\w+ \w+ \w+")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _with_strings(value: Any, strings: Iterator[str]) -> Any:
    if isinstance(value, dict):
        return {name: _with_strings(part, strings) for name, part in value.items()}
    if isinstance(value, list):
        return [_with_strings(part, strings) for part in value]
    return next(strings) if isinstance(value, str) else value


def holds_prose(value: Any) -> bool:
    return any(isinstance(leaf, str) and _PROSE.search(leaf) for leaf in _leaves(value))


def _edit_copy(value: Any, edit: EditedText) -> Any | None:
    """Lines the value's words up with the instruction's by their first letters, which lemmas keep."""
    if value == edit.source:
        return edit.text
    strings = [leaf for leaf in _leaves(value) if isinstance(leaf, str)]
    words = [(n, at, word) for n, text in enumerate(strings) for at, word in enumerate(split_words(text))]
    ours, theirs = [it[:3].lower() for it in split_words(edit.source)], [it[2][:3].lower() for it in words]
    needed = max(2, _COPY * sum(map(str.isalnum, ours)))
    if sum(map(set(filter(str.isalnum, theirs)).__contains__, ours)) < needed:
        return None
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    if sum(end - start for kind, start, end, _, _ in blocks if kind == "equal") < needed:
        return None
    changes: dict[int, dict[int, str]] = defaultdict(dict)
    for _, start, end, first, last in blocks:
        for at in filter(edit.changes.__contains__, range(start, end) if last > first else ()):
            string, position, _ = words[min(first + at - start, last - 1)]
            changes[string][position] = edit.changes[at]
    return _with_strings(value, (EditedText(text, changes[n]).text for n, text in enumerate(strings)))


def edit_copies(value: Any, edits: Sequence[EditedText]) -> Any | None:
    """A field with the edits of its record's instructions, or None if it holds no copy of them."""
    if isinstance(value, str) and value.startswith("[["):  # Fine-Grained R2R's Python literal
        with suppress(InputError):
            edited = edit_copies(parse_lemmas(value, ""), edits)
            return edited and repr(edited)
    if isinstance(value, list) and 1 < len(value) <= len(edits):
        parts = list(map(_edit_copy, value, edits))
        if any(parts):
            return [new or old for new, old in zip(parts, value, strict=True)]
    edited = None
    for edit in edits:
        edited = _edit_copy(edited or value, edit) or edited
    return edited


def rewrite_copies(value: Any, originals: Sequence[str], edits: Sequence[EditedText]) -> Any | None:
    """The same for texts that were retyped or reordered, whose words only an exact copy can follow."""
    texts = {original: edit.text for original, edit in zip(originals, edits, strict=True)}
    strings = [leaf for leaf in _leaves(value) if isinstance(leaf, str)]
    if texts.keys().isdisjoint(strings):
        return None
    return _with_strings(value, (texts.get(it, it) for it in strings))
