"""The eight indoor skills: their wordings, where each can be asked, and how a path is judged."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from vlnviz.datasets.dataset import without_turns
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.skills import labels
from vlnviz.datasets.skills.places import Move, Place, places
from vlnviz.datasets.skills.skill import (
    WORDINGS,
    Side,
    Skill,
    Start,
    by_end,
    by_first_move,
    degrees_between,
    in_seeded_order,
    way_of,
    worded,
)
from vlnviz.metrics.indoor import SUCCESS_RADIUS
from vlnviz.storage.errors import InputError
from vlnviz.world.house import House
from vlnviz.world.views import bearings

_TURN = ("turn {} and walk forward.", "go to your {} and stop there.", "take a {}, then wait.")
_AROUND = ("{} and take a few steps.", "{}, then stop.", "from where you stand, {} and wait there.")
_STAIRS = (
    "go {} the stairs and stop.",
    "walk {} the steps and wait there.",
    "take the stairs {}, then stop.",
)
_OBJECT = ("walk towards the {} and stop.", "go to the {} and wait there.", "head for the {}, then stop.")
_ROOM = ("walk into the {} and stop.", "go to the {} and wait there.", "enter the {}, then stop.")
_ORDER = (
    "turn {}, then turn {} and stop.",
    "go {} and then {}, and wait there.",
    "take a {}. Next, take a {} and stop.",
)
_DISTANCE = (
    "walk straight for about {} meters and stop.",
    "go forward about {} meters, then wait.",
    "keep going straight, and stop after about {} meters.",
)

_BEARINGS = {"ahead": 0, "right": 90, "behind": 180, "left": -90}
_ORDERS = (("left", "right"), ("right", "left"))
_METRES = {"two": 2.0, "seven": 7.0}
_STAIR_RISE = 0.4  # metres
_TOWARDS = 45  # degrees between an object and a move that goes towards it
_CLEARLY = 30  # degrees by which a route of several moves may miss a right angle, or a straight line
_ABOUT = 1.0  # metres by which a reference path may miss the distance that is asked for
_LOOSE_END = re.compile(r"(?:[\s,.;]+(?:and|then))*[\s,.;]*$", re.IGNORECASE)

Finding = Callable[[DataFolder, Place, int], tuple[Side, Side] | None]
"""Gives the two sides that a viewpoint offers at a heading in degrees, if it does."""


def _at_viewpoints(
    key: str, finding: Finding, folder: DataFolder, routes: Sequence[Episode]
) -> Iterator[Start]:
    """One start at each viewpoint that offers both sides at some heading."""
    for place in places(folder, routes, key):
        for heading in place.headings(key):
            if sides := finding(folder, place, heading):
                yield place.start(heading, *sides)
                break


def _moves_that_go(place: Place, heading: int, way: str) -> list[Move]:
    moves = place.moves_towards(heading + _BEARINGS[way], 45)
    return [move for move in moves if way_of(degrees_between(heading, move.heading)) == way]


def _turn(_: DataFolder, place: Place, heading: int) -> tuple[Side, Side] | None:
    left, right = _moves_that_go(place, heading, "left"), _moves_that_go(place, heading, "right")
    if not (left and right):
        return None
    return place.side(worded(_TURN, "left"), left), place.side(worded(_TURN, "right"), right)


def _around(_: DataFolder, place: Place, heading: int) -> tuple[Side, Side] | None:
    ahead, behind = _moves_that_go(place, heading, "ahead"), _moves_that_go(place, heading, "behind")
    if not (ahead and behind):
        return None
    onward = place.side(worded(_AROUND, "go straight on"), ahead)
    return onward, place.side(worded(_AROUND, "turn around"), behind)


def _stairs(_: DataFolder, place: Place, __: int) -> tuple[Side, Side] | None:
    up = [move for move in place.moves if move.rise >= _STAIR_RISE]
    down = [move for move in place.moves if move.rise <= -_STAIR_RISE]
    if not (up and down):
        return None
    return place.side(worded(_STAIRS, "up"), up), place.side(worded(_STAIRS, "down"), down)


def _by_name(place: Place, key: str, wordings: Sequence[str], ways: dict[str, list[Move]]) -> Iterator[Start]:
    """A start with two of the names that have no move in common, if there are such."""
    seed, heading = f"{key}/{place.house.scan}/{place.viewpoint}/names", place.headings(key)[0]
    for names in in_seeded_order(combinations(sorted(ways), 2), seed):
        one, other = (ways[name] for name in names)
        if one and other and set(one).isdisjoint(other):
            from_ahead = sorted(names, key=lambda name: abs(degrees_between(heading, ways[name][0].heading)))
            yield place.start(heading, *(place.side(worded(wordings, it), ways[it]) for it in from_ahead))
            return


def _object_starts(folder: DataFolder, routes: Sequence[Episode]) -> Iterator[Start]:
    if not labels.has_objects(folder):
        raise InputError("It needs REVERIE's object boxes. `vlnviz doctor` says how to get them.")
    for place in places(folder, routes, "object"):
        headings = labels.landmarks(folder, place.house.scan, place.viewpoint)
        ways = {name: place.moves_towards(heading, _TOWARDS) for name, heading in headings.items()}
        yield from _by_name(place, "object", _OBJECT, ways)


def _room_starts(folder: DataFolder, routes: Sequence[Episode]) -> Iterator[Start]:
    if not labels.has_rooms(folder):
        raise InputError("It needs the captions of the views. `vlnviz doctor` says how to get them.")
    for place in places(folder, routes, "room"):
        views = {move.viewpoint: move.view for move in place.moves}
        rooms = labels.rooms_ahead(folder, place.house.scan, place.viewpoint, views)
        ways = {
            room: [move for move in place.moves if rooms.get(move.viewpoint) == room]
            for room in rooms.values()
        }
        yield from _by_name(place, "room", _ROOM, ways)


def _two_turns(place: Place, heading: int, first: str, second: str) -> Side | None:
    for move in place.moves_towards(heading + _BEARINGS[first], _CLEARLY):
        for onward in place.after(move).moves_towards(move.heading + _BEARINGS[second], _CLEARLY):
            return Side(worded(_ORDER, first, second), (place.viewpoint, move.viewpoint, onward.viewpoint))
    return None


def _order(_: DataFolder, place: Place, heading: int) -> tuple[Side, Side] | None:
    one, other = (_two_turns(place, heading, *order) for order in _ORDERS)
    return (one, other) if one and other else None


def _by_turns(folder: DataFolder, start: Start, path: Sequence[str]) -> int | None:
    """The side whose order a path's first two turns have. Going straight on between them is no turn."""
    house = folder.house(start.scan)
    moves = np.diff(house.positions[house.nodes(without_turns(path))], axis=0)
    headings = np.degrees([start.heading, *bearings(moves)[0]]).tolist()
    ways = (way_of(degrees_between(before, after)) for before, after in pairwise(headings))
    turns = tuple(way for way in ways if way != "ahead")[:2]
    return _ORDERS.index(turns) if turns in _ORDERS else None


def _metres(house: House, one: str, other: str) -> float:
    return round(float(house.distances[house.index[one], house.index[other]]), 4)


def _distance(_: DataFolder, place: Place, heading: int) -> tuple[Side, Side] | None:
    way, here = [place.viewpoint], place
    while onward := here.moves_towards(heading, _CLEARLY):
        here = here.after(onward[0])
        way.append(here.viewpoint)
    walked = {at: _metres(place.house, place.viewpoint, viewpoint) for at, viewpoint in enumerate(way)}
    sides = []
    for word, metres in _METRES.items():
        miss, end = min((abs(far - metres), at) for at, far in walked.items())
        if miss > _ABOUT:
            return None
        sides.append(Side(worded(_DISTANCE, word), tuple(way[: end + 1])))
    return sides[0], sides[1]


def _by_distance(folder: DataFolder, start: Start, path: Sequence[str]) -> int | None:
    """The side whose distance is nearer to that between a path's ends."""
    near, far = (abs(_metres(folder.house(start.scan), path[0], path[-1]) - it) for it in _METRES.values())
    return None if near == far else int(far < near)


def _stop_starts(folder: DataFolder, routes: Sequence[Episode]) -> Iterator[Start]:
    """A path's own instructions are its wordings, so all of them must have a cut at the same viewpoint."""
    # That module looks datasets up in the catalogue, which lists this one.
    from vlnviz.datasets.sub_instructions import find_sub_instructions, read_sub_instructions

    if not (routes[0].has_goal and find_sub_instructions(folder, routes[0].dataset, routes[0].split)):
        raise InputError("It needs this split of Fine-Grained R2R. `vlnviz doctor` says how to get it.")
    by_path = defaultdict(list)
    for _, division in sorted(read_sub_instructions(folder, routes).divisions.items()):
        by_path[division.episode.path_id].append(division)
    for divisions in in_seeded_order(by_path.values(), "stop"):
        route = divisions[0].episode
        house, path = folder.house(route.scan), route.path
        shared = set.intersection(*(set(division.landmarks) for division in divisions))
        cuts = [at for at in shared if at and _metres(house, path[at], path[-1]) > 2 * SUCCESS_RADIUS]
        if cuts and len(divisions) == WORDINGS:
            cut = _stop_at(house, [_cut_text(it, max(cuts)) for it in divisions], path[: max(cuts) + 1])
            whole = _stop_at(house, [it.episode.instruction.strip() for it in divisions], path)
            yield Start(route.scan, route.heading, (cut, whole))


def _cut_text(division: Division, position: int) -> str:
    """The instruction up to where it first brings the agent to a position of its path, as a sentence."""
    end = division.text_ends[division.landmarks.index(position)]
    return _LOOSE_END.sub("", division.episode.instruction[:end].strip(), count=1) + "."


def _stop_at(house: House, texts: Sequence[str], path: tuple[str, ...]) -> Side:
    near = (
        viewpoint for viewpoint in house.viewpoints if _metres(house, viewpoint, path[-1]) < SUCCESS_RADIUS
    )
    return Side(tuple(texts), path, tuple(sorted(near)))


INDOOR_SKILLS = (
    Skill(
        key="turn",
        title="left and right",
        sides=("left", "right"),
        needs="a move lies to each side",
        find=partial(_at_viewpoints, "turn", _turn),
        judge=by_first_move,
    ),
    Skill(
        key="around",
        title="going straight on and turning around",
        sides=("straight on", "around"),
        needs="one move lies ahead and one behind",
        find=partial(_at_viewpoints, "around", _around),
        judge=by_first_move,
    ),
    Skill(
        key="stairs",
        title="up and down the stairs",
        sides=("up", "down"),
        needs="stairs lead both up and down",
        find=partial(_at_viewpoints, "stairs", _stairs),
        judge=by_first_move,
    ),
    Skill(
        key="object",
        title="two objects",
        sides=("more ahead", "more behind"),
        needs="two objects with names of their own lie different ways",
        find=_object_starts,
        judge=by_first_move,
    ),
    Skill(
        key="room",
        title="two kinds of room",
        sides=("more ahead", "more behind"),
        needs="two moves lead to different kinds of room",
        find=_room_starts,
        judge=by_first_move,
    ),
    Skill(
        key="order",
        title="left then right, and right then left",
        sides=("left first", "right first"),
        needs="one route turns left then right, and another right then left",
        find=partial(_at_viewpoints, "order", _order),
        judge=_by_turns,
    ),
    Skill(
        key="distance",
        title="two metres and seven",
        sides=("2 m", "7 m"),
        needs="a straight way is 7 m long",
        find=partial(_at_viewpoints, "distance", _distance),
        judge=_by_distance,
    ),
    Skill(
        key="stop",
        title="an instruction and its first part",
        sides=("cut", "whole"),
        needs="a path's instructions can all be cut over 6 m from its end",
        find=_stop_starts,
        judge=by_end,
    ),
)
