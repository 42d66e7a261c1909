"""The episodes that show a diagnosis's findings: their traces, the step that matters, and their pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.datasets.catalogue import score_path, skill_tests_for, world_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome
from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import WHERE_RUNS_PART, Case
from vlnviz.diagnosis.request import Diagnosed
from vlnviz.export.captions import cut_notes, episode_caption
from vlnviz.figures.episode.composed import draw_run
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject, run_name
from vlnviz.metrics import mistakes
from vlnviz.navigation.mistakes import decision_of
from vlnviz.navigation.move_words import decision
from vlnviz.navigation.replay import replay_outcome
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import ending
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.storage.errors import InputError
from vlnviz.studies.rows import outcome_in

_OUTCOMES = {
    mistakes.WRONG_FIRST_STEP: "off the route, and never gets any further along it",
    mistakes.WRONG_TURN: "and after that never gets any further along the route",
    mistakes.STOPPED_EARLY: "while it is still on the way",
    mistakes.PASSED_THE_GOAL: "and so leaves behind a place where a stop would succeed",
    mistakes.OUT_OF_STEPS: "and is still on the way",
    mistakes.NO_ANSWER: "while it is still on the way",
}
"""What makes a decision each kind of mistake."""


class Example(NamedTuple):
    """One run, or two: unchanged and under the case's ablation, or of a skill test's twins."""

    subject: Subject
    traces: Sequence[Trace]
    step: int  # the one that matters, from 1
    story: str

    @property
    def caption(self) -> str:
        return " ".join([episode_caption(self.subject), *cut_notes(self.traces)])

    @property
    def step_count(self) -> int:
        return max(len(trace.steps) for trace in self.traces)

    def draw_runs(self, index: int, width: float) -> list[Element]:
        """What each run sees and reads at a step."""
        return [
            draw_run(self.subject._replace(episode=trace.episode), trace, side, index, width)
            for side, trace in enumerate(self.traces)
        ]

    def draw_map(self, index: int, width: float, height: float) -> Element:
        subject = self.subject
        tracks = run_tracks(subject, self.traces, index)
        return floors_map(subject.folder, subject.episode, tracks, width, height)


def example_of(runner: Runner, diagnosed: Diagnosed, case: Case) -> Example:
    """It spends nothing on a costly agent."""
    folder, trace_of = runner.folder, partial(_trace, runner, diagnosed)
    episodes = {it.id: it for it in runner.episodes(case.dataset, case.split)}
    episode = episodes[case.episode]
    first = trace_of(episode, Ablation())
    if case.twin:
        return _of_twins(runner, first, trace_of(episodes[case.twin], Ablation()))
    story, step = f"It {ending(folder, first)}.", case.step
    if not case.ablation.edits_anything:
        if case.mistake:
            step = decision_of(first, mistakes.Mistake(case.mistake, case.step, ""))
            story = f"At step {step} it {decision(first, step - 1)}, {_OUTCOMES[case.mistake]}. {story}"
        subject = Subject(folder, runner.tagger, episode, ("its walk",), (diagnosed.diagnosis.agent,))
        return Example(subject, [first], max(step, 1), story)
    second, names = trace_of(episode, case.ablation), ("original", run_name(case.ablation))
    if step == WHERE_RUNS_PART:
        step = (parting_step(first, second) or 0) + 1
    story += f" With {case.ablation.describe()}, it {ending(folder, second)}."
    subject = Subject(folder, runner.tagger, episode, names, tuple(map(str.capitalize, names)))
    return Example(subject, [first, second], step, story)


def _of_twins(runner: Runner, first: Trace, twin: Trace) -> Example:
    """It opens at the first move, if that is what the test judges, and otherwise at the stop."""
    folder, episode = runner.folder, first.episode
    skill = skill_tests_for(world_of(episode).name).test_of(folder, episode).skill
    story = (
        f"Given the first instruction, whose goal the map shows, it {_obedience(folder, first)}. "
        f"Given its twin, it {_obedience(folder, twin)}."
    )
    names = ("first instruction", "its twin")
    subject = Subject(folder, runner.tagger, episode, names, tuple(map(str.capitalize, names)))
    if skill.is_of_first_move:
        return Example(subject, [first, twin], 1, f"{story} Only the first move counts.")
    return Example(subject, [first, twin], len(first.steps), story)


def _obedience(folder: DataFolder, trace: Trace) -> str:
    scores = score_path(folder, trace.episode, trace.path)
    if scores["told"]:
        return "does as told"
    return "does what the other asks" if scores["twin"] else "does what neither asks"


def _trace(runner: Runner, diagnosed: Diagnosed, episode: Episode, ablation: Ablation) -> Trace:
    """The walk that the diagnosis counted: with odds and attention, if the agent walks so again."""
    stored, agent = _stored(diagnosed.evidence, episode, ablation), diagnosed.evidence.agent
    if agent and agent.can_walk:
        # An agent's own code may raise anything, and a costly one does where no answer is kept.
        with suppress(Exception), allowed(Allowance(most_calls=0)):
            walked = runner.rollout(runner.load(agent), episode, ablation)
            if stored is None or walked.path == stored.path:
                return walked
    if stored is None:
        why = why_unavailable(runner.folder, agent) if agent else ""
        raise InputError(f"Its path is not stored, and the agent could not walk it here. {why}")
    return replay_outcome(runner, diagnosed.diagnosis.agent, episode, ablation, stored)


def _stored(evidence: Evidence, episode: Episode, ablation: Ablation) -> Outcome | None:
    """None for a shipped run, which keeps no paths, and for a single masked word, which has no run."""
    if not evidence.vanilla.runs:  # a result file
        return outcome_in(evidence.vanilla.seeds[0], episode.id)
    if evidence.skills and evidence.skills.about.data.dataset == episode.dataset:
        return evidence.skills.episode(episode.id)
    if not ablation.edits_anything:
        return evidence.vanilla.runs[0].episode(episode.id)
    runs = (run for scores in evidence.ablated.values() for run in scores.runs)
    own = (run for run in runs if run.about.condition.ablation(run.about.seed) == ablation)
    return next((run.episode(episode.id) for run in own), None)
