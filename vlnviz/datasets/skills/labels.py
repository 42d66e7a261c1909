"""Which objects stand around a viewpoint, and which room each move leads to.

Real houses have REVERIE's boxes and captions of the views. A generated house lists both in its labels file.
"""

import math
import re
from collections import Counter
from functools import lru_cache

import msgspec
import numpy as np

from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.scenes import SceneObject, read_foreground, read_view_captions
from vlnviz.storage.files import read_json
from vlnviz.storage.memo import kept
from vlnviz.text.nouns import head_concept
from vlnviz.world.views import pixel_directions

_ROOMS = (
    *("bathroom", "bedroom", "closet", "dining room", "garage", "gym"),
    *("hallway", "kitchen", "laundry room", "living room", "office"),
)
_PLAIN_NAME = re.compile(r"[a-z]+( [a-z]+)?")
_NO_LANDMARK = {"wall", "floor", "ceiling", "object", "unknown", "clutter", "stuff", "remove"}


class Labels(msgspec.Struct):
    """What a labels file holds for each viewpoint."""

    room: str
    objects: list[tuple[str, float]]  # each one's name, and its heading in degrees


@kept(128)
def _labels(folder: DataFolder, scan: str) -> dict[str, Labels]:
    file = folder.find("labels", f"{scan}.json")
    return read_json(file, dict[str, Labels]) if file else {}


def has_objects(folder: DataFolder) -> bool:
    return bool(folder.folders("labels") or folder.folders("foreground"))


def has_rooms(folder: DataFolder) -> bool:
    return bool(folder.folders("labels") or folder.folders("captions"))


def landmarks(folder: DataFolder, scan: str, viewpoint: str) -> dict[str, float]:
    """The heading in degrees of each object there whose name is plain, and fits no other."""
    if labels := _labels(folder, scan).get(viewpoint):
        objects = labels.objects
    else:
        file = folder.find("foreground", f"{scan}_{viewpoint}.json")
        objects = [(thing.name, _heading(thing)) for thing in read_foreground(file)] if file else []
    kinds = Counter(head_concept(name) for name, _ in objects)
    return {
        name: heading
        for name, heading in sorted(objects)
        if kinds[head_concept(name)] == 1
        and _PLAIN_NAME.fullmatch(name)
        and head_concept(name) not in _NO_LANDMARK
    }


def _heading(thing: SceneObject) -> float:
    """Of the middle of its largest box, since the edges of the other views may cut it."""
    box = max(thing.boxes, key=lambda box: box.width * box.height)
    east, north, _ = np.asarray(pixel_directions(box.view, box.x + box.width / 2, box.y + box.height / 2))
    return math.degrees(math.atan2(east, north))


def rooms_ahead(folder: DataFolder, scan: str, viewpoint: str, views: dict[str, int]) -> dict[str, str]:
    """The kind of room that each move leads to, where that is known. `views` has the view of each move."""
    if labels := _labels(folder, scan):
        rooms = {move: labels[move].room for move in views if move in labels}
        here = labels[viewpoint].room if viewpoint in labels else ""
        return {move: room for move, room in rooms.items() if room != here}
    captions = _captions(folder, scan).get(viewpoint, {})
    return {move: room for move, view in views.items() if (room := _room_in(captions.get(view, "")))}


@kept(128)
def _captions(folder: DataFolder, scan: str) -> dict[str, dict[int, str]]:
    file = folder.find("captions", f"{scan}.json")
    return read_view_captions(file) if file else {}


@lru_cache(maxsize=2**12)
def _room_in(caption: str) -> str:
    """The kind of room that a caption names, unless it names several. Captions also write "bed room"."""
    words = f" {caption.lower()} ".replace(" room", "room")
    named = [room for room in _ROOMS if re.search(rf"\b{room.replace(' ', '')}\b", words)]
    return named[0] if len(named) == 1 else ""
