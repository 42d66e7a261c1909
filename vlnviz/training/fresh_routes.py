"""Paths that no annotator described, through the houses trained on."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.world.house import House

_TRIES = 100


def _fresh_path(house: House, draws: random.Random) -> list[int] | None:
    """A shortest path of R2R's size, 4 to 6 moves and 5 m or more, if one turns up."""
    for _ in range(_TRIES):
        path, goal = [draws.randrange(len(house.viewpoints))], draws.randrange(len(house.viewpoints))
        if not 5 <= house.distances[path[0], goal] <= 20:
            continue
        while path[-1] != goal and len(path) <= 7:
            near = house.linked[path[-1]].nonzero()[0]
            path.append(int(near[np.argmin(house.distances[path[-1], near] + house.distances[goal, near])]))
        if 5 <= len(path) <= 7:
            return path
    return None


def fresh_routes(
    folder: DataFolder, like: Sequence[Episode], count: int, draws: random.Random
) -> Iterator[Episode]:
    """Up to `count` episodes without text, in the houses of `like`, each as often as it occurs there."""
    for number, model in enumerate(draws.choices(like, k=count)):
        house, heading, key = folder.house(model.scan), draws.uniform(0, math.tau), f"made-{number}"
        if nodes := _fresh_path(house, draws):
            path = tuple(house.viewpoints[node] for node in nodes)
            yield Episode(model.scan, path, heading, key, key, "", "r2r", "train")
