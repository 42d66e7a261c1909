"""Turns a selection into things: an episode, agents and their runs."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.interface import Agent
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import DATASETS, dataset_of
from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.own_episode import own_episode
from vlnviz.figures.episode.subject import Subject, run_name
from vlnviz.navigation import progress
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.session.selection import NO_GOAL, Selection
from vlnviz.storage.memo import kept
from vlnviz.studies.agents import agents_at_hand
from vlnviz.studies.on_request import ProgramOnRequest
from vlnviz.studies.provenance import Condition, Data, describe_split
from vlnviz.studies.replaying import imported_notes, replay_stored, run_under
from vlnviz.studies.run import Run, Task
from vlnviz.studies.store import Store
from vlnviz.vision.sources import Views

T = TypeVar("T")

_PAGES_OF_ONE_RUN = ("walkthrough", "panorama")


@kept(8)
def _by_id(runner: Runner, dataset: str, split: str) -> dict[str, Episode]:
    return {episode.id: episode for episode in runner.episodes(dataset, split)}


@kept(256)
def _run(
    runner: Runner, agent: Agent, name: str, episode: Episode, ablation: Ablation, _beside: object
) -> Trace:
    """Walks an episode. The trace goes by the explorer's name for the agent, which no other has."""
    return dataclasses.replace(runner.rollout(agent, episode, ablation), agent=name)


def original_and_ablated(measure: Callable[[Ablation], T], ablation: Ablation) -> list[T]:
    """Measures without the ablation and, if it edits anything, with it."""
    ablations = [Ablation(seed=ablation.seed)]
    if ablation.edits_anything:
        ablations.append(ablation)
    return progress.in_turn(measure, ablations)


@dataclass(frozen=True)
class Explorer:
    runner: Runner
    chosen: Selection
    own_agents: tuple[str, ...] = ()  # from the command line; a link can never add to these
    program: ProgramOnRequest | None = None  # likewise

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

    @cached_property
    def episode(self) -> Episode:
        """The user's own in free play, and otherwise the dataset's."""
        chosen = self.chosen
        if chosen.play:
            return own_episode(
                self.folder,
                self.dataset,
                chosen.split,
                house=chosen.play,
                start=chosen.start,
                instruction=chosen.told,
                heading=math.radians(chosen.heading),
                goal=chosen.goal,
            )
        episode = self.episodes[chosen.episode]
        return episode.without_goal() if chosen.goal == NO_GOAL else episode

    @property
    def data(self) -> Data:
        return describe_split(self.folder, self.chosen.dataset, self.chosen.split)

    @cached_property
    def splits(self) -> list[Data]:
        """The chosen split and, for a continuous one, the graph's that has its instructions."""
        first = next(iter(self.episodes.values()))
        own = dict.fromkeys((it.dataset, it.split) for it in (first, first.on_graph))
        return [describe_split(self.folder, *key) for key in own]

    @cached_property
    def agents(self) -> dict[str, AgentSpec]:
        """Those of this dataset's world by name, be they ready or not, and those imported for this split."""
        imported = {run.about.agent for run in self._imported}
        # To all that makes runs, the program is a name with result files. Its command stays with `program`.
        own = {self.program.name: AgentSpec(name=self.program.name)} if self.program else {}
        return own | {
            name: agent
            for name, agent in agents_at_hand(self.folder, self.own_agents).items()
            if agent.world in (None, self.dataset.world) and (agent.can_walk or name in imported)
        }

    @property
    def agent_names(self) -> list[str]:
        """Those that can run, then those that users ran themselves."""
        return [name for name, agent in self.agents.items() if not why_unavailable(self.folder, agent)]

    @cached_property
    def store(self) -> Store:
        return Store.of(self.runner, self.agents.values())

    @cached_property
    def _imported(self) -> list[Run]:
        found = (run for data in self.splits for run in Store.of(self.runner).find_imported(data))
        return [run for run in found if not run.outdated]

    @property
    def continuous_agents(self) -> list[str]:
        """Those whose runs in Habitat were imported for this split, those with most episodes first."""
        runs = self._imported if self.dataset.graph_twin else []
        own = [it.about for it in runs if it.about.data.is_within(self.data)]
        return list(
            dict.fromkeys(it.agent for it in sorted(own, key=lambda it: (-it.data.episodes, it.agent)))
        )

    def is_live(self, agent: str) -> bool:
        """Whether it can be run here. Of an imported agent there are only its result files."""
        return self.agents[agent].can_walk

    def is_program(self, agent: str) -> bool:
        """Whether it is the outside program that the explorer can run on request."""
        return self.program is not None and agent == self.program.name

    @property
    def shows_program(self) -> bool:
        return any(self.is_program(agent) for agent, _ in self.sides)

    def run_program(self, say: Callable[[str], None]) -> None:
        """Starts the outside program for the sides that show it. Nothing but a user's press may call this."""
        ablations = [ablation for agent, ablation in self.sides if self.is_program(agent)]
        if self.program and ablations:
            self.program.run(self.runner, self.episode, ablations[-1], say)

    def stored_run(self, agent: str, ablation: Ablation) -> Run | None:
        """The run of the whole split under an ablation, if one is known to be current."""
        if not self.is_live(agent):
            return run_under(
                (it for it in self._imported if it.about.data.is_within(self.data)), agent, ablation
            )
        if not (condition := Condition.of(ablation)):
            return None
        spec = self.agents[agent]
        task = Task(spec, self.data, condition, ablation.seed if condition.is_random or spec.uses_seed else 0)
        return self.store.ready([task]).get(task)

    def opens(self, run: Run) -> bool:
        """Whether the explorer would walk a stored run's episodes as that run did."""
        about = run.about
        if run.outdated or about.condition.kind.is_label or about.agent not in self.agent_names:
            return False
        agent = self.agents[about.agent]
        return about.weights == agent.version if agent.can_walk else bool(about.result_file)

    def load(self, name: str) -> Agent:
        return self.runner.load(self.agents[name])

    @property
    def agent(self) -> Agent:
        return self.load(self.chosen.agent)

    def run(self, agent: str, ablation: Ablation) -> Trace:
        if self.program and self.is_program(agent):
            return self.program.trace(self.runner, self.episode, ablation)
        if not self.is_live(agent):
            return replay_stored(self.runner, agent, self.episode, ablation)
        # Kept answers are replayed beside each new run, so that the two are checked against each other.
        beside = self.sides if self.agents[agent].keeps_answers else ()
        return _run(self.runner, self.load(agent), agent, self.episode.on_graph, ablation, beside)

    @property
    def sides(self) -> tuple[tuple[str, Ablation], tuple[str, Ablation]]:
        """The agent and ablation of the original run, and of the one that it is compared with."""
        chosen = self.chosen
        return (chosen.agent, Ablation(seed=chosen.seed)), (chosen.versus or chosen.agent, chosen.ablation)

    @property
    def in_dataset(self) -> "Explorer":
        """The dataset's episode as it is given: without free play or forced moves, and with its goal."""
        return self.showing(self.chosen.changed(episode=self.chosen.episode))

    def on_page(self, page: str) -> "Explorer":
        """What a page shows, by the name of its script."""
        return self if page in _PAGES_OF_ONE_RUN else self.in_dataset

    @property
    def whole_split(self) -> "Explorer":
        """Retyping and clicks belong to one episode, so they are left out."""
        return self.showing(self.in_dataset.chosen.changed(text="", masked=(), objects=()))

    def runs(self) -> tuple[Trace, Trace]:
        runs = progress.in_turn(lambda side: self.run(*side), list(dict.fromkeys(self.sides)))
        return runs[0], runs[-1]

    @property
    def is_comparison(self) -> bool:
        """Whether the two runs can differ."""
        return bool(self.chosen.versus) or self.chosen.ablation.edits_anything

    @property
    def run_names(self) -> tuple[str, str]:
        chosen = self.chosen
        return (chosen.agent, chosen.versus) if chosen.versus else ("original", run_name(chosen.ablation))

    @property
    def run_titles(self) -> tuple[str, ...]:
        if not self.chosen.versus:
            return tuple(name.capitalize() for name in self.run_names)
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

    def _notes_on(self, agent: str, ablation: Ablation) -> Sequence[str]:
        if self.program and self.is_program(agent) and (own := self.program.notes(self.episode, ablation)):
            tagger_notes = [self.runner.tagger.note] if ablation.needs_tagger else []
            return [*self.folder.notes, *own, *tagger_notes]
        if self.is_live(agent):
            return self.runner.stand_ins(self.load(agent), ablation, dataset_of(self.episode).name)
        return next(
            (imported_notes(it) for it in self._imported if it.about.agent == agent), self.folder.notes
        )

    def stand_ins(self) -> list[str]:
        said = [note for side in self.sides for note in self._notes_on(*side)]
        if self.dataset.graph_twin and any(agent not in self.continuous_agents for agent, _ in self.sides):
            said.append(self.dataset.caveat)
        return list(dict.fromkeys(said))
