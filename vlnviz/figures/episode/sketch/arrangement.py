"""Where a viewpoint's objects lie, how far off, and which of them are clear enough to draw in full.

None of this depends on an edit, so that a mask takes things away and moves nothing.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.figures.episode.sketch.shapes import shape_of
from vlnviz.text.caption_words import concepts_for, named_objects
from vlnviz.world import views
from vlnviz.world.views import Floats, wrap

EYE_HEIGHT = 1.5  # metres, about that of Matterport's tripod
_NEAREST, _NEAR, _FARTHEST = 0.6, 3.0, 8.0
_SAME_PLACE = 0.3  # intersection over union
_VAST = 1.9  # square radians, a seventh of the picture: no shape would be recognised
_WITHIN = 0.6  # the share of a box that lies in another


class Standing(NamedTuple):
    thing: SceneObject
    heading: float  # of its middle
    breadth: float
    top: float  # elevations
    bottom: float
    metres: float  # a guess, from its usual size and from where it meets the floor
    clear: bool


def _area(box: Box) -> int:
    return box.width * box.height


def _telling_boxes(thing: SceneObject) -> list[Box]:
    """One view that shows it whole bounds it more tightly than all views together."""
    largest = max(map(_area, thing.boxes))
    large = [box for box in thing.boxes if _area(box) >= 0.4 * largest]
    whole = [
        box
        for box in large
        if 1 < box.x < views.WIDTH - box.width - 1 and 1 < box.y < views.HEIGHT - box.height - 1
    ]
    return [max(whole, key=_area)] if whole else large


def _extents(objects: Sequence[SceneObject]) -> Floats:
    """[object, (heading, breadth, top, bottom)]"""
    boxes = [_telling_boxes(thing) for thing in objects]
    counts = np.array([4 * len(listed) for listed in boxes])
    numbers = np.array([(b.view, b.x, b.y, b.width, b.height) for listed in boxes for b in listed])
    view, x, y, width, height = numbers.T[..., None]
    edge_middles = views.pixel_directions(view, x + width * [0, 0.5, 1, 0.5], y + height * [0.5, 0, 0.5, 1])
    rays, starts = edge_middles.reshape(-1, 3), counts.cumsum() - counts
    headings, elevations = views.bearings(rays)
    middles = views.bearings(np.add.reduceat(rays, starts))[0]
    spread = np.stack([wrap(headings - middles.repeat(counts)), elevations], 1)
    (left, bottom), (right, top) = (end.reduceat(spread, starts).T for end in (np.minimum, np.maximum))
    return np.stack([middles + (left + right) / 2, right - left, top, bottom], 1)


def _metres(thing: SceneObject, top: float, bottom: float) -> float:
    shape = shape_of(thing.name)
    metres = shape.metres / max(math.tan(top) - math.tan(bottom), 1e-3)
    if shape.stands and bottom < 0:
        metres = math.sqrt(metres * EYE_HEIGHT / math.tan(-bottom))
    return min(max(metres, _NEAREST), _NEAR if thing.source == "foreground" else _FARTHEST)


def _shared(extents: Floats) -> Floats:
    """[object, object]: the area that two have in common."""
    heading, breadth, top, bottom = extents.T
    across = np.add.outer(breadth, breadth) / 2 - np.abs(wrap(np.subtract.outer(heading, heading)))
    across = np.minimum(across, np.minimum.outer(breadth, breadth))
    down = np.minimum.outer(top, top) - np.maximum.outer(bottom, bottom)
    return np.asarray(across.clip(0) * down.clip(0))


def _is_unlikely(thing: SceneObject, captions: Sequence[str], top: float, bottom: float) -> bool:
    """A detector sees beds in ceilings and floors, and refrigerators in bare walls."""
    fills_a_view = all(_area(box) > 0.45 * views.WIDTH * views.HEIGHT for box in thing.boxes)
    shape = shape_of(thing.name)
    floats = shape.stands and (bottom > -0.03 or top > 0.3 * shape.metres**2)
    is_floor = shape.stands and top < -0.6
    too_large = top - bottom > 1.1 * shape.metres + 0.1
    named = any(
        concepts_for(thing.name) & named_objects(captions[box.view]) for box in thing.boxes if captions
    )
    unseconded = not named and top - bottom > 0.15 * len(thing.boxes) + 0.1
    return fills_a_view or floats or is_floor or too_large or unseconded


@lru_cache(maxsize=512)
def arrange(scene: Scene) -> tuple[Standing, ...]:
    """From the back to the front.

    Annotated objects are clear, unless vast. A detection is not if it is unlikely, or lies where a better
    attested object does: one chair is often also found as a couch and as a bed.
    """
    if not (objects := scene.objects):
        return ()
    extents = _extents(objects)
    shared = _shared(extents)
    areas = shared.diagonal() + 1e-9
    same = (shared / (np.add.outer(areas, areas) - shared) > _SAME_PLACE).tolist()
    within = (shared / areas[:, None] > _WITHIN).tolist()
    tops, bottoms = extents[:, 2:].T.tolist()
    metres = [_metres(*seen) for seen in zip(objects, tops, bottoms, strict=True)]
    clear: list[int] = []
    for at in sorted(range(len(objects)), key=lambda at: _doubt(objects[at])):
        doubtful = _is_unlikely(objects[at], scene.captions, tops[at], bottoms[at]) or any(
            same[at][it] for it in clear
        )
        if areas[at] < _VAST and not (doubtful and objects[at].source == "detected"):
            clear.append(at)
    for at in np.argsort(-areas).tolist():  # a pillow lies on its bed, whatever their sizes say
        beneath = [it for it in clear if within[at][it] and areas[it] > areas[at]]
        metres[at] = min([metres[at], *(metres[it] - 0.01 for it in beneath)])
    standing = [
        Standing._make((thing, *extent, metres[at], at in clear))
        for at, (thing, extent) in enumerate(zip(objects, extents.tolist(), strict=True))
    ]
    return tuple(sorted(standing, key=lambda it: -it.metres))


def _doubt(thing: SceneObject) -> tuple[bool, int]:
    return thing.source == "detected", -len(thing.boxes)
