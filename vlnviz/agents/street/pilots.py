"""What RCONCAT and ARC share: the LSTM that walks. At full size it sees photos; in a mini, junctions."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Observation, State
from vlnviz.agents.street.senses import JunctionSenses, MapEncoder, leaves_junction
from vlnviz.world.street import LEFT, MAX_ACTIONS, STOP

Reader = Callable[[Tensor], Tensor]
"""Gives the instruction as one vector for each episode's query."""


class StreetLstmConfig(msgspec.Struct, frozen=True):
    """The defaults are RCONCAT's published sizes."""

    words: int = 32
    hidden: int = 256
    max_tokens: int = 540
    dropout: float = 0.0
    mini: bool = False


class Piloted(NamedTuple):
    summary: Tensor  # [episode, `Pilot.width`]: what the actions are scored from
    state: State


class PhotoPilot(nn.Module):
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

    def forward(self, state: State, observation: Observation, read: Reader) -> Piloted:
        inputs = [read(state["hidden"]), self.eyes(observation.views), self.action_embed(state["action"])]
        hidden, cell = self.rnn(torch.cat(inputs, dim=1), (state["hidden"], state["cell"]))
        time = self.time_embed.weight[min(observation.step, MAX_ACTIONS - 1)].expand(len(hidden), -1)
        return Piloted(torch.cat([hidden, time], dim=1), state | {"hidden": hidden, "cell": cell})

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return state | {"action": action}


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

    def forward(self, state: State, observation: Observation, read: Reader) -> Piloted:
        sensed = self.senses(state, observation)
        inputs = torch.cat([read(state["hidden"] + sensed), sensed], dim=1)
        hidden, cell = self.rnn(inputs, (state["hidden"], state["cell"]))
        summary = self.mix(torch.cat([hidden, inputs], dim=1))
        return Piloted(summary, state | {"next_hidden": hidden, "next_cell": cell})

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        leaves, state = leaves_junction(observation, action)[:, None], dict(state)
        for name in ("hidden", "cell"):
            state[name] = torch.where(leaves, state.pop(f"next_{name}"), state[name])
        return self.senses.after(state, observation, action)


def make_pilot(config: StreetLstmConfig) -> PhotoPilot | JunctionPilot:
    return JunctionPilot(config) if config.mini else PhotoPilot(config)
