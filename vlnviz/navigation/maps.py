"""Steps an agent that keeps a map through a house. The driver and training both use it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Decision, Instruction, Observation
from vlnviz.agents.layers.sight import pick
from vlnviz.agents.mapping import Chart, MapObservation, grown
from vlnviz.navigation.stepping import Rollouts, observe
from vlnviz.vision.sources import Look, Views
from vlnviz.world.moves import Moves, Poses, World
from vlnviz.world.route import Route
from vlnviz.world.views import wrap

_SHORTER = 1e-5  # metres; a way that saves less is rounding


class Maps(NamedTuple):
    """Each is [episode, node], or [episode, from, to] for the shortest walks through visited nodes."""

    node: Tensor  # the world's number for it; −1 in padding
    visits: Tensor
    parent: Tensor  # the node from which it was first entered
    position: Tensor  # [episode, node, 3], from the start
    length: Tensor
    edges: Tensor
    before: Tensor  # the last node but one
    facing: Tensor  # on arrival

    @staticmethod
    def at(start: Tensor) -> "Maps":
        zero = torch.zeros_like(start)[:, None]
        none = zero[..., None]
        return Maps(start[:, None], zero, zero, none.float().tile(3), none.float(), none, none, none)

    def widened(self, nodes: int) -> "Maps":
        more = (0, nodes - self.node.shape[1]) * 2
        length = nn.functional.pad(self.length, more, value=torch.inf)
        length.diagonal(dim1=1, dim2=2).zero_()
        by_node = [grown(table, nodes) for table in (self.visits, self.parent, self.position)]
        by_pair = [nn.functional.pad(table, more) for table in (self.edges, self.before, self.facing)]
        return Maps._make([grown(self.node, nodes, -1), *by_node, length, *by_pair])

    def visit(self, here: Tensor, near: Observation) -> tuple["Maps", Tensor]:
        """The maps with the candidates at `here`, and each candidate's node."""
        moves, real = near.moves, near.moves.node >= 0
        same = moves.node[..., None] == self.node[:, None]
        new = real & ~same.any(2)
        count = (self.node >= 0).sum(1, keepdim=True)
        nodes = torch.where(new, count + new.cumsum(1) - 1, same.byte().argmax(2)).where(real, -1)
        maps = self.widened(max(self.node.shape[1], int(nodes.max()) + 1))

        heading, level = moves.heading + near.heading[:, None], moves.elevation.cos()
        ways = torch.stack([heading.sin() * level, heading.cos() * level, moves.elevation.sin()], dim=2)
        positions = pick(maps.position, here)[:, None] + ways * moves.distance[..., None]
        found = new.nonzero()[:, 0], nodes[new]
        maps.node[found], maps.position[found] = moves.node[new], positions[new]
        maps.visits.scatter_(1, here[:, None], near.step + 1)

        row, there = real.nonzero()[:, 0], nodes[real]
        out, back = (row, here[row], there), (row, there, here[row])
        maps.length[out] = maps.length[back] = moves.distance[real]
        maps.edges[out] = maps.edges[back] = 1
        maps.before[out], maps.before[back] = here[row], there
        maps.facing[out] = moves.facing[real]
        return maps._through(here), nodes

    def _through(self, here: Tensor) -> "Maps":
        """One round of Floyd's algorithm, since walks may now pass `here`."""
        length, edges = (
            pick(it, here)[:, None] + pick(it, here)[..., None] for it in (self.length, self.edges)
        )
        better = length < self.length - _SHORTER
        return self._replace(
            length=length.where(better, self.length),
            edges=edges.where(better, self.edges),
            before=pick(self.before, here)[:, None].where(better, self.before),
        )

    def arrivals(self, here: Tensor) -> Tensor:
        """[episode, node]: the view faced after walking there."""
        return self.facing.gather(1, pick(self.before, here)[:, None])[:, 0]


class MapRollouts(Rollouts):
    """A batch of episodes under way, each with its own map. An action is a node of the map, or the stop.

    The pose's trail is the branch that leads to the present node, with the start repeated to fill it up.
    """

    def __init__(
        self,
        agent: Agent,
        world: World,
        views: Views | None,
        routes: Sequence[Route],
        instructions: Sequence[Instruction],
        plans: Sequence[ViewPlan],
    ) -> None:
        super().__init__(agent, world, views, routes, instructions, plans)
        self.maps, self.here = Maps.at(self.poses.node), torch.zeros_like(self.poses.node)

    def observe(self) -> MapObservation:
        plans = [self._plans[row] for row in self.rows]
        near = observe(self._agent, self._world, self._views, self.poses, plans, self.step)
        maps, neighbours = self.maps.visit(self.here, near)
        offsets = maps.position - pick(maps.position, self.here)[:, None]
        (x, y, z), distances = offsets.unbind(2), maps.length.nan_to_num(posinf=0.0)
        chart = Chart(
            self.here, maps.visits, offsets.norm(dim=2), pick(maps.edges, self.here), distances, neighbours
        )

        def measure() -> Tensor:
            odometry = near.moves.odometry
            return torch.cat([chart.leads.mT @ odometry[:, :-1], odometry[:, -1:]], dim=1)

        self.maps = maps
        self._moves = Moves(
            node=maps.node,
            facing=maps.arrivals(self.here),
            heading=wrap(torch.atan2(x, y) - near.heading[:, None]),
            elevation=torch.atan2(z, torch.hypot(x, y)),
            distance=pick(distances, self.here),
            allowed=nn.functional.pad((maps.node >= 0) & (maps.visits == 0), (0, 1), value=True),
            measure=measure,
        )
        standing = zip(self.poses.node.tolist(), near.facing.tolist(), plans, strict=True)
        looks = (Look(*self._world.place(node), facing, plan) for node, facing, plan in standing)
        objects = self._views.objects(looks) if self._views else None
        return MapObservation(**vars(replace(near, moves=self._moves)), chart=chart, objects=objects)

    def move(self, decision: Decision, observation: Observation, action: Tensor) -> None:
        self.step += 1
        self.state = self._agent.after(decision.state, observation, action)
        before, facing = pick(self.maps.before, self.here), self._moves.facing
        going = (action != self._moves.stop).nonzero()[:, 0]
        if len(going) < len(self.rows):
            self.rows = [self.rows[row] for row in going.tolist()]
            self.routes, action, before, facing = (it[going] for it in (self.routes, action, before, facing))
            self.maps = Maps._make(table.index_select(0, going) for table in self.maps)
            self.state = {name: tensor.index_select(0, going) for name, tensor in self.state.items()}
        parent = self.maps.parent.where(self.maps.visits > 0, before)
        branch = [action]
        for _ in range(self.step):
            branch.append(pick(parent, branch[-1]))
        self.maps, self.here = self.maps._replace(parent=parent), action
        self.poses = Poses(self.maps.node.gather(1, torch.stack(branch[::-1], dim=1)), pick(facing, action))

    def metres_to_goal(self) -> Tensor:
        """[episode, node], by the whole house's shortest paths. Only a teacher may know it."""
        nodes = self.maps.node.where(self.maps.node >= 0, self.maps.node[:, :1])
        goals = self.routes[:, -1:].expand_as(nodes).reshape(-1, 1)
        # On a route that starts at its goal, the share that remains is in metres.
        standing = replace(self.poses, trail=nodes.reshape(-1, 1))
        return self._world.remaining(standing, goals).view_as(nodes)
