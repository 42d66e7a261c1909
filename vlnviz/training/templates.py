"""Instructions from templates, for fresh paths through houses with caption views."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.text.caption_words import content_words
from vlnviz.training.fresh_routes import fresh_routes
from vlnviz.world.house import House
from vlnviz.world.views import RING, VIEW_HEADINGS, bearings, start_view, wrap

_ROOMS = {"living": "living room", "dining": "dining room", "hallway": "hallway", "hall": "hall"} | {
    room: room for room in ("kitchen", "bedroom", "bathroom", "office", "closet", "patio", "garage", "gym")
}
_SIGHTS = frozenset(
    {"door", "doorway", "stairs", "staircase", "window", "table", "couch", "bed", "chair", "chairs", "mirror"}
    | {"fireplace", "sink", "painting", "desk", "rug", "pool", "piano", "counter", "tv", "railing", "tub"}
)
_GO = ("walk", "walk", "go", "go", "continue", "head")
_SLIGHT_TURNS = ("veer", "take a slight", "turn slightly")
_JOINTS = (". ", ". ", " and ", ", ", ", then ")
_STAIR_RISE = 0.35  # metres in one move


class _Place(NamedTuple):
    room: str
    near: list[tuple[str, float]]  # objects within 3 m, with their headings
    sights: list[list[str]]  # what each level view's caption names


def _describe(folder: DataFolder, scan: str, viewpoint: str) -> _Place:
    scene = folder.scene(scan, viewpoint)
    words = [content_words(caption) for caption in scene.captions]
    rooms = Counter(_ROOMS[word] for listed in words for word in listed if word in _ROOMS).most_common(1)
    near = [
        (thing.name, float(VIEW_HEADINGS[max(thing.boxes, key=lambda box: box.width * box.height).view]))
        for thing in scene.objects
        if thing.source == "foreground"
    ]
    sights = [[word for word in listed if word in _SIGHTS] for listed in words[RING : 2 * RING]]
    return _Place(rooms[0][0] if rooms else "room", near, sights)


def _turn(angle: float, here: _Place, draws: random.Random) -> str:
    degrees, side = abs(math.degrees(angle)), "right" if angle > 0 else "left"
    if degrees > 140:
        return "turn around" * (draws.random() < 0.7)
    if degrees > 50:
        where = f" at the {draws.choice(here.near)[0]}" if here.near and draws.random() < 0.2 else ""
        verb = draws.choice(("turn", "turn", "take a", "go", "make a"))
        return f"{verb} {side}{where}" * (draws.random() < 0.75)
    if degrees > 25:
        return f"{draws.choice(_SLIGHT_TURNS)} {side}" if draws.random() < 0.2 else ""
    return f"{draws.choice(_GO)} {draws.choice(('straight', 'forward'))}" * (draws.random() < 0.15)


def _move(heading: float, here: _Place, there: _Place, draws: random.Random) -> str:
    go, ahead = draws.choice(_GO), here.sights[start_view(heading) - RING]
    if here.room != there.room and draws.random() < 0.55:
        ways = (f"exit the {here.room}", f"{go} out of the {here.room}", f"enter the {there.room}")
        return draws.choice((*ways, f"{go} into the {there.room}", f"{go} through the {there.room}"))
    if there.near and draws.random() < 0.25:
        name, bearing = draws.choice(there.near)
        side = f" on your {'right' if wrap(bearing - heading) > 0 else 'left'}" * (draws.random() < 0.3)
        return f"{go} past the {name}{side}"
    return f"{go} towards the {draws.choice(ahead)}" if ahead and draws.random() < 0.2 else ""


def _stop(heading: float, goal: _Place, draws: random.Random) -> str:
    ahead = goal.sights[start_view(heading) - RING]
    places = [f"in the {goal.room}", *(f"in front of the {name}" for name in ahead[:1])]
    places += [
        f"{draws.choice(('by', 'near', 'next to'))} the {draws.choice(goal.near)[0]}" for _ in goal.near[:2]
    ]
    return f"{draws.choice(('stop', 'wait'))} {draws.choice(places)}"


def _clauses(
    house: House, path: list[int], facing: float, places: list[_Place], draws: random.Random
) -> Iterator[str]:
    offsets, climbing = np.diff(house.positions[path], axis=0), ""
    for heading, rise, (here, there) in zip(
        bearings(offsets)[0], offsets[:, 2], pairwise(places), strict=True
    ):
        stairs = ("up" if rise > 0 else "down") * bool(abs(rise) > _STAIR_RISE)
        yield _turn(wrap(heading - facing), here, draws)
        if stairs != climbing and stairs:
            yield f"{draws.choice(_GO)} {stairs} the {draws.choice(('stairs', 'stairs', 'steps'))}"
        elif not stairs:
            yield _move(heading, here, there, draws)
        facing, climbing = heading, stairs
    yield _stop(facing, places[-1], draws)


def templated_episodes(folder: DataFolder, like: Sequence[Episode], count: int) -> list[Episode]:
    """Up to `count`, in the houses of `like`, each as often as it occurs there."""
    draws, describe = random.Random(0), cache(lambda scan, viewpoint: _describe(folder, scan, viewpoint))
    episodes = []
    for route in fresh_routes(folder, like, count, draws):
        house, places = folder.house(route.scan), [describe(route.scan, at) for at in route.path]
        nodes = house.nodes(route.path)
        first, *others = filter(None, _clauses(house, nodes, route.heading, places, draws))
        text = first + "".join(draws.choice(_JOINTS) + clause for clause in others) + "."
        episodes.append(replace(route, instruction=text))
    return episodes
