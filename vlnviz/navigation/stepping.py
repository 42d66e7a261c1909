"""Steps a batched agent through a world. The driver and training both use it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Decision, Instruction, Observation
from vlnviz.storage.errors import InputError
from vlnviz.vision.sources import Look, Views
from vlnviz.world.moves import Poses, World, advance
from vlnviz.world.route import Route
from vlnviz.world.views import VIEWS

_PATIENT_MOVES = 3


def observe(
    agent: Agent, world: World, views: Views | None, poses: Poses, plans: Sequence[ViewPlan], step: int
) -> Observation:
    if views is None:
        features = torch.zeros(len(plans), VIEWS, 0, device=world.device)
    else:
        standing = zip(poses.node.tolist(), poses.facing.tolist(), plans, strict=True)
        features = views.look([Look(*world.place(node), facing, plan) for node, facing, plan in standing])
    return Observation(
        step, *world.angles(poses), poses.facing, features, world.moves(poses, agent.traits.revisits)
    )


def allowed_logits(agent: Agent, decision: Decision, observation: Observation) -> Tensor:
    """The logits with −∞ for every action that is not allowed. Refuses those that choose nothing legal."""
    allowed, place = observation.moves.allowed, f"Agent {agent.traits.name}, step {observation.step + 1}"
    if decision.logits.shape != allowed.shape:
        raise InputError(
            f"{place}: returned logits of shape {list(decision.logits.shape)}. "
            f"Return {list(allowed.shape)}: one for each move, then one for stop."
        )
    logits = decision.logits.float().where(allowed, -torch.inf)
    if agent.traits.impatience and observation.step > _PATIENT_MOVES and not agent.training:
        logits[:, -1] += agent.traits.impatience * (observation.step - _PATIENT_MOVES)
    best = logits.amax(1)
    if not math.isfinite(best.detach().abs().max()):
        cause = "chose an illegal move" if (best == -torch.inf).any() else "returned NaN or infinite logits"
        raise InputError(f"{place}: {cause}. Give a finite logit to an action in `moves.allowed`.")
    return logits


class Rollouts:
    """A batch of episodes under way, with the agent's pose and state in each."""

    def __init__(
        self,
        agent: Agent,
        world: World,
        views: Views | None,
        routes: Sequence[Route],
        instructions: Sequence[Instruction],
        plans: Sequence[ViewPlan],
    ) -> None:
        self._agent = agent
        self._world = world
        self._views = views
        self._plans = plans
        self.rows = list(range(len(routes)))
        """The positions in the batch of the episodes that have not stopped."""
        self.step = 0
        self.poses = world.start(routes)
        self.routes = world.routes(routes)
        self.state = agent.begin(instructions)

    def observe(self) -> Observation:
        plans = [self._plans[row] for row in self.rows]
        observation = observe(self._agent, self._world, self._views, self.poses, plans, self.step)
        self._moves = observation.moves
        return replace(observation, teacher=self.teacher()) if self._agent.traits.knows_route else observation

    def teacher(self) -> Tensor:
        return self._world.teacher(self.poses, self._moves, self.routes)

    def move(self, decision: Decision, observation: Observation, action: Tensor) -> None:
        """Takes the actions, and drops the episodes that stop."""
        self.step += 1
        self.state = self._agent.after(decision.state, observation, action)
        self.poses = advance(self.poses, self._moves, action)
        going = (action != self._moves.stop).nonzero()[:, 0]
        if len(going) < len(self.rows):
            self.rows = [self.rows[row] for row in going.tolist()]
            self.poses = self.poses.select(going)
            self.routes = self.routes[going]
            self.state = {name: tensor.index_select(0, going) for name, tensor in self.state.items()}
