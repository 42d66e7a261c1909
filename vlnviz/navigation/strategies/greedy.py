"""Agents that take their best-scored move until they stop. An action is a column of the logits."""

from collections.abc import Mapping

import torch

from vlnviz.navigation.driver import Outcome, Strategy
from vlnviz.navigation.forcing import Forced, Offer
from vlnviz.navigation.recording import record_steps
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.stepping import Rollouts, allowed_logits
from vlnviz.navigation.strategies.nodes import moves_then_stop, node_poses, outcome_along
from vlnviz.navigation.trace import Step

_LEAST_STEPS = 6  # to expect of a rollout, where a test split withholds its path


class GreedyStrategy(Strategy[int]):
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._rollouts = Rollouts(
            batch.agent, batch.world, batch.views, batch.episodes, batch.instructions, batch.plans
        )
        self._poses = [[start] for start in node_poses(batch.world, self._rollouts.poses)]
        self._moves_taken: list[list[int]] = [[] for _ in batch.jobs]
        self.rows = self._rollouts.rows
        self.likely_steps = max(_LEAST_STEPS, *(len(episode.path) for episode in batch.episodes)) + 1

    def observe(self) -> None:
        self._observation = self._rollouts.observe()

    def decide(self) -> list[int]:
        agent = self._batch.agent
        self._decision = agent.decide(self._rollouts.state, self._observation)
        self._logits = allowed_logits(agent, self._decision, self._observation)
        return self._logits.argmax(1).tolist()

    def offers(self) -> list[Offer[int]]:
        world, poses, moves = self._batch.world, self._rollouts.poses, self._observation.moves
        standing = zip(poses.node.tolist(), poses.facing.tolist(), moves.node.tolist(), strict=True)
        return [moves_then_stop(world, here, facing, nodes, moves.stop) for here, facing, nodes in standing]

    def describe(self, actions: list[int]) -> list[Step]:
        nodes = self._rollouts.poses.node
        shares = [self._batch.shares[row] for row in self.rows]
        return record_steps(
            self._batch.world, nodes, self._observation, self._decision, self._logits, actions, shares
        )

    def move(self, actions: list[int], forced: Mapping[int, Forced[int]]) -> None:
        world, stop = self._batch.world, self._observation.moves.stop
        self._rollouts.move(self._decision, self._observation, torch.tensor(actions, device=world.device))
        self.rows = self._rollouts.rows
        moves = [action for action in actions if action != stop]
        for row, move, pose in zip(self.rows, moves, node_poses(world, self._rollouts.poses), strict=True):
            self._moves_taken[row].append(move)
            self._poses[row].append(pose)
        # The next panoramas then take the memory of these, which is still in the processor's cache.
        del self._observation, self._decision

    def finish(self, row: int, steps: list[Step]) -> Outcome:
        world, poses = self._batch.world, self._poses[row]
        on_path = world.walked([node for node, _, _ in poses], self._moves_taken[row])
        return outcome_along(world, [poses[at] for at in on_path], steps)
