"""First mistakes and wandering, read from positions. The rule is that of `mistakes`, a metre to a step."""

import math

import numpy as np

from vlnviz.metrics.continuous import Goal
from vlnviz.metrics.indoor import SUCCESS_RADIUS
from vlnviz.metrics.mistakes import (
    LEEWAY,
    OUT_OF_STEPS,
    STOPPED_EARLY,
    Mistake,
    deciding_step,
    last_passage,
    next_passage,
)
from vlnviz.metrics.names import Scores
from vlnviz.world.positions import STEP_LENGTH, Positions, gaps_between, nearest_viewpoints
from vlnviz.world.views import Floats, wrap

FIRST_MOVES = 4
"""A first move counts as the route's within this part of a full turn, so chance is one in as many."""

_ROUTE_SPACING = 0.25  # metres between the points of a route that a walk is measured against
_SAME_WAY = 0.4  # metres; less than half a step, so that walking on is never retracing


def first_mistake(walk: Positions, route: Positions, goal: Goal, scores: Scores, ran_out: bool) -> Mistake:
    """Finds what cost a failed episode. Where `scores` has the simulator's word on the goal, that counts."""
    points, last = walk.points[walk.steps], len(walk.steps) - 1
    if scores.get("ne", math.inf) < SUCCESS_RADIUS:  # it lacked only the STOP
        kind, at = OUT_OF_STEPS, last
    else:
        route_at_goal = (goal.by_graph(route.points) < SUCCESS_RADIUS).tolist()
        kind, at = deciding_step(
            _progress(points, route),
            _at_goal(points, goal, scores),
            last_passage(route.walked.tolist(), route_at_goal),
            OUT_OF_STEPS if ran_out else STOPPED_EARLY,
        )
    node = nearest_viewpoints(goal.house, points[at : at + 1]).item()
    return Mistake(kind, at + 1, goal.house.viewpoints[node])


def _at_goal(points: Floats, goal: Goal, scores: Scores) -> list[bool]:
    """At which steps of a failed walk a stop would have succeeded."""
    left = goal.by_graph(points)
    is_there = left < SUCCESS_RADIUS
    if scores.get("osr") == 0:
        is_there[:] = False
    elif scores.get("osr") == 1 and len(left) > 1:
        is_there[left[:-1].argmin()] = True
    is_there[-1] = False
    return list(is_there.tolist())


def _along(route: Positions, marks: Floats) -> Floats:
    """The points that lie so many metres along a route."""
    return np.stack([np.interp(marks, route.walked, axis) for axis in route.points.T], axis=1)


def _marks(route: Positions) -> Floats:
    return np.append(np.arange(0, route.walked[-1], _ROUTE_SPACING), route.walked[-1])


def _progress(points: Floats, route: Positions) -> list[float]:
    """How far along the route each point lies, and −∞ for one that is not on the way."""
    marks = _marks(route)
    gaps = gaps_between(points, _along(route, marks))
    padded = np.pad(gaps, ((0, 0), (1, 1)), constant_values=np.inf)
    comes_by = (gaps < LEEWAY) & (gaps <= padded[:, :-2]) & (gaps < padded[:, 2:])
    progress, furthest = [], 0.0
    for passages in comes_by:
        place = next_passage(marks[passages].tolist(), furthest) if passages.any() else -math.inf
        # A walk that sets off askew stays beside the route for a while, which is no progress yet.
        progress.append(0.0 if 0 < place < LEEWAY else place)
        furthest = max(furthest, place)
    return progress


def retraced_share(walk: Positions, route: Positions) -> float:
    """The share of a walk's steps that end on ground that it has walked already, beyond the route's own."""
    steps = len(walk.steps) - 1
    return max(_retraced_steps(walk) - _retraced_steps(route), 0) / steps if steps else 0.0


def _retraced_steps(walk: Positions) -> int:
    ends, marks = walk.walked[walk.steps], _marks(walk)
    is_earlier = marks < ends[:, None] - STEP_LENGTH
    is_near = gaps_between(walk.points[walk.steps], _along(walk, marks)) < _SAME_WAY
    return int((is_earlier & is_near).any(axis=1).sum())


def starts_right(walk: Positions, route: Positions) -> bool:
    """Whether a walk sets off in the route's direction."""
    if len(walk.points) == 1:
        return False
    own, due = (_along(way, np.array([LEEWAY]))[0] - way.points[0] for way in (walk, route))
    turn = wrap(math.atan2(own[0], own[1]) - math.atan2(due[0], due[1]))
    return abs(turn) < math.pi / FIRST_MOVES
