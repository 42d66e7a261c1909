"""What the actions of a step are called in figures."""

import math
from string import ascii_uppercase

from vlnviz.figures.episode.forced import FORCED, OWN_CHOICE
from vlnviz.navigation.move_words import forced_steps, would_leave_branch
from vlnviz.navigation.trace import Candidate, Step, Trace

WORTH_A_NUMBER = 0.05  # the least probability that a pin or a map writes out


def candidate_letter(step: Step, index: int) -> str:
    """For a position in `actions`: the agent's own letter, if it has any.

    Or else moves are lettered from left to right, then jumps from the likeliest, and a named action is not.
    """
    moves, own = step.candidates[:-1], step.actions[index]
    if step.letters:
        return step.letters.get(own.viewpoint, "")
    if own.action:
        return ""
    if index < len(step.candidates):
        rank = sum((other.heading, at) < (own.heading, index) for at, other in enumerate(moves))
    else:
        jumps = enumerate(step.elsewhere, start=len(step.candidates))
        rank = len(moves) + sum((-it.probability, at) < (-own.probability, index) for at, it in jumps)
    return ascii_uppercase[rank % len(ascii_uppercase)]


def pin_name(step: Step, index: int) -> str:
    """What marks an action in a picture, such as "B" or "stop"."""
    return f"{candidate_letter(step, index)} {step.actions[index].action}".strip()


def turn_name(heading: float) -> str:
    """For a heading from the agent's own, in radians."""
    degrees = round(math.degrees(heading))
    return "ahead" if abs(degrees) < 10 else f"{abs(degrees)}° {'right' if degrees > 0 else 'left'}"


def candidate_name(candidate: Candidate) -> str:
    if candidate.action:
        return candidate.action
    turn = turn_name(candidate.heading)
    return f"{turn}, {candidate.distance:.1f} m" if candidate.allowed else f"{turn}, visited"


def action_name(step: Step, index: int) -> str:
    if index >= len(step.candidates):
        return f"jump, {step.actions[index].distance:.1f} m"
    name = candidate_name(step.actions[index])
    return f"{name}, and jump back" if step.jump and index == step.choice else name


def short_name(step: Step, index: int) -> str:
    """Without its length, such as "40° left"."""
    if index == step.preferred != step.choice and would_leave_branch(step):
        return "jump back"
    move = step.actions[index]
    return "jump" if index >= len(step.candidates) else move.action or turn_name(move.heading)


def lettered_name(step: Step, index: int) -> str:
    """Such as "A, ahead"."""
    return ", ".join(filter(None, [candidate_letter(step, index), short_name(step, index)]))


def forced_note(step: Step) -> str:
    if step.preferred == step.choice:
        return f"{FORCED}, and its {OWN_CHOICE}"
    if step.preferred is None:
        return f"{FORCED} (no valid answer)"
    own = candidate_letter(step, step.preferred) or short_name(step, step.preferred)
    return f"{FORCED} ({OWN_CHOICE}: {own})"


def forced_notes(trace: Trace) -> dict[int, str]:
    """By the steps' numbers."""
    return {number: forced_note(step) for number, step in forced_steps(trace).items()}
