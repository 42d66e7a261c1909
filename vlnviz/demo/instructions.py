"""Writes instructions whose object words and direction words each say something that the rest does not.

A decision is given by one kind of cue: "go left" names no landmark, and "walk toward the sofa" no direction.
All four directions share their verbs, so a masked one cannot be guessed from the words around it.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from vlnviz.demo import cues
from vlnviz.demo.house import House, Viewpoint
from vlnviz.demo.plan import HALLWAY

_ORDINALS = ("first", "second", "third")
_SOFA_WEIGHT = 8

_BY_DIRECTION = ("go {}", "walk {}", "move {}", "continue {}")
_BY_TURN = ("turn {}", "turn {}", "take a {}")
_BY_LANDMARK = ("walk toward the {}", "go toward the {}", "walk towards the {}", "move toward the {}")
_UP_TO_LANDMARK = ("walk to the {}", "go over to the {}", "walk up to the {}")
_INTO_ROOM = ("enter the {}", "go into the {}", "walk into the {}")
_INTO_ROOM_WITH = ("enter the room with the {}", "go into the room with the {}")
_OUT_OF_ROOM = ("exit the {}", "leave the {}", "walk out of the {}")
_ALONG_HALLWAY = (
    "{} down the hallway",
    "{} along the hallway",
    "{} and follow the hallway",
    "{} down the hall",
)
_HALLWAY_TOWARD = ("follow the hallway toward the {}", "walk down the hall toward the {}")
_BY_COUNT = (
    "take the {} door on the {}",
    "go through the {} doorway on your {}",
    "enter the {} room on the {}",
)
_STOP_BESIDE = ("stop next to the {}", "wait by the {}", "stop beside the {}", "wait near the {}")


class SubInstruction(NamedTuple):
    """Words for the part of a path from position `first` to position `last`."""

    text: str
    first: int
    last: int


class NoCue(Exception):
    """Neither a direction nor a landmark singles out one of the path's moves."""


def describe(
    house: House, path: Sequence[Viewpoint], heading: float, rng: random.Random
) -> list[SubInstruction]:
    """The parts of one instruction, to be joined by spaces. The path must end in a room."""
    speaker, clauses, at = _Speaker(house, path, heading, rng), [], 0
    while at < len(path) - 1:
        end = at
        while path[end].room.kind == HALLWAY and path[end + 1].room.kind == HALLWAY:
            end += 1
        if end > at:
            clauses.append(SubInstruction(speaker.along_hallway(at), at, end))
        clauses.append(
            SubInstruction(speaker.off_hallway(at, end) if end > at else speaker.move(at), end, end + 1)
        )
        at = end + 1
    return _punctuate([*clauses, SubInstruction(speaker.stop(), at, at)], rng)


class _Speaker:
    def __init__(self, house: House, path: Sequence[Viewpoint], heading: float, rng: random.Random) -> None:
        self.house, self.path, self.rng = house, path, rng
        self.headings = [heading, *map(cues.facing, path, path[1:])]
        self.said: list[str] = []

    def _say(self, templates: Sequence[str], *words: str) -> str:
        return self.rng.choice(templates).format(*words)

    def _direction(self, at: int) -> str | None:
        return cues.direction(self.house, self.path[at], self.path[at + 1], self.headings[at])

    def _landmark(self, names: Sequence[str]) -> str | None:
        fresh = [name for name in names if name not in self.said[-1:]]
        weights = [
            _SOFA_WEIGHT if name == "sofa" else 0.3 if name in ("window", "picture") else 1 for name in fresh
        ]
        return self.rng.choices(fresh, weights)[0] if fresh else None

    def _choose(self, options: list[tuple[float, str, str]]) -> str:
        """Options are (weight, words, the landmark that they name)."""
        if not options:
            raise NoCue
        _, words, landmark = self.rng.choices(options, [weight for weight, *_ in options])[0]
        self.said.append(landmark)
        return words

    def _plain_options(self, at: int) -> list[tuple[float, str, str]]:
        options = []
        if word := self._direction(at):
            options.append(
                (1.0, self._say(_BY_DIRECTION + (_BY_TURN if word in ("left", "right") else ()), word), "")
            )
        if name := self._landmark(cues.landmarks(self.house, self.path[at], self.path[at + 1])):
            arrives = name in cues.beside(self.house, self.path[at + 1])
            words = self._say(_UP_TO_LANDMARK if arrives else _BY_LANDMARK, name)
            options.append((6.0 if name == "sofa" else 1.6, words, name))
        return options

    def move(self, at: int) -> str:
        here, there = self.path[at].room, self.path[at + 1].room
        options = self._plain_options(at)
        if here != there:
            options.append((1.0, self._say(_INTO_ROOM, there.kind), ""))
        if here != there and there.kind == HALLWAY:
            only_exit = sum(other.room != here for other in self.house.neighbours[self.path[at]]) == 1
            words = self._say(_OUT_OF_ROOM, here.kind)
            options.append((1.2, words if only_exit else f"{words} into the hallway", ""))
        return self._choose(options)

    def along_hallway(self, at: int) -> str:
        words = self._choose(self._plain_options(at))
        landmark = self.said[-1]
        return self._say(_HALLWAY_TOWARD, landmark) if landmark else self._say(_ALONG_HALLWAY, words)

    def off_hallway(self, start: int, at: int) -> str:
        """Names the doorway that ends a walk along the hallway, so that no doorway on the way fits too."""
        room, side = self.path[at + 1].room, self._direction(at)
        doors = [
            (other.room, cues.direction(self.house, self.path[step], other, self.headings[step]))
            for step in range(start + 1, at + 1)
            for other in self.house.neighbours[self.path[step]]
            if other.room.kind != HALLWAY
        ]
        ordinal = _ORDINALS[sum(word == side for _, word in doors) - 1]
        options = [
            (1.0, self._say(_INTO_ROOM, room.kind), ""),
            (0.6 if ordinal == "first" else 6.0, self._say(_BY_COUNT, ordinal, str(side)), ""),
        ]
        passed = {other for other, _ in doors} - {room}
        elsewhere = {item.name for item in self.house.items if item.room in passed}
        in_view = cues.landmarks(self.house, self.path[at], self.path[at + 1])
        if name := self._landmark([name for name in in_view if name not in elsewhere]):
            options.append((4.0 if name == "sofa" else 1.0, self._say(_INTO_ROOM_WITH, name), name))
        return self._choose(options)

    def stop(self) -> str:
        if name := self._landmark(cues.beside(self.house, self.path[-1])):
            return self._say(_STOP_BESIDE, name)
        just_entered = self.path[-1].room != self.path[-2].room
        return self._say(("stop", "wait there", "stop just inside" if just_entered else "stop there"))


def _punctuate(clauses: list[SubInstruction], rng: random.Random) -> list[SubInstruction]:
    """Pairs some clauses into one sentence, and lets the others stand alone."""
    texts = [clause.text for clause in clauses]
    at = 0
    while at < len(texts):
        opening = f"then {texts[at]}" if at and rng.random() < 0.1 else texts[at]
        texts[at] = opening.capitalize()
        if at + 1 < len(texts) and rng.random() < (0.9 if at + 2 == len(texts) else 0.55):
            short = " and " not in opening + texts[at + 1]
            link = "and" if short and (at + 2 == len(texts) or rng.random() < 0.5) else "then"
            texts[at] += "," if link == "then" else ""
            at += 1
            texts[at] = f"{link} {texts[at]}"
        texts[at] += "."
        at += 1
    return [clause._replace(text=text) for clause, text in zip(clauses, texts, strict=True)]
