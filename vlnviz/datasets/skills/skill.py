"""What a skill test is: one start, and two instructions that differ only in the words under test."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder

T = TypeVar("T")

WORDINGS = 3
"""As many as an R2R path has instructions, which the field's programs take for granted."""


class Side(NamedTuple):
    """One of a pair's two requests."""

    texts: tuple[str, ...]  # one for each wording
    path: tuple[str, ...]  # a way to do as told
    marks: tuple[str, ...] = ()  # the viewpoints that tell this outcome, if the skill's judge needs any


class Start(NamedTuple):
    """A place and a heading, with the two things that may be asked there."""

    scan: str
    heading: float  # in radians
    sides: tuple[Side, Side]


Finder = Callable[[DataFolder, Sequence[Episode]], Iterator[Start]]
"""Gives the starts that a split allows, in a seeded order. Raises `InputError` if it lacks its data."""

Judge = Callable[[DataFolder, Start, Sequence[str]], int | None]
"""Says which side's request a path meets, if any. It is not told which was made, so no habit can pay."""


@dataclass(frozen=True)
class Skill:
    key: str
    title: str  # completes "It tells … apart."
    sides: tuple[str, str]  # their names
    needs: str  # completes "a start where …"
    find: Finder
    judge: Judge

    @property
    def is_of_first_move(self) -> bool:
        return self.judge is by_first_move


def in_seeded_order(items: Iterable[T], seed: str) -> list[T]:
    """Shuffles with `random()` alone, whose numbers Python keeps the same in every release."""
    draws = random.Random(f"skills/{seed}")
    return sorted(items, key=lambda _: draws.random())


def worded(wordings: Sequence[str], *words: str) -> tuple[str, ...]:
    """Each wording with the words under test filled in."""
    texts = (wording.format(*words) for wording in wordings)
    return tuple(text[0].upper() + text[1:] for text in texts)


def degrees_between(heading: float, towards: float) -> float:
    """From −180 to 180, turning right. Rounded, so that a right angle is one on every machine."""
    return round((towards - heading + 180) % 360 - 180, 3)


def way_of(turn: float) -> str:
    """Names a turn that is given in degrees."""
    if abs(turn) < 45:
        return "ahead"
    if abs(turn) > 135:
        return "behind"
    return "right" if turn > 0 else "left"


def by_first_mark(_: DataFolder, start: Start, path: Sequence[str]) -> int | None:
    """The side whose marks a path comes to first."""
    sides = {mark: number for number, side in enumerate(start.sides) for mark in side.marks}
    return next((sides[viewpoint] for viewpoint in path if viewpoint in sides), None)


def by_first_move(folder: DataFolder, start: Start, path: Sequence[str]) -> int | None:
    moves = [viewpoint for viewpoint in path if viewpoint != path[0]]
    return by_first_mark(folder, start, moves[:1])


def by_end(folder: DataFolder, start: Start, path: Sequence[str]) -> int | None:
    return by_first_mark(folder, start, path[-1:])
