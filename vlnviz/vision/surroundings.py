"""What a plain agent can learn of the spot where it stands. All is ablated, and read only on request."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.text import MASK
from vlnviz.ablations.visual import ViewPlan, check_applicable, street_edit
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.vision.opening import open_views
from vlnviz.vision.photos import view_images
from vlnviz.vision.projection import Size
from vlnviz.vision.shown import STRUCK, ShownView, shown_views
from vlnviz.vision.skybox import Pixels
from vlnviz.vision.sources import Look, Views
from vlnviz.vision.street.photos import centred_on, find_panorama, read_panorama
from vlnviz.world.street_graph import SIGHT, STREETS
from vlnviz.world.terrain import Exit, Stance
from vlnviz.world.views import HEIGHT, WIDTH, Floats, wrap

_encoded = kept(8)(open_views)


class OnRequest(Views):
    """Stands for the views of a plain agent, which come through its `Surroundings`."""

    reads_scenes = True

    def __init__(self, description: str, has_pixels: bool) -> None:
        self.description, self.has_pixels = description, has_pixels


class ObjectBox(NamedTuple):
    """In pixels of a 640×480 view."""

    name: str
    x: int
    y: int
    width: int
    height: int


@dataclass(slots=True)
class Neighbour:
    viewpoint: str
    heading: float  # from the agent's, turning right, between −π and π
    elevation: float
    distance: float
    view: int | None  # the one of the 36 that shows it; None on the street
    _seen_from: "Surroundings" = field(repr=False, compare=False)

    @property
    def caption(self) -> str:
        return self._seen_from.caption(self)


@dataclass(eq=False)
class Surroundings:
    """In a house."""

    folder: DataFolder
    device: torch.device
    scan: str
    stance: Stance
    plan: ViewPlan
    exits: tuple[Exit, ...]

    @staticmethod
    def kind_in(scan: str) -> "type[Surroundings]":
        return StreetSurroundings if scan == STREETS else Surroundings

    @property
    def key(self) -> str:
        """Tells this spot from others, and from itself in a folder with other captions or boxes."""
        indoors = self.scan != STREETS
        return repr(
            (
                self.scan,
                self.stance,
                self.exits,
                indoors and self.folder.scene(self.scan, self.stance.viewpoint),
            )
        )

    @cached_property
    def neighbours(self) -> tuple[Neighbour, ...]:
        heading, indoors = self.stance.heading, self.scan != STREETS
        return tuple(
            Neighbour(
                to.viewpoint, wrap(bearing - heading), rise, length, to.facing if indoors else None, self
            )
            for to, bearing, rise, length in self.exits
        )

    @cached_property
    def _edit(self) -> ViewEdit:
        return self.plan.edit(self.folder, self.scan, self.stance.viewpoint, self.stance.facing)

    @cached_property
    def _shown(self) -> list[ShownView]:
        # Words that a setting of pixels leaves as they are would make it seem to cost nothing.
        check_applicable(self.plan.ablation, "indoor", has_pixels=False)
        return shown_views(self.folder.scene(self.scan, self.stance.viewpoint), self._edit)

    def captions(self) -> list[str]:
        """Where the folder has no captions, the names of the objects in each view take their place."""
        return [_caption(view) for view in self._shown]

    def caption(self, neighbour: Neighbour) -> str:
        return _caption(self._shown[neighbour.view or 0])

    def boxes(self) -> list[list[ObjectBox]]:
        flip = self._edit.flip
        return [
            [
                ObjectBox(
                    thing.name, WIDTH - box.x - box.width if flip else box.x, box.y, box.width, box.height
                )
                for thing, box, _ in view.boxes
            ]
            for view in self._shown
        ]

    def images(self, size: Size = (WIDTH, HEIGHT)) -> Pixels:
        return view_images(self.folder, self.scan, self.stance.viewpoint, self._edit, size)

    def features(self, encoder: str) -> Floats:
        look = Look(self.scan, self.stance.viewpoint, self.stance.facing, self.plan)
        return _encoded(self.folder, encoder.lower(), self.device).look([look])[0].cpu().numpy()


def _caption(view: ShownView) -> str:
    names = ", ".join(dict.fromkeys(shown.thing.name for shown in view.boxes))
    return re.sub(f"{STRUCK}+", MASK, view.caption) or names


class StreetSurroundings(Surroundings):
    """There is one view, and nothing in it has a caption or a box. Words describe the street graph."""

    def captions(self) -> list[str]:
        return []

    def boxes(self) -> list[list[ObjectBox]]:
        return []

    def caption(self, neighbour: Neighbour) -> str:
        blank, flip = street_edit(self.plan, self.stance.viewpoint)
        seen = (
            min(self.neighbours, key=lambda it: abs(wrap(it.heading + neighbour.heading)))
            if flip
            else neighbour
        )
        graph = self.folder.streets
        node = graph.index[self.stance.viewpoint]
        length = graph.streets.length.item(node, graph.links[node].index(graph.index[seen.viewpoint]))
        away = f"{'at least ' * (length == SIGHT)}{length} step{'s' * (length != 1)}"
        return "" if blank else f"a street whose next junction or end is {away} away"

    def images(self, size: Size = (WIDTH, HEIGHT)) -> Pixels:
        """The one panorama, twice as wide as high, with the agent's heading in its middle."""
        here, graph = self.stance.viewpoint, self.folder.streets
        if not (file := find_panorama(self.folder, here)):
            raise InputError(
                f"{self.folder.root}: has no photo of {here}. `vlnviz doctor` says how to get them."
            )
        blank, flip = street_edit(self.plan, here)
        photo = centred_on(
            read_panorama(file, 4 * size[0]), graph.yaws[graph.index[here]], self.stance.heading
        )
        return np.ascontiguousarray(photo[None, :, :: -1 if flip else 1] * (not blank))
