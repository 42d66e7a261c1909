"""The streets around some paths, for `draw_map`."""

from collections.abc import Iterable

import numpy as np

from vlnviz.figures.maps.ground import Ground
from vlnviz.world.street_graph import StreetGraph

ROAD_WIDTH = 14.0  # metres
_LEAST_REACH = 150.0


def street_ground(graph: StreetGraph, visited: Iterable[str]) -> Ground:
    """A square around `visited` that is wide enough to fill a map of any usual shape."""
    points = graph.positions[graph.nodes(list(visited))]
    centre, reach = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), _LEAST_REACH)
    near = (np.abs(graph.positions - centre).max(1) <= reach + 3 * ROAD_WIDTH).nonzero()[0].tolist()
    edges = {(min(node, target), max(node, target)) for node in near for target in graph.links[node]}
    nodes, names = sorted({*near, *(node for edge in edges for node in edge)}), graph.panoids
    positions = {
        names[node]: (x, y) for node, (x, y) in zip(nodes, graph.positions[nodes].tolist(), strict=True)
    }
    return Ground(positions, [(names[a], names[b]) for a, b in sorted(edges)], ROAD_WIDTH, goal_radius=0)
