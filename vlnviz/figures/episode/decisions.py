"""What an agent chose at a step, and how sure it was."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.forced import DASHES, FORCED, OWN_CHOICE, is_featured, role_of
from vlnviz.figures.episode.move_names import (
    WORTH_A_NUMBER,
    action_name,
    candidate_letter,
    pin_name,
    short_name,
)
from vlnviz.figures.episode.offers import NO_OFFERS, Offer, Offers
from vlnviz.figures.svg import canvas, element, label, rect
from vlnviz.figures.typeset import shortened, text_width
from vlnviz.navigation.move_words import would_leave_branch
from vlnviz.navigation.trace import Candidate, Step

_ROW = 19
_MOST_ROWS = 6
_TAG = 10  # the type size of a role


def has_odds(step: Step | None) -> bool:
    """Whether there is anything to draw. A result file may hold no probabilities, or the stop's alone."""
    if step is None:
        return False
    return step.stop_probability is not None or any(it.probability for it in step.actions)


def odds_text(step: Step, candidate: Candidate) -> str:
    """Empty where there are no odds to give."""
    return "" if step.is_hard else f"{candidate.probability:.0%}"


def has_pin(step: Step, index: int, offers: Offers) -> bool:
    """The stop has one only where it is chosen, likely or on offer."""
    move = step.candidates[index]
    is_likely = move.probability >= WORTH_A_NUMBER and not (step.forced and step.preferred is None)
    return move.viewpoint is not None or is_featured(step, index) or is_likely or index in offers


def pin_text(step: Step, index: int, with_odds: bool) -> str:
    """Such as "B 12% forced"."""
    move, name = step.candidates[index], pin_name(step, index)
    odds = odds_text(step, move) if with_odds else ""
    if index == step.preferred != step.choice and would_leave_branch(step):
        name, odds = short_name(step, index), ""
    return " ".join(filter(None, [name, odds, role_of(step, index)]))


def likeliest(step: Step, with_stop: bool = False) -> list[int]:
    """What was taken, the agent's own choice, and then the likeliest. A jump with no chance is left out."""
    odds, stop = [it.probability for it in step.actions], len(step.candidates) - 1
    offered = (at for at, it in enumerate(odds) if it or is_featured(step, at) or at <= stop)
    listed = sorted(offered, key=lambda at: (at != step.choice, at != step.preferred, -odds[at]))[:_MOST_ROWS]
    if with_stop and stop not in listed:
        listed[-1] = stop
    return listed


class _Bar(NamedTuple):
    letter: str
    name: str
    probability: float
    odds: str
    is_chosen: bool  # by the agent
    is_forced: bool = False
    is_overruled: bool = False  # the agent chose it at a forced step
    offer: Offer | None = None


def _bar(step: Step, index: int, offers: Offers) -> _Bar:
    candidate, letter = step.actions[index], candidate_letter(step, index)
    odds, offer = odds_text(step, candidate), offers.get(index)
    if not step.forced:
        is_chosen = index == step.choice
        odds = odds or ("chosen" if is_chosen else "")
        return _Bar(letter, action_name(step, index), candidate.probability, odds, is_chosen, offer=offer)
    name = short_name(step, index) if is_featured(step, index) else action_name(step, index)
    probability = 0 if step.preferred is None else candidate.probability  # no answer has no odds
    is_own = index == step.preferred
    return _Bar(letter, name, probability, odds, is_own, index == step.choice, is_own, offer)


def _bars(step: Step, offers: Offers = NO_OFFERS) -> list[_Bar]:
    if (stop := step.stop_probability) is not None:
        stops = step.chosen.viewpoint is None
        return [
            _Bar("", "stop", stop, f"{stop:.0%}", stops),
            _Bar("", "all moves together", 1 - stop, f"{1 - stop:.0%}", not stops),
        ]
    bars = [_bar(step, index, offers) for index in likeliest(step, with_stop=bool(offers))]
    if step.forced and step.preferred is None:
        others = bars[1:] if len(bars) < _MOST_ROWS else [*bars[1:-2], bars[-1]]
        return [bars[0], _Bar("", "no valid answer", 0, "", True), *others]
    return bars


def _draw_role(bar: _Bar, right: float, y: float) -> tuple[list[Element], float]:
    """The tag of a forced move or of the agent's own choice, and its width."""
    if bar.is_forced:
        across = text_width(FORCED, _TAG, bold=True) + 6
        word = label(right - 3, y, FORCED, "end", font_size=_TAG, font_weight=700, fill=colours.PAPER)
        return [rect(right - across, y - 6.5, across, 13, colours.INK, rx=2), word], across
    return [label(right, y, OWN_CHOICE, "end", font_size=_TAG)], text_width(OWN_CHOICE, _TAG)


def _draw_bar(bar: _Bar, colour: str, y: float, width: float) -> list[Element]:
    weight, opacity = ("700", 0.45) if bar.is_chosen else ("400", 0.22)
    name, marks = bar.name, list[Element]()
    if bar.is_forced or bar.is_overruled:
        right = width - 8 - text_width(bar.odds, 12, bold=True)
        marks, across = _draw_role(bar, right, y)
        name = shortened(name, right - across - 20, 12, bar.is_chosen)
    if bar.is_overruled:
        dashed = {"stroke": colour, "stroke_width": 1.4, "stroke_dasharray": DASHES}
        marks.append(rect(0.7, y - 8, width - 1.4, 16, "none", rx=2, **dashed))
    parts = [
        rect(0, y - 8, width, 16, colours.NEUTRAL, rx=2, opacity=0.1),
        rect(0, y - 8, width * bar.probability, 16, colour, rx=2, opacity=opacity),
        label(4, y, bar.letter, font_weight="700"),
        label(18, y, name, font_weight=weight),
        label(width - 4, y, bar.odds, "end", font_weight=weight),
        *marks,
    ]
    if not bar.offer:
        return parts
    return [element("g", rect(0, y - _ROW / 2, width, _ROW, "transparent"), *parts, tabindex=0, **bar.offer)]


def probabilities_height(steps: Sequence[Step | None]) -> float:
    """What the longest list needs. `draw_probabilities` keeps room for the longest that there can be."""
    return _ROW * max(len(_bars(step)) if step else 1 for step in steps)


def draw_probabilities(
    steps: Sequence[Step | None],
    width: float = 180,
    tints: Sequence[str] = colours.RUNS,
    offers: Sequence[Offers] = (NO_OFFERS, NO_OFFERS),
) -> Element:
    """Each run's likeliest actions, one run under the other. None is a run that has ended."""
    parts: list[Element] = []
    block = _ROW * _MOST_ROWS + 10
    for run, (step, colour) in enumerate(zip(steps, tints, strict=False)):
        if step and has_odds(step):
            for row, bar in enumerate(_bars(step, offers[run])):
                parts += _draw_bar(bar, colour, run * block + (row + 0.5) * _ROW, width)
        else:
            note = "no probabilities recorded" if step else "has ended"
            parts.append(label(4, run * block + _ROW / 2, note, fill=colour))
    return canvas(width, block * len(steps) - 10, "Action probabilities", *parts)
