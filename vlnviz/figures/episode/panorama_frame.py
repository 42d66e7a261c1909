"""A viewpoint after an edit, and where directions fall in a picture of 360° around the agent's heading."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import NO_EDIT
from vlnviz.datasets.scenes import Scene
from vlnviz.figures import colours
from vlnviz.figures.svg import element, lines
from vlnviz.text.wording import plural
from vlnviz.vision.coverage import covered_objects
from vlnviz.vision.shown import shown_views
from vlnviz.world.views import RING, TURN, VIEWS, Angle, wrap

FOOT_HEIGHT = 16
MIRROR = (RING - 1) * TURN / 2  # reversing a ring of views takes heading h to 330° − h
_FLIP_NOTE = (
    "The paper's flip mirrors about a line fixed in the house, not about the agent's heading. Moves keep "
    "their true angles."
)


@dataclass(frozen=True)
class Panorama:
    """The picture, its captions, the chips and the counts all read the edit from here."""

    scene: Scene
    heading: float
    edit: ViewEdit = NO_EDIT
    photo: NDArray[np.uint8] | None = None  # from heading 0, ±60° high, with `edit` applied
    exits: tuple[tuple[float, float], ...] = ()  # each neighbour's heading, and its metres along the floor
    repainting: str = "every view repainted"  # what `edit.repaint` does
    target: str = ""  # the id of the object that the episode asks for
    chosen: str | None = None  # and of the one that the agent chose here
    away: float | None = None  # metres from an agent that stands off the graph, to which this is nearest

    def role_of(self, key: str) -> str:
        return ", ".join(
            role for role, its in (("target", self.target), ("chosen", self.chosen)) if its == key
        )

    def shown_at(self, heading: Angle) -> Angle:
        """Where the content of a heading shows, and the other way round."""
        return 2 * MIRROR - heading if self.edit.flip else heading  # type: ignore[operator, return-value]

    @property
    def is_blank(self) -> bool:
        return len(self.edit.blank) == VIEWS

    @cached_property
    def captions(self) -> tuple[str, ...]:
        """What the edit leaves of each slot's, or none."""
        return (
            tuple(view.caption for view in shown_views(self.scene, self.edit)) if self.scene.captions else ()
        )

    @cached_property
    def gone(self) -> frozenset[str]:
        """The masked objects, those in blank views alone, and in a photo those that others' masks cover."""
        return self.edit.hidden | covered_objects(self.scene, self.edit, self.photo is not None)

    @property
    def changes(self) -> str:
        """What the edit did here, as a clause. Empty where it did nothing."""
        if self.is_blank:
            return f"all {VIEWS} views blank"
        masked, blank = len(self.edit.hidden), len(self.edit.blank)
        unnamed = len(self.edit.unnamed) if self.photo is None else 0
        clauses = []
        if masked:
            clauses.append(f"{masked} of {len(self.scene.objects)} objects masked")
        if unnamed:
            clauses.append(f"{unnamed} {'more' if masked else 'masked'} in captions")
        if blank:
            clauses.append(f"{blank} of {VIEWS} views blank (×)")
        if covered := len(self.gone) - masked:
            objects = plural("object", covered)
            clauses.append(f"{covered} {objects if blank else 'more'} out of sight")
        if self.edit.repaint and self.repainting:
            clauses.append(self.repainting)
        if self.edit.flip:
            clauses.append("mirrored about the dashed line")
        return ", ".join(clauses)

    @property
    def explanation(self) -> str:
        """What the picture of an ablation does not say by itself."""
        return (
            _FLIP_NOTE if self.edit.flip else "" if self.changes else "Nothing is changed at this viewpoint."
        )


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

    @property
    def type_size(self) -> float:
        return min(max(round(self.width / 50), 10), 13)

    def x(self, heading: float) -> float:
        return self.width / 2 + wrap(heading - self.heading) * self.scale

    def y(self, elevation: float) -> float:
        return self.height / 2 - elevation * self.scale

    def lefts(self, centre: float, width: float) -> list[float]:
        """The left edge of something centred on a heading; two where it crosses the seam."""
        left = self.x(centre) - width / 2
        return [at for at in (left - self.width, left, left + self.width) if -width < at < self.width]


class Spot(NamedTuple):
    """The room that a pin or a name takes, by its middle."""

    x: float
    y: float
    width: float
    height: float

    def meets(self, other: "Spot") -> bool:
        return (
            2 * abs(self.x - other.x) < self.width + other.width
            and 2 * abs(self.y - other.y) < self.height + other.height
        )

    def inside(self, frame: Frame) -> "Spot":
        x = min(max(self.x, self.width / 2 + 1), frame.width - self.width / 2 - 1)
        y = min(max(self.y, self.height / 2 + 1), frame.height - self.height / 2 - 1)
        return Spot(x, y, self.width, self.height)


def word(x: float, y: float, text: str, size: float, **attributes: str | float) -> Element:
    """Text for `lettering`, whose middle is at `x`, `y`."""
    return element("text", text=text, x=round(x), y=round(y + 0.35 * size), **attributes)  # type: ignore[arg-type]


def lettering(size: float, *words: Element, halo: float = 3, **attributes: str | float) -> Element:
    """Words that stay legible on lines and photos. They share their style, which keeps the markup small."""
    style = {
        "stroke": colours.PAPER,
        "stroke_width": halo,
        "stroke_linejoin": "round",
        "paint_order": "stroke",
    }
    style |= {"fill": colours.INK, "font_size": size, "text_anchor": "middle", "pointer_events": "none"}
    return element("g", *words, **(style | attributes))  # type: ignore[arg-type]


def direction_axis(frame: Frame, halo: float) -> Element:
    """Along the top of the picture."""
    size = frame.type_size - 1
    y, names = 0.7 * size, enumerate(("left", "ahead", "right"), 1)
    return lettering(
        size,
        word(4, y, "behind", size, text_anchor="start"),
        *(word(quarter * frame.width / 4, y, name, size) for quarter, name in names),
        word(frame.width - 4, y, "behind", size, text_anchor="end"),
        halo=halo,
        fill_opacity=0.9 if halo else 0.6,
    )


def mirror_line(frame: Frame, heading: float) -> Element:
    """It shows twice, half a turn apart."""
    places, top = [frame.x(heading + turn) for turn in (0, math.pi)], 1.3 * frame.type_size
    strokes, y = [[(x, top), (x, frame.height)] for x in places], frame.y(TURN * 0.85)
    heads = [
        [(x + side * 5, y - 3), (x + side * 9, y), (x + side * 5, y + 3)] for x in places for side in (-1, 1)
    ]
    arrows = [*heads, *([(x - 9, y), (x + 9, y)] for x in places)]
    return element(
        "g",
        lines(strokes + arrows, colours.PAPER, 3.5, opacity=0.8),
        lines(strokes, colours.ABLATED, 1.6, stroke_dasharray="6 4", class_="mirror"),
        lines(arrows, colours.ABLATED, 1.6),
        pointer_events="none",
    )
