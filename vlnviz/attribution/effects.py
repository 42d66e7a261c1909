"""Causal maps: what each word, object or view does to a decision.

Attention shows where an agent looks, not what it needs. Here each item is masked in turn, the agent is led
along its own earlier choices so that it faces the same decision, and the effect is the fall in the
probability of the action that it took. All the masks of a map run as one batch.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.storage.memo import kept
from vlnviz.world.views import VIEWS, Floats


def falls(trace: Trace, led: Trace) -> list[float]:
    """How far the probability of each of the trace's choices falls, in a run that was led along them.

    A search may expand other viewpoints once its scores change. The list then ends there.
    """
    alike = takewhile(
        lambda pair: pair[0].viewpoint == pair[1].viewpoint, zip(trace.steps, led.steps, strict=False)
    )
    return [step.chosen.probability - other.actions[step.choice].probability for step, other in alike]


def _effects(runner: Runner, agent: Agent, trace: Trace, ablations: Sequence[Ablation], steps: int) -> Floats:
    """The effect of each ablation on each of the first `steps` decisions: [step, ablation]."""
    led = trace.retracing(steps)
    jobs = [Job(trace.episode, replace(ablation, forced=led)) for ablation in ablations]
    # A search's way back to its best ending is a step past its limit, and no further expansion.
    limit = next((at for at, step in enumerate(trace.steps[:steps], 1) if not step.can_be_forced), steps)
    runs = runner.rollouts(agent, jobs, max_steps=limit)
    # A decision that never comes up loses all of its probability.
    effects = np.array([[step.chosen.probability] * len(runs) for step in trace.steps[:steps]])
    for column, run in enumerate(runs):
        found = falls(trace, run)[:steps]
        effects[: len(found), column] = found
    return effects


@kept(32)
def word_effects(runner: Runner, agent: Agent, trace: Trace) -> Floats:
    """The effect of masking each word on each decision: [step, word]."""
    base = trace.ablation
    masks = [replace(base, masked_words=base.masked_words | {word}) for word in range(len(trace.text.spans))]
    return _effects(runner, agent, trace, masks, len(trace.steps))


@kept(64)
def object_effects(runner: Runner, agent: Agent, trace: Trace, step: int) -> dict[str, float]:
    """The effect of masking each object in sight at `step`, by the object's id."""
    base, scene = trace.ablation, runner.folder.scene(trace.episode.scan, trace.steps[step].viewpoint)
    keys = [thing.id for thing in scene.objects]
    masks = [replace(base, masked_objects=base.masked_objects | {key}) for key in keys]
    return dict(zip(keys, _effects(runner, agent, trace, masks, step + 1)[step].tolist(), strict=True))


@kept(64)
def view_effects(runner: Runner, agent: Agent, trace: Trace, step: int) -> Floats:
    """The effect of blanking each view of the panorama at `step`: [36]."""
    base, viewpoint = trace.ablation, trace.steps[step].viewpoint
    masks = [replace(base, blank_views=base.blank_views | {(viewpoint, view)}) for view in range(VIEWS)]
    return _effects(runner, agent, trace, masks, step + 1)[step]


def agreement(attention: Floats, effects: Floats) -> float | None:
    """Spearman's rank correlation of attention with the size of the effects, or None if either is flat."""
    from scipy.stats import spearmanr

    if len(effects) < 3 or np.ptp(attention) == 0 or np.ptp(np.abs(effects)) < 1e-6:
        return None
    return float(spearmanr(attention, np.abs(effects)).statistic)
