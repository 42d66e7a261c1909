"""R2R's metrics. Distances are geodesic, in metres."""

import math
from collections.abc import Sequence
from itertools import pairwise

from vlnviz.metrics.names import Scores
from vlnviz.metrics.warping import warping_cost
from vlnviz.storage.memo import kept
from vlnviz.world.house import House

SUCCESS_RADIUS = 3.0
LEAST_LENGTH = 0.01


def indoor_scores(house: House, reference: Sequence[str], path: Sequence[str]) -> Scores:
    """R2R's scores of a path against its reference."""
    return dict(_scores(house, tuple(reference), tuple(path)))


@kept(2**11)  # a route's instructions, and a study's runs, mostly lead along the same few paths
def _scores(house: House, reference: tuple[str, ...], path: tuple[str, ...]) -> Scores:
    walked, wanted = house.nodes(path), house.nodes(reference)
    between: list[list[float]] = house.distances.take(wanted, 0).take(walked, 1).tolist()
    length, reference_length = (
        sum(house.distances.item(*edge) for edge in pairwise(nodes)) for nodes in (walked, wanted)
    )
    error, shortest = between[-1][-1], house.distances.item(wanted[0], wanted[-1])
    success = float(error < SUCCESS_RADIUS)
    ndtw = math.exp(-warping_cost(between) / (SUCCESS_RADIUS * len(wanted)))
    coverage = sum(math.exp(-min(row) / SUCCESS_RADIUS) for row in between) / len(wanted)
    expected = coverage * reference_length
    return {
        "sr": success,
        "spl": success * efficiency(shortest, length),
        "ne": error,
        "osr": float(min(between[-1]) < SUCCESS_RADIUS),
        "tl": float(length),
        "ndtw": ndtw,
        "sdtw": success * ndtw,
        "cls": coverage * _share(expected, expected + abs(expected - length)),
    }


def length_of(house: House, path: Sequence[str]) -> float:
    return float(sum(house.distances.item(*move) for move in pairwise(house.nodes(path))))


def efficiency(due: float, length: float, least: float = 0.0) -> float:
    """What SPL weights a success by. DUET and HAMT divide by at least `LEAST_LENGTH`."""
    return _share(due, max(length, due, least))


def _share(part: float, whole: float) -> float:
    """Standing still on a route of no length is a perfect match."""
    return part / whole if whole else 1.0
