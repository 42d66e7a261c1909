"""A trace for an episode that an agent walked outside vlnviz."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, repeat

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.outcomes import Outcome
from vlnviz.datasets.reasoning import Exchange
from vlnviz.navigation.continuous import continuous_trace
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Step, Trace

_STEPS_A_MOVE = 4  # on the street, turns are steps too


def replay_outcome(
    runner: Runner, agent: str, episode: Episode, ablation: Ablation, outcome: Outcome
) -> Trace:
    """Shows all that a result tells of an episode."""
    if isinstance(episode, ContinuousEpisode):
        return continuous_trace(runner.folder, runner.tagger, agent, episode, ablation, outcome)
    return _with_reasoning(
        replay(runner, agent, episode, ablation, outcome.path, outcome.answer), outcome.exchanges
    )


def replay(
    runner: Runner,
    agent: str,
    episode: Episode,
    ablation: Ablation,
    path: Sequence[str],
    answer: str | None = None,
) -> Trace:
    """Result files hold neither the odds of moves nor attention: every candidate's probability is 0."""
    job = Job(replace(episode, path=tuple(path), has_goal=True), replace(ablation, moves=VANILLA, forced=()))
    (led,) = runner.rollouts(runner.agent("shortest"), [job], max_steps=_STEPS_A_MOVE * len(path))
    steps = tuple(map(_as_recorded, led.steps))
    poses = (led.poses + led.poses[-1:] * len(path))[: len(path)]
    return replace(
        led,
        agent=agent,
        episode=episode,
        ablation=ablation,
        path=tuple(path),
        poses=poses,
        steps=steps,
        chosen_object=answer,
    )


def _as_recorded(step: Step) -> Step:
    candidates = tuple(replace(candidate, probability=0.0) for candidate in step.candidates)
    return replace(step, candidates=candidates, can_be_forced=False)


def _with_reasoning(trace: Trace, exchanges: Sequence[Exchange]) -> Trace:
    """The steps at each viewpoint of the path get what the result file tells of it."""
    stays = (list(steps) for _, steps in groupby(trace.steps, lambda step: step.viewpoint))
    steps = (
        replace(step, prompt=said.prompt, reasoning=said.reply, stop_probability=said.stop_probability)
        for stay, said in zip(stays, chain(exchanges, repeat(Exchange())), strict=False)
        for step in stay
    )
    return replace(trace, steps=tuple(steps))
