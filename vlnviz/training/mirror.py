"""Mirrored indoor episodes: the same house seen in a mirror, with left and right swapped in the text."""

import re
from dataclasses import replace

import torch
from torch import Tensor

from vlnviz.agents.interface import Observation
from vlnviz.world.views import RING, VIEWS

_OPPOSITE = {"left": "right", "right": "left"}
# "right" is no side in "right next to the bed".
_SIDE = re.compile(
    r"(?:(?<=stop )|(?<=wait )|(?<=stand ))right\b|\b(left|right)(?=(?:most|hand|wards?)?\b)", re.IGNORECASE
)


def mirror_text(text: str) -> str:
    return _SIDE.sub(lambda match: _OPPOSITE[match[1].lower()] if match[1] else match[0], text)


def _mirror_views(view: Tensor) -> Tensor:
    return view - view % RING + (-view) % RING


def mirror_observation(observation: Observation) -> Observation:
    moves = observation.moves
    return replace(
        observation,
        heading=-observation.heading,
        facing=_mirror_views(observation.facing),
        views=observation.views.index_select(1, _mirror_views(torch.arange(VIEWS, device=moves.node.device))),
        moves=replace(moves, heading=-moves.heading, facing=_mirror_views(moves.facing)),
    )
