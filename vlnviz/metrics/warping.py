"""Dynamic time warping, which both worlds' nDTW rest on."""

import math
from collections.abc import Sequence


def warping_cost(costs: Sequence[Sequence[float]]) -> float:
    """Dynamic time warping over a table of distances."""
    above = [0.0] + [math.inf] * len(costs[0])
    for row in costs:
        current = [beside := math.inf]
        for cost, diagonal, straight in zip(row, above, above[1:], strict=False):
            # Spelt out, since calling min() takes longer than all the rest.
            least = diagonal if diagonal < straight else straight
            current.append(beside := cost + (least if least < beside else beside))
        above = current
    return above[-1]
