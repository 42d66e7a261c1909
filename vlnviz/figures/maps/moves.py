"""Single moves on a map: those that were forced, with the agent's own choice, and those on offer."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.forced import DASHES, FORCED, OWN_CHOICE
from vlnviz.figures.episode.move_names import candidate_letter, forced_note, short_name
from vlnviz.figures.episode.offers import Offers
from vlnviz.figures.maps.charts import Key
from vlnviz.figures.maps.names import Names
from vlnviz.figures.svg import Point, circle, element, label, lines, rect
from vlnviz.navigation.trace import Step

_SHORTEST = 19  # a move is drawn at least this long, to be clear of the agent's arrow
_DOT, _REACH = 6.5, 10  # the radius of a dot, and of what a click on it may hit
_HEAD = 8
_SIDES = {"left": -math.pi / 2, "right": math.pi / 2}
_AROUND = [(math.sin(twelfth * math.pi / 6), math.cos(twelfth * math.pi / 6)) for twelfth in range(12)]


@dataclass(frozen=True)
class Sheet:
    """Where things fall on a map."""

    place: Callable[[str], Point]
    viewpoints: Container[str]  # those that have a place
    scale: float  # pixels a metre
    width: float
    height: float

    def inside(self, at: Point) -> Point:
        return min(max(at[0], _REACH), self.width - _REACH), min(max(at[1], _REACH), self.height - _REACH)

    def towards(self, step: Step, heading: float, length: float) -> Point:
        """From the agent, at a heading from its own."""
        (x, y), angle = self.place(step.viewpoint), step.heading + heading
        return x + length * math.sin(angle), y - length * math.cos(angle)

    def end_of(self, step: Step, index: int) -> Point:
        """Where a move leads. A turn on the spot, or a move off the map, leads some way in its direction."""
        move, (x, y) = step.actions[index], self.place(step.viewpoint)
        end = self.towards(step, move.heading, max(move.distance * self.scale, _SHORTEST))
        if move.viewpoint and move.viewpoint in self.viewpoints:
            u, v = self.place(move.viewpoint)
            if length := math.dist((x, y), (u, v)):
                stretch = max(_SHORTEST / length, 1)
                end = x + (u - x) * stretch, y + (v - y) * stretch
        return self.inside(end)


def _arrow(course: Sequence[Point], colour: str, width: float, dashes: str = "none") -> list[Element]:
    (x, y), (u, v) = course[-2:]
    back = math.atan2(y - v, x - u)
    left, neck, right = (
        (u + _HEAD * math.cos(back + turn), v + _HEAD * math.sin(back + turn)) for turn in (-0.5, 0, 0.5)
    )
    shaft, head = [*course[:-1], neck], [left, (u, v), right, left]
    return [
        lines([shaft, head], colours.PAPER, width + 2),
        lines([shaft], colour, width, stroke_dasharray=dashes, stroke_linecap="butt"),
        lines([head], colour, 1.4, fill=colour if dashes == "none" else colours.PAPER),
    ]


def _forced_arrow(course: Sequence[Point]) -> list[Element]:
    return _arrow(course, colours.INK, 3.2)


def _own_arrow(course: Sequence[Point], colour: str) -> list[Element]:
    return _arrow(course, colour, 1.8, DASHES)


def _forced_stop(at: Point, side: float = 13) -> list[Element]:
    return [rect(at[0] - side / 2, at[1] - side / 2, side, side, colours.INK, stroke=colours.PAPER)]


def _own_stop(at: Point, colour: str, side: float = 17) -> list[Element]:
    style = {"stroke": colour, "stroke_width": 1.8, "stroke_dasharray": DASHES}
    return [rect(at[0] - side / 2, at[1] - side / 2, side, side, "none", **style)]


def draw_forced(number: int, step: Step, sheet: Sheet, colour: str) -> Element:
    """The forced move of the step with this number, over the agent's own choice."""
    here, parts = sheet.place(step.viewpoint), list[Element]()
    if step.preferred is not None and step.preferred != step.choice:
        if step.actions[step.preferred].viewpoint is None:
            parts += _own_stop(here, colour)
        else:
            parts += _own_arrow([here, sheet.end_of(step, step.preferred)], colour)
    if step.jump:
        parts += _forced_arrow([here, *map(sheet.place, step.jump)])
    elif step.chosen.viewpoint is None:
        parts += _forced_stop(here)
    else:
        parts += _forced_arrow([here, sheet.end_of(step, step.choice)])
    return element("g", *parts, tip=f"Step {number}: {forced_note(step)}", class_="forced")


def forced_keys(steps: Sequence[tuple[Step, str]]) -> list[Key]:
    """For forced steps with their runs' colours."""
    keys, course = dict[str, Sequence[Element]](), [(-7, 0), (7, 0)]
    for step, colour in steps:
        if step.chosen.viewpoint is None and not step.jump:
            keys[f"{FORCED} stop"] = _forced_stop((0, 0), 10)
        else:
            keys[f"{FORCED} move"] = _forced_arrow(course)
        if step.preferred is None or step.preferred == step.choice:
            continue
        if step.actions[step.preferred].viewpoint is None:
            keys[f"{OWN_CHOICE}: {short_name(step, step.preferred)}"] = _own_stop((0, 0), colour, 9)
        else:
            keys[OWN_CHOICE] = _own_arrow(course, colour)
    return list(keys.items())


def _clear_of(taken: Sequence[Point], wanted: Point, sheet: Sheet) -> Point:
    """The nearest spot where a dot covers no other."""
    x, y = wanted
    spots = (sheet.inside((x + far * dx, y + far * dy)) for far in (0, 5, 10, 15, 22) for dx, dy in _AROUND)
    return next((it for it in spots if all(math.dist(it, other) > 2 * _DOT + 1 for other in taken)), wanted)


def draw_offers(
    step: Step, offers: Offers, sheet: Sheet, colour: str, names: Names, ringed: Container[str | None]
) -> Element:
    """A lettered dot for each neighbour. Places elsewhere, and the `ringed`, are on the map already."""
    moves = {at: it for at, it in enumerate(step.actions) if it.viewpoint}
    drawn = {
        at: sheet.place(it.viewpoint)
        for at, it in moves.items()
        if it.viewpoint and it.viewpoint in sheet.viewpoints
        if it.viewpoint in ringed or at >= len(step.candidates)
    }
    drawn = {at: spot for at, spot in drawn.items() if sheet.inside(spot) == spot}
    taken = [sheet.place(step.viewpoint), *(spot for at, spot in drawn.items() if at < len(step.candidates))]
    dots = {}
    for at, move in moves.items():
        if at < len(step.candidates) and at not in drawn:
            side = _SIDES.get(move.action)
            wanted = sheet.towards(step, side, _SHORTEST) if side else sheet.end_of(step, at)
            taken.append(spot := _clear_of(taken, wanted, sheet))
            names.reserve(spot, 2 * _DOT, 2 * _DOT)
            dots[at] = spot
    spots, parts = drawn | dots, []
    for at, spot in spots.items():
        gap = min((math.dist(spot, it) for other, it in spots.items() if other != at), default=math.inf)
        parts.append(element("g", circle(*spot, min(max(gap / 2, 3), _REACH), "transparent"), **offers[at]))
        if at in dots:
            letter = candidate_letter(step, at) or moves[at].action[:1].upper()
            is_forced = step.forced and at == step.choice  # its dot covers the head of its arrow
            fill, ink = (colours.INK, colours.PAPER) if is_forced else (colours.PAPER, colours.INK)
            parts[-1].append(circle(*spot, _DOT, fill, stroke=ink if is_forced else colour))
            parts[-1].append(label(*spot, letter, "middle", fill=ink))
    return element("g", *parts, font_size=9, font_weight=700, stroke_width=1.2, class_="offers")
