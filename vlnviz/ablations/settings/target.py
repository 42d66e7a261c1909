"""Masking the object that a REVERIE episode asks for, with a control that masks another beside it."""

from vlnviz.ablations.setting import Sight, ViewEdit, VisualSetting


def _is_struck(sight: Sight) -> bool:
    """The rate is the share of the targets, each of which is then masked from everywhere."""
    shows = any(thing.id == sight.target for thing in sight.objects)
    return shows and sight.ablation.strikes(sight.scan, sight.target)


def _mask(sight: Sight) -> ViewEdit:
    return ViewEdit(hidden=frozenset([sight.target] if _is_struck(sight) else []))


def _control(sight: Sight) -> ViewEdit:
    """The first in one random order of the house's objects, so that it stays the same from step to step."""
    others = [thing for thing in sight.objects if thing.id != sight.target] if _is_struck(sight) else []
    others.sort(
        key=lambda it: (
            it.source != "foreground",
            sight.ablation.draws(sight.scan, sight.target, it.id).random(),
        )
    )
    return ViewEdit(hidden=frozenset(thing.id for thing in others[:1]))


SETTINGS = (
    VisualSetting(
        name="mask-target",
        meaning="the target object masked",
        edit=_mask,
        control="control-target",
        boxes=("foreground",),
        only_on="reverie",
        needs_target=True,
    ),
    VisualSetting(
        name="control-target",
        meaning="another object masked wherever the target shows",
        edit=_control,
        is_control=True,
        is_random=True,
        boxes=("foreground",),
        only_on="reverie",
        needs_target=True,
    ),
)
