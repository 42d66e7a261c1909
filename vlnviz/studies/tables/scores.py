"""What studies and comparisons are both built from: one agent's scores, episode by episode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from vlnviz.datasets.episode import Episode
from vlnviz.metrics.intervals import Doubles
from vlnviz.metrics.mistakes import SUCCEEDS, UNSURE, Mistake
from vlnviz.metrics.names import is_rate
from vlnviz.metrics.statistics import Clusters, Difference
from vlnviz.storage.memo import kept
from vlnviz.studies.estimates import Estimate, estimates_by
from vlnviz.studies.provenance import Condition
from vlnviz.studies.rows import has_walks, knows_success, metrics_among, success_in
from vlnviz.studies.run import Run

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class EpisodeScores:
    """An agent's scores under one condition, over its seeds: a study's cell, or a comparison's side.

    The seeds are those of a random setting, or of training. Arrays over them need each to hold the same
    episodes in the same order, as runs on one split do, and as `on_episodes` makes any.
    """

    agent: str
    condition: Condition
    seeds: Sequence[pa.Table]  # for each, a row for each episode, as in a stored run
    episodes: Mapping[str, Episode] = field(default_factory=dict)  # by id; a study does without them
    runs: Sequence[Run] = ()  # those of `seeds` that are stored
    notes: Sequence[str] = ()
    trainings: Sequence[str] = ()  # names the training run behind each seed, where there may be several
    # These three are [seed, episode], and empty until `with_mistakes` has read the paths.
    mistakes: Sequence[Sequence[Mistake | None]] = ()
    retraced: Doubles = field(default_factory=lambda: np.empty(0))  # the share of the walk's moves
    ran_out: Mask = field(default_factory=lambda: np.empty(0, bool))  # the step limit ended the walk

    @classmethod
    def of_runs(cls, runs: Sequence[Run], numbers_only: bool = False, is_retrained: bool = False) -> Self:
        """Reads the seeds' runs. `numbers_only` keeps the instructions that have a number.

        The seeds are training's if the setting draws nothing at random, or if `is_retrained` says so.
        """
        seeds = [run.rows() for run in runs]
        if numbers_only:
            seeds = [rows.filter(rows["has_number"]) for rows in seeds]
        agent, condition = runs[0].about.agent, runs[0].about.condition
        is_retrained = is_retrained or not condition.is_random
        trainings = [f"{agent}, seed {run.about.seed if is_retrained else 0}" for run in runs]
        return cls(agent, condition, seeds, runs=runs, trainings=trainings)

    def on_episodes(self, ids: Sequence[str]) -> Self:
        """Keeps these episodes, in this order. Every seed must have them."""
        wanted = pa.array(ids)
        return replace(self, seeds=[rows.take(pc.index_in(wanted, rows["episode"])) for rows in self.seeds])

    @property
    def name(self) -> str:
        return self.agent if self.condition == Condition() else f"{self.agent} ({self.condition.label})"

    @property
    def has_paths(self) -> bool:
        """Whether every walk is known, as a path or as positions."""
        return all(map(has_walks, self.seeds))

    @property
    def is_shipped(self) -> bool:
        """Whether a seed is a shipped run, which lacks only the running to have its paths."""
        return any(run.is_shipped for run in self.runs)

    @property
    def knows_success(self) -> bool:
        return all(map(knows_success, self.seeds))

    def estimates(self, members: Mask | slice = slice(None)) -> dict[str, Estimate]:
        """Ranges for the metrics that it lacks, if it has positions alone."""
        if any(map(knows_success, self.seeds)):
            return {}
        return estimates_by(lambda name: float(self.means(name)[members].mean()))

    @property
    def metrics(self) -> list[str]:
        """Those that every seed has, success first. Some need an answer, such as REVERIE's chosen object."""
        first = metrics_among(self.seeds[0].column_names)
        return [name for name in first if all(name in rows.column_names for rows in self.seeds)]

    @property
    def facts(self) -> pa.Table:
        """The rows to read `run.FACTS` from, which are the same in every seed."""
        return self.seeds[0]

    @kept(16)  # each slice asks again
    def by_seed(self, metric: str) -> NDArray[np.float32]:
        """[seed, episode]"""
        return np.array([rows[metric].to_numpy() for rows in self.seeds])

    def means(self, metric: str) -> Doubles:
        """[episode]: its score, which is its mean over the seeds."""
        means: Doubles = self.by_seed(metric).mean(axis=0, dtype=float)
        return means

    def has(self, metric: str) -> Mask:
        """[episode]: where every seed has a score. A simulator's may be NaN, or missing."""
        return ~np.isnan(self.means(metric))

    @property
    def training_runs(self) -> list[str]:
        return list(dict.fromkeys(self.trainings)) or [self.agent]

    def by_training(self, values: ArrayLike) -> Doubles:
        """Averages values of [seed, episode] over the seeds of each training run: [training run, episode]."""
        values, trainings = np.asarray(values, float), np.array(self.trainings)
        if len(self.training_runs) == 1:
            return values.mean(axis=0, keepdims=True)
        return np.array([values[trainings == name].mean(axis=0) for name in self.training_runs])

    def minus(self, other: "EpisodeScores", metric: str, members: Mask, clusters: Clusters) -> Difference:
        """Tests its score against another's, on the episodes in `members`, which `clusters` labels."""
        own, others = (side.by_training(side.by_seed(metric)[:, members]) for side in (self, other))
        return clusters.paired(own, others, is_rate(metric), self.training_runs == other.training_runs)

    @cached_property
    def edited(self) -> Mask | None:
        """[seed, episode]: where the setting changed the agent's input. None if that is not known."""
        found = [run.edited() for run in self.runs]
        if len(found) != len(self.seeds) or any(ids is None for ids in found):
            return None
        pairs = zip(self.seeds, found, strict=True)
        return np.array([pc.is_in(self._stored_ids(rows), ids).to_numpy() for rows, ids in pairs])

    def _stored_ids(self, rows: pa.Table) -> pa.ChunkedArray:
        """A graph agent's rows go by other ids while it is compared with a continuous one."""
        if not self.episodes:
            return rows["episode"]
        return pa.chunked_array([[self.episodes[key].id for key in rows["episode"].to_pylist()]], pa.string())

    @cached_property
    def solved(self) -> Mask:
        """[seed, episode]. Where success is only estimated, both estimates must say so."""
        return np.array([success_in(rows)[0] for rows in self.seeds])

    @cached_property
    def failed(self) -> Mask:
        """[seed, episode], likewise. Where success is known, these are all that are not solved."""
        return ~np.array([success_in(rows)[1] for rows in self.seeds])

    def ends_in(self, outcome: str) -> Mask:
        """[seed, episode]: where it succeeds, or makes that mistake. Nowhere, until it has its `mistakes`."""
        if not self.mistakes:
            return np.zeros_like(self.solved)
        ends: Mask = self.outcomes == outcome
        return ends

    @cached_property
    def outcomes(self) -> NDArray[np.str_]:
        """[seed, episode]: success, or the kind of the first mistake, once it has its `mistakes`."""
        kinds = np.array([[it.kind if it else UNSURE for it in seed] for seed in self.mistakes])
        return np.where(self.solved, SUCCEEDS, kinds)
