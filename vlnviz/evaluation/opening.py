"""Finding an episode that is worth a first look."""

from collections.abc import Sequence

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.episode import Episode
from vlnviz.evaluation.story import succeeded
from vlnviz.navigation.lab import Lab
from vlnviz.navigation.rollout import Job

_BATCHES = (1, 1, 2, 12, 48)  # the first episodes alone, since a look may mean rendering or encoding a house


def telling_episode(lab: Lab, agent: Agent, episodes: Sequence[Episode], ablation: Ablation) -> Episode:
    """The first episode that the agent solves, but not under `ablation`; failing that, the first of all."""
    done = 0
    for size in _BATCHES:
        batch, done = episodes[done : done + size], done + size
        solved = [
            trace.episode
            for trace in lab.rollouts(agent, [Job(episode) for episode in batch], keep_steps=False)
            if succeeded(lab.folder, trace)
        ]
        for trace in lab.rollouts(agent, [Job(episode, ablation) for episode in solved], keep_steps=False):
            if not succeeded(lab.folder, trace):
                return trace.episode
    return episodes[0]
