"""An outside program, run on one episode when the user asks for it. Its walks are shown, and never stored.

The program may be edited between two requests. So each request runs the original again, and earlier walks of
the episode, stored ones too, stand beside the new one only if that original is as it was.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.outcomes import Outcome
from vlnviz.datasets.result_files import open_ordered
from vlnviz.datasets.sample import split_episodes
from vlnviz.datasets.steps.recording import pack
from vlnviz.navigation.replay import replay_outcome
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.studies.replaying import stored_outcome
from vlnviz.studies.runs.command import run_program, why_not_given, workplace

_MOST_EPISODES = 64  # whose walks are kept

_Key = tuple[str, str, str]


class NotRunYet(InputError):
    """The program could walk this, if it were asked to."""


class _Walk(NamedTuple):
    outcome: Outcome
    notes: list[str]  # on the files that it was given, and on the one that it wrote
    ended: float


class ProgramOnRequest:
    """Only `run` starts the program, and only one run at a time."""

    def __init__(self, agent: AgentSpec) -> None:
        self.name, self._agent = agent.name, agent
        self._walks: dict[_Key, dict[Ablation, _Walk]] = {}  # the episode that was run longest ago first
        self._turn = threading.Lock()

    def trace(self, runner: Runner, episode: Episode, ablation: Ablation) -> Trace:
        """The walk that was made on request, or else that of a study of the same command."""
        self._check(episode, Ablation(seed=ablation.seed))
        if walk := self._walks.get(_key(episode), {}).get(ablation):
            return replay_outcome(runner, self.name, episode, ablation, walk.outcome)
        with suppress(InputError):
            if self._is_as_stored(runner, episode, ablation.seed):
                stored, as_given = stored_outcome(runner, self.name, episode, ablation)
                return replay_outcome(runner, self.name, episode, as_given, stored)
        self._check(episode, ablation)
        how = f" with {ablation.describe()}" if ablation.edits_anything else ""
        raise NotRunYet(f"{self.name} has not run this episode{how}.")

    def notes(self, episode: Episode, ablation: Ablation) -> list[str]:
        """On a walk that was made on request. There are none if it has not been made."""
        if not (walk := self._walks.get(_key(episode), {}).get(ablation)):
            return []
        sees = [f"It sees {self._agent.features.description}."] if self._agent.features else []
        return [
            f"{self.name} is an outside program, which was run on this episode alone.",
            *sees,
            *walk.notes,
        ]

    def run(self, runner: Runner, episode: Episode, ablation: Ablation, say: Callable[[str], None]) -> None:
        """Runs the original and, if it edits anything, the ablation."""
        self._check(episode, ablation)
        original, asked, key = Ablation(seed=ablation.seed), time.monotonic(), _key(episode)
        with self._turn:
            walks = self._walks.get(key, {})
            if ablation in walks and walks[ablation].ended > asked:  # a double click, or another tab
                return
            first = self._walk(runner, episode, original, say)
            if original not in walks or not _are_alike(first.outcome, walks[original].outcome):
                walks = {}
            self._keep(key, walks | {original: first})
            if ablation != original:
                last = self._walk(runner, episode, ablation, say) if ablation.edits_anything else first
                self._keep(key, self._walks[key] | {ablation: last})

    def _keep(self, key: _Key, walks: dict[Ablation, _Walk]) -> None:
        others = [it for it in self._walks.items() if it[0] != key]
        self._walks = dict([*others, (key, walks)][-_MOST_EPISODES:])

    def _check(self, episode: Episode, ablation: Ablation) -> None:
        if episode.is_own:
            raise InputError(
                f"{self.name} reads the dataset's files, so it cannot walk an episode of your own. "
                "Retype the instruction of one of the dataset's."
            )
        if ablation.edits_moves or ablation.forced:
            raise InputError(f"{self.name} is an outside program, so none of its moves can be forced.")
        if why := why_not_given(self._agent, [episode], ablation):
            raise InputError(f"{self.name} cannot be run with {ablation.describe()}. {why}")

    def _is_as_stored(self, runner: Runner, episode: Episode, seed: int) -> bool:
        if not (walks := self._walks.get(_key(episode))):
            return True
        stored, _ = stored_outcome(runner, self.name, episode, Ablation(seed=seed))
        return all(_are_alike(it.outcome, stored) for each, it in walks.items() if not each.edits_anything)

    def _walk(
        self, runner: Runner, episode: Episode, ablation: Ablation, say: Callable[[str], None]
    ) -> _Walk:
        folder = runner.folder
        # The dataset's own has its goal, which the one on screen may have lost.
        (given,) = (
            it for it in split_episodes(folder, episode.dataset, episode.split) if it.id == episode.id
        )
        if ablation.is_numeric and not ablation.covers(given):  # whose file would hold no record at all
            ablation = replace(ablation, words=VANILLA)
        side = "ablated" if ablation.edits_anything else "original"
        place = workplace(self.name, f"explorer-{os.getpid()}-{side}")  # two explorers may run at once
        say(f"Running {self.name} with {ablation.describe()}. Its log is in {place}.")
        written, notes = run_program(folder, runner.tagger, self._agent, [given], ablation, place, say)
        results = open_ordered(folder, written, given.dataset, given.split, self._agent.repeats)
        (outcome,), read = results.outcomes([given])
        return _Walk(outcome, [*notes, *results.notes, *read], time.monotonic())


def _key(episode: Episode) -> _Key:
    return episode.dataset, episode.split, episode.id


def _are_alike(one: Outcome, other: Outcome) -> bool:
    def told(it: Outcome) -> object:
        points = it.positions and it.positions.points.round(3).tolist()
        return it.path, it.answer, points, it.recording and pack(it.recording)

    return told(one) == told(other)
