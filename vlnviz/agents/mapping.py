"""Agents that keep a map, and may choose any viewpoint on it that they have not visited.

The map's nodes are numbered in order of discovery, so the start is 0 and a node keeps its number. An
observation's `moves` lead to these nodes: their angles are the straight line's, their distance is the walk's,
and `facing` is the pose on arrival. Only viewpoints where the agent decided count as visited.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from vlnviz.agents.interface import Agent, Decision, Observation, State
from vlnviz.agents.layers.sight import pick
from vlnviz.vision.sources import Objects
from vlnviz.world.moves import Moves


@dataclass(frozen=True)
class Chart:
    here: Tensor  # [episode]: a node
    visits: Tensor  # [episode, node]: the number, from 1, of the decision made there, or 0
    straight: Tensor  # [episode, node]: the straight line's length
    edges: Tensor  # [episode, node]: on the walk there
    distances: Tensor  # [episode, node, node]: of the shortest walks through visited nodes; 0 in padding
    neighbours: Tensor  # [episode, candidate]: nodes, in the simulator's order; −1 in padding

    @cached_property
    def leads(self) -> Tensor:
        """[episode, candidate, node]: 1 where the two are the same viewpoint."""
        nodes = torch.arange(self.visits.shape[1], device=self.visits.device)
        return (self.neighbours[..., None] == nodes).float()

    @cached_property
    def is_here(self) -> Tensor:
        return torch.nn.functional.one_hot(self.here, self.visits.shape[1]).bool()


@dataclass(frozen=True, kw_only=True)
class MapObservation(Observation):
    chart: Chart
    objects: Objects | None = None

    @cached_property
    def nearby(self) -> Observation:
        """What an agent without a map would get, whose moves are the candidates alone."""
        moves, real = self.moves, self.chart.neighbours >= 0
        nodes = self.chart.neighbours.clamp(min=0)
        actions = torch.nn.functional.pad(nodes, (0, 1), value=moves.stop)
        names = ("facing", "heading", "elevation", "distance")
        near = Moves(
            node=moves.node.gather(1, nodes).where(real, -1),
            **{name: getattr(moves, name).gather(1, nodes) for name in names},
            allowed=moves.allowed.gather(1, actions) & torch.nn.functional.pad(real, (0, 1), value=True),
            measure=lambda: pick(moves.odometry, actions),
        )
        return Observation(self.step, self.heading, self.elevation, self.facing, self.views, near)


@dataclass(frozen=True, kw_only=True)
class MapDecision(Decision):
    """Its `logits` are [episode, node + 1], stop last."""

    endings: Tensor  # [episode, node]: on stopping, it walks back to the visited node with the highest
    global_logits: Tensor  # [episode, node + 1]
    local_logits: Tensor  # [episode, candidate + 1]
    global_weight: Tensor  # [episode]
    object_logits: Tensor | None = None  # [episode, object]


class Mapping(Agent):
    """Indoors only. The last of its `Traits.max_steps` decisions can only end the walk."""

    def decide(self, state: State, observation: Observation) -> MapDecision:
        assert isinstance(observation, MapObservation)
        return self.plan(state, observation)

    def plan(self, state: State, observation: MapObservation) -> MapDecision:
        raise NotImplementedError


def grown(table: Tensor, nodes: int, value: float = 0) -> Tensor:
    """[episode, node, ...] with room for the nodes found since. A batch's map never narrows."""
    return torch.nn.functional.pad(
        table, (0, 0) * (table.dim() - 2) + (0, nodes - table.shape[1]), value=value
    )
