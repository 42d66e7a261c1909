"""How an episode failed: one class by a fixed rule, and the step where it went wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FAILURES = {
    "wrong first step": "Its first move leaves the route, and it never gets back onto it.",
    "later wrong turn": "A later move leaves the route, and it never gets back onto it.",
    "loop": "It comes to a viewpoint again, more often than the route does.",
    "passed the goal": "It comes to where a stop would succeed, and walks on.",
    "stopped early": "It ends on the route, short of the goal.",
}
SUCCEEDS = "success"
OUTCOMES = (SUCCEEDS, *FAILURES)


class Failure(NamedTuple):
    kind: str
    step: int  # from 1: step k is the choice that is made at the path's k-th viewpoint
    viewpoint: str  # where that is


def classify_failure(reference: Sequence[str], path: Sequence[str], at_goal: Sequence[bool]) -> Failure:
    """The first class that fits a failed episode, of: passed the goal, loop, stopped early, a wrong move.

    `path` starts where `reference` does, and has no viewpoint twice in a row. `at_goal` says of each of its
    viewpoints whether it is near enough to the goal.
    """

    def failure(kind: str, at: int) -> Failure:
        return Failure(kind, at + 1, path[at])

    # A round trip starts at its goal, which is not yet to have come there.
    away = next((at for at, near in enumerate(at_goal) if not near), len(path))
    if not at_goal[-1] and any(at_goal[away:]):
        return failure("passed the goal", max(at for at, near in enumerate(at_goal) if near))
    due, visits = Counter(reference), Counter[str]()
    for at, viewpoint in enumerate(path):
        visits[viewpoint] += 1
        if visits[viewpoint] > (due[viewpoint] or 1):
            return failure("loop", at - 1)
    # A detour that joins the route again does no harm, so what counts is the last time that it left.
    last = max(at for at, viewpoint in enumerate(path) if viewpoint in due)
    if last == len(path) - 1:
        return failure("stopped early", last)
    return failure("later wrong turn" if last else "wrong first step", last)
