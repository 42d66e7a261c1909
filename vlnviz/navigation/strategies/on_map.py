"""Agents that keep a map, moved as DUET's authors move theirs. An action is a node of the map, or the stop.

A chosen node is reached by the shortest known way, with no look around. On stopping, the agent goes back to
the visited node that it likes best as an ending, which is the last step's jump.
"""

from collections import abc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import torch
from torch import Tensor

from vlnviz.agents.layers.sight import pick
from vlnviz.agents.mapping import MapDecision, MapObservation, Mapping
from vlnviz.navigation.driver import Outcome, Strategy
from vlnviz.navigation.forcing import Forced, Offer, Option
from vlnviz.navigation.maps import MapRollouts, Maps
from vlnviz.navigation.recording import record_steps
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.stepping import allowed_logits
from vlnviz.navigation.strategies.nodes import NodePose, node_poses, outcome_along, viewpoints
from vlnviz.navigation.trace import Step
from vlnviz.world.moves import Poses, World


class MapStrategy(Strategy[int]):
    likely_steps = 10
    must_end_with_stop = True

    def __init__(self, batch: Batch) -> None:
        assert isinstance(batch.agent, Mapping)
        self._batch = batch
        self._agent = batch.agent
        self._rollouts = MapRollouts(
            batch.agent, batch.world, batch.views, batch.episodes, batch.instructions, batch.plans
        )
        self._starts = node_poses(batch.world, self._rollouts.poses)
        self._ways: list[list[list[NodePose]]] = [[] for _ in batch.jobs]  # by row and step
        self._objects: list[dict[int, str | None]] = [{} for _ in batch.jobs]  # the best at each node
        self.rows = self._rollouts.rows

    def observe(self) -> None:
        self._observation = self._rollouts.observe()

    def decide(self) -> list[int]:
        self._decision = self._agent.decide(self._rollouts.state, self._observation)
        self._logits = allowed_logits(self._agent, self._decision, self._observation)
        nodes = self._rollouts.poses.node.tolist()
        best_objects = _best_objects(self._observation, self._decision)
        for row, node, best in zip(self.rows, nodes, best_objects, strict=True):
            self._objects[row][node] = best
        return self._logits.argmax(1).tolist()

    def offers(self) -> list[Offer[int]]:
        world, poses, moves = self._batch.world, self._rollouts.poses, self._observation.moves
        columns = poses.node.tolist(), poses.facing.tolist(), _listed(self._observation), moves.node.tolist()
        offers = []
        for here, facing, listed, nodes in zip(*columns, strict=True):
            options = [Option(it, None if it == moves.stop else world.place(nodes[it])[1]) for it in listed]
            offers.append(Offer(world.place(here)[1], facing, options))
        return offers

    def describe(self, actions: list[int]) -> list[Step]:
        observation, decision = self._observation, self._decision
        nodes = self._rollouts.poses.node
        shares = [self._batch.shares[row] for row in self.rows]
        steps = record_steps(self._batch.world, nodes, observation, decision, self._logits, actions, shares)
        return list(_near_and_elsewhere(steps, observation, decision, actions))

    def move(self, actions: list[int], forced: abc.Mapping[int, Forced[int]]) -> None:
        world, rollouts, observation = self._batch.world, self._rollouts, self._observation
        action = torch.tensor(actions, device=world.device)
        ending = self._decision.endings.masked_fill(observation.chart.visits == 0, -torch.inf).argmax(1)
        targets = ending.where(action == observation.moves.stop, action)
        for row, way in zip(self.rows, _ways(world, rollouts.maps, rollouts.here, targets), strict=True):
            self._ways[row].append([] if row in forced and forced[row].halts else way)
        rollouts.move(self._decision, observation, action)
        self.rows = rollouts.rows

    def finish(self, row: int, steps: list[Step]) -> Outcome:
        world, ways = self._batch.world, self._ways[row]
        for index, step in enumerate(steps):
            is_single_move = step.choice < len(step.candidates) - 1
            if not is_single_move:
                steps[index] = replace(step, jump=viewpoints(world, [node for node, _, _ in ways[index]]))
        poses = [self._starts[row], *chain(*ways)]
        last_node, _, _ = poses[-1]
        return outcome_along(world, poses, steps, self._objects[row].get(last_node))


def _listed(observation: MapObservation) -> Iterator[list[int]]:
    """Each episode's actions in the order of `Step.actions`: the candidates, the stop, the other nodes."""
    columns = observation.chart.neighbours.tolist(), observation.moves.allowed[:, :-1].tolist()
    for neighbours, allowed in zip(*columns, strict=True):
        far = [node for node, is_open in enumerate(allowed) if is_open and node not in neighbours]
        yield [*(node for node in neighbours if node >= 0), observation.moves.stop, *far]


def _ways(world: World, maps: Maps, here: Tensor, targets: Tensor) -> list[list[NodePose]]:
    """The poses on each episode's way to its target, without the present one."""
    before, facing = pick(maps.before, here), maps.arrivals(here)
    angles = (it.view_as(facing).tolist() for it in world.angles(Poses(maps.node, facing.flatten())))
    columns = (it.tolist() for it in (here, targets, before, maps.node))
    ways = []
    for start, at, earlier, nodes, headings, elevations in zip(*columns, *angles, strict=True):
        way = []
        while at != start:
            way.append((nodes[at], headings[at], elevations[at]))
            at = earlier[at]
        ways.append(way[::-1])
    return ways


def _near_and_elsewhere(
    steps: Sequence[Step], observation: MapObservation, decision: MapDecision, taken_actions: Sequence[int]
) -> Iterator[Step]:
    """Sorts steps whose candidates are all the map's nodes into neighbours and places elsewhere."""
    odds = (logits.softmax(1).tolist() for logits in (decision.global_logits, decision.local_logits))
    columns = (taken_actions, decision.global_weight.tolist(), _listed(observation), *odds)
    for step, taken, weight, listed, overall, local in zip(steps, *columns, strict=True):
        actions = [step.candidates[min(node, len(step.candidates) - 1)] for node in listed]
        near = listed.index(observation.moves.stop) + 1
        scores = {
            "global": {
                it.viewpoint: overall[node] for it, node in zip(actions, listed, strict=True) if it.allowed
            },
            "local": {
                it.viewpoint: local[at if it.viewpoint else -1] for at, it in enumerate(actions[:near])
            },
        }
        yield replace(
            step,
            candidates=tuple(actions[:near]),
            elsewhere=tuple(replace(it, view=0) for it in actions[near:]),
            choice=listed.index(taken),
            scores=scores,
            global_weight=weight,
        )


def _best_objects(observation: MapObservation, decision: MapDecision) -> list[str | None]:
    objects, logits = observation.objects, decision.object_logits
    if objects is None or logits is None or not logits.numel():
        return [None] * len(decision.logits)
    best = logits.masked_fill(~objects.real, -torch.inf).argmax(1).tolist()
    return [ids[at] if ids else None for ids, at in zip(objects.ids, best, strict=True)]
