"""Where directions fall in a picture of 360°, centred on the agent's heading."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import NO_EDIT
from vlnviz.datasets.scenes import Scene
from vlnviz.figures.svg import label
from vlnviz.world.views import wrap

AXIS_HEIGHT = 16
_TICKS = (
    ("behind", "start"),
    ("left", "middle"),
    ("ahead", "middle"),
    ("right", "middle"),
    ("behind", "end"),
)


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


def direction_axis(width: float, top: float) -> list[Element]:
    return [
        label(quarter * width / 4, top + 9, name, anchor, font_size=11, opacity=0.65)
        for quarter, (name, anchor) in enumerate(_TICKS)
    ]
