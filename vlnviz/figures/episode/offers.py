"""The clicks that force a move, on a page that offers them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TypedDict

from vlnviz.figures.episode.move_names import candidate_letter, candidate_name
from vlnviz.figures.episode.subject import Subject
from vlnviz.navigation.trace import Step


class Offer(TypedDict):
    """As `element` takes them."""

    click: str
    tip: str


Offers = Mapping[int, Offer]
"""By position in `Step.actions`."""
NO_OFFERS: Offers = MappingProxyType({})


def _tip(step: Step, index: int) -> str:
    move, letter = step.actions[index], candidate_letter(step, index)
    if move.viewpoint is None:
        return "Force the stop"
    if move.action:
        return f"Force “{move.action}”"
    name = candidate_name(move) if index < len(step.candidates) else f"a jump of {move.distance:.1f} m"
    return f"Force {letter}, {name}" if letter else f"Force {name}"


def offers_at(subject: Subject, step: Step | None, side: int) -> Offers:
    """A click is "force:<side>:<move>@<how the viewpoint's id begins>"."""
    if not (subject.offers_moves and step and step.can_be_forced):
        return NO_OFFERS
    return {
        index: Offer(click=f"force:{side}:{move.move}@{step.origin}", tip=_tip(step, index))
        for index, move in enumerate(step.actions)
    }
