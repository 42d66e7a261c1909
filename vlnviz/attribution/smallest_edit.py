"""The fewest words whose masking makes an agent end somewhere else."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from vlnviz.agents.interface import Agent
from vlnviz.attribution.effects import word_effects
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import succeeded
from vlnviz.navigation.trace import Trace
from vlnviz.storage.memo import kept

_POOLS = {1: 400, 2: 16, 3: 10}
"""For edits of each size, how many of the most effective words are tried in every combination."""


def most_walks(words: int) -> int:
    """How many the search may take for an instruction of so many words."""
    return 2 * words + sum(math.comb(min(pool, words), size) for size, pool in _POOLS.items())


@kept(32)
def smallest_edit(runner: Runner, agent: Agent, trace: Trace) -> Trace | None:
    """A run that ends so far from `trace` that it would fail if that were the goal; None if none is found.

    Every single word is tried. Larger edits are searched among the most effective words, so a smaller one
    may exist.
    """
    stages = len(_POOLS) + 2
    with progress.part(0, stages):
        ranked = np.argsort(-word_effects(runner, agent, trace).max(0), kind="stable").tolist()
    rounds = [list(combinations(ranked[:pool], size)) for size, pool in _POOLS.items()]
    rounds.append([tuple(ranked[:size]) for size in range(len(_POOLS) + 1, min(len(ranked), _POOLS[1]) + 1)])
    as_goal = replace(trace.episode, path=trace.path, has_goal=True)
    # An edit may change the route, and a forced move is then dropped rather than refused as illegal.
    pinned = tuple(it._replace(origin=trace.steps[it.step - 1].viewpoint) for it in trace.ablation.forced)
    base = replace(trace.ablation, forced=pinned)
    for done, edits in enumerate(rounds, start=1):
        jobs = [
            Job(trace.episode, replace(base, masked_words=base.masked_words.union(words))) for words in edits
        ]
        with progress.part(done, stages):
            runs = runner.rollouts(agent, jobs, keep_steps=False)
        for run in runs:
            if not succeeded(runner.folder, replace(run, episode=as_goal)):
                return run
    return None
