"""Street agents that read nothing. Both stop after 35 links, the length of an average Touchdown route."""

import torch
from torch import Tensor

from vlnviz.agents.interface import Agent, Decision, Observation, State, Traits
from vlnviz.world.moves import Moves
from vlnviz.world.street import FORWARD, MAX_ACTIONS, STOP, read_odometry

_LINKS = 35


def _is_done(moves: Moves) -> Tensor:
    """Whether each agent has walked far enough, or faces the border of the map."""
    odometry = read_odometry(moves)
    barred = (odometry.aligned[:, 0] > 0) & (moves.distance[:, FORWARD] == 0) | (odometry.links[:, 0] < 2)
    return barred | (odometry.walked[:, 0] >= _LINKS)


def wandering_actions(moves: Moves) -> Tensor:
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
