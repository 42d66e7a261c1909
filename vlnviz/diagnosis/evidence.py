"""All that is known of one agent on some episodes, which the questions turn into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.spec import AgentSpec
from vlnviz.attribution.importances import Importances
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.diagnosis.measure import WHERE_RUNS_PART, Case, Observed
from vlnviz.diagnosis.walks import WalkFacts
from vlnviz.metrics.intervals import Doubles
from vlnviz.metrics.names import DISTANCES
from vlnviz.studies.provenance import Data
from vlnviz.studies.run import Run
from vlnviz.studies.tables.building import clusters_of
from vlnviz.studies.tables.scores import EpisodeScores, Mask

PATHS, SKILLS, WORDS, OBJECTS = "paths", "skills", "words", "objects"
"""What a part may need, beside the runs of settings, which go by the settings' names."""


class Lack(NamedTuple):
    """Why some evidence is not there."""

    why: str  # and what would unlock it
    can_run: bool = False  # nothing is lacking but the running


NEEDS_SUCCESS = Lack("This needs the simulator's own success, of which positions give only a range.")


@dataclass(eq=False)
class Evidence:
    """Arrays run over the episodes, sorted by id."""

    folder: DataFolder
    data: Data
    vanilla: EpisodeScores  # of one seed, with its episodes
    cluster: str = "path"
    agent: AgentSpec | None = None  # a result file has none
    ablated: dict[str, EpisodeScores] = field(default_factory=dict)  # by setting
    walks: Sequence[WalkFacts] = ()
    skills: Run | None = None
    importances: dict[str, Importances] = field(default_factory=dict)  # of `WORDS` and `OBJECTS`
    lacks: dict[str, Lack] = field(default_factory=dict)

    @property
    def runs(self) -> list[Run]:
        """The stored ones, of which the unchanged one is first."""
        runs = [run for scores in (self.vanilla, *self.ablated.values()) for run in scores.runs]
        return [*runs, self.skills] if self.skills else runs

    def add_ablated(self, setting: str, runs: Sequence[Run]) -> None:
        """A setting's seeds. Every use of them rests on success."""
        ablated = EpisodeScores.of_runs(runs)
        if ablated.knows_success and self.vanilla.knows_success:
            self.ablated[setting] = ablated
        else:
            self.lacks[setting] = NEEDS_SUCCESS

    def has(self, need: str) -> bool:
        others = {PATHS: bool(self.walks), SKILLS: self.skills is not None}
        return need in self.ablated or need in self.importances or others.get(need, False)

    @cached_property
    def ids(self) -> list[str]:
        return list(self.vanilla.facts["episode"].to_pylist())

    @cached_property
    def episodes(self) -> list[Episode]:
        return [self.vanilla.episodes[key] for key in self.ids]

    @cached_property
    def clusters(self) -> NDArray[np.intp]:
        return clusters_of(self.vanilla, self.cluster)

    @property
    def solved(self) -> Mask:
        solved: Mask = self.vanilla.solved[0]
        return solved

    @property
    def failed(self) -> Mask:
        failed: Mask = self.vanilla.failed[0]
        return failed

    def fails_by(self, *kinds: str) -> Mask:
        """Where the first mistake is one of these."""
        return np.isin(self._mistakes, kinds)

    def covered_by(self, ablated: EpisodeScores) -> Mask:
        """A setting of numbers has only the instructions that have one."""
        covered = set(ablated.facts["episode"].to_pylist())
        return np.array([key in covered for key in self.ids])

    def success_under(self, setting: str) -> Doubles:
        """The share of the setting's seeds that succeed. An episode that it does not cover is as vanilla."""
        ablated, success = self.ablated[setting], self.solved.astype(float)
        success[self.covered_by(ablated)] = ablated.solved.mean(axis=0)
        return success

    def observed(self, values: ArrayLike, members: Mask | None = None) -> Observed:
        """One value for each episode, of which only those of the `members` count."""
        values = np.asarray(values, float)
        if members is None:
            return Observed(self.ids, self.clusters, values)
        ids = [self.ids[at] for at in np.flatnonzero(members).tolist()]
        return Observed(ids, self.clusters[members], values[members])

    def cases(self, members: Mask) -> list[Case]:
        """These episodes, each at its first mistake if it has one. The most typical is first."""
        return [self._plain_cases[at] for at in typical_first(self._features, members)]

    def cases_under(self, setting: str, shows: Mask) -> list[Case]:
        """The episodes in which a seed of a setting shows something: `shows` is [seed, covered episode]."""
        ablated = self.ablated[setting]
        ablations = [run.about.condition.ablation(run.about.seed) for run in ablated.runs]
        first_seeds = np.full(len(self.ids), -1)
        first_seeds[self.covered_by(ablated)] = np.where(shows.any(axis=0), shows.argmax(axis=0), -1)
        listed = typical_first(self._features, first_seeds >= 0)
        return [self._case(at, ablations[first_seeds.item(at)], WHERE_RUNS_PART) for at in listed]

    @cached_property
    def _mistakes(self) -> NDArray[np.str_]:
        return np.array([walk.mistake for walk in self.walks] or [""] * len(self.ids))

    @cached_property
    def _features(self) -> Doubles:
        """[feature, episode]: the unchanged run's metres or links, and the step of its mistake."""
        distances = [self.vanilla.means(name).round(2) for name in self.vanilla.metrics if name in DISTANCES]
        return np.array([*distances, [walk.step for walk in self.walks] or np.zeros(len(self.ids))])

    @cached_property
    def _plain_cases(self) -> list[Case]:
        unchanged = Ablation()
        if not self.walks:
            return [self._case(at, unchanged, 1) for at in range(len(self.ids))]
        return [self._case(at, unchanged, it.step or 1, it.mistake) for at, it in enumerate(self.walks)]

    def _case(self, at: int, ablation: Ablation, step: int, mistake: str = "") -> Case:
        episode = self.episodes[at]
        return Case(episode.dataset, episode.split, episode.id, ablation, step, mistake)


def typical_first(features: Doubles, members: Mask) -> list[int]:
    """Orders the members by how far their most unusual feature ranks from the members' median."""
    listed = np.flatnonzero(members)
    farthest = np.zeros(len(listed))
    for values in features[:, listed]:
        ordered = np.sort(values)
        below, above = (
            np.searchsorted(ordered, values),
            len(values) - np.searchsorted(ordered, values, "right"),
        )
        farthest = np.maximum(farthest, np.abs(below - above))
    return list(listed[np.argsort(farthest, kind="stable")].tolist())
