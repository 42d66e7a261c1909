"""First mistakes: the decision that cost a failed episode, read from its path. Also how much a walk wanders.

A walk is measured by how far along the route it has come. A detour is mended once the walk gets further
than where it left, so the mistake lies at the furthest place that it reached.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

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
WANDERING = "The share of its moves that go over a link that it has walked already."

_LEEWAY = 1.5  # metres or links: what a viewpoint beside the route may add to its length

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

    def mistake(kind: str, at: int) -> Mistake:
        return Mistake(kind, at + 1, path[at])

    between = distances(route, [*route, *path])
    marks = np.append(0, np.diagonal(between, 1)[: len(route) - 1].cumsum())
    progress = _progress(marks, between)
    furthest = np.maximum.accumulate(progress)

    # A round trip starts at its goal, and a joined route may pass it. That is not yet to have come there.
    passes = enumerate(pairwise(at_goal(route)))
    due = max((marks[at + 1] for at, (here, onward) in passes if here and not onward), default=-np.inf)
    arrivals = [at for at, is_there in enumerate(at_goal(path)) if is_there and furthest[at] >= due]
    last = len(path) - 1
    if arrivals and arrivals[-1] < last:
        return mistake(PASSED_THE_GOAL, arrivals[-1])

    best = int(progress.argmax())
    has_come_back = progress[last] > furthest[last] - _LEEWAY / 2
    # One that comes back only as its steps run out was lost, and no slow walker.
    if best == last or (has_come_back and ending != OUT_OF_STEPS):
        return mistake(ending, last)
    return mistake(WRONG_TURN if best else WRONG_FIRST_STEP, best)


def _progress(marks: Floats, between: Floats) -> Floats:
    """How far along the route each viewpoint of a path lies, and −∞ for one that is not on the way.

    `marks` says that of the route's own viewpoints. `between` is [route, route and then path].
    """
    count = len(marks)
    own = np.arange(count)
    before, after = np.maximum(own - 1, 0), np.minimum(own + 1, count - 1)
    to_path = between[:, count:]
    # A viewpoint is on the way if it could take the place of one of the route's.
    added = to_path[before] + to_path[after] - between[before, after, None]
    places = np.where(added < _LEEWAY, marks[after, None] - to_path[after], -np.inf)
    places = np.where((to_path == 0).any(0), np.where(to_path == 0, marks[:, None], -np.inf), places)

    progress, furthest = [], 0.0
    for possible in places.T.tolist():
        # A route may come by one place twice. The walk is at the first passage that it has not left behind.
        ahead = [place for place in possible if place > furthest - _LEEWAY]
        progress.append(min(ahead) if ahead else max(possible))
        furthest = max(furthest, progress[-1])
    return np.array(progress)


def retraced_share(route: Sequence[str], path: Sequence[str]) -> float:
    """The share of a path's moves that go over a link once more, either way, and more than the route does."""
    if len(set(path)) == len(path):
        return 0.0
    due, walked = (Counter(map(frozenset, pairwise(way))) for way in (route, path))
    return sum(max(count - (due[link] or 1), 0) for link, count in walked.items()) / (len(path) - 1)
