"""One side of a comparison: result files, stored runs, or several of either."""

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from vlnviz.agents.registry import list_agents
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import checked_paths, read_results
from vlnviz.datasets.sample import locate, split_episodes
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.provenance import Condition, Data, describe_episodes
from vlnviz.studies.store import Run, score_rows
from vlnviz.studies.tables.scores import EpisodeScores
from vlnviz.studies.versions import by_agent, stored_runs

Walker = Callable[[str, Data, Condition], list[Run]]
"""Runs an agent on a split, and gives a run with its paths for each seed."""

_CHECKPOINT = ".safetensors"


@dataclass(frozen=True)
class Shelf:
    """What a name can stand for on one split."""

    folder: DataFolder
    dataset: str
    split: str
    warnings: list[str] = field(default_factory=list)  # of stored runs that cannot be read

    @cached_property
    def episodes(self) -> dict[str, Episode]:
        return {it.id: it for it in split_episodes(self.folder, self.dataset, self.split)}

    @cached_property
    def data(self) -> Data:
        return describe_episodes(self.folder, list(self.episodes.values()))

    @cached_property
    def stored(self) -> dict[str, dict[Condition, list[Run]]]:
        """Each agent's seeds under each condition: on the split, or else on its largest sample."""
        runs = defaultdict(list)
        for run in stored_runs(self.warnings.append):
            if run.about.data.is_within(self.data):
                runs[run.about.condition].append(run)
        found: dict[str, dict[Condition, list[Run]]] = defaultdict(dict)
        for condition, of_all in runs.items():
            for group in sorted(by_agent(of_all), key=lambda group: group[0].about.data.episodes):
                found[group[0].about.agent][condition] = group
        return dict(sorted(found.items()))

    def stored_side(self, agents: Sequence[str], condition: Condition) -> EpisodeScores:
        """It reads no other file and runs nothing, so the names may come from a link."""
        return _joined([self._of_runs(it, condition, self._stored_runs(it, condition)) for it in agents])

    def side(
        self, named: str, condition: Condition, walk: Walker | None, needs_paths: bool = False
    ) -> EpisodeScores:
        """`named` holds files and agents, with commas between and with wildcards.

        `walk` runs an agent that has no stored run, or with `needs_paths` one whose runs keep no paths.
        """
        pieces = [named] if self._is_known(named) else [it.strip() for it in named.split(",") if it.strip()]
        names = dict.fromkeys(name for piece in pieces or [named] for name in self._matches(piece))
        return _joined([self._member(name, condition, walk, needs_paths) for name in names])

    def _is_known(self, name: str) -> bool:
        return _exists(name) or name in self.stored

    def _matches(self, pattern: str) -> list[str]:
        if self._is_known(pattern):
            return [pattern]
        files = sorted(glob.glob(str(Path(pattern).expanduser()))) if pattern else []  # noqa: PTH207
        return files or [name for name in self.stored if fnmatchcase(name, pattern)] or [pattern]

    def _member(
        self, name: str, condition: Condition, walk: Walker | None, needs_paths: bool
    ) -> EpisodeScores:
        path, is_there = Path(name), _exists(name)
        is_checkpoint = is_there and name.lower().endswith(_CHECKPOINT)
        if is_there and not is_checkpoint and (path.is_file() or name not in self.stored):
            return self._of_file(path, condition)
        agents = list_agents(self.folder)
        name = name.lower() if name.lower() in agents else name
        runs = [] if is_checkpoint else self.stored.get(name, {}).get(condition, [])
        if runs and name in agents and not agents[name].missing:  # its checkpoint may have been replaced
            runs = runs if runs[0].about.weights == agents[name].fingerprint() else []
        lacks_paths = needs_paths and any("path" not in run.rows().column_names for run in runs)
        if walk and (lacks_paths or not runs) and (name in agents or is_checkpoint or ":" in name):
            runs = walk(name, self.data, condition)
        if not runs and name not in self.stored:
            raise unknown_name("result file or agent", name, dict.fromkeys([*self.stored, *agents]))
        runs = runs or self._stored_runs(name, condition)
        return self._of_runs(runs[0].about.agent, condition, runs)

    def _stored_runs(self, agent: str, condition: Condition) -> list[Run]:
        if runs := self.stored.get(agent, {}).get(condition):
            return runs
        others = ", ".join(it.label for it in self.stored.get(agent, {})) or "none"
        raise InputError(
            f"{agent[:80]} has no stored run of {condition.label} on {self.data.label}. It has: {others}. "
            "Add one with `vlnviz study` or `vlnviz score --save-as`."
        )

    def _of_runs(self, agent: str, condition: Condition, runs: Sequence[Run]) -> EpisodeScores:
        return EpisodeScores(agent, condition, [run.rows() for run in runs], self.episodes, runs)

    def _of_file(self, file: Path, condition: Condition) -> EpisodeScores:
        results = read_results(file, self.dataset)
        found = locate(self.folder, self.dataset, self.split, results) or list(self.episodes.values())
        episodes = condition.covered(found)
        paths = checked_paths(self.folder, file, episodes, results)
        rows = score_rows(self.folder, episodes, paths, answers=results.answers_to(episodes))
        unknown = len(results) - len(found)
        notes = [f"{file.name}: left out {unknown:,} results that name no episode."] * (unknown > 0)
        return EpisodeScores(file_label(file), condition, [rows], {it.id: it for it in episodes}, (), notes)


def file_label(file: Path) -> str:
    return file.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json")


def _exists(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110  (Path.exists raises on a name that is too long)


def _joined(members: Sequence[EpisodeScores]) -> EpisodeScores:
    """Several training seeds as one side."""
    first, *others = members
    return EpisodeScores(
        first.agent + f" and {len(others)} more" * bool(others),
        first.condition,
        [rows for it in members for rows in it.seeds],
        first.episodes,
        [run for it in members for run in it.runs],
        [note for it in members for note in it.notes],
    )
