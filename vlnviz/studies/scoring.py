"""Scores result files. This needs neither torch nor the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vlnviz.ablations.export import encoded_beside
from vlnviz.datasets.catalogue import get_dataset, score_path
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.reasoning import Exchange, as_columns
from vlnviz.datasets.results import Results, checked_paths, read_results, refuse_by_ids
from vlnviz.datasets.sample import Sample
from vlnviz.datasets.skills.dataset import SkillTests
from vlnviz.metrics.names import Scores, is_rate
from vlnviz.metrics.statistics import Clusters, Interval
from vlnviz.storage.errors import InputError
from vlnviz.storage.process import without_collections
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
    paths: Sequence[Sequence[str]]
    answers: Sequence[Answer]
    left_out: int  # results of other episodes
    exchanges: Sequence[Sequence[Exchange]]
    file_notes: Sequence[str]  # on how the file was read, and what was left out

    @property
    def reasoning(self) -> dict[str, list[list[Any]]]:
        """Columns to store. There are none unless the file tells of its steps."""
        return as_columns(self.exchanges)

    @cached_property
    def scores(self) -> list[Scores]:
        walks = zip(self.episodes, self.paths, self.answers, strict=True)
        return [score_path(self.folder, *walk, self.about.convention) for walk in walks]

    def means(self) -> dict[str, Interval]:
        clusters = Clusters([episode.path_id for episode in self.episodes])
        return {
            metric: clusters.mean([row[metric] for row in self.scores], is_rate(metric))
            for metric in self.scores[0]
        }

    @cached_property
    def skills(self) -> SkillScores | None:
        """The score of each skill, if these are skill tests."""
        if not isinstance(get_dataset(self.about.data.dataset), SkillTests):
            return None
        scores = {it.id: own for it, own in zip(self.episodes, self.scores, strict=True)}
        return skill_scores_of(self.folder, self.episodes, scores)

    @property
    def notes(self) -> list[str]:
        return [*self.about.notes, *self.file_notes]

    def records(self) -> list[dict[str, object]]:
        """One for each episode."""
        about = self.about
        run = {"file": str(self.file), "setting": about.condition.label, "seed": about.seed}
        return [
            {"episode": it.id, "path_id": it.path_id, "house": it.scan, "split": it.split}
            | {**scores, "path": " ".join(path), **run}
            for it, scores, path in zip(self.episodes, self.scores, self.paths, strict=True)
        ]


def score_episodes(
    folder: DataFolder,
    file: Path,
    episodes: Sequence[Episode],
    about: Provenance,
    results: Results | None = None,
) -> Scored:
    """Scores those of `episodes` that the run's setting covers."""
    results, covered = results or read_results(file, about.data.dataset), about.condition.covered(episodes)
    paths = checked_paths(folder, file, covered, results)
    answers, said = results.answers_to(covered), list(map(results.exchanges_of, covered, paths))
    walks = ((it.instruction, len(path) - 1) for it, path in zip(covered, paths, strict=True))
    notes = [*results.notes, *results.printed.notes(file, walks)]
    if left_out := len(results) - len(covered):
        count = f"{left_out:,} of the {len(results):,} results"
        notes.append(f"Left out {count} in {file}: they are not among the episodes scored.")
    return Scored(folder, file, about, covered, paths, answers, left_out, said, notes)


def _with_twins(file: Path, results: Results, dataset: str) -> tuple[str, ...]:
    """The results' ids, without those whose twin has no result: half of a pair says nothing."""
    twin_id = get_dataset(dataset).twin_id
    if ids := tuple(key for key in results if (twin_id(key) or key) in results):
        return ids
    key = next(iter(results))
    raise InputError(f"{file}: holds no whole pair. Beside {key}, run its twin {twin_id(key)}.")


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
    scored, matches = [], sample.matches(folder, dataset, split)
    for file in files:
        results = read_results(file, dataset, repeats)
        results.renumber(matches, sample.source)
        own = sample
        if partial and not sample.ids:
            own = Sample(sample.limit, _with_twins(file, results, dataset), str(file))
        if partial:
            refuse_by_ids(folder, file, results, dataset, get_dataset(dataset).split_named(folder, split))
        episodes = own.episodes(folder, dataset, split)
        data = describe_episodes(folder, episodes)
        about = Provenance(
            data=data, agent="", condition=condition, seed=seed, notes=(*folder.notes, *data.notes)
        )
        scored.append(score_episodes(folder, file, episodes, about.scored_by(convention), results))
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
    inputs |= set(map(encoded_beside, inputs))
    given = [file for file in files if file.resolve() not in inputs]
    read = {file: read_results(file, listed.data.dataset, repeats) for file in given}
    if not read:
        raise InputError(f"{files[0]}: `vlnviz ablate` wrote this. Give the results that your agent wrote.")
    episodes = episodes_of(folder, listed.data)
    if describe_episodes(folder, episodes).fingerprint != listed.data.fingerprint:
        raise InputError(f"{manifest}: was written from another {listed.data.label}. Give the same --data.")
    ids = sample.ids
    if partial and not ids:
        ids = tuple(key for it in read.items() for key in _with_twins(*it, listed.data.dataset))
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
        scored.append(score_episodes(folder, file, episodes, about.scored_by(convention), results))
    return scored
