"""Runs agents on a data folder, with a tagger and on a device, and keeps at hand what it loads."""

from collections.abc import Sequence
from pathlib import Path

import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import AblatedInput, ablated_inputs
from vlnviz.agents.interface import Agent
from vlnviz.agents.network import Network
from vlnviz.agents.plain import AnyAgent, PlainAgent, as_agent
from vlnviz.agents.registry import find_agent
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import dataset_of, get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation import progress
from vlnviz.navigation.checks import caveats, check_ablations, check_agent
from vlnviz.navigation.devices import alone_on_mps, choose_device
from vlnviz.navigation.dispatch import roll_out
from vlnviz.navigation.rollout import AblatedJob, Batch, Job
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.text.taggers import open_tagger
from vlnviz.vision.opening import open_views
from vlnviz.vision.sources import Views
from vlnviz.world.indoor import IndoorWorld
from vlnviz.world.moves import World
from vlnviz.world.street import StreetWorld

BATCH_SIZE = 256
_MOST_LOADED = 16


def _houses(folder: DataFolder, scans: Sequence[str], device: torch.device) -> World:
    return IndoorWorld([folder.house(scan) for scan in scans], device)


def _streets(folder: DataFolder, scans: Sequence[str], device: torch.device) -> World:
    return StreetWorld(folder.streets, device)


_WORLDS = {"indoor": _houses, "street": _streets}  # by `Dataset.world`


class Runner:
    def __init__(self, data: DataFolder | Path | str, *, tagger: str = "auto", device: str = "auto") -> None:
        self.folder = data if isinstance(data, DataFolder) else DataFolder(data)
        self.tagger = open_tagger(tagger, self.folder.folders("stanza"))
        self.device = choose_device(device)
        self._loaded: dict[tuple[str, str], tuple[object, Agent]] = {}  # the oldest first

    def episodes(self, dataset: str, split: str) -> Sequence[Episode]:
        return self._episodes(dataset.lower(), split.lower())

    def agent(self, name: str) -> Agent:
        """An agent on this runner's device, by any name that `--agent` takes."""
        return self.load(find_agent(name, self.folder))

    def load(self, spec: AgentSpec) -> Agent:
        """The agent, which is kept until its files change."""
        place, state = (spec.name, spec.source), (spec, spec.stamps)
        kept_state, agent = self._loaded.get(place, (None, None))
        if agent is None or kept_state != state:
            self._loaded[place] = (state, agent := self.make(spec))
            for oldest in list(self._loaded)[:-_MOST_LOADED]:
                self._loaded.pop(oldest, None)
        return agent

    def unload(self, spec: AgentSpec) -> None:
        self._loaded.pop((spec.name, spec.source), None)

    @alone_on_mps
    def make(self, spec: AgentSpec) -> Agent:
        """The agent made anew, on this runner's device."""
        if spec.missing:
            raise InputError(spec.missing)
        if not spec.load:
            raise InputError(
                f"{spec.name} was run outside vlnviz, and this needs to run it. Only its stored paths are "
                "here, which `study` and `compare` take. Choose an agent that vlnviz can run."
            )
        return spec.load().to(self.device).eval()

    def rollout(self, agent: AnyAgent, episode: Episode, ablation: Ablation = Ablation()) -> Trace:
        return self.rollouts(agent, [Job(episode, ablation)])[0]

    @alone_on_mps
    def rollouts(
        self,
        agent: AnyAgent,
        jobs: Sequence[Job],
        *,
        keep_steps: bool = True,
        batch_size: int = BATCH_SIZE,
        max_steps: int | None = None,
        inputs: Sequence[AblatedInput] = (),
    ) -> list[Trace]:
        """One trace for each job, in order. Without `keep_steps` they hold their paths alone.

        `inputs` are those of the jobs, if the caller has worked them out already.
        """
        if not jobs:
            return []
        agent = as_agent(agent)
        if agent.device.type != self.device.type:
            agent.to(self.device)
        check_agent(agent.traits, jobs[0].episode)
        world, views = self.world([job.episode for job in jobs]), self.views(agent)
        check_ablations(self.folder, views, jobs)
        ablated = self.ablated_jobs(jobs, inputs)
        limit = max_steps or agent.traits.max_steps
        is_plain = isinstance(agent, PlainAgent)
        if is_plain and not limit:
            limit = self.folder.terrain(jobs[0].episode.scan).usual_steps
        if is_plain or agent.traits.costly:
            batch_size = len(jobs)  # so that they share what they see, and it is known what all will cost
        # Instructions of like length waste the least padding.
        order = sorted(range(len(jobs)), key=lambda row: len(ablated[row].text.source))
        traces: dict[int, Trace] = {}
        for first in range(0, len(order), batch_size):
            rows = order[first : first + batch_size]
            batch = Batch(agent, self.folder, world, views, [ablated[row] for row in rows], keep_steps, limit)
            with progress.part(first, len(order), len(rows)):
                traces.update(zip(rows, roll_out(batch), strict=True))
        return [traces[row] for row in range(len(jobs))]

    def ablated_jobs(self, jobs: Sequence[Job], inputs: Sequence[AblatedInput] = ()) -> list[AblatedJob]:
        """Works out what each job's agent may read and see."""
        inputs = inputs or ablated_inputs(
            self.folder, self.tagger, [(job.episode, job.ablation) for job in jobs]
        )
        return [AblatedJob(job, *given) for job, given in zip(jobs, inputs, strict=True)]

    @alone_on_mps
    def world(self, episodes: Sequence[Episode]) -> World:
        """The batched world that holds these episodes, which are all of one kind of world."""
        scans = tuple(sorted({episode.scan for episode in episodes}))
        return self._world(dataset_of(episodes[0]).world, scans)

    def views(self, agent: Agent) -> Views | None:
        """What `agent` looks through, or None if it is blind."""
        sees = agent.traits.sees
        return None if sees is None else self._views(sees, agent if isinstance(agent, Network) else None)

    def stand_ins(self, agent: AnyAgent, ablation: Ablation, dataset: str = "") -> list[str]:
        """Sentences that say what a run really used. They belong wherever its output shows."""
        agent, notes = as_agent(agent), self.folder.notes
        if agent.traits.stand_in:
            notes.append(f"{agent.traits.name} is {agent.traits.stand_in}.")
        if dataset:
            notes += filter(None, [get_dataset(dataset).stand_in, *caveats(agent, dataset)])
        if views := self.views(agent):
            notes.append(f"It sees {views.description}.")
        if ablation.needs_tagger:
            notes.append(self.tagger.note)
        return notes

    @kept(16)
    @alone_on_mps
    def _views(self, sees: str, reader: Network | None) -> Views:
        return open_views(self.folder, sees, self.device, reader)

    @kept(32)
    def _episodes(self, dataset: str, split: str) -> tuple[Episode, ...]:
        return tuple(get_dataset(dataset).episodes(self.folder, split))

    @kept(32)
    def _world(self, kind: str, scans: tuple[str, ...]) -> World:
        return _WORLDS[kind](self.folder, scans, self.device)
