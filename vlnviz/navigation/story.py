"""What happened in a pair of runs, in a sentence."""

import math

from vlnviz.datasets.catalogue import score_path
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.trace import Candidate, Trace, parting_step

_STREET_ACTIONS = {"forward": "goes forward", "left": "turns left", "right": "turns right", "stop": "stops"}


def succeeded(folder: DataFolder, trace: Trace) -> bool:
    return trace.episode.has_goal and next(iter(score_path(folder, trace.episode, trace.path).values())) == 1


def ending(folder: DataFolder, trace: Trace) -> str:
    """Such as "ends 9.1 m from the goal"."""
    if not trace.episode.has_goal:
        return f"ends after {len(trace.path) - 1} moves"
    if trace.path[-1] == trace.episode.path[-1]:
        return "ends at the goal"
    scores = score_path(folder, trace.episode, trace.path)
    away = (
        f"{scores['ne']:.1f} m" if "ne" in scores else f"{scores['spd']:.0f} node{'s' * (scores['spd'] != 1)}"
    )
    return f"ends {away} from the goal"


def _deed(chosen: Candidate) -> str:
    if chosen.action:
        return _STREET_ACTIONS.get(chosen.action, chosen.action)
    degrees = math.degrees(chosen.heading)
    side = "right" if degrees > 0 else "left"
    kinds = ((20, "goes straight on"), (50, f"bears {side}"), (140, f"turns {side}"))
    return next((kind for limit, kind in kinds if abs(degrees) < limit), "turns around")


def tell(folder: DataFolder, first: Trace, second: Trace) -> str:
    """How `second` differs from `first`."""
    if first.agent == second.agent and first.ablation == second.ablation:
        return f"With {first.ablation.describe()}, the agent {ending(folder, first)}."
    same_agent = first.agent == second.agent
    edits = f"With {second.ablation.describe()}, " * (same_agent or second.ablation.edits_anything)
    subject = edits + ("the agent" if same_agent else second.agent)
    baseline = "Otherwise it" if same_agent else first.agent
    step = parting_step(first, second)
    if step is None and first.path == second.path:
        other = "" if same_agent else f" as {first.agent}"
        return f"{subject} takes the same path{other} and {ending(folder, second)}."
    deed = "takes another path" if step is None else f"{_deed(second.steps[step].chosen)} at step {step + 1}"
    return f"{subject} {deed} and {ending(folder, second)}. {baseline} {ending(folder, first)}."
