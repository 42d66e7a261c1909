"""What an edit leaves of a scene's captions and boxes. Agents' inputs and pictures both come from this."""

from functools import lru_cache
from typing import NamedTuple

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.text.caption_words import WORD, concepts_for, named_object, named_objects
from vlnviz.text.nouns import head_concept
from vlnviz.world.views import FLIPPED_VIEWS, VIEWS

STRUCK = "·"
"""Stands for each letter of a masked word, so that a caption lines up with its original."""


class ShownBox(NamedTuple):
    thing: SceneObject
    box: Box  # as in the scene: neither mirrored nor struck
    caption: str  # what is left of the box's


class ShownView(NamedTuple):
    view: int  # the scene's view that fills this slot
    caption: str = ""
    boxes: tuple[ShownBox, ...] = ()
    texts: tuple[str, ...] = ()  # the caption, and the boxes' labels and captions


def _view(view: int, caption: str, boxes: list[ShownBox]) -> ShownView:
    texts = [text for shown in boxes for text in (shown.thing.name, shown.caption)]
    return ShownView(view, caption, tuple(boxes), (caption, *texts))


@lru_cache(maxsize=2**11)
def _unedited(scene: Scene) -> list[ShownView]:
    boxes: list[list[ShownBox]] = [[] for _ in range(VIEWS)]
    for thing in scene.objects:
        for box in thing.boxes:
            boxes[box.view].append(ShownBox(thing, box, box.caption))
    return list(map(_view, range(VIEWS), scene.captions or [""] * VIEWS, boxes))


@lru_cache(maxsize=2**16)
def _named(texts: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(named_objects, texts))


@lru_cache(maxsize=2**17)
def _without(caption: str, concepts: frozenset[str]) -> str:
    return WORD.sub(lambda it: STRUCK * len(it[0]) if named_object(it[0]) in concepts else it[0], caption)


def _strike(caption: str, concepts: frozenset[str]) -> str:
    found = concepts & named_objects(caption)
    return _without(caption, found) if found else caption


def _views_of(thing: SceneObject) -> int:
    return sum({1 << box.view for box in thing.boxes})


def struck_concepts(scene: Scene, edit: ViewEdit) -> dict[str, int]:
    """The concepts whose words leave captions, each with a bit for every view where they do.

    A masked object's words leave every caption at the viewpoint, since a box may be missing from a view,
    except in views where they can only mean an object that is still there.
    """
    hidden = [thing for thing in scene.objects if thing.id in edit.hidden]
    anywhere = edit.unnamed.union(*(concepts_for(thing.name) for thing in hidden))
    struck = dict.fromkeys(anywhere, 2**VIEWS - 1)
    for thing in scene.objects if struck else ():
        if thing.id not in edit.hidden and (head := head_concept(thing.name)) in struck:
            struck[head] &= ~_views_of(thing)
    for thing in hidden:
        views = _views_of(thing)
        for concept in concepts_for(thing.name) | named_objects(thing.name):
            struck[concept] = struck.get(concept, 0) | views
    return struck


def slot_views(edit: ViewEdit) -> list[int]:
    """The scene's view that fills each slot of the panorama."""
    return FLIPPED_VIEWS.tolist() if edit.flip else list(range(VIEWS))


def shown_views(scene: Scene, edit: ViewEdit) -> list[ShownView]:
    """The panorama's 36 slots after an edit. A blank one has neither caption nor boxes.

    A masked object takes its boxes and its words with it.
    """
    struck = struck_concepts(scene, edit)
    concepts = frozenset(struck)

    def masked(shown: ShownView) -> ShownView:
        left = [it for it in shown.boxes if it.thing.id not in edit.hidden]
        gone = frozenset(it for it in _named(shown.texts) & concepts if struck[it] >> shown.view & 1)
        if not gone and len(left) == len(shown.boxes):
            return shown
        boxes = [ShownBox(thing, box, _strike(caption, gone)) for thing, box, caption in left]
        return _view(shown.view, _strike(shown.caption, gone), boxes)

    views = list(map(masked, _unedited(scene))) if struck else _unedited(scene)
    return [ShownView(it) if slot in edit.blank else views[it] for slot, it in enumerate(slot_views(edit))]
