"""The street minis see junctions in place of photos."""

import math

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation, State
from vlnviz.agents.street.arc import Arc
from vlnviz.agents.street.pilots import Reader, StreetLstmConfig
from vlnviz.agents.street.rconcat import RConcat
from vlnviz.vision.street import junctions
from vlnviz.world.street import FORWARD, STOP, read_odometry

TURN = math.radians(45)
"""The least change of street that counts as a turn."""

_COUNTS = 6  # turns and junctions are counted up to one less than this
_WALKED_MARKS = (1, 10, 20, 25, 30, 33, 36, 39, 42, 45)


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


class JunctionPilot(nn.Module):
    """Its memory moves on only as it leaves a junction, so it need not learn to sit out a block."""

    def __init__(self, config: StreetLstmConfig) -> None:
        super().__init__()
        self.width = config.hidden
        self.senses = JunctionSenses(config.hidden)
        self.rnn = nn.LSTMCell(2 * config.hidden, config.hidden)
        self.mix = nn.Sequential(nn.Linear(3 * config.hidden, config.hidden), nn.ReLU())

    def begin(self, episodes: int) -> State:
        zeros = self.rnn.weight_hh.new_zeros(episodes, self.rnn.hidden_size)
        return {"hidden": zeros, "cell": zeros} | self.senses.begin(episodes)

    def forward(self, state: State, observation: Observation, read: Reader) -> tuple[Tensor, State]:
        sensed = self.senses(state, observation)
        inputs = torch.cat([read(state["hidden"] + sensed), sensed], dim=1)
        hidden, cell = self.rnn(inputs, (state["hidden"], state["cell"]))
        summary = self.mix(torch.cat([hidden, inputs], dim=1))
        return summary, state | {"next_hidden": hidden, "next_cell": cell}

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        leaves, state = leaves_junction(observation, action)[:, None], dict(state)
        for name in ("hidden", "cell"):
            state[name] = torch.where(leaves, state.pop(f"next_{name}"), state[name])
        return self.senses.after(state, observation, action)


class RConcatMini(RConcat):
    mini, pilot_type = True, JunctionPilot


class ArcMini(Arc):
    mini, pilot_type = True, JunctionPilot
