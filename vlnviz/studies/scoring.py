"""Scores result files. This needs neither torch nor the store."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from vlnviz.ablations.export import edition_beside
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.continuous.records import one_for_each_run
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome, ResultFile
from vlnviz.datasets.result_files import open_ordered, open_results
from vlnviz.datasets.sample import Sample
from vlnviz.datasets.skills.dataset import SkillTests
from vlnviz.metrics.intervals import Doubles
from vlnviz.metrics.names import ESTIMATE, Scores, is_rate
from vlnviz.metrics.statistics import Clusters, Interval
from vlnviz.storage.errors import InputError
from vlnviz.storage.process import without_collections
from vlnviz.studies.estimates import METHOD, Estimate, estimates_by
from vlnviz.studies.manifest import NAME, read_manifest
from vlnviz.studies.provenance import Condition, Provenance, describe_episodes, episodes_of
from vlnviz.studies.skill_scores import SkillScores, skill_scores_of


@dataclass(frozen=True)
class Scored:
    """A result file that was checked. Its agent has no name yet."""

    folder: DataFolder
    file: Path
    about: Provenance
    episodes: Sequence[Episode]
    outcomes: Sequence[Outcome]
    left_out: int  # results of other episodes
    file_notes: Sequence[str]  # on how the file was read, and what was left out

    @property
    def scores(self) -> list[Scores]:
        return [it.scores for it in self.outcomes]

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.outcomes[0].scores if not name.startswith(ESTIMATE)]

    def means(self) -> dict[str, Interval]:
        """Each over the episodes that have its metric."""
        return {metric: self.mean(metric, is_rate(metric)) for metric in self.metrics}

    def mean(self, name: str, is_rate: bool) -> Interval:
        known = ~np.isnan(values := self._values[name])
        return Clusters(self._paths[known]).mean(values[known], is_rate)

    def counts(self) -> dict[str, int]:
        """How many episodes each mean covers."""
        return {metric: int((~np.isnan(self._values[metric])).sum()) for metric in self.metrics}

    def estimates(self) -> dict[str, Estimate]:
        """None, unless the file holds positions alone."""
        if len(self.metrics) == len(self._values):
            return {}
        return estimates_by(lambda name: float(self._values[name].mean()))

    @cached_property
    def _values(self) -> dict[str, Doubles]:
        return {name: np.array([it.scores[name] for it in self.outcomes]) for name in self.outcomes[0].scores}

    @cached_property
    def _paths(self) -> NDArray[np.intp]:
        return np.unique([episode.path_id for episode in self.episodes], return_inverse=True)[1]

    @cached_property
    def skills(self) -> SkillScores | None:
        """The score of each skill, if these are skill tests."""
        if not isinstance(get_dataset(self.about.data.dataset), SkillTests):
            return None
        scores = {it.id: own for it, own in zip(self.episodes, self.scores, strict=True)}
        return skill_scores_of(self.folder, self.episodes, scores)

    @property
    def notes(self) -> list[str]:
        return [*self.about.notes, *self.file_notes, *([METHOD] if self.estimates() else [])]

    def records(self) -> list[dict[str, object]]:
        """One for each episode."""
        about = self.about
        run = {"file": str(self.file), "setting": about.condition.label, "seed": about.seed}
        return [
            {"episode": it.id, "path_id": it.path_id, "house": it.scan, "split": it.split}
            | ({} if it.on_graph is it else {"graph_episode": it.on_graph.id})
            | {name: None if math.isnan(value) else value for name, value in outcome.scores.items()}
            | ({"path": " ".join(outcome.path)} if outcome.path else {})
            | run
            for it, outcome in zip(self.episodes, self.outcomes, strict=True)
        ]


def score_episodes(
    folder: DataFolder, results: ResultFile, episodes: Sequence[Episode], about: Provenance
) -> Scored:
    """Scores those of `episodes` that the run's setting covers."""
    covered = about.condition.covered(episodes)
    outcomes, notes = results.outcomes(covered, about.convention)
    notes = [*results.notes, *notes]
    if left_out := len(results) - len(covered):
        count = f"{left_out:,} of the {len(results):,} results"
        notes.append(f"Left out {count} in {results.file}: they are not among the episodes scored.")
    return Scored(folder, results.file, about, covered, outcomes, left_out, notes)


def _with_twins(results: ResultFile) -> tuple[str, ...]:
    """The results' ids, without those whose twin has no result: half of a pair says nothing."""
    twin_id = get_dataset(results.dataset).twin_id
    if ids := tuple(key for key in results.ids if (twin_id(key) or key) in results.ids):
        return ids
    key = next(iter(results.ids))
    raise InputError(f"{results.file}: holds no whole pair. Beside {key}, run its twin {twin_id(key)}.")


@without_collections()
def score_files(
    folder: DataFolder,
    files: Sequence[Path],
    dataset: str = "r2r",
    split: str = "",
    *,
    sample: Sample = Sample(),
    partial: bool = False,
    condition: Condition = Condition(),
    seed: int = 0,
    convention: str = "",
    repeats: str = "",
) -> list[Scored]:
    """Files of one setting and seed. `partial` takes the episodes that each has, of whichever split."""
    scored = []
    for file in one_for_each_run(files):
        results, own = open_results(folder, file, dataset, split, repeats, sample), sample
        if partial and not sample.ids:
            own = Sample(sample.limit, _with_twins(results), str(file))
        if partial:
            results.check_ids()
        episodes = own.episodes(folder, results.dataset, results.split)
        data = describe_episodes(folder, episodes)
        about = Provenance(
            data=data, agent="", condition=condition, seed=seed, notes=(*folder.notes, *data.notes)
        )
        scored.append(score_episodes(folder, results, episodes, about.scored_by(convention)))
    return scored


def score_study(
    folder: DataFolder,
    files: Sequence[Path],
    manifest: Path,
    sample: Sample = Sample(),
    partial: bool = False,
    convention: str = "",
    repeats: str = "",
) -> list[Scored]:
    """Files that were made from a manifest's. It and its own files may be among them, and are passed over."""
    listed, root = read_manifest(manifest), manifest if manifest.is_dir() else manifest.parent
    inputs = {(root / name).resolve() for name in (NAME, *(it.file for it in listed.files))}
    episodes, dataset = episodes_of(folder, listed.data), get_dataset(listed.data.dataset)
    marks = dataset.editions(folder, episodes[0].split)
    inputs |= {edition_beside(it, mark) for it in inputs for mark in marks}
    given = [file for file in one_for_each_run(files) if file.resolve() not in inputs]
    read = {file: open_ordered(folder, file, dataset.name, episodes[0].split, repeats) for file in given}
    if not read:
        raise InputError(f"{files[0]}: `vlnviz ablate` wrote this. Give the results that your agent wrote.")
    if describe_episodes(folder, episodes).fingerprint != listed.data.fingerprint:
        raise InputError(f"{manifest}: was written from another {listed.data.label}. Give the same --data.")
    ids = sample.ids
    if partial and not ids:
        ids = tuple(key for it in read.values() for key in _with_twins(it))
    if ids or sample.limit:
        own = replace(sample, ids=ids or tuple(it.id for it in episodes), source=str(files[0]))
        episodes = own.episodes(folder, listed.data.dataset, episodes[0].split)
    data, scored = describe_episodes(folder, episodes), []
    for file, results in read.items():
        made = listed.source_of(file)
        notes = (*folder.notes, *data.notes, *made.notes)
        about = Provenance(
            data=data, agent="", condition=made.condition, seed=made.seed, tagger=made.tagger, notes=notes
        )
        scored.append(score_episodes(folder, results, episodes, about.scored_by(convention)))
    return scored
