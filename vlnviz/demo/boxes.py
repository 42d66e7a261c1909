"""Boxes around the visible pixels of each object, in each of the 36 views."""

import math
from functools import cache

import numpy as np

from vlnviz.demo.house import House, Viewpoint
from vlnviz.demo.records import Record
from vlnviz.demo.scene.camera import pixel_rays
from vlnviz.demo.scene.mesh import NO_OBJECT, Floats, Ints
from vlnviz.world.views import FOCAL_LENGTH, HEIGHT, VIEWS, WIDTH, pixel_directions

Boxes = dict[int, dict[int, list[int]]]
"""By object and then by view: x, y, width and height."""

_FOREGROUND = 3.0
_STRIDE = 4  # the outline of an object is projected pixel by pixel, its inside more sparsely
_FEWEST_SAMPLES = 6


@cache
def _view_axes() -> Floats:
    """[view, (ahead, right, down), xyz]"""
    views = np.arange(VIEWS)
    ahead = pixel_directions(views, WIDTH / 2, HEIGHT / 2)
    right = pixel_directions(views, WIDTH / 2 + FOCAL_LENGTH, HEIGHT / 2) * math.sqrt(2) - ahead
    down = pixel_directions(views, WIDTH / 2, HEIGHT / 2 + FOCAL_LENGTH) * math.sqrt(2) - ahead
    return np.stack([ahead, right, down], axis=1).astype(np.float32)


def find_boxes(objects: Ints) -> Boxes:
    """`objects` holds the object that each pixel of a skybox shows."""
    size = objects.shape[1]
    sampled = np.zeros(objects.shape, bool)
    sampled[:, ::_STRIDE, ::_STRIDE] = True
    for shift in (1, -1):
        sampled |= (objects != np.roll(objects, shift, 1)) | (objects != np.roll(objects, shift, 2))
    sampled &= objects != NO_OBJECT
    owners, rays = objects[sampled], pixel_rays(size)[sampled]
    # A skybox pixel spans up to this many view pixels. Smoothing and JPEG blur an edge by one or two more.
    pixel = 2 * FOCAL_LENGTH / size
    margin, reach = 2.5 * pixel, 2 * _STRIDE * pixel
    frame = np.array([[WIDTH], [HEIGHT]])
    boxes: Boxes = {}
    for owner in np.unique(owners).tolist():
        projected = _view_axes() @ rays[owners == owner].T
        spots = FOCAL_LENGTH * projected[:, 1:] / np.maximum(projected[:, :1], 1e-3)
        outside = (abs(spots) - frame.astype(np.float32) / 2).max(axis=1)
        for view in np.flatnonzero((outside < 0).sum(axis=1) >= _FEWEST_SAMPLES).tolist():
            seen = spots[view][:, outside[view] < reach] + frame / 2
            left, top = np.floor(np.maximum(seen.min(axis=1) - margin, 0)).astype(int).tolist()
            right, bottom = np.ceil(np.minimum(seen.max(axis=1) + margin, frame[:, 0])).astype(int).tolist()
            boxes.setdefault(owner, {})[view] = [left, top, right - left, bottom - top]
    return boxes


def all_objects(house: House, boxes: Boxes) -> Record:
    """The format of Diagnose_VLN: by view, then by object."""
    names = house.object_names
    return {
        str(view): {
            str(owner): {"name": names[owner], "bbox2d": views[view]}
            for owner, views in boxes.items()
            if view in views
        }
        for view in range(VIEWS)
    }


def near_objects(house: House, viewpoint: Viewpoint, boxes: Boxes) -> Record:
    """The format of REVERIE, which lists the objects whose centres are within 3 m."""
    names = house.object_names
    centres = [item.footprint.centre for item in house.items] + [
        door.frame.point(0, 0) for door in house.plan.doorways
    ]
    near = {
        str(owner): {
            "name": names[owner].replace(" ", "#"),
            "visible_pos": list(views),
            "bbox2d": list(views.values()),
        }
        for owner, views in boxes.items()
        if math.dist(centres[owner], viewpoint.point) <= _FOREGROUND
    }
    return {viewpoint.id: near}
