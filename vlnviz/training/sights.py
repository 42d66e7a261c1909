"""What a made-up guide can name at a viewpoint, taken from its caption views."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from vlnviz.datasets.scenes import Scene
from vlnviz.text.caption_words import WORD, caption_words
from vlnviz.world.views import RING

_ROOMS = {room: room for room in ("living", "dining", "kitchen", "bedroom", "bathroom", "office", "closet")}
_ROOMS |= {"hallway": "hall", "hall": "hall", "patio": "patio", "balcony": "patio", "pool": "patio"}
# Captions also name cats, skateboards and people that are not there, so the list says what counts.
_THINGS = frozenset(
    WORD.findall(
        """
        window windows table tables door doors doorway chair chairs toilet mirror bed sink picture pictures
        couch couches refrigerator vase tv television bench plant plants computer desk counter flowers oven
        painting paintings shelf shelves lamp rug shower stove cabinet cabinets staircase stairs steps tub
        bathtub curtain curtains fireplace pool carpet dresser railing ottoman piano stool stools statue
        pillar column bar bookshelf nightstand tree fence towel closet balcony wardrobe sofa island
        """
    )
)
_LOOKS = frozenset(
    WORD.findall("white black brown wooden glass large small red blue green yellow gray leather round marble")
)
_SAME = {"painting": "picture", "television": "tv", "bathtub": "tub", "sofa": "couch", "doorway": "door"}
_SAME |= {"staircase": "stairs", "carpet": "rug", "dresser": "cabinet"}
_ANNOTATED_WEIGHT = 2  # an annotated object is really there, and near


class Thing(NamedTuple):
    look: str  # such as "white", or empty
    name: str


class Sights(NamedTuple):
    """Each list names a thing as often as it should be drawn."""

    rooms: list[str]  # the likeliest first
    columns: list[list[Thing]]  # by heading
    near: list[list[Thing]]  # the same, of the objects within 3 m


def _named(caption: str) -> list[Thing]:
    return [
        Thing(before if before in _LOOKS else "", _SAME.get(word, word))
        for before, word in pairwise(["", *caption_words(caption)])
        if word in _THINGS
    ]


def sights_of(scene: Scene) -> Sights:
    columns: list[list[Thing]] = [[] for _ in range(RING)]
    near: list[list[Thing]] = [[] for _ in range(RING)]
    for view, caption in enumerate(scene.captions[: 2 * RING]):  # the upper ring shows ceilings
        columns[view % RING] += _named(caption)
    for thing in scene.objects:
        column = max(thing.boxes, key=lambda box: box.width * box.height).view % RING
        if thing.source == "foreground":
            known = _named(thing.name)
            near[column] += known * _ANNOTATED_WEIGHT or [Thing("", thing.name)]
            columns[column] += known * _ANNOTATED_WEIGHT
        else:
            columns[column] += _named(thing.name)
    words = (word for caption in scene.captions for word in caption_words(caption))
    rooms = Counter(_ROOMS[word] for word in words if word in _ROOMS).most_common(2)
    return Sights([room for room, count in rooms for _ in range(count**2)] or ["room"], columns, near)
