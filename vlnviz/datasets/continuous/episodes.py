"""An episode in a continuous house, and the files that hold such episodes and their ground truth."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.rxr import is_english
from vlnviz.metrics.continuous import Goal
from vlnviz.storage.files import conform, parse_json, read_json, read_text
from vlnviz.storage.memo import kept
from vlnviz.world.house import House
from vlnviz.world.positions import Positions, from_habitat, nearest_viewpoints
from vlnviz.world.views import Floats

_FARTHEST = 1e4  # metres. The bounds refuse NaN and Infinity too.
Coordinate = Annotated[float, msgspec.Meta(gt=-_FARTHEST, lt=_FARTHEST)]
Point = tuple[Coordinate, Coordinate, Coordinate]
"""In Habitat's coordinates."""


@dataclass(frozen=True, repr=False, kw_only=True)
class ContinuousEpisode(Episode):
    """Its `path` is its route on the graph, for maps. Without the house's graph, that names no viewpoints."""

    points: tuple[Point, ...]  # of the route, from the start to the goal
    shortest: float | None = None  # the simulator's distance from the start to the goal
    instruction_id: str = ""  # RxR's, by which its leaderboard names the episode
    tied_to: Episode | None = field(default=None, compare=False)  # the same instruction in R2R or RxR

    @property
    def on_graph(self) -> Episode:
        return self.tied_to or self

    @property
    def identity(self) -> tuple[object, ...]:
        """Without the heading, in which the editions differ, and the path, which depends on other files."""
        return self.id, self.scan, self.points, self.instruction

    @property
    def route(self) -> Positions:
        return Positions.without_turns(from_habitat(self.points))

    def goal(self, folder: DataFolder) -> Goal:
        """A few goals were moved to where Habitat can stand, and so lie nearer to another viewpoint."""
        house, point = folder.house(self.scan), from_habitat(self.points[-1])
        return Goal(house, house.viewpoints[nearest_viewpoints(house, point[None]).item()], point)

    def without_goal(self) -> Episode:
        start_alone = replace(self, points=self.points[:1], shortest=None)
        return Episode.without_goal(
            replace(start_alone, tied_to=self.tied_to and self.tied_to.without_goal())
        )


class _Instruction(msgspec.Struct):
    instruction_text: str
    instruction_id: int | str | None = None
    language: str | None = None


class _Goal(msgspec.Struct):
    position: Point


class _Info(msgspec.Struct):
    geodesic_distance: float | None = None


class Listed(msgspec.Struct):
    """An episode as its file has it. A test split has no goals and no paths."""

    episode_id: int | str
    scene_id: str
    start_position: Point
    start_rotation: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    instruction: _Instruction
    trajectory_id: int | str | None = None
    goals: list[_Goal] | None = None
    reference_path: list[Point] | None = None
    info: _Info | None = None

    @property
    def scan(self) -> str:
        return house_named(self.scene_id)

    @property
    def is_english(self) -> bool:
        return is_english(self.instruction.language or "en")

    @property
    def heading(self) -> float:
        """Habitat turns left about its y, and a house's headings turn right."""
        _, y, _, w = self.start_rotation
        return -2 * math.atan2(y, w) % math.tau

    @property
    def points(self) -> tuple[Point, ...]:
        if not self.goals:
            return (self.start_position,)
        return (self.start_position, *(self.reference_path or ())[1:-1], self.goals[0].position)


class _File(msgspec.Struct):
    episodes: list[Listed]


class _Truth(msgspec.Struct):
    locations: Annotated[list[Point], msgspec.Meta(min_length=1)]


def house_named(scene: str) -> str:
    """Of a scene's id, such as mp3d/<house>/<house>.glb, or of the house's name alone."""
    return scene.rpartition("/")[2].partition(".")[0]


def read_episode_file(file: Path) -> tuple[dict[str, Any], list[Listed]]:
    """All that a file holds, as it is written, and its episodes as checked."""
    written = parse_json(read_text(file), file)
    return written, conform(written, _File, file).episodes


def snapped_path(house: House, points: Iterable[Point]) -> tuple[str, ...]:
    """The viewpoints nearest to a route's points, with those that lead from each to the next."""
    first, *others = (house.viewpoints[at] for at in nearest_viewpoints(house, from_habitat(list(points))))
    path = [first]
    for viewpoint in others:
        path += house.way(path[-1], viewpoint)[1:]
    return tuple(path)


@kept(4)
def true_locations(_: DataFolder, file: Path) -> dict[str, Floats]:
    """By episode id, the positions that nDTW measures a walk against."""
    return {key: from_habitat(it.locations) for key, it in read_json(file, dict[str, _Truth]).items()}
