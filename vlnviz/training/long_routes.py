"""Long routes through R2R's houses, with text in RxR's manner."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.training.guide import Guide
from vlnviz.training.sights import sights_of
from vlnviz.world.house import House
from vlnviz.world.views import wrap

_MOST_VIEWPOINTS = 19
_MOST_DETOUR = 1.6  # a route's length over the shortest way's
_WIDEST_GAP = 5.0  # metres between two of R2R's paths that are joined
_TRIES = 20
_HALT = re.compile(r"\b(?:stop|wait)\b", re.IGNORECASE)
_TURN = re.compile(r"\b(?:left|right|around|turn|straight|forward)\b", re.IGNORECASE)


class LongRoutes:
    """Makes episodes in the houses of `real`, each as often as it occurs there."""

    def __init__(self, folder: DataFolder, real: Sequence[Episode]) -> None:
        self._folder, self._real, self._draws = folder, real, random.Random(0)
        self._sights = cache(
            lambda scan, node: sights_of(folder.scene(scan, folder.house(scan).viewpoints[node]))
        )
        self._way = cache(self._shortest_way)
        self._starting: dict[tuple[str, int], list[Episode]] = defaultdict(list)
        for episode in real:
            self._starting[episode.scan, folder.house(episode.scan).index[episode.path[0]]].append(episode)

    def told(self, count: int) -> list[Episode]:
        """Up to `count` fresh routes, all in a made-up guide's words."""
        return self._make("told", count, self._tell)

    def joined(self, count: int) -> list[Episode]:
        """Up to `count` routes that hold one or two real instructions. A made-up guide tells the rest."""
        return self._make("joined", count, self._join)

    def _make(
        self,
        kind: str,
        count: int,
        attempt: Callable[[Episode, House, Guide], tuple[list[int], float] | None],
    ) -> list[Episode]:
        episodes = []
        for number, model in enumerate(self._draws.choices(self._real, k=count)):
            house, key = self._folder.house(model.scan), f"{kind}-{number}"
            guide = Guide(house, partial(self._sights, model.scan), self._draws)
            if made := next(filter(None, (attempt(model, house, guide) for _ in range(_TRIES))), None):
                path = tuple(house.viewpoints[node] for node in made[0])
                episodes.append(Episode(model.scan, path, made[1], key, key, guide.text, "r2r", "train"))
        return episodes

    def _shortest_way(self, scan: str, start: int, end: int) -> list[int]:
        house = self._folder.house(scan)
        return house.nodes(house.way(house.viewpoints[start], house.viewpoints[end]))

    def _within(self, house: House, node: int, metres: float) -> int:
        return int(self._draws.choice((house.distances[node] <= metres).nonzero()[0].tolist()))

    def _tell(self, model: Episode, house: House, guide: Guide) -> tuple[list[int], float] | None:
        start = self._draws.randrange(len(house.viewpoints))
        goal = self._within(house, start, self._draws.uniform(12, 40))
        path = self._way(house.scan, start, goal)
        if self._draws.random() < 0.4:  # RxR's paths need not be the shortest
            by = self._within(house, self._draws.choice(path), 4)
            path = self._way(house.scan, start, by) + self._way(house.scan, by, goal)[1:]
        if not _is_route(house, path):
            return None
        heading = self._draws.uniform(0, math.tau)
        guide.open(start, heading)
        guide.close(path, guide.lead(path, heading))
        return path, heading

    def _join(self, model: Episode, house: House, guide: Guide) -> tuple[list[int], float] | None:
        draws, quoted = self._draws, [model]
        first, last = house.nodes((model.path[0], model.path[-1]))
        if draws.random() < 0.8:
            onward = self._starting.get((house.scan, self._within(house, last, _WIDEST_GAP)))
            if not onward:
                return None
            quoted.append(draws.choice(onward))
        path, ways = [self._within(house, first, 10) if draws.random() < 0.4 else first], []
        for episode in quoted:
            nodes = house.nodes(episode.path)
            ways.append(self._way(house.scan, path[-1], nodes[0]))
            path += ways[-1][1:] + nodes[1:]
        goal = self._within(house, path[-1], 10) if draws.random() < 0.35 else path[-1]
        rest = self._way(house.scan, path[-1], goal)
        if not _is_route(house, path := path + rest[1:]):
            return None

        heading = facing = model.heading if path[0] == first else draws.uniform(0, math.tau)
        guide.open(path[0], heading)
        for way, episode in zip(ways, quoted, strict=True):
            goes_on = len(rest) > 1 or episode is not quoted[-1]
            facing = self._quote(guide, house, episode, guide.lead(way, facing), goes_on)
        guide.close(path, guide.lead(rest, facing))
        return path, heading

    def _quote(self, guide: Guide, house: House, episode: Episode, facing: float, goes_on: bool) -> float:
        """Adds a real instruction, and gives the heading at its end."""
        nodes, text = house.nodes(episode.path), episode.instruction
        if not _TURN.search(" ".join(text.split()[:6])):
            guide.turn(nodes[0], facing, house.heading(*nodes[:2]))
        elif abs(wrap(episode.heading - facing)) > math.pi / 4:  # its first words count from its own heading
            guide.turn(nodes[0], facing, episode.heading)
        if goes_on:
            text = _HALT.sub(self._draws.choice(("stand", "go", "walk", "once you are", "you will be")), text)
        guide.quote(text)
        return house.heading(*nodes[-2:])


def _is_route(house: House, path: Sequence[int]) -> bool:
    if not 3 <= len(set(path)) == len(path) <= _MOST_VIEWPOINTS:
        return False
    length = sum(house.distances[move] for move in pairwise(path))
    return bool(length <= _MOST_DETOUR * house.distances[path[0], path[-1]])
