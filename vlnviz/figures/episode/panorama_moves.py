"""An agent's possible moves, as lettered pins on the floor of its panorama."""

import math
from itertools import product
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import has_pin, odds_text, pin_text
from vlnviz.figures.episode.forced import is_featured, pin_look
from vlnviz.figures.episode.move_names import WORTH_A_NUMBER, candidate_name
from vlnviz.figures.episode.offers import NO_OFFERS, Offers
from vlnviz.figures.episode.panorama_frame import Frame, Spot, word
from vlnviz.figures.episode.sketch.arrangement import EYE_HEIGHT
from vlnviz.figures.svg import element, rect
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.trace import Candidate, Step

_HIT = 2  # around a pin on offer, a click still hits it
_HALF_PATH = 0.22  # metres
_NUDGES = sorted(product(range(-18, 19), range(-15, 4)), key=lambda by: 2 * by[0] ** 2 + by[1] ** 2)
_SIDEWAYS_FIRST = sorted(_NUDGES, key=lambda by: by[1] != 0)


def _foot(frame: Frame, step: Step, move: Candidate) -> tuple[float, float]:
    """Where the floor under a move's viewpoint shows. To stop is to stay at the agent's own feet."""
    rise, run = (move.distance * part(move.elevation) for part in (math.sin, math.cos))
    return frame.x(step.heading + move.heading), frame.y(math.atan2(rise - EYE_HEIGHT, run))


def _text(step: Step, index: int) -> str:
    return pin_text(step, index, step.candidates[index].probability >= WORTH_A_NUMBER)


def place_pins(frame: Frame, step: Step, offers: Offers = NO_OFFERS) -> dict[int, Spot]:
    """By candidate. A pin makes way for likelier ones. A stop on offer keeps to the bottom edge."""
    spots: dict[int, Spot] = {}
    around = 2 * _HIT if offers else 0
    height = frame.type_size + 7 + around
    for index, move in sorted(
        enumerate(step.candidates), key=lambda it: (not is_featured(step, it[0]), -it[1].probability)
    ):
        if has_pin(step, index, offers):
            text = _text(step, index)
            width = height if len(text) == 1 else 1.08 * text_width(text, frame.type_size) + 13 + around
            wanted = Spot(*_foot(frame, step, move), width, height).inside(frame)
            nudged = (
                Spot(wanted.x + across * height / 3, wanted.y + down * height / 3, width, height).inside(
                    frame
                )
                for across, down in (_NUDGES if move.viewpoint or not offers else _SIDEWAYS_FIRST)
            )
            spots[index] = next((it for it in nudged if not any(map(it.meets, spots.values()))), wanted)
    return spots


def draw_paths(frame: Frame, step: Step, colour: str) -> Element:
    """From the agent's feet to each move, narrowing with distance, and stronger for a likelier one."""
    paths = []
    for move in step.candidates[:-1]:
        x, y = _foot(frame, step, move)
        if y < frame.height and move.allowed:
            near, far = (math.atan2(_HALF_PATH, metres) * frame.scale for metres in (0.87, move.distance))
            far = min(far, near)
            outline = (
                f"M{x - near:.0f} {frame.height:.0f}L{x - far:.0f} {y:.0f}"
                f"Q{x:.0f} {y - far:.0f} {x + far:.0f} {y:.0f}L{x + near:.0f} {frame.height:.0f}"
            )
            paths.append(element("path", d=outline, opacity=0.13 + 0.42 * move.probability))
    return element("g", *paths, fill=colour, pointer_events="none")


def draw_pins(frame: Frame, step: Step, spots: dict[int, Spot], colour: str, offers: Offers) -> Element:
    """Their letters are in ink or white, since the runs' colours are faint as text on a dark ground."""
    pins, inset = [], 1 + _HIT if offers else 1
    for index, (x, y, width, height) in spots.items():
        move, (shape, ink) = step.candidates[index], pin_look(step, index, colour)
        left, top = x - width / 2, y - height / 2
        box = {"x": left + inset, "y": top + inset, "width": width - 2 * inset, "height": height - 2 * inset}
        pill = element("rect", **(box | {"rx": height / 2 - inset} | shape))  # type: ignore[arg-type]
        offer = offers.get(index)
        name = offer["tip"] if offer else candidate_name(move)
        is_coloured = index == step.choice and not step.forced
        pins.append(
            element(
                "g",
                *([rect(left, top, width, height, "transparent")] if offer else ()),
                pill,
                word(x, y, _text(step, index), frame.type_size, fill=ink),
                tip=" · ".join(filter(None, [name, odds_text(step, move)])),
                click=offer["click"] if offer else "",
                data_candidate=str(index),
                opacity=1 if move.allowed or index == step.choice else 0.45,
                style=colours.ON_PHOTO * is_coloured,  # dark slides would lighten it under white letters
            )
        )
    return element(
        "g", *pins[::-1], font_size=frame.type_size, font_weight=700, text_anchor="middle", stroke_width=1.4
    )
