"""Blanking one side of the panorama: a quarter of it, which turns with the agent at each step."""

from functools import partial

from vlnviz.ablations.setting import Sight, ViewEdit, VisualSetting
from vlnviz.world.views import RING, VIEWS

_SIDES = {
    "left": ("to the left", -3),
    "right": ("to the right", 3),
    "ahead": ("ahead", 0),
    "behind": ("behind", 6),
}
"""Each side in words, and its middle in views from the one faced."""

_QUARTERS = [
    frozenset(view for view in range(VIEWS) if (view - middle + 1) % RING < 3) for middle in range(RING)
]


def _blank(turn: int | None, sight: Sight) -> ViewEdit:
    if turn is None:
        turn = sight.ablation.draws(sight.viewpoint, "side").randrange(RING)
    struck = sight.ablation.strikes(sight.viewpoint)
    return ViewEdit(blank=_QUARTERS[(sight.facing + turn) % RING]) if struck else ViewEdit()


_side = partial(VisualSetting, on_street="a street agent has one view, and no sides", only_blanks=True)
SETTINGS = (
    *(
        _side(
            name=f"blank-{side}",
            meaning=f"the views {where} blank",
            edit=partial(_blank, turn),
            control="control-side",
        )
        for side, (where, turn) in _SIDES.items()
    ),
    _side(
        name="control-side",
        meaning="the views of a random side blank",
        edit=partial(_blank, None),
        is_control=True,
        is_random=True,
    ),
)
