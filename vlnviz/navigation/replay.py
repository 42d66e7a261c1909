"""A trace for an episode that an agent walked outside vlnviz."""

from collections.abc import Sequence
from dataclasses import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.datasets.catalogue import world_of
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.outcomes import Outcome
from vlnviz.datasets.reasoning import Exchange
from vlnviz.datasets.steps.checking import names_actions
from vlnviz.datasets.steps.recording import Recording
from vlnviz.navigation.continuous import continuous_trace
from vlnviz.navigation.recorded import along_edges, with_numbers
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Step, Trace
from vlnviz.storage.errors import InputError
from vlnviz.world.route import STOP, moves_only, positions_along

_STEPS_A_MOVE = 4  # on the street, turns are steps too


def replay_outcome(
    runner: Runner, agent: str, episode: Episode, ablation: Ablation, outcome: Outcome
) -> Trace:
    """Shows all that a result tells of an episode."""
    if isinstance(episode, ContinuousEpisode):
        return continuous_trace(runner.folder, runner.tagger, agent, episode, ablation, outcome)
    trace = replay(runner, agent, episode, ablation, outcome.path, outcome.answer)
    if recording := outcome.recording:
        if any(names_actions(step, world_of(episode)) for step in recording.steps):
            trace = _by_named_actions(runner, trace, recording)
        else:
            trace = along_edges(trace, runner.folder.terrain(episode.scan), recording)
        trace = with_numbers(trace, recording)
    return _with_reasoning(trace, outcome.exchanges)


def replay(
    runner: Runner,
    agent: str,
    episode: Episode,
    ablation: Ablation,
    path: Sequence[str],
    answer: str | None = None,
) -> Trace:
    """A path alone: a step at each of its viewpoints, where every candidate's probability is 0."""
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


def _by_named_actions(runner: Runner, trace: Trace, recording: Recording) -> Trace:
    """On the street a turn changes what each action means, so the recorded ones are taken again."""
    actions = [step.choice or STOP for step in recording.steps]
    until_stop = actions[: [*actions, STOP].index(STOP) + 1]
    job = Job(replace(trace.episode, path=trace.path, has_goal=True), forced=until_stop)
    (led,) = runner.rollouts(runner.agent("shortest"), [job], max_steps=len(actions))
    if [it.viewpoint for it in led.steps] != [it.viewpoint for it in recording.steps]:
        raise InputError(
            f"The actions that {trace.agent} recorded in {trace.episode.id} do not lead along its path. "
            "Check the dataset's start heading, and record each step's `choice`."
        )
    return replace(trace, steps=led.steps, poses=led.poses if led.path == trace.path else trace.poses)


def _with_reasoning(trace: Trace, exchanges: Sequence[Exchange]) -> Trace:
    """The steps at each viewpoint of the path get what the result file tells of it."""
    positions = positions_along(moves_only(trace.path), [step.viewpoint for step in trace.steps])
    said = (exchanges[at] if at < len(exchanges) else Exchange() for at in positions)
    steps = (
        replace(step, prompt=it.prompt, reasoning=it.reply)
        for step, it in zip(trace.steps, said, strict=True)
    )
    return replace(trace, steps=tuple(steps))
