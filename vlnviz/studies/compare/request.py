"""What a user asks of a comparison, by flags or by keywords, and getting the runs that it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.agents.availability import runs_here
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Reuse
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.outcomes import ResultFile
from vlnviz.datasets.result_files import open_results
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.studies.agents import resolve_agents
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.compare.pairing import pair
from vlnviz.studies.compare.sides import (
    expand,
    joined,
    largest_stored,
    side_of_file,
    side_of_runs,
    side_tasks,
)
from vlnviz.studies.compare.tasks import dataset_of_agent, graph_sample, told_split
from vlnviz.studies.provenance import Condition, Data, describe_episodes, describe_split, episodes_of
from vlnviz.studies.run import Run
from vlnviz.studies.runs.findings import Progress, Say
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.store import Store, stored_agents
from vlnviz.studies.tables.building import SUCCESS
from vlnviz.studies.tables.scores import EpisodeScores

Member = Path | AgentSpec
"""A result file or an agent. Several on one side are training seeds."""


@dataclass(frozen=True, kw_only=True)
class CompareRequest:
    """A side lists result files, agents' names and agents, or maps names to agents."""

    a: Sequence[Any] | Mapping[str, Any]
    b: Sequence[Any] | Mapping[str, Any] = ()  # without it, B is A unchanged
    dataset: str = "r2r"
    split: str = ""
    sample: Sample = field(default_factory=Sample)
    condition: Condition = field(default_factory=Condition)
    by: Sequence[str] = ()
    metric: str = SUCCESS
    cluster: str = "path"
    needs_paths: bool = False
    repeats: str = ""  # which of a file's differing results for one episode counts: the first or the last
    reuse: Reuse = Reuse.CHECKED

    @property
    def is_sampled(self) -> bool:
        return bool(self.sample.ids or self.sample.limit)


def compare(
    store: Store,
    request: CompareRequest,
    say: Say = lambda _: None,
    progress: Progress = lambda done, total, doing: None,
) -> Comparison:
    """Runs what is not stored, or no longer current, and pairs the sides."""
    folder, members = store.folder, _members(store, request)
    wanted = list(dict.fromkeys(it for side in members for it in side))
    files = {
        it: open_results(folder, it, request.dataset, request.split, request.repeats, request.sample)
        for it, _ in wanted
        if isinstance(it, Path)
    }
    datasets = {
        it: files[it].dataset if isinstance(it, Path) else dataset_of_agent(store, it, request.dataset)
        for it, _ in wanted
    }
    if any(len({datasets[it] for it, _ in side}) > 1 for side in members):
        raise InputError("One side has runs of two tasks, which are no seeds of one agent. Give each a side.")
    request = replace(request, split=request.split or told_split(files.values()))
    sides: dict[tuple[Member, Condition], EpisodeScores] = {}
    # A continuous side comes first, since it decides which episodes the graph's side needs.
    for dataset in sorted(set(datasets.values()), key=lambda name: not get_dataset(name).graph_twin):
        sample = graph_sample(sides.values()) if sides else request.sample
        own = [it for it in wanted if datasets[it[0]] == dataset]
        sides |= _sides(store, replace(request, dataset=dataset, sample=sample), own, files, say, progress)
    a, b = (joined([sides[it] for it in side]) for side in members)
    return pair(folder, a, b, request.by, request.metric, request.cluster)


def _sides(
    store: Store,
    request: CompareRequest,
    wanted: Sequence[tuple[Member, Condition]],
    files: Mapping[Path, ResultFile],
    say: Say,
    progress: Progress,
) -> dict[tuple[Member, Condition], EpisodeScores]:
    """The scores of members that are all of the request's dataset."""
    folder = store.folder
    split = describe_split(
        folder, request.dataset, get_dataset(request.dataset).split_named(folder, request.split)
    )
    asked = describe_episodes(folder, request.sample.episodes(folder, request.dataset, request.split))
    sides: dict[tuple[Member, Condition], EpisodeScores] = {
        (it, under): side_of_file(folder, files[it], under) for it, under in wanted if isinstance(it, Path)
    }
    agents = [(it, under) for it, under in wanted if isinstance(it, AgentSpec)]
    if agents:
        stored = store.knowing(agent for agent, _ in agents).find(split)
        scopes = _scopes(store, request, agents, stored, list(sides.values()), split, asked)
        tasks = {it: side_tasks(folder, stored, *it, data) for it, data in scopes.items()}
        terms = Terms(request.reuse, request.needs_paths, takes_parts=True)
        findings = store.ensure(
            [task for its in tasks.values() for task in its], terms, say=say, progress=progress
        )
        if findings.failures:
            raise InputError(next(iter(findings.failures)))
        sides |= {
            it: side_of_runs(folder, [findings.runs[task] for task in its]) for it, its in tasks.items()
        }
    if not request.is_sampled:
        return sides
    ids = [it.id for it in episodes_of(folder, asked)]
    return {member: _within(side, ids) for member, side in sides.items()}


def _members(store: Store, request: CompareRequest) -> list[list[tuple[Member, Condition]]]:
    """Each side's files and agents, with the setting that they are taken under."""
    condition, is_alone = request.condition, not request.b or request.b == request.a
    if not request.b and condition == Condition():
        raise InputError("There is nothing to compare with. Name a second agent or file, or a setting.")
    stored = stored_agents()
    given = [_expanded(side, stored) for side in ([request.a] if is_alone else [request.a, request.b])]
    named = [it for side in given for it in side if not isinstance(it[1], Path)]
    agents = iter(resolve_agents(store.folder, [it for _, it in named], [name for name, _ in named]))
    a, *others = ([it if isinstance(it, Path) else next(agents) for _, it in side] for side in given)
    if others:
        return [[(it, condition) for it in side] for side in (a, *others)]
    if condition != Condition() and (file := next((it for it in a if isinstance(it, Path)), None)):
        raise InputError(f"{file}: a result file holds one setting. Name the other setting's file as B.")
    return [[(it, condition) for it in a], [(it, Condition()) for it in a]]


def _expanded(side: Sequence[Any] | Mapping[str, Any], stored: Sequence[str]) -> list[tuple[str, Any]]:
    """A side's members, each with the name that it was given, if any."""
    found = []
    for name, it in side.items() if isinstance(side, Mapping) else (("", it) for it in side):
        members = expand(str(it), stored) if isinstance(it, str | PathLike) else [it]
        found += [(name, member) for member in members]
    return found


def _scopes(
    store: Store,
    request: CompareRequest,
    agents: Sequence[tuple[AgentSpec, Condition]],
    stored: Sequence[Run],
    files: Sequence[EpisodeScores],
    split: Data,
    asked: Data,
) -> dict[tuple[AgentSpec, Condition], Data]:
    """The episodes on which each agent is taken. A user's agent walks none that would not be compared."""
    folder, scopes = store.folder, {}
    for agent, condition in agents:
        is_stuck = not runs_here(folder, agent)
        if is_stuck or (agent.costly and not request.is_sampled):
            if held := largest_stored(stored, agent.name, condition, split):
                scopes[agent, condition] = held
        elif agent.is_pinned:
            scopes[agent, condition] = asked
    held_ids = [set(side.episodes) for side in files]
    held_ids += [{it.id for it in episodes_of(folder, data)} for data in scopes.values()]
    common = [it for it in episodes_of(folder, asked) if all(it.id in ids for ids in held_ids)]
    if not common and any(it not in scopes for it in agents):
        raise InputError(
            f"The sides have no episode of {asked.label} in common. Check --split and the files."
        )
    return {it: scopes.get(it) or describe_episodes(folder, common) for it in agents}


def _within(side: EpisodeScores, ids: Sequence[str]) -> EpisodeScores:
    wanted = pa.array(ids)
    return replace(side, seeds=[rows.filter(pc.is_in(rows["episode"], wanted)) for rows in side.seeds])
