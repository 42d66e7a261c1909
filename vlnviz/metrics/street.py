"""Touchdown's metrics, as the authors' scorer computes them. Distances count links."""

import math
from collections.abc import Sequence

import numpy as np

from vlnviz.metrics.warping import warping_cost
from vlnviz.world.street_graph import StreetGraph


def edit_distance(first: Sequence[int], second: Sequence[int]) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment)."""
    two_above: list[int] = []
    above = list(range(len(second) + 1))
    for row, one in enumerate(first):
        current = [row + 1]
        for column, other in enumerate(second):
            cost = min(above[column] + (one != other), above[column + 1] + 1, current[column] + 1)
            if row and column and one == second[column - 1] and other == first[row - 1]:
                cost = min(cost, two_above[column - 1] + 1)
            current.append(cost)
        two_above, above = above, current
    return above[-1]


def street_scores(graph: StreetGraph, reference: Sequence[str], path: Sequence[str]) -> dict[str, float]:
    walked, wanted = graph.nodes(path), graph.nodes(reference)
    between = graph.hops.between(wanted, walked)
    error = float(between[-1, -1])
    success = float(error <= 1)
    ndtw = math.exp(-warping_cost(between.tolist()) / (2 * math.sqrt(len(wanted))))
    coverage = float(np.exp(-between.min(1)).mean())
    expected = coverage * len(wanted)
    return {
        "tc": success,
        "spd": error,
        "sed": success and 1 - edit_distance(walked, wanted) / max(len(walked), len(wanted)),
        "ndtw": ndtw,
        "sdtw": success * ndtw,
        "cls": coverage * expected / (expected + abs(expected - len(walked))),
    }
