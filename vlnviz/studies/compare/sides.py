"""The two sides of a comparison: result files, agents' runs, or several of either."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from vlnviz.agents.availability import runs_here, why_unavailable
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.continuous.records import one_for_each_run
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import ResultFile
from vlnviz.datasets.sample import locate, split_episodes
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, describe_split, episodes_of
from vlnviz.studies.request import Request
from vlnviz.studies.rows import outcome_rows
from vlnviz.studies.run import Run, Task
from vlnviz.studies.tables.scores import EpisodeScores

_CHECKPOINT = ".safetensors"
_RESULT_FILES = (".json", ".jsonl", ".gz")


def expand(named: str, stored: Sequence[str]) -> list[str | Path]:
    """The result files and the agents' names in a text, which may hold commas and wildcards."""
    pieces = [named] if _exists(named) or named in stored else named.split(",")
    names = []
    for piece in filter(None, map(str.strip, pieces)):
        if _exists(piece) or piece in stored:
            names.append(piece)
        else:
            files = sorted(glob.glob(str(Path(piece).expanduser())))  # noqa: PTH207
            names += files or [name for name in stored if fnmatchcase(name, piece)] or [piece]
    found = [
        Path(name) if _is_result_file(name, stored) else name for name in dict.fromkeys(names or [named])
    ]
    runs = one_for_each_run([it for it in found if isinstance(it, Path)])
    return [it for it in found if isinstance(it, str) or it in runs]


def largest_stored(runs: Iterable[Run], agent: str, condition: Condition, split: Data) -> Data | None:
    """The split if the agent has a current run on it, or else the largest sample of it on which it has."""
    held = (run.about.data for run in _current(runs, agent, condition) if run.about.data.is_within(split))
    return max(held, key=lambda data: data.episodes, default=None)


def side_tasks(
    folder: DataFolder, runs: Sequence[Run], agent: AgentSpec, condition: Condition, data: Data
) -> list[Task]:
    """An agent's runs for a side: the seeds that are stored, or else as many as a study has."""
    stored = {it.about.seed for it in _current(runs, agent.name, condition) if data.is_within(it.about.data)}
    if stored or runs_here(folder, agent):
        seeds = sorted(stored) or condition.seeds(Request().seeds)
        return [Task(agent, data, condition, seed) for seed in seeds]
    if agent.can_rerun:
        raise InputError(why_unavailable(folder, agent))
    own = [run for run in runs if run.about.agent == agent.name and run.about.data.is_within(data)]
    if why := next((run.outdated for run in own if run.about.condition == condition), ""):
        raise InputError(f"{agent.name}'s run is no longer current: {why}. Make or import it again.")
    others = ", ".join(dict.fromkeys(run.about.condition.label for run in own if not run.outdated))
    raise InputError(
        f"{agent.name[:80]} has no stored run of {condition.label} on {data.label}. It has: "
        f"{others or 'none'}. Add one with `vlnviz study` or `vlnviz score --save-as`."
    )


def side_of_runs(folder: DataFolder, runs: Sequence[Run]) -> EpisodeScores:
    """One agent's seeds."""
    episodes = {episode.id: episode for episode in episodes_of(folder, runs[0].about.data)}
    return replace(EpisodeScores.of_runs(runs), episodes=episodes)


def side_of_file(folder: DataFolder, results: ResultFile, condition: Condition) -> EpisodeScores:
    """The episodes that a file has."""
    file, split = results.file, describe_split(folder, results.dataset, results.split)
    found = locate(folder, split.dataset, split.split, results.ids)
    found = found or list(split_episodes(folder, split.dataset, split.split))
    episodes = condition.covered(found)
    outcomes, notes = results.outcomes(episodes)
    notes = [*split.notes, *results.notes, *notes]
    if (unknown := len(results) - len(found)) > 0:
        notes.append(f"{file.name}: left out {unknown:,} results that name no episode.")
    rows, by_id = outcome_rows(folder, episodes, outcomes), {episode.id: episode for episode in episodes}
    return EpisodeScores(results.label, condition, [rows], by_id, notes=notes, trainings=[str(file)])


def joined(members: Sequence[EpisodeScores]) -> EpisodeScores:
    """Several training seeds as one side."""
    first, *others = members
    return EpisodeScores(
        f"{first.agent} and {len(others)} more" if others else first.agent,
        first.condition,
        [rows for it in members for rows in it.seeds],
        first.episodes,
        [run for it in members for run in it.runs],
        [note for it in members for note in it.notes],
        trainings=[training for it in members for training in it.trainings],
    )


def _current(runs: Iterable[Run], agent: str, condition: Condition) -> list[Run]:
    return [
        it for it in runs if (it.about.agent, it.about.condition) == (agent, condition) and not it.outdated
    ]


def _is_result_file(name: str, stored: Sequence[str]) -> bool:
    if not _exists(name):
        return name.lower().endswith(_RESULT_FILES) and name not in stored
    if name.lower().endswith(_CHECKPOINT):
        return False
    return Path(name).is_file() or name not in stored  # an agent is often named after its folder


def _exists(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110  (Path.exists raises on a name that is too long)
