"""A made-up guide, who tells a route as RxR's do: where one faces, what lies on each side, and the arrival.

A guide errs on purpose. People judge angles loosely, and name much that no caption holds.
"""

import math
import random
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from vlnviz.training.guide_phrases import call, say
from vlnviz.training.sights import Sights, Thing
from vlnviz.world.house import House
from vlnviz.world.views import RING, TURN, wrap

_SIDES = {"left": -math.pi / 2, "right": math.pi / 2}
_STAIR_RISE = 0.3  # metres in one move
_MISNAMED = 0.15  # the share of things that are taken from anywhere in the house
_ANGLE_ERROR = math.radians(12)
_JOINTS = (". ", ". ", ". ", ", ", ", ", " and ", " and ", " ")
_UNSEEN = Thing("", "wall")


class _Leg(NamedTuple):
    """Moves that go much the same way, and are told as one."""

    nodes: Sequence[int]
    first: float  # the headings of its first and last move
    last: float
    way: str  # "up" or "down" on stairs, or empty


class Guide:
    """Tells one route in a manner of its own. `sights` gives those of a viewpoint of `house`."""

    def __init__(self, house: House, sights: Callable[[int], Sights], draws: random.Random) -> None:
        self._house, self._sights, self._draws = house, sights, draws
        self._remarks = draws.uniform(0.05, 0.75)
        self._asides = draws.choice((0, 0, 0.05, 0.15, 0.3))
        self._veers = draws.uniform(0.1, 0.9)
        self._joins = draws.uniform(0.4, 0.95)
        self._clauses: list[str] = []

    @property
    def text(self) -> str:
        first, *others = self._clauses
        return first + "".join(self._draws.choice(_JOINTS) + clause for clause in others) + "."

    def quote(self, words: str) -> None:
        self._clauses.append(words.strip(" ."))

    def open(self, node: int, facing: float) -> None:
        if self._chance(0.8):
            self._say("start", **self._around(node, facing))
            self._remark(node, facing, self._remarks / 2)

    def lead(self, nodes: Sequence[int], facing: float) -> float:
        """Tells the way along `nodes`, and gives the heading at its end."""
        legs = self._legs(nodes)
        for leg, following in zip_longest(legs, legs[1:]):
            self._tell(leg, facing, following)
            facing = leg.last
            if following:
                self._remark(leg.nodes[-1], facing, self._remarks)
        return facing

    def turn(self, node: int, facing: float, heading: float) -> None:
        angle = wrap(heading - facing + self._draws.gauss(0, _ANGLE_ERROR))
        degrees, side = abs(math.degrees(angle)), "right" if angle > 0 else "left"
        if degrees > 135:
            name, told = "around", 0.95
        elif degrees > 55:
            name, told = "turn", 0.9
        else:
            name, told = "veer" if self._chance(0.7) else "turn", self._veers * (degrees > 22)
        if self._chance(told):
            self._command(name, side=side)
            if self._chance(0.2):
                self._clauses[-1] += " " + say("face", self._draws, thing=self._thing(node, heading))

    def close(self, nodes: Sequence[int], facing: float) -> None:
        goal, way = nodes[-1], self._way(*nodes[-2:])
        if way and self._chance(0.8):
            self._say("arrive_stairs", end="top" if way == "up" else "bottom")
        elif self._chance(0.75):
            at_door = self._is_doorway(*nodes[-2:]) and self._chance(0.3)
            self._say("arrive_door" if at_door else "arrive", **self._around(goal, facing))
        if self._chance(0.12):  # a last turn on the spot
            turned = facing + self._draws.choice(list(_SIDES.values()))
            self.turn(goal, facing, turned)
            facing = turned
        self._remark(goal, facing, max(0.4, self._remarks))
        if self._chance(0.93):
            self._say("done")
        self._remark(goal, facing, 0.1)

    def _chance(self, probability: float) -> bool:
        return self._draws.random() < probability

    def _say(self, entry: str, /, **facts: str) -> None:
        self._clauses.append(say(entry, self._draws, **facts))
        while self._chance(self._asides):
            self._clauses.append(say("aside", self._draws, any=self._name([])))

    def _command(self, entry: str, /, **facts: str) -> None:
        first = len(self._clauses)
        self._say(entry, **facts)
        if self._chance(0.3):
            self._clauses[first] = f"{say('lead', self._draws)} {self._clauses[first]}"

    def _name(self, things: Sequence[Thing]) -> str:
        if not things or self._chance(_MISNAMED):
            anywhere = self._sights(self._draws.randrange(len(self._house.viewpoints)))
            things = self._draws.choice(anywhere.columns) or [_UNSEEN]
        look, name = self._draws.choice(things)
        if not look and self._chance(0.3):
            look = say("look", self._draws)
        return f"{look} {call(name, self._draws)}".strip()

    def _thing(self, node: int, heading: float, near: bool = False) -> str:
        sights, column = self._sights(node), round(heading / TURN)
        wide = [(column + turn) % RING for turn in (-1, 0, 0, 1)]
        close = [thing for at in wide for thing in sights.near[at]] if near else []
        return self._name(close or [thing for at in wide for thing in sights.columns[at]])

    def _room(self, node: int) -> str:
        return call(self._draws.choice(self._sights(node).rooms), self._draws)

    def _around(self, node: int, facing: float) -> dict[str, str]:
        sights = self._sights(node)
        near = [thing for column in sights.near for thing in column]
        facts = {side: self._thing(node, facing + turn, near=True) for side, turn in _SIDES.items()}
        facts["near"] = self._name(near) if near and self._chance(0.6) else self._thing(node, facing, True)
        return facts | {"thing": self._thing(node, facing), "room": self._room(node)}

    def _remark(self, node: int, facing: float, probability: float) -> None:
        while self._chance(probability):
            name, side = self._draws.choice(("remark", "view", "where")), self._draws.choice(list(_SIDES))
            if name == "where":
                self._say(name, **self._around(node, facing))
            else:
                heading = facing + _SIDES[side] * (name == "remark")
                self._say(name, side=side, thing=self._thing(node, heading), other=self._thing(node, heading))
            probability *= 0.6

    def _way(self, node: int, following: int) -> str:
        rise = self._house.positions[following, 2] - self._house.positions[node, 2]
        return "" if abs(rise) < _STAIR_RISE else "up" if rise > 0 else "down"

    def _is_doorway(self, node: int, following: int) -> bool:
        """A guess: where a move passes a door, few viewpoints are linked to both of its ends."""
        return int((self._house.linked[node] & self._house.linked[following]).sum()) <= 1

    def _legs(self, nodes: Sequence[int]) -> list[_Leg]:
        legs: list[_Leg] = []
        for node, following in pairwise(nodes):
            heading, way = self._house.heading(node, following), self._way(node, following)
            bend = math.radians(100 if way else 35)
            goes_on = legs and legs[-1].way == way and abs(wrap(heading - legs[-1].first)) < bend
            if goes_on and self._chance(0.9 if way else self._joins):
                legs[-1] = legs[-1]._replace(nodes=[*legs[-1].nodes, following], last=heading)
            else:
                legs.append(_Leg([node, following], heading, heading, way))
        return legs

    def _tell(self, leg: _Leg, facing: float, following: _Leg | None) -> None:
        start, end, angle = leg.nodes[0], leg.nodes[-1], wrap(leg.first - facing)
        side = "right" if angle > 0 else "left"
        if not leg.way and 35 < abs(math.degrees(angle)) < 135 and self._chance(0.25):
            # The side is told of a landmark, and no turn is named.
            if self._is_doorway(*leg.nodes[:2]) and self._chance(0.6):
                self._say("side_door", side=side, room=self._room(end))
            else:
                thing = self._thing(self._draws.choice((start, end)), leg.first)
                self._say("spot", side=side, thing=thing)
                self._command("follow", thing=thing)
            return
        self.turn(start, facing, leg.first)
        if leg.way:
            end_of_stairs, verb = ("top", "climb") if leg.way == "up" else ("bottom", "descend")
            self._command("climb", way=leg.way, end=end_of_stairs, verb=verb)
        elif following and following.way and self._chance(0.5):
            self._command("to_stairs")
        elif len(leg.nodes) > 2 or self._chance(0.88):
            self._move(leg)
            if len(leg.nodes) > 2 and self._chance(0.3):
                self._move(leg._replace(nodes=leg.nodes[-2:]))

    def _move(self, leg: _Leg) -> None:
        start, end, middle = leg.nodes[0], leg.nodes[-1], leg.nodes[(len(leg.nodes) - 1) // 2]
        rooms = self._sights(start).rooms[0], self._sights(end).rooms[0]
        has_door = any(map(self._is_doorway, leg.nodes, leg.nodes[1:]))
        sees_door = any(
            it.name == "door" for it in self._sights(start).columns[round(leg.first / TURN) % RING]
        )
        is_long = len(leg.nodes) > 2
        weights = {
            "walk" if is_long else "step": 2.0,
            "approach": 3.0,
            "reach": 1.0,
            "pass": 1.8 if is_long else 0.8,
            "between": 0.5,
            "hop": 0.2,
            "along": (4.0 if is_long else 1.0) * ("hall" in rooms),
            "enter": (5.0 if has_door else 1.5) * (rooms[0] != rooms[1]),
            "through": (4.0 if sees_door else 1.5) * has_door,
        }
        (name,) = self._draws.choices(list(weights), list(weights.values()))
        if name == "pass":
            side, other_side = self._draws.sample(list(_SIDES), 2)
            thing = self._thing(middle, leg.first + 0.7 * _SIDES[side], near=True)
            self._command(name, side=side, other_side=other_side, thing=thing)
        elif name in ("between", "hop"):
            self._command(name, **self._around(middle, leg.first))
        else:
            facts = self._around(end, leg.last)
            if self._chance(0.4):
                facts["thing"] = self._thing(start, leg.first)
            self._command(name, last_room=self._room(start), **facts)
