"""What studies and comparisons are both built from: one agent's scores, episode by episode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vlnviz.datasets.episode import Episode
from vlnviz.metrics.failures import SUCCEEDS, Failure
from vlnviz.metrics.statistics import Doubles
from vlnviz.studies.provenance import Condition
from vlnviz.studies.run import Run, metrics_among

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
    failures: Sequence[Sequence[Failure | None]] = ()  # [seed, episode], once the paths are classified

    @classmethod
    def of_runs(cls, runs: Sequence[Run], numbers_only: bool = False) -> Self:
        """Reads the seeds' runs. `numbers_only` keeps the instructions that have a number."""
        seeds = [run.rows() for run in runs]
        if numbers_only:
            seeds = [rows.filter(rows["has_number"]) for rows in seeds]
        return cls(runs[0].about.agent, runs[0].about.condition, seeds, runs=runs)

    def on_episodes(self, ids: Sequence[str]) -> Self:
        """Keeps these episodes, in this order. Every seed must have them."""
        wanted = pa.array(ids)
        return replace(self, seeds=[rows.take(pc.index_in(wanted, rows["episode"])) for rows in self.seeds])

    @property
    def name(self) -> str:
        return self.agent if self.condition == Condition() else f"{self.agent} ({self.condition.label})"

    @property
    def has_paths(self) -> bool:
        return all("path" in rows.column_names for rows in self.seeds)

    @property
    def metrics(self) -> list[str]:
        """Those that every seed has, success first. Some need an answer, such as REVERIE's chosen object."""
        first = metrics_among(self.seeds[0].column_names)
        return [name for name in first if all(name in rows.column_names for rows in self.seeds)]

    @property
    def facts(self) -> pa.Table:
        """The rows to read `run.FACTS` from, which are the same in every seed."""
        return self.seeds[0]

    def by_seed(self, metric: str) -> NDArray[np.float32]:
        """[seed, episode]"""
        return np.array([rows[metric].to_numpy() for rows in self.seeds])

    def means(self, metric: str) -> Doubles:
        """[episode]: its score, which is its mean over the seeds."""
        means: Doubles = self.by_seed(metric).mean(axis=0, dtype=float)
        return means

    @cached_property
    def solved(self) -> Mask:
        """[seed, episode]"""
        return self.by_seed(self.metrics[0]) > 0

    def ends_in(self, outcome: str) -> Mask:
        """[seed, episode]: where it has one of `OUTCOMES`. Nowhere, unless its failures are classified."""
        if not self.failures:
            return np.zeros_like(self.solved)
        ends: Mask = self._outcomes == outcome
        return ends

    @cached_property
    def _outcomes(self) -> NDArray[np.str_]:
        return np.array([[it.kind if it else SUCCEEDS for it in seed] for seed in self.failures])
