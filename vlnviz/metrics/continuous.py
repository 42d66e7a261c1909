"""What positions tell of a walk in Habitat.

Its length and its nDTW need straight distances alone, and are exact. Success needs the simulator's distance
around walls and furniture, which lies between two estimates: the straight line, which is never too long, and
the way along the graph, which mostly is.
"""

import math
from typing import NamedTuple

import numpy as np

from vlnviz.metrics.indoor import SUCCESS_RADIUS, efficiency
from vlnviz.metrics.names import Scores, estimate_names
from vlnviz.metrics.warping import warping_cost
from vlnviz.world.house import House
from vlnviz.world.positions import Positions, distances_between, graph_distances
from vlnviz.world.views import Floats


class Goal(NamedTuple):
    house: House
    viewpoint: str
    point: Floats

    def straight(self, points: Floats) -> Floats:
        distances: Floats = np.linalg.norm(points - self.point, axis=1)
        return distances

    def by_graph(self, points: Floats) -> Floats:
        return np.maximum(graph_distances(self.house, points, self.viewpoint), self.straight(points))


def ndtw(walk: Positions, reference: Floats) -> float:
    """`reference` is the `locations` of the dataset's ground truth."""
    between = distances_between(reference, walk.points)
    return math.exp(-warping_cost(between.tolist()) / (SUCCESS_RADIUS * len(reference)))


def estimated_scores(walk: Positions, goal: Goal, shortest: float | None) -> Scores:
    """Both ends of each estimate. `shortest` is the simulator's distance at the start, if that is known."""
    near, far = goal.straight(walk.points), goal.by_graph(walk.points)
    length = walk.walked.item(-1)
    # Habitat wants a STOP and some programs do not, so its lack lowers only the low end.
    surely = float(far[-1] < SUCCESS_RADIUS and walk.stopped is not False)
    possibly = float(near[-1] < SUCCESS_RADIUS)
    ranges = {
        "sr": (surely, possibly),
        "spl": (
            surely * efficiency(shortest or near.item(0), length),
            possibly * efficiency(shortest or far.item(0), length),
        ),
        "ne": (near.item(-1), far.item(-1)),
        "osr": (float(far.min() < SUCCESS_RADIUS), float(near.min() < SUCCESS_RADIUS)),
    }
    return {
        name: end
        for metric, ends in ranges.items()
        for name, end in zip(estimate_names(metric), ends, strict=True)
    }
