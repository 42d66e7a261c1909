"""Turns a selection into things: an episode, agents and their runs."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.catalogue import DATASETS
from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.figures.episode.subject import Subject
from vlnviz.navigation import progress
from vlnviz.navigation.replay import replay, with_reasoning
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.session.offers import Offer, offered_agents
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.imported import find_run, imported_runs, stored_answer, stored_exchanges, stored_path
from vlnviz.studies.provenance import Data
from vlnviz.studies.store import Run
from vlnviz.studies.work import describe_split
from vlnviz.vision.sources import Views

T = TypeVar("T")


@kept(8)
def _by_id(runner: Runner, dataset: str, split: str) -> dict[str, Episode]:
    return {episode.id: episode for episode in runner.episodes(dataset, split)}


@kept(256)
def _run(runner: Runner, agent: Agent, episode: Episode, ablation: Ablation) -> Trace:
    return runner.rollout(agent, episode, ablation)


def original_and_ablated(measure: Callable[[Ablation], T], ablation: Ablation) -> list[T]:
    """The second is left out if the ablation edits nothing."""
    ablations = [Ablation(seed=ablation.seed), *[ablation] * ablation.edits_anything]
    return progress.in_turn(measure, ablations)


@dataclass(frozen=True)
class Explorer:
    runner: Runner
    chosen: Selection
    own_agents: tuple[str, ...] = ()  # from the command line; a link can never add to these

    def showing(self, chosen: Selection) -> "Explorer":
        return dataclasses.replace(self, chosen=chosen)

    @property
    def folder(self) -> DataFolder:
        return self.runner.folder

    @property
    def dataset(self) -> Dataset:
        return DATASETS[self.chosen.dataset]

    @property
    def episodes(self) -> dict[str, Episode]:
        return _by_id(self.runner, self.chosen.dataset, self.chosen.split)

    @property
    def episode(self) -> Episode:
        return self.episodes[self.chosen.episode]

    @cached_property
    def offers(self) -> dict[str, Offer]:
        """The agents of this dataset's world."""
        offers = offered_agents(self.folder, self.own_agents)
        return {
            name: offer for name, offer in offers.items() if offer.entry.world in (None, self.dataset.world)
        }

    @property
    def agent_names(self) -> list[str]:
        """Those that can run, then those that users ran themselves."""
        return [*(name for name, offer in self.offers.items() if not offer.unavailable), *self._imported]

    @cached_property
    def _imported(self) -> dict[str, tuple[str, ...]]:
        """The agents of this split's imported result files, with their notes."""
        return {run.about.agent: run.about.notes for run in imported_runs(self.data)}

    @property
    def data(self) -> Data:
        return describe_split(self.runner, self.chosen.dataset, self.chosen.split)

    def is_live(self, agent: str) -> bool:
        """Whether it can be run here. Of an imported agent there are only its result files."""
        return agent not in self._imported

    def stored_run(self, agent: str, ablation: Ablation) -> Run | None:
        weights = self.offers[agent].weights if self.is_live(agent) else ""
        tagger = self.runner.tagger.fingerprint if weights and ablation.needs_tagger else ""
        return find_run(self.data, agent, ablation, weights, tagger)

    def load(self, name: str) -> Agent:
        if not self.is_live(name):
            raise InputError(
                f"{name} was run outside vlnviz, and this needs to run it. Choose another agent."
            )
        return self.runner.agent(self.offers[name].source)

    @property
    def agent(self) -> Agent:
        return self.load(self.chosen.agent)

    def run(self, agent: str, ablation: Ablation) -> Trace:
        if self.is_live(agent):
            return _run(self.runner, self.load(agent), self.episode, ablation)
        stored = self.stored_run(agent, ablation)
        if stored and (ids := [key for _, key in stored.about.data.sample]) and self.episode.id not in ids:
            raise InputError(f"{agent} was run on a sample without this episode. Choose one like {ids[0]}.")
        if not (stored and (path := stored_path(stored, self.episode.id))):
            raise InputError(
                f"{agent} was run outside vlnviz, and no result file has this episode with "
                f"{ablation.describe()}. Add one on the Data page, or change the ablation."
            )
        # The files that `vlnviz ablate` writes are in the literal style.
        literal = dataclasses.replace(ablation, mask_style="literal")
        answer, said = stored_answer(stored, self.episode.id), stored_exchanges(stored, self.episode.id)
        return with_reasoning(replay(self.runner, agent, self.episode, literal, path, answer), said)

    @property
    def sides(self) -> tuple[tuple[str, Ablation], tuple[str, Ablation]]:
        """The agent and ablation of the original run, and of the one that it is compared with."""
        chosen = self.chosen
        return (chosen.agent, Ablation(seed=chosen.seed)), (chosen.versus or chosen.agent, chosen.ablation)

    @property
    def whole_split(self) -> "Explorer":
        """Retyping and clicks belong to one episode, so they are left out."""
        return self.showing(self.chosen.changed(text="", masked=(), objects=()))

    def runs(self) -> tuple[Trace, Trace]:
        runs = progress.in_turn(lambda side: self.run(*side), list(dict.fromkeys(self.sides)))
        return runs[0], runs[-1]

    @property
    def is_comparison(self) -> bool:
        """Whether the two runs can differ."""
        return bool(self.chosen.versus) or self.chosen.ablation.edits_anything

    @property
    def run_names(self) -> tuple[str, str]:
        return (self.chosen.agent, self.chosen.versus) if self.chosen.versus else ("original", "ablated")

    @property
    def run_titles(self) -> tuple[str, ...]:
        if not self.chosen.versus:
            return ("Original", "Ablated")
        is_ablated = self.chosen.ablation.edits_anything
        return tuple(f"{name}, {it.describe()}" if is_ablated else name for name, it in self.sides)

    @property
    def subject(self) -> Subject:
        chosen, titles = self.chosen, self.run_titles if self.is_comparison else (self.chosen.agent,) * 2
        return Subject(
            self.folder, self.runner.tagger, self.episode, self.run_names, titles, chosen.layer, chosen.head
        )

    @property
    def views(self) -> Views | None:
        """What the first agent looks through, where that is known."""
        return self.runner.views(self.agent) if self.is_live(self.chosen.agent) else None

    def stand_ins(self) -> list[str]:
        notes = (
            self.runner.stand_ins(self.load(agent), ablation, self.chosen.dataset)
            if self.is_live(agent)
            else self._imported[agent]
            for agent, ablation in self.sides
        )
        return list(dict.fromkeys(note for listed in notes for note in listed))
