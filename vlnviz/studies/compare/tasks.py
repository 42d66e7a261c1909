"""Sets a continuous run against a graph agent's on the same instructions.

These are two tasks. Each side is run, scored and stored in its own, and they meet only in the pairing.
"""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import continuous_twin, get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.outcomes import ResultFile
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.studies.store import Store
from vlnviz.studies.tables.scores import EpisodeScores


def dataset_of_agent(store: Store, agent: AgentSpec, asked: str) -> str:
    """The dataset that was asked for, or its twin in the other task if the agent belongs to that."""
    dataset = get_dataset(asked)
    if agent.can_walk:
        return dataset.graph_twin or dataset.name
    other = get_dataset(dataset.graph_twin) if dataset.graph_twin else continuous_twin(dataset.name)
    if agent.command or not other:
        return dataset.name
    held = {run.about.data.dataset for run in store.find(agent=agent.name)}
    return other.name if other.name in held and dataset.name not in held else dataset.name


def told_split(files: Iterable[ResultFile]) -> str:
    """The split of the files whose ids alone would not tell it, or nothing if there is no such file."""
    told = {it.split: it.file for it in files if not get_dataset(it.dataset).has_unique_ids}
    if len(told) > 1:
        (split, file), (other_split, other), *_ = told.items()
        raise InputError(f"{file} is of {split}, and {other} of {other_split}. Give two runs of one split.")
    return next(iter(told), "")


def graph_sample(sides: Iterable[EpisodeScores]) -> Sample:
    """The graph's episodes that have the instructions of some continuous sides."""
    episodes = [side.episodes[key] for side in sides for key in side.facts["episode"].to_pylist()]
    return Sample(ids=tuple(_by_graph_id(episodes)))


def _by_graph_id(episodes: Iterable[Episode]) -> dict[str, Episode]:
    episodes = list(episodes)
    if tied := {it.on_graph.id: it for it in episodes if it.on_graph is not it}:
        return tied
    if not episodes:
        raise InputError("The sides have no episode in common. Check --split and the files.")
    graph = get_dataset(get_dataset(episodes[0].dataset).graph_twin)
    raise InputError(
        f"No episode of the continuous run is in {graph.title} {episodes[0].split} here. `vlnviz doctor` "
        f"says how to get {graph.title} and the house graphs."
    )


def is_continuous(side: EpisodeScores) -> bool:
    return bool(get_dataset(next(iter(side.episodes.values())).dataset).graph_twin)


def two_tasks_note(a: EpisodeScores, b: EpisodeScores) -> str:
    """Says how the sides' tasks differ, if they do."""
    if is_continuous(a) == is_continuous(b):
        return ""
    continuous, graph = (a, b) if is_continuous(a) else (b, a)
    titles = [get_dataset(next(iter(it.episodes.values())).dataset).title for it in (continuous, graph)]
    return (
        f"These are two different tasks: {continuous.agent} walked freely in Habitat ({titles[0]}), and "
        f"{graph.agent} along the graph's edges ({titles[1]}). Each has its own task's scores, so a "
        "difference lies between the tasks as much as between the agents."
    )


def on_same_instructions(a: EpisodeScores, b: EpisodeScores) -> tuple[EpisodeScores, EpisodeScores]:
    """Names each side's task, and gives the graph's side the ids of the continuous one."""
    continuous, graph = (a, b) if is_continuous(a) else (b, a)
    ids = {key: it.id for key, it in _by_graph_id(continuous.episodes.values()).items()}

    def renamed(rows: pa.Table) -> pa.Table:
        keys = pa.array([ids.get(key) for key in rows["episode"].to_pylist()], pa.string())
        return rows.set_column(0, "episode", keys).filter(keys.is_valid())

    continuous = replace(continuous, agent=f"{continuous.agent} (continuous)")
    graph = replace(
        graph,
        agent=f"{graph.agent} (graph)",
        seeds=list(map(renamed, graph.seeds)),
        episodes={ids[key]: it for key, it in graph.episodes.items() if key in ids},
    )
    return (continuous, graph) if is_continuous(a) else (graph, continuous)
