"""Where a street agent stands: the Street View panorama, or the junction from above with its heading up."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from vlnviz.ablations.setting import StreetEdit
from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import has_pin, pin_text
from vlnviz.figures.episode.forced import is_featured, pin_look
from vlnviz.figures.episode.offers import NO_OFFERS, Offers
from vlnviz.figures.episode.panorama_frame import FOOT_HEIGHT, Frame, Spot, direction_axis, mirror_line
from vlnviz.figures.maps.ground import ROAD_WIDTH, street_ground
from vlnviz.figures.maps.paths import agent_arrow, scale_bar
from vlnviz.figures.svg import Point, canvas, element, haloed, jpeg_address, label, lines, rect
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.trace import Candidate, Step
from vlnviz.vision.skybox import Pixels
from vlnviz.vision.street.photos import centred_on
from vlnviz.world.street_graph import StreetGraph
from vlnviz.world.views import whole_degrees

_METRES_ACROSS = 260
_BAR_METRES = 20
_PIN_WIDTH, _PIN_HEIGHT = 84, 18
_NUDGES = [*range(0, 42, 2), *range(-2, -62, -2)]
_SIDES = {"left": -1, "right": 1}


@dataclass(frozen=True)
class StreetView:
    graph: StreetGraph
    panoid: str
    heading: float
    edit: StreetEdit = StreetEdit(blank=False, flip=False)  # noqa: RUF009 (a tuple)
    photo: Pixels | None = None  # as the file has it


def _pin_width(step: Step, index: int) -> float:
    return max(_PIN_WIDTH, text_width(pin_text(step, index, with_odds=True), 11, bold=True) + 12)


def _pin(step: Step, index: int, at: Point, colour: str, offers: Offers) -> Element:
    (x, y), candidate, (shape, ink) = at, step.candidates[index], pin_look(step, index, colour)
    width, weight = _pin_width(step, index), "700" if is_featured(step, index) else "400"
    box = {"x": x - width / 2, "y": y - _PIN_HEIGHT / 2, "width": width, "height": _PIN_HEIGHT}
    pill = element("rect", **(box | {"rx": _PIN_HEIGHT / 2} | shape))  # type: ignore[arg-type]
    text = pin_text(step, index, with_odds=True)
    name = label(x, y, text, "middle", font_size=11, font_weight=weight, fill=ink)
    tip, click = _effect(candidate), ""
    if offer := offers.get(index):
        tip, click = f"{offer['tip']}: {tip}", offer["click"]
    return element("g", pill, name, tip=tip, click=click, data_action=candidate.action)


def _effect(candidate: Candidate) -> str:
    if candidate.viewpoint is None:
        return "ends the walk here"
    if candidate.distance:
        return f"walks {candidate.distance:.0f} m to the next panorama"
    degrees = round(math.degrees(candidate.heading))
    return f"turns {abs(degrees)}° on the spot" if degrees else "changes nothing here"


def _pins(step: Step, spots: list[Point], width: float, colour: str, offers: Offers) -> list[Element]:
    """Inside a picture of this width. A pin that a likelier one would hide moves down, or else up."""
    pins, taken, frame = [], list[Spot](), Frame(width, 0)
    for index, _ in sorted(enumerate(step.candidates), key=lambda pair: -pair[1].probability):
        if has_pin(step, index, offers):
            (x, y), across = spots[index], _pin_width(step, index)
            tried = [Spot(x, y + down, across, _PIN_HEIGHT + 1).inside(frame) for down in _NUDGES]
            taken.append(spot := next((it for it in tried if not any(map(it.meets, taken))), tried[0]))
            pins.append(_pin(step, index, (spot.x, spot.y), colour, offers))
    return pins


def _sweep(candidate: Candidate) -> float:
    """The angle of a move, counted in the direction that it turns."""
    side = _SIDES.get(candidate.action)
    return side * (side * candidate.heading % math.tau) if side else candidate.heading


def _photo(
    view: StreetView, photo: Pixels, width: float, step: Step | None, colour: str, offers: Offers
) -> list[Element]:
    height, sixth = width / 3, len(photo) // 6
    band = centred_on(photo, view.graph.yaws[view.graph.index[view.panoid]], view.heading)[sixth:-sixth]
    image = jpeg_address(band[:, ::-1] if view.edit.flip else band)
    parts = [] if view.edit.blank else [element("image", href=image, width=width, height=height)]
    if step:
        spots = []
        for candidate in step.candidates:
            x = width / 2 + _sweep(candidate) * width / math.tau
            rows_down = {"forward": 0, "stop": 2}.get(candidate.action, 1)
            spots.append((x, 0.6 * height + rows_down * (_PIN_HEIGHT + 3)))
        parts += _pins(step, spots, width, colour, offers)
    frame = Frame(width, 0)
    marks = [direction_axis(frame, 2.5)]
    if view.edit.flip:
        marks.append(mirror_line(frame, 0))
    return [*parts, element("g", *marks, style="" if view.edit.blank else colours.ON_PHOTO)]


def _moves(step: Step, centre: Point, reach: float, colour: str, offers: Offers) -> list[Element]:
    x, y = centre
    rays, spots = [], []
    for index, candidate in enumerate(step.candidates[:-1]):
        side = _SIDES.get(candidate.action, 0)
        tip = (x + reach * math.sin(candidate.heading), y - reach * math.cos(candidate.heading))
        rays.append(lines([[centre, tip]], colour, 1 + 3 * candidate.probability, opacity=0.8))
        # A turn's pin lies beside its ray, since along a block both turns face the same way: back.
        outward = math.copysign(1, tip[0] - x) if abs(tip[0] - x) > reach / 2 else side
        rise = 0 if side else _PIN_HEIGHT / 2
        spots.append((tip[0] + outward * (_pin_width(step, index) / 2 + 3), tip[1] - rise))
    if len(spots) > 2 and math.dist(spots[1], spots[2]) < _PIN_HEIGHT:
        spots[2] = (spots[2][0], spots[1][1] + _PIN_HEIGHT + 2)
    return rays + _pins(step, [*spots, (x, y + _PIN_HEIGHT + 3)], 2 * x, colour, offers)


def _schematic(
    view: StreetView, width: float, step: Step | None, colour: str, offers: Offers
) -> list[Element]:
    height, scale = width / 3, width / _METRES_ACROSS
    ground, (x, y) = street_ground(view.graph, [view.panoid]), (width / 2, 0.62 * height)
    here, sine, cosine = ground.positions[view.panoid], math.sin(view.heading), math.cos(view.heading)
    rightwards = -scale if view.edit.flip else scale

    def place(panoid: str) -> Point:
        east, north = ground.positions[panoid][0] - here[0], ground.positions[panoid][1] - here[1]
        return x + (east * cosine - north * sine) * rightwards, y - (east * sine + north * cosine) * scale

    edges = [] if view.edit.blank else [(place(a), place(b)) for a, b in ground.edges]
    picture = element(
        "svg",  # a nested one clips the streets
        rect(0, 0, width, height, colours.NEUTRAL, opacity=0.06),
        lines(edges, colours.NEUTRAL, ROAD_WIDTH * scale, opacity=0.2, class_="streets"),
        lines([(end, end) for end in sorted({end for ends in edges for end in ends})], colours.NEUTRAL, 4),
        *(_moves(step, (x, y), 0.24 * height, colour, offers) if step else ()),
        agent_arrow((x, y), 0, colour),
        *scale_bar(_BAR_METRES, scale, height),
        width=width,
        height=height,
    )
    facing = f"facing {whole_degrees(view.heading)}°"
    note = f"Schematic from above, for want of a photo; {facing}, drawn upwards"
    return [picture, label(width / 2, height + 9, note, "middle", font_size=11, opacity=0.65)]


def draw_street_view(
    view: StreetView,
    width: float = 540,
    *,
    step: Step | None = None,
    colour: str = colours.ORIGINAL,
    offers: Offers = NO_OFFERS,
) -> Element:
    """As large as `draw_panorama`. In a flipped view the moves keep their true angles."""
    if view.photo is None:
        kind, parts = "Junction schematic", _schematic(view, width, step, colour, offers)
    else:
        kind, parts = "Street View panorama", _photo(view, view.photo, width, step, colour, offers)
    if view.edit.blank or view.edit.flip:
        edited = "blank" if view.edit.blank else "mirrored"
        parts.append(haloed(width - 6, 24, edited, "end", fill=colours.ABLATED, font_weight="700"))
    return canvas(width, width / 3 + FOOT_HEIGHT, kind, *parts)
