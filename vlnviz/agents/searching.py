"""Agents that search, and go back on their tracks, where others take their best action and walk on."""

from typing import NamedTuple

from torch import Tensor

from vlnviz.agents.interface import Agent


class Endings(NamedTuple):
    """The places where one episode's search could stop: each is [ending]. Sums include the stop."""

    viewpoints: Tensor  # on the branch that leads there
    logits: Tensor
    log_probabilities: Tensor
    progress: Tensor


class Searching(Agent):
    """Its `Traits.max_steps` counts the viewpoints that it may expand."""

    branching = 20  # the most actions that are kept at a viewpoint, the stop included

    def rank(self, endings: Endings) -> Tensor:
        """Scores two endings or more. The agent walks to the best."""
        raise NotImplementedError
