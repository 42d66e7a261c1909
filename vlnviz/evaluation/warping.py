"""Dynamic time warping, which both worlds' nDTW rest on."""

import math
from collections.abc import Sequence


def warping_cost(costs: Sequence[Sequence[float]]) -> float:
    """Dynamic time warping over a table of distances."""
    above = [0.0] + [math.inf] * len(costs[0])
    for row in costs:
        current = [math.inf]
        for cost, diagonal, straight in zip(row, above, above[1:], strict=False):
            current.append(cost + min(diagonal, straight, current[-1]))
        above = current
    return above[-1]
