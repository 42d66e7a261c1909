"""Junction views: the shape of the streets around an agent, in place of a photo."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vlnviz.ablations.visual import street_edit
from vlnviz.vision.sources import Look, Views
from vlnviz.world.street_graph import StreetGraph
from vlnviz.world.views import wrap

SECTORS = 8
_MARKS = np.array([1, 2, 3, 4, 6, 9, 14, 24])
_FRACTIONS = np.linspace(0, 1, 6)
WIDTH = SECTORS + 2 + 2 * len(_MARKS) + len(_FRACTIONS)
"""The streets that leave in each sector, clockwise from the faced one; the cosine and sine of the way that
the camera car drove; the links to the junctions ahead and behind; and the share of the block walked."""

_MIRRORED = np.array([*(-np.arange(SECTORS) % SECTORS), *range(SECTORS, WIDTH)])


class JunctionViews(Views):
    description = "junction shapes from the street graph, which stand in for photos and show no landmark"

    def __init__(self, graph: StreetGraph, device: torch.device) -> None:
        self._graph, self._device = graph, device

    def look(self, looks: Sequence[Look]) -> Tensor:
        """[look, WIDTH]"""
        graph, rows = self._graph, np.arange(len(looks))
        node = np.array([graph.index[look.viewpoint] for look in looks])
        facing = np.radians([look.facing for look in looks])
        real, bearing, length = graph.targets[node] >= 0, *(table[node] for table in graph.streets)
        gaps = np.abs(wrap(np.radians(graph.headings[node]) - facing[:, None]))
        faced, opposite = np.where(real, gaps, np.inf).argmin(1), np.where(real, gaps, -1).argmax(1)
        turns = bearing - bearing[rows, faced, None]
        off_centre = np.abs(wrap(turns[..., None] - np.arange(SECTORS) * math.tau / SECTORS))
        sectors = ((1 - off_centre * SECTORS / math.tau).clip(min=0) * real[..., None]).sum(1)
        traffic = np.radians(graph.yaws[node]) - facing
        ahead, behind = length[rows, faced], length[rows, opposite] * (graph.degrees[node] == 2)
        share = behind / (ahead + behind).clip(min=1)
        views = np.column_stack(
            [
                sectors,
                np.cos(traffic),
                np.sin(traffic),
                ahead[:, None] <= _MARKS,
                behind[:, None] < _MARKS,
                (1 - np.abs(share[:, None] - _FRACTIONS) / _FRACTIONS[1]).clip(min=0),
            ]
        ).astype(np.float32)
        for row, look in enumerate(looks):
            blank, flip = street_edit(look.plan, look.viewpoint)
            if blank:
                views[row] = 0
            elif flip:
                views[row] = views[row, _MIRRORED]
                views[row, SECTORS + 1] *= -1
        return torch.from_numpy(views).to(self._device)
