"""A viewpoint's 360°, centred on the agent's heading: a photo, or a schematic with everything at its angle."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.ablations.visual import NO_EDIT, ViewEdit
from vlnviz.datasets.scenes import Scene, SceneObject
from vlnviz.figures import colours
from vlnviz.figures.decisions import candidate_letter, candidate_name
from vlnviz.figures.svg import canvas, element, haloed, jpeg_address, label, lines
from vlnviz.navigation.trace import Step
from vlnviz.world import views
from vlnviz.world.views import Floats, wrap

_FLIP_AXIS = math.radians(330)  # reversing a ring of views takes heading h to 330° − h
_AXIS_HEIGHT = 16
_LETTER_WIDTH = 5.8
_SOURCES = {
    "foreground": "annotated, within 3 m",
    "annotated": "annotated",
    "detected": "detected by a model",
}


@dataclass(frozen=True)
class Panorama:
    scene: Scene
    heading: float
    edit: ViewEdit = NO_EDIT
    photo: NDArray[np.uint8] | None = None  # from heading 0, ±60° high, with `edit` applied


@dataclass(frozen=True)
class Frame:
    """Where directions fall in the picture."""

    width: float
    heading: float

    @property
    def height(self) -> float:
        return self.width / 3

    @property
    def scale(self) -> float:
        return self.width / math.tau

    def x(self, heading: float) -> float:
        return self.width / 2 + wrap(heading - self.heading) * self.scale

    def y(self, elevation: float) -> float:
        return self.height / 2 - elevation * self.scale

    def lefts(self, centre: float, width: float) -> list[float]:
        """The left edge of something centred on a heading; two where it crosses the seam."""
        left = self.x(centre) - width / 2
        return [at for at in (left - self.width, left, left + self.width) if -width < at < self.width]


def extent(thing: SceneObject) -> tuple[float, float, float, float]:
    """An object's central heading, its width, and its top and bottom elevations."""
    whole = [
        box
        for box in thing.boxes
        if 1 < box.x < views.WIDTH - box.width - 1 and 1 < box.y < views.HEIGHT - box.height - 1
    ]
    # One view that shows it whole bounds it more tightly than all views together.
    boxes = [max(whole, key=lambda box: box.width * box.height)] if whole else thing.boxes
    view, x, y, width, height = np.array([(b.view, b.x, b.y, b.width, b.height) for b in boxes]).T[..., None]
    edge_middles = views.pixel_directions(view, x + width * [0, 0.5, 1, 0.5], y + height * [0.5, 0, 0.5, 1])
    headings, elevations = views.bearings(edge_middles.reshape(-1, 3))
    middle = float(views.bearings(edge_middles.sum((0, 1)))[0])
    offsets = wrap(headings - middle)
    return middle + (offsets.min() + offsets.max()) / 2, np.ptp(offsets), elevations.max(), elevations.min()


def _background(frame: Frame, photo: NDArray[np.uint8] | None) -> list[Element]:
    if photo is not None:
        centred = np.roll(photo, round(-(frame.heading / math.tau - 0.5) * photo.shape[1]), axis=1)
        return [element("image", href=jpeg_address(centred), width=frame.width, height=frame.height)]
    columns = [frame.x((column + 0.5) * views.TURN) for column in range(views.RING)]
    rows = [frame.y((row - 1.5) * views.TURN) for row in range(4)]
    grid = [[(x, rows[0]), (x, rows[-1])] for x in columns] + [[(0, y), (frame.width, y)] for y in rows]
    shade = {"width": frame.width, "fill": colours.NEUTRAL, "opacity": 0.07}
    return [
        element("rect", height=frame.height, **shade),  # type: ignore[arg-type]
        element("rect", y=frame.height / 2, height=frame.height / 2, **shade),  # type: ignore[arg-type]
        lines(grid, colours.NEUTRAL, 0.5, opacity=0.4),
    ]


def view_caption(panorama: Panorama, slot: int) -> str:
    shown = int(views.FLIPPED_VIEWS[slot]) if panorama.edit.flip else slot
    return (
        panorama.scene.captions[shown] if panorama.scene.captions and slot not in panorama.edit.blank else ""
    )


def _view_cells(frame: Frame, panorama: Panorama, attention: Floats | None, colour: str) -> list[Element]:
    side, cells = views.TURN * frame.scale, []
    peak = max(float(attention.max()), 1e-9) if attention is not None else 1.0
    for view in range(views.VIEWS):
        weight = float(attention[view]) if attention is not None else 0.0
        notes = [f"View {view}", view_caption(panorama, view), f"{weight:.0%}" * (attention is not None)]
        blank = view in panorama.edit.blank
        cells += [
            element(
                "rect",
                x=left,
                y=frame.y(views.VIEW_ELEVATIONS[view]) - side / 2,
                width=side,
                height=side,
                fill=colours.NEUTRAL if blank else colour,
                fill_opacity=0.9 if blank else 0.5 * weight / peak,
                tip=" · ".join(filter(None, notes)),
                data_view=str(view),
            )
            for left in frame.lefts(views.VIEW_HEADINGS[view], side)
        ]
    return cells


def _objects(
    frame: Frame, panorama: Panorama, mentions: Mapping[str, Sequence[str]], most_labels: int
) -> list[Element]:
    placed = [(thing, *extent(thing)) for thing in panorama.scene.objects]
    boxes, names = [], []
    for thing, centre, breadth, top, bottom in sorted(placed, key=lambda at: -at[2] * (at[3] - at[4])):
        hidden, words = thing.id in panorama.edit.hidden, mentions.get(thing.id, ())
        colour = colours.ABLATED if hidden else colours.WORD_CLASS["object"] if words else colours.NEUTRAL
        marked, width = hidden or bool(words), breadth * frame.scale
        notes = [thing.name, _SOURCES[thing.source], "masked" * hidden]
        notes += [f"named by “{'”, “'.join(words)}”"] if words else []
        faint = thing.source != "foreground" and not marked
        for left in frame.lefts(_FLIP_AXIS - centre if panorama.edit.flip else centre, width):
            boxes.append(
                element(
                    "rect",
                    x=left,
                    y=frame.y(top),
                    width=width,
                    height=(top - bottom) * frame.scale,
                    rx=2,
                    fill=colour,
                    fill_opacity=0 if panorama.photo is not None else 0.2 if hidden else 0.04,
                    stroke=colour,
                    stroke_width=1.6 if marked else 1,
                    stroke_opacity=0 if not (most_labels or marked) else 0.45 if faint else 0.95,
                    stroke_dasharray="4 3" if hidden else "none",
                    tip=" · ".join(filter(None, notes)),
                    click=f"object:{thing.id}",
                )
            )
            if marked or most_labels:
                names.append((not marked, faint, left + width / 2, frame.y(top), thing.name, colour, hidden))
    return boxes + _labels(frame, sorted(names, key=lambda name: name[:2]), max(most_labels, 6))


def _labels(
    frame: Frame, names: Sequence[tuple[bool, bool, float, float, str, str, bool]], most: int
) -> list[Element]:
    """As many names as fit without touching, the earlier ones first."""
    taken: list[tuple[float, float, float]] = []
    labels = []
    for _, faint, x, y, name, colour, hidden in names:
        half = len(name) * _LETTER_WIDTH / 2 + 2
        x, y = min(max(x, half), frame.width - half), min(max(y - 6, 7), frame.height - 7)
        if len(taken) < most and all(abs(x - ox) > half + oh or abs(y - oy) > 11 for ox, oy, oh in taken):
            taken.append((x, y, half))
            fill = colours.INK if colour == colours.NEUTRAL else colour
            struck = "line-through" if hidden else "none"
            labels.append(
                haloed(
                    x,
                    y,
                    name,
                    "middle",
                    font_size=11,
                    fill=fill,
                    fill_opacity=1 - 0.35 * faint,
                    text_decoration=struck,
                )
            )
    return labels


def _candidates(frame: Frame, step: Step, colour: str) -> list[Element]:
    pins = []
    moves = sorted(enumerate(step.candidates[:-1]), key=lambda numbered: numbered[1].probability)
    for index, candidate in moves:
        x = min(max(frame.x(step.heading + candidate.heading), 9), frame.width - 9)
        y = min(max(frame.y(candidate.elevation), 9), frame.height - 22)
        chosen = index == step.choice
        pin = element(
            "g",
            element(
                "circle",
                cx=x,
                cy=y,
                r=8.5,
                fill=colour if chosen else colours.PAPER,
                stroke=colour,
                stroke_width=1.5,
            ),
            label(
                x,
                y,
                candidate_letter(step, index),
                "middle",
                font_size=11,
                font_weight="700",
                fill="white" if chosen else colour,
            ),
            opacity=1 if candidate.allowed else 0.4,
            tip=f"{candidate_name(candidate)} · {candidate.probability:.0%}",
            data_candidate=str(index),
        )
        if candidate.probability >= 0.05:
            pin.append(
                haloed(x, y + 17, f"{candidate.probability:.0%}", "middle", font_weight="700", fill=colour)
            )
        pins.append(pin)
    return pins


def draw_panorama(
    panorama: Panorama,
    width: float = 540,
    *,
    step: Step | None = None,
    attention: Floats | None = None,
    colour: str = colours.ORIGINAL,
    mentions: Mapping[str, Sequence[str]] | None = None,
    most_labels: int = 14,
) -> Element:
    """`mentions` holds the words that name each object. With no labels, only named and masked objects show.

    An object's click is "object:<id>".
    """
    frame = Frame(width, panorama.heading)
    picture = element(
        "svg",  # a nested one clips what crosses the seam
        *_background(frame, panorama.photo),
        *_view_cells(frame, panorama, attention, colour),
        *_objects(frame, panorama, mentions or {}, most_labels),
        *(_candidates(frame, step, colour) if step else ()),
        width=width,
        height=frame.height,
    )
    ticks = (
        ("behind", "start"),
        ("left", "middle"),
        ("ahead", "middle"),
        ("right", "middle"),
        ("behind", "end"),
    )
    axis = [
        label(quarter * width / 4, frame.height + 9, name, anchor, font_size=11, opacity=0.65)
        for quarter, (name, anchor) in enumerate(ticks)
    ]
    kind = "Panorama" if panorama.photo is not None else "Schematic panorama"
    return canvas(width, frame.height + _AXIS_HEIGHT, kind, picture, *axis)
