"""Masking objects in the views, each mask with a control that takes as many at random."""

from collections.abc import Callable
from functools import partial

from vlnviz.ablations.setting import Sight, ViewEdit, VisualSetting
from vlnviz.text.nouns import head_concept

_ANY_BOXES = ("foreground", "objects", "captions")


def _foreground(sight: Sight) -> list[str]:
    return [thing.id for thing in sight.objects if thing.source == "foreground"]


def _mentioned(sight: Sight) -> list[str]:
    return [thing.id for thing in sight.objects if head_concept(thing.name) in sight.mentioned]


def _visible(sight: Sight) -> list[str]:
    return [thing.id for thing in sight.objects]


def _mask(members: Callable[[Sight], list[str]], sight: Sight, anywhere: bool = False) -> ViewEdit:
    wanted = members(sight)
    pool = _visible(sight) if anywhere else wanted
    return ViewEdit(hidden=frozenset(sight.ablation.sample(pool, len(wanted), sight.viewpoint)))


_control = partial(VisualSetting, is_control=True, is_random=True)
SETTINGS = (
    VisualSetting(
        name="mask-visible",
        meaning="all visible objects masked",
        edit=partial(_mask, _visible),
        boxes=_ANY_BOXES,
        authors_name="all_visible",
    ),
    VisualSetting(
        name="mask-foreground",
        meaning="objects within 3 m masked",
        edit=partial(_mask, _foreground),
        control="control-foreground",
        boxes=("foreground",),
        authors_name="foreground",
    ),
    _control(
        name="control-foreground",
        meaning="as many random objects masked as lie within 3 m",
        edit=partial(_mask, _foreground, anywhere=True),
        boxes=("foreground",),
        authors_name="foreground_controlled_trial",
    ),
    VisualSetting(
        name="mask-mentioned",
        meaning="the objects that the instruction names masked",
        edit=partial(_mask, _mentioned),
        control="control-mentioned",
        boxes=_ANY_BOXES,
        needs_tagger=True,
    ),
    _control(
        name="control-mentioned",
        meaning="as many random objects masked as the instruction names",
        edit=partial(_mask, _mentioned, anywhere=True),
        boxes=_ANY_BOXES,
        needs_tagger=True,
    ),
)
