"""A viewpoint as the skill tests see it: its moves, and the headings that an agent may start with."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.skills.skill import Side, Start, degrees_between, in_seeded_order
from vlnviz.world.house import House
from vlnviz.world.views import RING

_HEADINGS = range(0, 360, 360 // RING)  # the simulator turns any other to the nearest of these


class Move(NamedTuple):
    viewpoint: str
    heading: float  # in degrees
    rise: float  # in metres
    view: int


@dataclass(frozen=True)
class Place:
    house: House
    viewpoint: str

    @cached_property
    def moves(self) -> list[Move]:
        house, here = self.house, self.house.index[self.viewpoint]
        table, heights = house.neighbours, house.positions[:, 2]
        columns = (table.node[here].tolist(), table.heading[here].tolist(), table.view[here].tolist())
        return sorted(
            Move(house.viewpoints[node], math.degrees(heading), round(heights[node] - heights[here], 4), view)
            for node, heading, view in zip(*columns, strict=True)
            if node >= 0
        )

    def after(self, move: Move) -> "Place":
        return Place(self.house, move.viewpoint)

    def moves_towards(self, heading: float, within: float) -> list[Move]:
        """The moves within some degrees of a heading, the nearest first."""
        gaps = {move: abs(degrees_between(heading, move.heading)) for move in self.moves}
        return sorted((move for move in gaps if gaps[move] <= within), key=gaps.__getitem__)

    def headings(self, skill: str) -> list[int]:
        """All that an agent may start with, in degrees and in a seeded order."""
        return in_seeded_order(_HEADINGS, f"{skill}/{self.house.scan}/{self.viewpoint}")

    def side(self, texts: tuple[str, ...], moves: Sequence[Move]) -> Side:
        """A request that any of these first moves meets. The first is its reference."""
        marks = tuple(sorted(move.viewpoint for move in moves))
        return Side(texts, (self.viewpoint, moves[0].viewpoint), marks)

    def start(self, heading: int, first: Side, second: Side) -> Start:
        return Start(self.house.scan, round(math.radians(heading), 4), (first, second))


def places(folder: DataFolder, routes: Sequence[Episode], skill: str) -> Iterator[Place]:
    """Every viewpoint of a split's houses, in a seeded order."""
    houses = map(folder.house, sorted({route.scan for route in routes}))
    listed = [Place(house, viewpoint) for house in houses for viewpoint in sorted(house.viewpoints)]
    return iter(in_seeded_order(listed, skill))
