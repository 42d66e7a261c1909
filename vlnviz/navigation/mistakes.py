"""Finds the step of a trace at which a first mistake was decided.

A mistake counts the viewpoints of a path. A trace counts decisions: one jump of a map or a search passes
several viewpoints, and on the street one viewpoint may take several turns.
"""

from vlnviz.metrics.mistakes import ENDINGS, Mistake
from vlnviz.navigation.continuous import ContinuousTrace
from vlnviz.navigation.trace import Trace
from vlnviz.world.route import moves_only, positions_along


def decision_of(trace: Trace, mistake: Mistake) -> int:
    """The step, from 1, that ended the walk or that led it on from the mistake's viewpoint."""
    if isinstance(trace, ContinuousTrace):  # its mistakes count its own steps
        return mistake.step
    if mistake.kind in ENDINGS and mistake.step >= len(moves_only(trace.path)):
        return max(len(trace.steps), 1)
    positions = positions_along(moves_only(trace.path), [step.viewpoint for step in trace.steps])
    decided_at = max((position for position in positions if position < mistake.step), default=0)
    return positions.index(decided_at) + 1 if positions else 1
