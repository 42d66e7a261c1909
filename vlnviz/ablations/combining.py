"""Settings on together: a word setting, a visual one, the flip and a move setting, or some of those."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from vlnviz.ablations.setting import (
    VANILLA,
    MoveSetting,
    Setting,
    Sides,
    Sight,
    ViewEdit,
    VisualSetting,
    WordSetting,
)
from vlnviz.ablations.settings.flip import FLIP
from vlnviz.storage.errors import InputError


@dataclass(frozen=True, kw_only=True)
class _WordsAndViews(Setting):
    words: WordSetting
    views: VisualSetting

    @property
    def sides(self) -> Sides:
        return Sides(self.words.name, self.views.name)

    def why_not(self, world: str, has_pixels: bool = True) -> str:
        return self.views.why_not(world, has_pixels)


@dataclass(frozen=True, kw_only=True)
class _WithMoves(Setting):
    rest: Setting
    moves: MoveSetting

    @property
    def sides(self) -> Sides:
        return self.rest.sides._replace(moves=self.moves.name)

    def why_not(self, world: str, has_pixels: bool = True) -> str:
        return self.rest.why_not(world, has_pixels)


def _control(first: Setting, second: Setting) -> str:
    """It varies the first of the two that has a control, and keeps the other on."""
    if first.control:
        return f"{first.control}+{second.name}"
    return f"{first.name}+{second.control}" if second.control and not first.is_control else ""


def _joined(first: Setting, second: Setting) -> dict[str, Any]:
    return {
        "name": f"{first.name}+{second.name}",
        "title": f"{first.label}+{second.label}",
        "meaning": f"{first.meaning} and {second.meaning}",
        "control": _control(first, second),
        "is_control": first.is_control or (second.is_control and not first.control),
        "is_random": first.is_random or second.is_random,
        "needs_tagger": first.needs_tagger or second.needs_tagger,
        "word_class": first.word_class,
        "numbers_only": first.numbers_only,
        "only_on": first.only_on or second.only_on,
        "not_on": first.not_on or second.not_on,
        "boxes": first.boxes + second.boxes,
        "targets": first.targets + second.targets,
        "tally": first.tally,
        "is_own": first.is_own or second.is_own,
        "authors_name": "",
    }


def _flipped(mask: VisualSetting) -> VisualSetting:
    def edit(sight: Sight) -> ViewEdit:
        return mask.edit(sight)._replace(flip=FLIP.edit(sight).flip)

    street = mask.on_street if isinstance(mask.on_street, str) else mask.on_street._replace(flip=True)
    return replace(mask, edit=edit, on_street=street, only_blanks=False, **_joined(mask, FLIP))


def _forces(setting: Setting) -> bool:
    return isinstance(setting, MoveSetting | _WithMoves)


@lru_cache(maxsize=256)
def combined(*both: Setting) -> Setting:
    first, second = sorted(both, key=lambda it: (_forces(it), not isinstance(it, WordSetting), it is FLIP))
    if VANILLA not in (first.name, second.name) and not _forces(first):
        if isinstance(second, MoveSetting):
            return _WithMoves(rest=first, moves=second, **_joined(first, second))
        if isinstance(second, _WithMoves):
            return combined(combined(first, second.rest), second.moves)
        if isinstance(first, WordSetting) and isinstance(second, VisualSetting):
            return _WordsAndViews(words=first, views=second, **_joined(first, second))
        if isinstance(first, VisualSetting) and second is FLIP and first is not FLIP:
            return _flipped(first)
    raise InputError(
        f"{first.label} and {second.label} cannot be on together. Join a word setting with a visual one, "
        "or a visual one with flip. One move setting may join any of those."
    )
