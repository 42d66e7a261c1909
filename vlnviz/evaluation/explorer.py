"""Turns a selection into things: an episode, agents and their runs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from msgspec.structs import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.interface import Agent
from vlnviz.agents.registry import Entry, find_agent, list_agents
from vlnviz.datasets.catalogue import DATASETS, Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.evaluation.imported import find_run, imported_runs, stored_path
from vlnviz.evaluation.opening import telling_episode
from vlnviz.evaluation.provenance import Data, describe_data
from vlnviz.evaluation.store import Run
from vlnviz.navigation.lab import Lab
from vlnviz.navigation.replay import replay
from vlnviz.navigation.selection import Selection
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError

_FIRST_CHOICES = ("envdrop-mini", "demo-mini", "arc-mini")


@lru_cache(maxsize=8)
def found_splits(folder: DataFolder) -> dict[str, list[str]]:
    """Each dataset at hand with its splits, the one to report on first."""
    return {
        name: list(dict.fromkeys(filter(None, [dataset.default_split(folder), *splits])))
        for name, dataset in DATASETS.items()
        if (splits := dataset.splits(folder))
    }


@dataclass(frozen=True)
class Offer:
    entry: Entry
    source: str  # what `Lab.agent` takes
    unavailable: str

    @cached_property
    def weights(self) -> str:
        return self.entry.fingerprint()


@lru_cache(maxsize=8)
def offered_agents(folder: DataFolder, extra: tuple[str, ...]) -> dict[str, Offer]:
    """The registry's agents, and those named on the command line."""
    offers = {
        name: Offer(entry, name, why_unavailable(folder, entry))
        for name, entry in list_agents(folder).items()
    }
    own: dict[str, Offer] = {}
    for source in extra:
        entry = find_agent(source, folder)
        name = (
            f"{entry.name} (yours)" if entry.name in offers and source.lower() not in offers else entry.name
        )
        own[name] = Offer(entry, source, why_unavailable(folder, entry))
    return own | offers


@lru_cache(maxsize=8)
def _by_id(lab: Lab, dataset: str, split: str) -> dict[str, Episode]:
    return {episode.id: episode for episode in lab.episodes(dataset, split)}


@lru_cache(maxsize=8)
def _describe(lab: Lab, dataset: str, split: str) -> Data:
    return describe_data(lab.folder, lab.episodes(dataset, split))


@lru_cache(maxsize=256)
def _run(lab: Lab, agent: Agent, episode: Episode, ablation: Ablation) -> Trace:
    return lab.rollout(agent, episode, ablation)


@lru_cache(maxsize=32)
def _opener(lab: Lab, agent: Agent, dataset: str, split: str, ablation: Ablation) -> Episode:
    return telling_episode(lab, agent, lab.episodes(dataset, split), ablation)


@dataclass(frozen=True)
class Explorer:
    lab: Lab
    chosen: Selection
    own_agents: tuple[str, ...] = ()  # from the command line; a link can never add to these

    def showing(self, chosen: Selection) -> "Explorer":
        return Explorer(self.lab, chosen, self.own_agents)

    @property
    def folder(self) -> DataFolder:
        return self.lab.folder

    @property
    def dataset(self) -> Dataset:
        return DATASETS[self.chosen.dataset]

    @property
    def episodes(self) -> dict[str, Episode]:
        return _by_id(self.lab, self.chosen.dataset, self.chosen.split)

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
        return {run.about.agent: run.about.notes for run in imported_runs(self._data)}

    @property
    def _data(self) -> Data:
        return _describe(self.lab, self.chosen.dataset, self.chosen.split)

    def is_live(self, agent: str) -> bool:
        """Whether it can be run here. Of an imported agent there are only its result files."""
        return agent not in self._imported

    def stored_run(self, agent: str, ablation: Ablation) -> Run | None:
        weights = self.offers[agent].weights if self.is_live(agent) else ""
        tagger = self.lab.tagger.fingerprint if weights and ablation.needs_tagger else ""
        return find_run(self._data, agent, ablation, weights, tagger)

    def load(self, name: str) -> Agent:
        return self.lab.agent(self.offers[name].source)

    @property
    def agent(self) -> Agent:
        return self.load(self.chosen.agent)

    def run(self, agent: str, ablation: Ablation) -> Trace:
        if self.is_live(agent):
            return _run(self.lab, self.load(agent), self.episode, ablation)
        stored = self.stored_run(agent, ablation)
        if not (path := stored and stored_path(stored, self.episode.id)):
            raise InputError(
                f"{agent} was run outside vlnviz, and no result file has this episode with "
                f"{ablation.describe()}. Add one on the Data page, or change the ablation."
            )
        # The files that `vlnviz ablate` writes are in the literal style.
        return replay(
            self.lab, agent, self.episode, dataclasses.replace(ablation, mask_style="literal"), path
        )

    @property
    def sides(self) -> tuple[tuple[str, Ablation], tuple[str, Ablation]]:
        """The agent and ablation of the original run, and of the one that it is compared with."""
        chosen = self.chosen
        return (chosen.agent, Ablation(seed=chosen.seed)), (chosen.versus or chosen.agent, chosen.ablation)

    def runs(self) -> tuple[Trace, Trace]:
        first, second = self.sides
        return self.run(*first), self.run(*second)

    @property
    def is_comparison(self) -> bool:
        """Whether the two runs can differ."""
        return bool(self.chosen.versus) or self.chosen.ablation.edits_anything

    @property
    def run_names(self) -> tuple[str, str]:
        return (self.chosen.agent, self.chosen.versus) if self.chosen.versus else ("original", "ablated")

    def stand_ins(self) -> list[str]:
        notes = (
            self.lab.stand_ins(self.load(agent), ablation) if self.is_live(agent) else self._imported[agent]
            for agent, ablation in self.sides
        )
        return list(dict.fromkeys(note for listed in notes for note in listed))


def complete(lab: Lab, wanted: Selection, own_agents: tuple[str, ...] = ()) -> tuple[Explorer, list[str]]:
    """Fills what a selection leaves open, with a message for each thing that it names in vain."""
    problems = []

    def settle(kind: str, name: str, known: Sequence[str], reason: str = "") -> str:
        if name and name not in known:
            problems.append(f"The {kind} “{name[:80]}” is not at hand. {reason}")
        return name if name in known else known[0]

    splits = found_splits(lab.folder)
    if not splits:
        raise InputError(f"{lab.folder.root}: holds no dataset. The Data page says what to put where.")
    chosen = replace(wanted, dataset=settle("dataset", wanted.dataset.lower(), list(splits)))
    chosen = replace(chosen, split=settle("split", chosen.split.lower(), splits[chosen.dataset]))
    view = Explorer(lab, chosen, own_agents)
    own = [name for name, it in view.offers.items() if it.source in own_agents and not it.unavailable]
    agents = [*own, *(name for name in _FIRST_CHOICES if name in view.agent_names), *view.agent_names]
    offer = view.offers.get(chosen.agent)
    chosen = replace(chosen, agent=settle("agent", chosen.agent, agents, offer.unavailable if offer else ""))
    if chosen.versus and chosen.versus not in agents:
        problems.append(f"The agent “{chosen.versus[:80]}” is not at hand.")
        chosen = replace(chosen, versus="")
    if chosen.episode not in view.episodes:
        if chosen.episode:
            problems.append(f"{chosen.split} has no episode “{chosen.episode[:80]}”.")
            chosen = chosen.changed(episode="")
        chosen = replace(chosen, episode=_first_look(view.showing(chosen)).id)
    return view.showing(chosen), problems


def _first_look(view: Explorer) -> Episode:
    chosen, first = view.chosen, next(iter(view.episodes.values()))
    if not (view.is_live(chosen.agent) and chosen.ablation.edits_anything):
        return first
    try:
        return _opener(view.lab, view.agent, chosen.dataset, chosen.split, chosen.ablation)
    except InputError:
        return first  # the page runs the agent too, and shows the cause there
