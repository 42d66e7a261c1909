"""What an agent chose at a step, and how sure it was."""

import math
from collections.abc import Sequence
from string import ascii_uppercase
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.navigation.trace import Candidate, Step

_ROW = 19
_MOST_ROWS = 6


def candidate_letter(step: Step, index: int) -> str:
    """For a position in `actions`. Moves are lettered from left to right, then jumps from the likeliest."""
    moves, own = step.candidates[:-1], step.actions[index]
    if index < len(step.candidates):
        rank = sum((other.heading, at) < (own.heading, index) for at, other in enumerate(moves))
    else:
        jumps = enumerate(step.elsewhere, start=len(step.candidates))
        rank = len(moves) + sum((-it.probability, at) < (-own.probability, index) for at, it in jumps)
    return ascii_uppercase[rank % len(ascii_uppercase)]


def odds_text(step: Step, candidate: Candidate) -> str:
    """Empty where there are no odds to give."""
    return "" if step.is_hard else f"{candidate.probability:.0%}"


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


def _listed(step: Step) -> list[int]:
    """The choice, and then the likeliest. A jump that has no chance is left out."""
    odds = [it.probability for it in step.actions]
    offered = (at for at, it in enumerate(odds) if it or at == step.choice or at < len(step.candidates))
    return sorted(offered, key=lambda at: (at != step.choice, -odds[at]))[:_MOST_ROWS]


def _bars(step: Step, colour: str, top: float, width: float) -> list[Element]:
    parts = []
    for row, index in enumerate(_listed(step)):
        candidate, y, chosen = step.actions[index], top + (row + 0.5) * _ROW, index == step.choice
        weight, opacity = ("700", 0.45) if chosen else ("400", 0.22)
        odds = odds_text(step, candidate) or ("chosen" if chosen else "")
        parts += [
            rect(0, y - 8, width, 16, colours.NEUTRAL, rx=2, opacity=0.1),
            rect(0, y - 8, width * candidate.probability, 16, colour, rx=2, opacity=opacity),
            label(4, y, "" if candidate.action else candidate_letter(step, index), font_weight="700"),
            label(18, y, action_name(step, index), font_weight=weight),
            label(width - 4, y, odds, "end", font_weight=weight),
        ]
    return parts


def probabilities_height(steps: Sequence[Step | None]) -> float:
    """What the longest list needs. `draw_probabilities` keeps room for the longest that there can be."""
    return _ROW * max(len(_listed(step)) if step else 1 for step in steps)


def draw_probabilities(
    steps: Sequence[Step | None], width: float = 180, tints: Sequence[str] = colours.RUNS
) -> Element:
    """Each run's likeliest actions, one run under the other. None is a run that has ended."""
    parts: list[Element] = []
    block = _ROW * _MOST_ROWS + 10
    for run, (step, colour) in enumerate(zip(steps, tints, strict=False)):
        if step and any(it.probability for it in step.actions):
            parts += _bars(step, colour, run * block, width)
        else:
            note = "no probabilities in a result file" if step else "has ended"
            parts.append(label(4, run * block + _ROW / 2, note, fill=colour))
    return canvas(width, block * len(steps) - 10, "Action probabilities", *parts)
