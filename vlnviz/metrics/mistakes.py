"""First mistakes: the decision that cost a failed episode, read from its path. Also how much a walk wanders.

A walk is measured by how far along the route it has come. A detour is mended once the walk gets further
than where it left, so the mistake lies at the furthest place that it reached.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from vlnviz.world.views import Floats

WRONG_FIRST_STEP = "wrong first step"
WRONG_TURN = "later wrong turn"
STOPPED_EARLY = "stopped early"
PASSED_THE_GOAL = "passed the goal"
OUT_OF_STEPS = "out of steps"
NO_ANSWER = "no valid answer"
MISTAKES = {
    WRONG_FIRST_STEP: "Its first move leaves the route, and it never gets any further along it.",
    WRONG_TURN: "A later move leaves the route or turns back, and it never gets any further along it.",
    STOPPED_EARLY: "It stops on the way, short of the goal.",
    PASSED_THE_GOAL: "It comes to where a stop would succeed, and walks on.",
    OUT_OF_STEPS: "It is still on the way when the step limit ends it.",
    NO_ANSWER: "It is still on the way when it gives no valid answer.",
}
ENDINGS = (STOPPED_EARLY, OUT_OF_STEPS, NO_ANSWER)
"""The mistakes that end a walk. The others are moves."""
SUCCEEDS = "success"
UNSURE = "success unknown"
"""The outcome of a walk whose positions end where the two estimates of success disagree."""
WANDERING = "The share of its moves that go over a link that it has walked already."

LEEWAY = 1.5  # metres or links: what a viewpoint beside the route may add to its length

Distances = Callable[[Sequence[str], Sequence[str]], Floats]
"""Gives the shortest ways' lengths between viewpoints: [source, target]."""


class Mistake(NamedTuple):
    kind: str  # one of `MISTAKES`
    step: int  # from 1: step k is the choice that is made at the path's k-th viewpoint
    viewpoint: str  # where that is


def first_mistake(
    route: Sequence[str],
    path: Sequence[str],
    distances: Distances,
    at_goal: Callable[[Sequence[str]], list[bool]],
    ending: str = STOPPED_EARLY,
) -> Mistake:
    """Finds what cost a failed episode.

    `path` has no viewpoint twice in a row. `at_goal` says of viewpoints whether a stop there would succeed.
    `ending` is the one of `ENDINGS` that says what ended the walk.
    """
    between: list[list[float]] = distances(route, [*route, *path]).T.tolist()
    on_route, from_path = between[: len(route)], between[len(route) :]
    marks = list(accumulate((on_route[at][at + 1] for at in range(len(route) - 1)), initial=0.0))
    progress, is_there = _progress(marks, on_route, from_path), at_goal(path)
    passage = last_passage(marks, at_goal(route)) if any(is_there) else 0.0
    kind, at = deciding_step(progress, is_there, passage, ending)
    return Mistake(kind, at + 1, path[at])


def last_passage(marks: Sequence[float], at_goal: Sequence[bool]) -> float:
    """How far along a route it last leaves the goal, as a round trip does at its start. Mostly 0."""
    passes = zip(marks[1:], pairwise(at_goal), strict=True)
    return max((mark for mark, (here, onward) in passes if here and not onward), default=0.0)


def deciding_step(
    progress: list[float], is_there: list[bool], passage: float, ending: str
) -> tuple[str, int]:
    """The kind of a failed walk's mistake, and its step from 0.

    For each step, `progress` is how far along the route it lies and `is_there` whether a stop would succeed.
    A walk has come to the goal only once it is past the route's `last_passage`.
    """
    last = len(progress) - 1
    if any(is_there) and not is_there[last]:
        leaves = last - is_there[::-1].index(True)
        if passage <= max(progress[: leaves + 1]):
            return PASSED_THE_GOAL, leaves

    best = progress.index(max(progress))
    has_come_back = progress[last] > progress[best] - LEEWAY / 2
    # One that comes back only as its steps run out was lost, and no slow walker.
    if best == last or (has_come_back and ending != OUT_OF_STEPS):
        return ending, last
    return WRONG_TURN if best else WRONG_FIRST_STEP, best


def _progress(marks: list[float], on_route: list[list[float]], from_path: list[list[float]]) -> list[float]:
    """How far along the route each viewpoint of a path lies, and −∞ for one that is not on the way.

    `marks` says that of the route's own viewpoints. The tables hold the distances to those, from each
    viewpoint of the route and of the path. They are so small that lists are quicker than arrays.
    """
    # A viewpoint is on the way if it could take the place of one of the route's, between its neighbours.
    inner = list(range(len(marks)))
    neighbours = zip([0, *inner[:-1]], [*inner[1:], inner[-1]], strict=True)
    gaps = [(before, after, on_route[before][after] + LEEWAY) for before, after in neighbours]

    progress, furthest = [], 0.0
    for away in from_path:
        if away.count(0) == 1:
            places = [marks[away.index(0)]]
        elif 0 in away:
            places = [mark for mark, distance in zip(marks, away, strict=True) if not distance]
        else:
            places = [
                marks[after] - away[after]
                for before, after, most in gaps
                if away[before] + away[after] < most
            ]
        place = next_passage(places, furthest) if places else -math.inf
        progress.append(place)
        if place > furthest:
            furthest = place
    return progress


def next_passage(places: list[float], furthest: float) -> float:
    """A route may come by one place twice. The walk is at the first passage that it has not left behind."""
    if len(places) == 1:
        return places[0]
    return min((place for place in places if place > furthest - LEEWAY), default=max(places))


def retraced_share(route: Sequence[str], path: Sequence[str]) -> float:
    """The share of a path's moves that go over a link once more, either way, and more than the route does."""
    if len(set(path)) == len(path):
        return 0.0
    due, walked = (Counter(map(frozenset, pairwise(way))) for way in (route, path))
    return sum(max(count - (due[link] or 1), 0) for link, count in walked.items()) / (len(path) - 1)
