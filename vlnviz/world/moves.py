"""Where a batch of agents stands and where it can go, in any world.

An action is an index into the moves. One more action, always the last, is to stop.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from vlnviz.world.route import Route


@dataclass(frozen=True)
class Poses:
    trail: Tensor  # [episode, step]: the nodes so far, the present one last
    facing: Tensor  # [episode]: a view index indoors, a heading in degrees on the street

    @property
    def node(self) -> Tensor:
        return self.trail[:, -1]

    def select(self, rows: Tensor) -> "Poses":
        return Poses(self.trail[rows], self.facing[rows])


@dataclass(frozen=True)
class Moves:
    """Angles are in radians and distances in metres. Padding holds node −1 and is never allowed."""

    node: Tensor  # [episode, move]: where the move ends
    facing: Tensor  # [episode, move]: the pose after it; indoors also the view that shows the candidate
    heading: Tensor  # [episode, move]: from the agent's heading, between −π and π
    elevation: Tensor  # [episode, move]: from the horizon
    distance: Tensor  # [episode, move]
    allowed: Tensor  # [episode, move + 1]
    measure: Callable[[], Tensor]  # the odometry, which the published indoor agents never ask for
    on_street: bool = False  # the moves are forward, left and right

    @cached_property
    def odometry(self) -> Tensor:
        """[episode, move + 1, feature]: what a walker can tell of each action without seeing."""
        return self.measure()

    @property
    def stop(self) -> int:
        """The action that ends an episode."""
        return self.node.shape[1]


class World(Protocol):
    device: torch.device
    action_names: tuple[str, ...]
    """What each move is called where moves are fixed, as on the street. Empty indoors."""

    def routes(self, routes: Sequence[Route]) -> Tensor:
        """The routes' nodes, [episode, position], padded by repeating the goal."""

    def start(self, routes: Sequence[Route]) -> Poses: ...

    def angles(self, poses: Poses) -> tuple[Tensor, Tensor]:
        """The agents' absolute headings and their elevations."""

    def moves(self, poses: Poses, revisits: bool) -> Moves: ...

    def teacher(self, poses: Poses, moves: Moves, routes: Tensor) -> Tensor:
        """The right action for each agent."""

    def remaining(self, poses: Poses, routes: Tensor) -> Tensor:
        """The share of each route that is still to go: 1 at the start, 0 at the goal."""

    def place(self, node: int) -> tuple[str, str]:
        """A node's scan and viewpoint."""

    def walked(self, trail: Sequence[int], actions: Sequence[int]) -> list[int]:
        """The positions in `trail` that count as the agent's path, given the moves between them."""


def advance(poses: Poses, moves: Moves, action: Tensor) -> Poses:
    """The poses after `action`. Agents that stop stay as they are."""
    stays, move = action == moves.stop, action.clamp(max=moves.stop - 1)[:, None]
    node = torch.where(stays, poses.node, moves.node.gather(1, move)[:, 0])
    facing = torch.where(stays, poses.facing, moves.facing.gather(1, move)[:, 0])
    return Poses(torch.cat([poses.trail, node[:, None]], dim=1), facing)
