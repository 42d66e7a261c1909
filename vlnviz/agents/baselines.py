"""Agents with nothing to learn, which bound the others from above and below."""

import random
from collections.abc import Sequence

import torch

from vlnviz.agents.interface import Agent, Decision, Instruction, Observation, State, Traits
from vlnviz.agents.street.baselines import wandering_actions
from vlnviz.world.street import MAX_ACTIONS

_INDOOR_MOVES = 5


class Shortest(Agent):
    """Is told the reference route, which in R2R is the shortest path, and follows it."""

    traits = Traits(name="shortest", world=None, max_steps=200, knows_route=True)

    def decide(self, state: State, observation: Observation) -> Decision:
        assert observation.teacher is not None
        logits = torch.full(observation.moves.allowed.shape, -torch.inf, device=self.device)
        return Decision(logits.scatter(1, observation.teacher[:, None], 0.0), state)


class RandomWalk(Agent):
    """Indoors it makes five moves, like an average R2R path, each to a random viewpoint that it has not
    visited. On the street it takes a random way on at each junction."""

    traits = Traits(name="random", world=None, max_steps=MAX_ACTIONS, revisits=False)

    def begin(self, instructions: Sequence[Instruction]) -> State:
        sources = [random.Random(instruction.seed) for instruction in instructions]
        draws = [[source.random() for _ in range(self.traits.max_steps)] for source in sources]
        return {"draws": torch.tensor(draws, device=self.device)}

    def decide(self, state: State, observation: Observation) -> Decision:
        open_moves = observation.moves.allowed.clone()
        if observation.moves.on_street:
            open_moves = wandering_actions(observation.moves)
        elif observation.step == _INDOOR_MOVES:
            open_moves[:] = False
        open_moves[:, -1] = ~open_moves[:, :-1].any(1)
        drawn = (state["draws"][:, observation.step] * open_moves.sum(1)).long()
        # The draw only tips the balance, so that the trace shows the even odds.
        tipped = 1e-3 * (open_moves.cumsum(1) == drawn[:, None] + 1)
        return Decision(tipped.masked_fill(~open_moves, -torch.inf), state)
