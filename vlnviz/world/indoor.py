"""The Matterport3D simulator's moves as table look-ups, for many episodes at once."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vlnviz.world.house import House
from vlnviz.world.moves import Moves, Poses
from vlnviz.world.route import Route
from vlnviz.world.views import RING, TURN, VIEWS, start_view, wrap

ODOMETRY = 6
"""Per action: its length, how much farther from the start it leads, how far from the start it ends, whether
it was on offer at an earlier viewpoint, whether it was visited, and the steps taken so far."""

_FAR = 1e4  # metres, in place of infinity between unconnected viewpoints


class IndoorWorld:
    """Several houses as one graph, with their viewpoints numbered one after another."""

    action_names: tuple[str, ...] = ()

    def __init__(self, houses: Sequence[House], device: torch.device) -> None:
        self.device = device
        self._houses = houses
        self._places = [(house.scan, viewpoint) for house in houses for viewpoint in house.viewpoints]
        self._nodes = {place: node for node, place in enumerate(self._places)}
        sizes = [len(house.viewpoints) for house in houses]
        first_node = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
        self._local = self._tensor(np.arange(len(self._places)) - first_node)
        self._position = self._tensor(np.concatenate([house.positions for house in houses]))
        node, view, heading, elevation, distance = zip(*(house.neighbours for house in houses), strict=True)
        local_targets = _stack(node, padding=-1)
        self._target = self._tensor(np.where(local_targets < 0, -1, local_targets + first_node[:, None]))
        self._degree = (self._target >= 0).sum(1)
        # Side by side, [node, column, slot], so that a step looks up two tables and not five.
        self._ways = torch.stack([self._target, self._tensor(_stack(view))], dim=1)
        self._geometry = self._tensor(np.stack([_stack(it) for it in (heading, elevation, distance)], axis=1))
        views = torch.arange(VIEWS, device=device)
        self._angles = torch.stack([views % RING * TURN, (views // RING - 1) * TURN])

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array.astype("float32") if array.dtype.kind == "f" else array).to(self.device)

    @cached_property
    def _geodesic(self) -> Tensor:
        """[node, viewpoint of the same house]"""
        return self._tensor(_stack([np.minimum(house.distances, _FAR) for house in self._houses]))

    def routes(self, routes: Sequence[Route]) -> Tensor:
        longest = max(len(route.path) for route in routes)
        nodes = [[self._nodes[route.scan, viewpoint] for viewpoint in route.path] for route in routes]
        return torch.tensor([row + row[-1:] * (longest - len(row)) for row in nodes], device=self.device)

    def start(self, routes: Sequence[Route]) -> Poses:
        nodes = [[self._nodes[route.scan, route.path[0]]] for route in routes]
        views = [start_view(route.heading) for route in routes]
        return Poses(torch.tensor(nodes, device=self.device), torch.tensor(views, device=self.device))

    def angles(self, poses: Poses) -> tuple[Tensor, Tensor]:
        heading, elevation = self._angles.index_select(1, poses.facing).unbind()
        return heading, elevation

    def moves(self, poses: Poses, revisits: bool) -> Moves:
        here = poses.node
        width = max(1, int(self._degree.index_select(0, here).max()))
        node, view = self._ways[..., :width].index_select(0, here).unbind(1)
        heading, elevation, distance = self._geometry[..., :width].index_select(0, here).unbind(1)
        allowed = (node >= 0) if revisits else (node >= 0) & ~_visited(poses, node)
        return Moves(
            node=node,
            facing=view,
            heading=wrap(heading - self.angles(poses)[0][:, None]),
            elevation=elevation,
            distance=distance,
            allowed=torch.nn.functional.pad(allowed, (0, 1), value=True),
            measure=partial(self._odometry, poses, node, distance),
        )

    def _odometry(self, poses: Poses, node: Tensor, distance: Tensor) -> Tensor:
        offered = (node[:, :, None] == self._target[poses.trail[:, :-1]].flatten(1)[:, None]).any(2)
        ends = self._position[torch.cat([node, poses.node[:, None]], dim=1)]
        from_start = (ends - self._position[poses.trail[:, :1]]).norm(dim=2)
        length, offered, visited = (
            torch.nn.functional.pad(values.float(), (0, 1))
            for values in (distance, offered, _visited(poses, node))
        )
        steps = torch.full_like(length, poses.trail.shape[1] - 1)
        gain = from_start - from_start[:, -1:]
        # Divided by typical sizes, so that all are near 1.
        return torch.stack([length / 2, gain / 2, from_start / 8, offered, visited, steps / 5], dim=2)

    def teacher(self, poses: Poses, moves: Moves, routes: Tensor) -> Tensor:
        """Follows the route while the agent has kept to it, and otherwise the shortest way to the goal."""
        goal, step = routes[:, -1], poses.trail.shape[1]
        detour = moves.distance + self._geodesic[moves.node, self._local[goal][:, None]]
        # An agent that has passed the goal and may not return does best to stop at once.
        barred = ((moves.node == goal[:, None]) & ~moves.allowed[:, :-1]).any(1)
        arrived = (poses.node == goal) | barred
        if step < routes.shape[1]:
            onward = (moves.node == routes[:, step, None]) & moves.allowed[:, :-1]
            onward &= (poses.trail == routes[:, :step]).all(1, keepdim=True)
            detour = detour.masked_fill(onward, -1)
            arrived &= ~onward.any(1)
        cost, action = detour.masked_fill(~moves.allowed[:, :-1], _FAR).min(1)
        return action.masked_fill(arrived | (cost >= _FAR), moves.stop)

    def remaining(self, poses: Poses, routes: Tensor) -> Tensor:
        goal = self._local[routes[:, -1]]
        return self._geodesic[poses.node, goal] / self._geodesic[routes[:, 0], goal].clamp(min=1)

    def place(self, node: int) -> tuple[str, str]:
        return self._places[node]

    def walked(self, trail: Sequence[int], actions: Sequence[int]) -> list[int]:
        return list(range(len(trail)))


def _visited(poses: Poses, node: Tensor) -> Tensor:
    return (node[:, :, None] == poses.trail[:, None]).any(2)


def _stack(tables: Sequence[NDArray[Any]], padding: int = 0) -> NDArray[Any]:
    """Tables of different widths, one under the other."""
    stacked = np.full((sum(map(len, tables)), max(t.shape[1] for t in tables)), padding, tables[0].dtype)
    row = 0
    for table in tables:
        stacked[row : row + len(table), : table.shape[1]] = table
        row += len(table)
    return stacked
