"""How street agents turn what they see into one vector."""

import math

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation, State
from vlnviz.vision.street import junctions
from vlnviz.world.street import FORWARD, STOP, read_odometry

TURN = math.radians(45)
"""The least change of street that counts as a turn."""

_COUNTS = 6  # turns and junctions are counted up to one less than this
_WALKED_MARKS = (1, 10, 20, 25, 30, 33, 36, 39, 42, 45)


class MapEncoder(nn.Module):
    """The published agents' eyes: two convolutions over a 100×100 crop of a ResNet-18 map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Sequential(nn.Conv2d(1, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 4), nn.ReLU())
        self.fcl = nn.Linear(64 * 6 * 6, width)

    def forward(self, views: Tensor) -> Tensor:
        return self.fcl(self.conv(views[:, None]).flatten(1))


def leaves_junction(observation: Observation, action: Tensor) -> Tensor:
    """Whether each action walks out of a junction, or away from the start."""
    odometry = read_odometry(observation.moves)
    walks = (action == FORWARD) & (observation.moves.distance[:, FORWARD] > 0)
    return walks & ((odometry.links[:, 0] > 2) | (odometry.walked[:, 0] == 0))


class JunctionSenses(nn.Module):
    """The minis' eyes: the junction view, the heading change of each move, and a tally of the walk so far."""

    marks: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("marks", torch.tensor(_WALKED_MARKS), persistent=False)
        inputs = junctions.WIDTH + 4 * STOP + 4 + len(_WALKED_MARKS) + 3 * _COUNTS
        self.layers = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))

    def begin(self, episodes: int) -> State:
        """The tally holds the turns made, the junctions crossed since the last, and all junctions passed."""
        return {"tally": self.marks.new_zeros(episodes, 3)}

    def forward(self, state: State, observation: Observation) -> Tensor:
        odometry = read_odometry(observation.moves)
        turn, links = odometry.turn[:, :STOP], odometry.links[:, :1]
        sharp = (turn.abs() > TURN) * (1 - odometry.back[:, :STOP])
        features = [
            observation.views,
            *(turn.sin(), turn.cos(), sharp * turn.sign(), odometry.back[:, :STOP]),
            *(links > 2, links > 3, odometry.aligned[:, :1], odometry.turned[:, :1]),
            odometry.walked[:, :1] < self.marks,
            nn.functional.one_hot(state["tally"].clamp(max=_COUNTS - 1), _COUNTS).flatten(1),
        ]
        return self.layers(torch.cat(features, dim=1))

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        odometry = read_odometry(observation.moves)
        passes = leaves_junction(observation, action) & (odometry.walked[:, 0] > 0)
        turns = passes & (odometry.turn[:, FORWARD].abs() > TURN)
        made, crossed, passed = state["tally"].unbind(1)
        return state | {"tally": torch.stack([made + turns, (crossed + passes) * ~turns, passed + passes], 1)}
