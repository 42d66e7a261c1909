"""What is known about a viewpoint apart from its photo: objects, their boxes, and captions of the views."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from vlnviz.storage.cache import cached, content_key
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_json
from vlnviz.text.nouns import head_concept
from vlnviz.world.views import HEIGHT, VIEWS, WIDTH, pixel_directions

_STRUCTURE = {"wall", "floor", "ceiling"}
_SAME_OBJECT = 0.7
"""Two boxes of one kind show one object if their centres are within this share of the larger one's radius."""


class Box(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """In pixels of a 640×480 view, from its top left corner."""

    view: int
    x: int
    y: int
    width: int
    height: int
    caption: str = ""


class SceneObject(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str  # annotated objects keep theirs throughout a house
    name: str
    source: Literal["foreground", "annotated", "detected"]  # foreground: annotated, and within 3 m
    boxes: tuple[Box, ...]


class Scene(msgspec.Struct, frozen=True, array_like=True, gc=False):
    objects: tuple[SceneObject, ...] = ()
    captions: tuple[str, ...] = ()  # one for each view, or none


class SceneFiles(NamedTuple):
    viewpoint: str
    foreground: Path | None
    visible: Path | None


_Rectangle = tuple[float, float, float, float]
_View = Annotated[int, msgspec.Meta(ge=0, lt=VIEWS)]


class _Foreground(msgspec.Struct):
    name: str = ""
    visible_pos: list[_View] = []
    bbox2d: list[_Rectangle] = []


class _Visible(msgspec.Struct):
    name: str
    bbox2d: _Rectangle


class _Detection(msgspec.Struct):
    obj_class: str
    coordinates: Annotated[str, msgspec.Meta(pattern=r"^\s*(-?\d+(\.\d+)?\s+){3}-?\d+(\.\d+)?\s*$")]
    caption: str = ""


class _Captioned(msgspec.Struct):
    global_cap: str
    dense_cap: list[_Detection] = []


class _ViewCaption(msgspec.Struct):
    global_cap: str


def read_view_captions(path: Path) -> dict[str, dict[int, str]]:
    """A house's captions by viewpoint and view. Without their detections, they are quick to read."""
    listed = read_json(path, dict[str, dict[_View, _ViewCaption]])
    return {at.lower(): {view: it.global_cap for view, it in views.items()} for at, views in listed.items()}


def _box(view: int, rectangle: _Rectangle, place: str, caption: str = "") -> Box:
    """The part of a rectangle that lies in its view."""
    x, y, width, height = rectangle
    if not (width >= 0 and height >= 0 and -width <= x <= WIDTH and -height <= y <= HEIGHT):
        raise InputError(
            f"{place}: the box {list(rectangle)} lies outside view {view}. "
            f"Give x, y, width and height in pixels of a {WIDTH}×{HEIGHT} image."
        )
    left, top = round(max(x, 0)), round(max(y, 0))
    right, bottom = round(min(x + width, WIDTH)), round(min(y + height, HEIGHT))
    return Box(view, left, top, right - left, bottom - top, caption)


def _name(written: str) -> str:
    return written.replace("#", " ").strip().lower()


def read_foreground(path: Path) -> list[SceneObject]:
    objects = []
    for listed in read_json(path, dict[str, dict[str, _Foreground]]).values():
        for key, entry in listed.items():
            place = f"{path}, object {key}"
            if len(entry.visible_pos) != len(entry.bbox2d):
                raise InputError(
                    f"{place}: `visible_pos` and `bbox2d` differ in length. Give one box a view."
                )
            boxes = tuple(_box(*seen, place) for seen in zip(entry.visible_pos, entry.bbox2d, strict=True))
            if boxes:
                objects.append(SceneObject(key, _name(entry.name), "foreground", boxes))
    return objects


def _read_visible(path: Path) -> list[SceneObject]:
    found: dict[str, tuple[str, list[Box]]] = {}
    for view, listed in read_json(path, dict[_View, dict[str, _Visible]]).items():
        for key, entry in listed.items():
            box = _box(view, entry.bbox2d, f"{path}, object {key}")
            found.setdefault(key, (_name(entry.name), []))[1].append(box)
    return [
        SceneObject(key, name, "annotated", tuple(boxes))
        for key, (name, boxes) in found.items()
        if head_concept(name) not in _STRUCTURE
    ]


def _detections(views: dict[int, _Captioned], place: str) -> list[tuple[str, Box]]:
    found = []
    for view, captioned in views.items():
        for detection in captioned.dense_cap:
            left, top, right, bottom = map(float, detection.coordinates.split())
            box = _box(view, (left, top, right - left, bottom - top), place, detection.caption)
            found.append((_name(detection.obj_class), box))
    return sorted(found, key=lambda named: -named[1].width * named[1].height)


def _merge(known: list[SceneObject], detections: list[tuple[str, Box]], viewpoint: str) -> list[SceneObject]:
    """Adds each detection to the object of its kind that lies in the same direction, or starts a new one."""
    if not detections:
        return known
    owners = [index for index, thing in enumerate(known) for _ in thing.boxes]
    named = [(thing.name, box) for thing in known for box in thing.boxes] + detections
    view, x, y, width, height = np.array([msgspec.structs.astuple(box)[:5] for _, box in named]).T
    centres = pixel_directions(view, x + width / 2, y + height / 2)
    radii = np.arccos(np.clip((centres * pixel_directions(view, x, y)).sum(1), -1, 1))
    gaps = np.arccos(np.clip(centres @ centres.T, -1, 1)) / np.maximum.outer(radii, radii).clip(1e-6)
    kinds = np.array([head_concept(name) for name, _ in named])
    gaps[kinds[:, None] != kinds] = np.inf
    objects = list(known)
    for row, (name, box) in enumerate(detections, start=len(owners)):
        if row and gaps[row, nearest := gaps[row, :row].argmin()] < _SAME_OBJECT:
            owner = owners[nearest]
            objects[owner] = msgspec.structs.replace(objects[owner], boxes=(*objects[owner].boxes, box))
        else:
            owner = len(objects)
            objects.append(SceneObject(f"{viewpoint[:8]}-{owner}", name, "detected", (box,)))
        owners.append(owner)
    return objects


def read_scene(files: SceneFiles, captions: tuple[Path, dict[int, _Captioned]] | None) -> Scene:
    """Detections stand in for the boxes of all visible objects, unless the folder has those."""
    objects = read_foreground(files.foreground) if files.foreground else []
    if files.visible:
        near = {thing.id for thing in objects}
        objects += [thing for thing in _read_visible(files.visible) if thing.id not in near]
    if captions is None:
        return Scene(tuple(objects))
    path, views = captions
    objects = _merge(objects, _detections(views, f"{path}, viewpoint {files.viewpoint}"), files.viewpoint)
    if files.visible:
        objects = [thing for thing in objects if thing.source != "detected"]
    return Scene(tuple(objects), tuple(views[v].global_cap if v in views else "" for v in range(VIEWS)))


def index_scenes(captions: Path, files: Sequence[SceneFiles]) -> Callable[[str], Scene]:
    """Parses a house's captions and boxes once into the cache. The result gives a viewpoint's scene."""

    def build() -> dict[str, bytes]:
        listed = read_json(captions, dict[str, dict[_View, _Captioned]])
        by_viewpoint = {viewpoint.lower(): (captions, views) for viewpoint, views in listed.items()}
        return {
            at.viewpoint: msgspec.msgpack.encode(read_scene(at, by_viewpoint.get(at.viewpoint)))
            for at in files
        }

    # Not "" for an absent file, which would give it the key of an empty one.
    key = content_key([captions, *(part or "absent" for at in files for part in at)])
    packed = cached("scenes-1", key, dict[str, bytes], build)
    return lambda viewpoint: msgspec.msgpack.decode(packed[viewpoint], type=Scene)
