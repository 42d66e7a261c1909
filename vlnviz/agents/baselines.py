"""Agents with nothing to learn, which bound the others from above and below."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from vlnviz.agents.interface import Agent, Decision, Instruction, Observation, State, Traits
from vlnviz.world.moves import Moves
from vlnviz.world.street import FORWARD, MAX_ACTIONS, STOP, read_odometry

_INDOOR_MOVES, _LINKS = 5, 35  # the lengths of an average R2R path and Touchdown route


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
            open_moves = _wandering_actions(observation.moves)
        elif observation.step == _INDOOR_MOVES:
            open_moves[:] = False
        open_moves[:, -1] = ~open_moves[:, :-1].any(1)
        drawn = (state["draws"][:, observation.step] * open_moves.sum(1)).long()
        # The draw only tips the balance, so that the trace shows the even odds.
        tipped = 1e-3 * (open_moves.cumsum(1) == drawn[:, None] + 1)
        return Decision(tipped.masked_fill(~open_moves, -torch.inf), state)


def _is_done(moves: Moves) -> Tensor:
    """Whether each agent has walked far enough, or faces the border of the map."""
    odometry = read_odometry(moves)
    barred = (odometry.aligned[:, 0] > 0) & (moves.distance[:, FORWARD] == 0) | (odometry.links[:, 0] < 2)
    return barred | (odometry.walked[:, 0] >= _LINKS)


def _wandering_actions(moves: Moves) -> Tensor:
    """What a random walker chooses among, [episode, action]. It turns only where there is a choice of street,
    and never walks back."""
    odometry = read_odometry(moves)
    faces_back = odometry.back[:, FORWARD] > 0
    may_turn = (odometry.links[:, 0] > 2) | (odometry.aligned[:, 0] == 0) | faces_back
    done = _is_done(moves)
    return torch.stack([~faces_back & ~done, may_turn & ~done, may_turn & ~done, done], dim=1)


class Straight(Agent):
    """Only ever goes forward."""

    traits = Traits(name="straight", world="street", max_steps=MAX_ACTIONS)

    def decide(self, state: State, observation: Observation) -> Decision:
        action = torch.where(_is_done(observation.moves), STOP, FORWARD)
        return Decision(torch.nn.functional.one_hot(action, STOP + 1).float().log(), state)
