"""The teacher's street walks, recorded once and replayed with most of each block left out.

A mini remembers nothing between junctions, so a step along a block teaches it only not to stop there. Keeping
one in `STRIDE` of those steps shortens a walk from about 45 steps to 16. It also multiplies the learnt odds
of stopping by `STRIDE`, which a greedy agent needs: unsure which of five nodes is the goal, it would
otherwise pass them all.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from vlnviz.world.moves import Moves, Poses, advance
from vlnviz.world.route import Route
from vlnviz.world.street import FORWARD, MAX_ACTIONS, STOP, StreetWorld, read_odometry

STRIDE = 4
_MOVE_FIELDS = ("heading", "elevation", "distance", "allowed")


class Rehearsal:
    """A world whose nodes are the recorded steps. Every move leads to the next one, so only the teacher's
    actions may be taken in it."""

    action_names = StreetWorld.action_names

    def __init__(self, world: StreetWorld, routes: Sequence[Route]) -> None:
        self.device, self._world = world.device, world
        rows = torch.arange(len(routes), device=self.device)
        poses, nodes, kept = world.start(routes), world.routes(routes), []
        for step in range(MAX_ACTIONS):
            moves = world.moves(poses, revisits=True)
            action, odometry = world.teacher(poses, moves, nodes), read_odometry(moves)
            plain = (action == FORWARD) & (odometry.links[:, 0] == 2) & (odometry.walked[:, 0] > 0)
            keep = ~plain | ((step + rows) % STRIDE == 0)
            columns = {"row": rows, "node": poses.node, "facing": poses.facing, "action": action}
            columns |= {name: getattr(moves, name) for name in _MOVE_FIELDS}
            columns |= {"odometry": moves.odometry, "remaining": world.remaining(poses, nodes)}
            kept.append({name: column[keep] for name, column in columns.items()})
            going = action != STOP
            poses, nodes, rows = advance(poses, moves, action).select(going), nodes[going], rows[going]
        row, order = torch.cat([step["row"] for step in kept]).sort(stable=True)
        self._steps = {name: torch.cat([step[name] for step in kept])[order] for name in kept[0]}
        self._nodes: list[int] = self._steps["node"].tolist()
        firsts = torch.searchsorted(row, torch.arange(len(routes), device=self.device)).tolist()
        self._first = dict(zip(routes, firsts, strict=True))
        self.unfinished = {routes[row] for row in rows.tolist()}
        """The routes that take more actions than an agent has. They must not be replayed."""

    def routes(self, routes: Sequence[Route]) -> Tensor:
        return torch.tensor([[self._first[route]] for route in routes], device=self.device)

    def start(self, routes: Sequence[Route]) -> Poses:
        first = self.routes(routes)
        return Poses(first, self._steps["facing"][first[:, 0]])

    def angles(self, poses: Poses) -> tuple[Tensor, Tensor]:
        return self._world.angles(poses)

    def moves(self, poses: Poses, revisits: bool) -> Moves:
        here = poses.node
        following = (here + 1).clamp(max=len(self._nodes) - 1)[:, None].expand(-1, STOP)
        recorded = {name: self._steps[name][here] for name in _MOVE_FIELDS}
        facing, odometry = self._steps["facing"][following], self._steps["odometry"][here]
        return Moves(node=following, facing=facing, measure=lambda: odometry, on_street=True, **recorded)

    def teacher(self, poses: Poses, moves: Moves, routes: Tensor) -> Tensor:
        return self._steps["action"][poses.node]

    def remaining(self, poses: Poses, routes: Tensor) -> Tensor:
        return self._steps["remaining"][poses.node]

    def place(self, node: int) -> tuple[str, str]:
        return self._world.place(self._nodes[node])

    def walked(self, trail: Sequence[int], actions: Sequence[int]) -> list[int]:
        return self._world.walked([self._nodes[step] for step in trail], actions)
