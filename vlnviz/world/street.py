"""Touchdown's moves as table look-ups, for many episodes at once.

Forward follows the link that the agent faces and then faces the nearest link there. Left and right face the
next link round. A move onto a node with fewer than two links, the border of the map, changes nothing.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from vlnviz.world.moves import Moves, Poses
from vlnviz.world.route import Route
from vlnviz.world.street_graph import ACTION_NAMES, STREETS, StreetGraph
from vlnviz.world.views import whole_degrees, wrap

FORWARD, LEFT, RIGHT, STOP = range(4)
MAX_ACTIONS = 55


class Odometry(NamedTuple):
    """The columns of `Moves.odometry`, each [episode, action]. The first two differ between actions."""

    turn: Tensor  # radians from the street that the agent came by to the one that the action takes or faces
    back: Tensor  # 1 if that is the link that it came by
    links: Tensor  # how many leave this node
    aligned: Tensor  # 1 if the agent faces a link
    walked: Tensor  # links so far
    turned: Tensor  # 1 if the last action left the agent on this node


def read_odometry(moves: Moves) -> Odometry:
    return Odometry(*moves.odometry.unbind(2))


def _moved(poses: Poses) -> Tensor:
    return poses.trail[:, 1:] != poses.trail[:, :-1]


def _at(table: Tensor, slot: Tensor) -> Tensor:
    return table.gather(1, slot[:, None])[:, 0]


class StreetWorld:
    action_names: tuple[str, ...] = ACTION_NAMES

    def __init__(self, graph: StreetGraph, device: torch.device) -> None:
        self.graph, self.device = graph, device
        self._target = torch.as_tensor(graph.targets, device=device)
        self._heading = torch.as_tensor(graph.headings, device=device)
        self._degree = torch.as_tensor(graph.degrees, device=device)
        self._bearing = torch.as_tensor(graph.streets.bearing, device=device)
        self._position = torch.as_tensor(graph.positions.astype("float32"), device=device)

    def routes(self, routes: Sequence[Route]) -> Tensor:
        nodes = [[node for node, _ in groupby(self.graph.nodes(route.path))] for route in routes]
        longest = max(map(len, nodes))
        return torch.tensor([row + row[-1:] * (longest - len(row)) for row in nodes], device=self.device)

    def start(self, routes: Sequence[Route]) -> Poses:
        nodes = [[self.graph.index[route.path[0]]] for route in routes]
        headings = [whole_degrees(route.heading) for route in routes]
        return Poses(torch.tensor(nodes, device=self.device), torch.tensor(headings, device=self.device))

    def angles(self, poses: Poses) -> tuple[Tensor, Tensor]:
        heading = poses.facing.float().deg2rad()
        return heading, torch.zeros_like(heading)

    def _least(self, node: Tensor, angles: Tensor) -> Tensor:
        """The slot of the link with the least angle. The earliest wins a tie."""
        order = angles * angles.shape[1] + torch.arange(angles.shape[1], device=self.device)
        return order.masked_fill(self._target[node] < 0, 2**20).argmin(1)

    def _nearest(self, node: Tensor, facing: Tensor) -> Tensor:
        return self._least(node, ((self._heading[node] - facing[:, None] + 180) % 360 - 180).abs())

    def moves(self, poses: Poses, revisits: bool) -> Moves:
        """Every action is always allowed, as in the reference, even one that changes nothing."""
        here, facing, headings = poses.node, poses.facing, self._heading[poses.node]
        faced = self._nearest(here, facing)
        aligned = (_at(headings, faced) == facing) & (self._degree[here] > 0)
        ahead = torch.where(aligned, _at(self._target[here], faced), here)
        left = self._least(here, (facing[:, None] - headings - 1) % 360)
        right = self._least(here, (headings - facing[:, None] - 1) % 360)
        onward = _at(self._heading[ahead], self._nearest(ahead, facing))
        node = torch.stack([ahead, here, here], dim=1)
        after = torch.stack([onward, _at(headings, left), _at(headings, right)], dim=1)
        blocked = self._degree[node] < 2
        node, after = torch.where(blocked, here[:, None], node), torch.where(blocked, facing[:, None], after)
        turn = wrap((after - facing[:, None]).float().deg2rad()).masked_fill(node != here[:, None], 0)
        return Moves(
            node=node,
            facing=after,
            heading=turn,
            elevation=torch.zeros_like(turn),
            distance=(self._position[node] - self._position[here, None]).norm(dim=2),
            allowed=torch.ones(len(here), STOP + 1, dtype=torch.bool, device=self.device),
            measure=partial(self._odometry, poses, torch.stack([faced, left, right, faced], dim=1), aligned),
            on_street=True,
        )

    def _odometry(self, poses: Poses, slots: Tensor, aligned: Tensor) -> Tensor:
        here, walked = poses.node, _moved(poses).sum(1)
        steps = torch.arange(poses.trail.shape[1], device=self.device)
        last_elsewhere = (steps * (poses.trail != here[:, None])).amax(1)
        came_by = self._target[here] == _at(poses.trail, last_elsewhere)[:, None]
        bearings = self._bearing[here]
        arrival = torch.where(
            came_by.any(1), _at(bearings, came_by.int().argmax(1)) + math.pi, _at(bearings, slots[:, FORWARD])
        )
        turned = (poses.trail[:, -2:-1] == here[:, None]).any(1)
        shared = torch.stack([self._degree[here], aligned, walked, turned], dim=1)
        own = [wrap(bearings.gather(1, slots) - arrival[:, None]), came_by.gather(1, slots)]
        return torch.cat([torch.stack(own, dim=2), shared[:, None].expand(-1, STOP + 1, -1)], dim=2)

    def teacher(self, poses: Poses, moves: Moves, routes: Tensor) -> Tensor:
        """Follows the route. It stops at the goal, off the route, and where the border bars the way."""
        here, last = poses.node, routes.shape[1] - 1
        reached = _moved(poses).sum(1)
        wanted = self._target[here] == _at(routes, (reached + 1).clamp(max=last))[:, None]
        gap = (_at(self._heading[here], wanted.int().argmax(1)) - poses.facing) % 360
        action = torch.where(gap == 0, FORWARD, torch.where(gap < 180, RIGHT, LEFT))
        barred = (_at(moves.node, action) == here) & (_at(moves.facing, action) == poses.facing)
        astray = _at(routes, reached.clamp(max=last)) != here
        return action.masked_fill(barred | astray | ~wanted.any(1), STOP)

    def remaining(self, poses: Poses, routes: Tensor) -> Tensor:
        """Counted along the route, as the teacher walks it."""
        links = (routes[:, 1:] != routes[:, :-1]).sum(1)
        return (links - _moved(poses).sum(1)).abs() / links.clamp(min=1)

    def place(self, node: int) -> tuple[str, str]:
        return STREETS, self.graph.panoids[node]

    def walked(self, trail: Sequence[int], actions: Sequence[int]) -> list[int]:
        """The start and each node entered. As in the reference, a forward that the border blocks right after
        a move counts the node again."""
        positions, moving = [0], False
        for position, action in enumerate(actions, start=1):
            moving = trail[position] != trail[position - 1] or (moving and action == FORWARD)
            if moving:
                positions.append(position)
        return positions
