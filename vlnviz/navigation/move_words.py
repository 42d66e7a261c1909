"""A run's moves in words: what the agent did, what it was forced to do, and what it did about that."""

import math
from collections.abc import Sequence

from vlnviz.navigation.trace import Step, Trace
from vlnviz.text.wording import listing

_STREET_ACTIONS = {"forward": "go forward", "left": "turn left", "right": "turn right"}


def would_leave_branch(step: Step) -> bool:
    """Whether a search that prefers the stop at a forced step would go on elsewhere, and not end."""
    return step.preferred == len(step.candidates) - 1 and bool(step.scores.get("search"))


def _move(step: Step, index: int, exactly: bool = False) -> str:
    """Completes "It would …". To tell it `exactly` is to give its angle."""
    move = step.actions[index]
    if index >= len(step.candidates):
        return f"jump {move.distance:.1f} m to a place seen earlier"
    if move.action:
        return _STREET_ACTIONS.get(move.action, move.action)
    degrees = math.degrees(move.heading)
    side = "right" if degrees > 0 else "left"
    if exactly:
        return f"go {move.distance:.1f} m at {abs(degrees):.0f}° {side}"
    kinds = ((20, "go straight on"), (50, f"bear {side}"), (140, f"turn {side}"))
    return next((kind for limit, kind in kinds if abs(degrees) < limit), "turn around")


def decision(trace: Trace, index: int) -> str:
    """What the agent does at a step, such as "turns left"."""
    step, is_last = trace.steps[index], index + 1 == len(trace.steps)
    if is_last and trace.unanswered:
        return "gives no valid answer"
    if step.jump and not step.chosen.viewpoint:
        return "goes back to stop at an earlier place" if is_last else "jumps back to another branch"
    verb, *rest = _move(step, step.choice).split()
    return " ".join(["goes" if verb == "go" else f"{verb}s", *rest])


def forced_steps(trace: Trace) -> dict[int, Step]:
    """By their numbers, from 1."""
    return {number: step for number, step in enumerate(trace.steps, start=1) if step.forced}


def forced_move(number: int, step: Step) -> str:
    """Such as "to turn left at step 3, where it would go straight on"."""
    forced = _move(step, step.choice)
    if step.preferred is None:
        return f"to {forced} at step {number}, where it gives no valid answer"
    if step.preferred == step.choice:
        return f"to {forced} at step {number}, as it would anyway"
    own = "jump back to another branch" if would_leave_branch(step) else _move(step, step.preferred)
    if own == forced:
        forced, own = (_move(step, index, exactly=True) for index in (step.choice, step.preferred))
    return f"to {forced} at step {number}, where it would {own}"


def _listed(numbers: Sequence[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] + 1 == len(numbers):
        return f"steps {numbers[0]} to {numbers[-1]}"
    if len(numbers) > 5:
        return f"{len(numbers)} steps"
    return f"steps {listing(numbers)}"


def forced_moves(trace: Trace) -> str:
    """Completes "Forced …", for a run that was."""
    steps = forced_steps(trace)
    if len(steps) == 1:
        return forced_move(*steps.popitem())
    against = [number for number, step in steps.items() if step.preferred != step.choice]
    if not against:
        how = "each time as it would choose anyway"
    elif len(against) == len(steps):
        how = "each time against its own choice"
    else:
        how = f"against its own choice at {_listed(against) if len(against) > 1 else f'step {against[0]}'}"
    return f"at {_listed(list(steps))}, {how}"


def reaction(trace: Trace) -> str:
    """How the agent, once left alone, undoes a move that it did not choose. Empty if it does not."""
    forced = forced_steps(trace)
    overruled = [step for step in forced.values() if step.preferred != step.choice]
    if not overruled:
        return ""
    left_from, first_free = {step.viewpoint for step in overruled}, max(forced)
    poses = {(step.viewpoint, step.heading) for step in overruled}
    for index, step in enumerate(trace.steps[first_free:], start=first_free):
        walked = {*step.jump, step.chosen.viewpoint} - {step.viewpoint}
        if walked & left_from:
            return f"{'goes' if index == first_free else 'comes'} back at step {index + 1}"
        if not walked and trace.stand_at(index + 1) in poses - {trace.stand_at(index)}:
            return f"turns back at step {index + 1}"
        if step.jump and index == first_free:
            return f"{decision(trace, index)} at step {index + 1}"
    return ""
