"""Gives each kind of agent its strategy, and sends a batch through the driver."""

import torch

from vlnviz.agents.interface import Searching
from vlnviz.agents.mapping import Mapping
from vlnviz.agents.plain import PlainAgent
from vlnviz.navigation.driver import Strategy, drive
from vlnviz.navigation.plain_rollouts import roll_out_plainly
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.strategies.greedy import GreedyStrategy
from vlnviz.navigation.strategies.on_map import MapStrategy
from vlnviz.navigation.strategies.search import SearchStrategy
from vlnviz.navigation.trace import Trace


def roll_out(batch: Batch) -> list[Trace]:
    """One trace for each of the batch's jobs, in order."""
    if isinstance(batch.agent, PlainAgent):
        return roll_out_plainly(batch)  # outside inference mode, since its code may want gradients
    with torch.inference_mode():
        return drive(batch, _batched_strategy(batch))


def _batched_strategy(batch: Batch) -> Strategy[int]:
    if isinstance(batch.agent, Searching):
        return SearchStrategy(batch)
    if isinstance(batch.agent, Mapping):
        return MapStrategy(batch)
    return GreedyStrategy(batch)
