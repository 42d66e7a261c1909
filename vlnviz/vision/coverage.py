"""Which objects an edit puts out of sight without masking them."""

import numpy as np

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene
from vlnviz.world.views import FLIPPED_VIEWS, HEIGHT, VIEWS, WIDTH

_GRAIN = 4  # pixels
GLIMPSE = 0.05
"""An object is out of sight if no view shows more of it than this share of its largest box."""


def blank_views(edit: ViewEdit) -> list[int]:
    """The views whose content goes to a blank slot."""
    return [FLIPPED_VIEWS.item(slot) if edit.flip else slot for slot in edit.blank]


def _cells(box: Box) -> tuple[int, slice, slice]:
    rows, columns = (
        slice(start // _GRAIN, -(-(start + length) // _GRAIN))
        for start, length in ((box.y, box.height), (box.x, box.width))
    )
    return box.view, rows, columns


def covered_objects(scene: Scene, edit: ViewEdit, in_pixels: bool) -> frozenset[str]:
    """Those that lie in blank views alone or, in pixels, behind the filled boxes of masked objects."""
    if not (edit.blank or (in_pixels and edit.hidden)):
        return frozenset()
    shown = np.ones((VIEWS, HEIGHT // _GRAIN, WIDTH // _GRAIN), bool)
    shown[blank_views(edit)] = False
    for thing in scene.objects if in_pixels else ():
        for box in thing.boxes if thing.id in edit.hidden else ():
            shown[_cells(box)] = False
    covered = set()
    for thing in scene.objects:
        parts = [shown[_cells(box)] for box in thing.boxes]
        if max(map(np.count_nonzero, parts)) <= GLIMPSE * in_pixels * max(part.size for part in parts):
            covered.add(thing.id)
    return frozenset(covered - edit.hidden)
