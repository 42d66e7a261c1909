"""What RCONCAT and ARC share: the LSTM that walks, and its eyes."""

from collections.abc import Callable
from typing import Any, ClassVar

import msgspec
import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation, State
from vlnviz.agents.network import Network
from vlnviz.world.street import LEFT, MAX_ACTIONS, STOP

Reader = Callable[[Tensor], Tensor]
"""Gives the instruction as one vector for each episode's query."""


class StreetLstmConfig(msgspec.Struct, frozen=True):
    """The defaults are RCONCAT's published sizes."""

    words: int = 32
    hidden: int = 256
    max_tokens: int = 540
    dropout: float = 0.0


class MapEncoder(nn.Module):
    """The published agents' eyes: two convolutions over a 100×100 crop of a ResNet-18 map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Sequential(nn.Conv2d(1, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 4), nn.ReLU())
        self.fcl = nn.Linear(64 * 6 * 6, width)

    def forward(self, views: Tensor) -> Tensor:
        return self.fcl(self.conv(views[:, None]).flatten(1))


class PhotoPilot(nn.Module):
    """A step gives what the actions are scored from, [episode, `width`], and the next state."""

    def __init__(self, config: StreetLstmConfig) -> None:
        super().__init__()
        self.width = config.hidden + 32
        self.eyes = MapEncoder(config.hidden)
        self.action_embed = nn.Embedding(STOP + 1, 16)
        self.time_embed = nn.Embedding(MAX_ACTIONS, 32)
        self.rnn = nn.LSTMCell(2 * config.hidden + 16, config.hidden)

    def begin(self, episodes: int) -> State:
        zeros = self.rnn.weight_hh.new_zeros(episodes, self.rnn.hidden_size)
        return {"hidden": zeros, "cell": zeros, "action": zeros.new_full((episodes,), LEFT, dtype=torch.long)}

    def forward(self, state: State, observation: Observation, read: Reader) -> tuple[Tensor, State]:
        inputs = [read(state["hidden"]), self.eyes(observation.views), self.action_embed(state["action"])]
        hidden, cell = self.rnn(torch.cat(inputs, dim=1), (state["hidden"], state["cell"]))
        time = self.time_embed.weight[min(observation.step, MAX_ACTIONS - 1)].expand(len(hidden), -1)
        return torch.cat([hidden, time], dim=1), state | {"hidden": hidden, "cell": cell}

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return state | {"action": action}


class StreetLstm(Network):
    config: StreetLstmConfig
    pilot_type: ClassVar[Any] = PhotoPilot
    pilot: PhotoPilot

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return self.pilot.after(state, observation, action)
