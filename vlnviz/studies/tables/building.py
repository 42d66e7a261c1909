"""From stored runs to a table: scores, changes and tests, each with its interval.

An episode's score under a random setting is its mean over the seeds. Every comparison is paired by episode.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.names import METRICS
from vlnviz.metrics.statistics import Clusters, Doubles, Interval, holm
from vlnviz.storage.errors import unknown_name
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.store import TALLY, Run
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.versions import borrowed_vanilla, by_agent

SUCCESS = "success"
"""Stands for each world's own measure: SR indoors, TC on the street."""
SIGNIFICANT = 0.05
CLUSTERS = {"path": "path_id", "house": "house"}

_UNKNOWN = Interval(math.nan, math.nan, math.nan)


class Slice(NamedTuple):
    """The episodes whose `column` lies from `low` to `high`, both included."""

    label: str
    column: str
    low: Any
    high: Any


class Tallied(NamedTuple):
    share: Interval
    episodes: float  # both as means over the seeds
    out_of: float


@dataclass
class Cell:
    runs: list[Run]  # one for each seed
    score: Interval
    change: Interval = _UNKNOWN  # (ablated − vanilla) / vanilla
    rival: Condition | None = None  # what it is tested against
    gap: Interval = _UNKNOWN  # its score minus its rival's
    share: Interval = _UNKNOWN  # the gap, as a share of its drop from vanilla
    p: float = math.nan
    p_holm: float = math.nan
    tallies: dict[str, Tallied] = field(default_factory=dict)

    @property
    def is_significant(self) -> bool:
        return self.p_holm < SIGNIFICANT


@dataclass
class Column:
    agent: str
    data: Data
    metric: str
    episodes: int
    part: Slice | None = None
    cells: dict[Condition, Cell] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.part.label if self.part else self.agent

    @property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells.values() for run in cell.runs]


@dataclass
class Table:
    layout: Layout
    columns: list[Column]
    cluster: str

    @property
    def rows(self) -> list[Condition]:
        listed = (Condition(), *self.layout.rows)
        return [row for row in listed if any(row in column.cells for column in self.columns)]


def check_measures(metric: str, cluster: str) -> None:
    """Before a study runs, rather than after."""
    for kind, name, known in (("metric", metric, [SUCCESS, *METRICS]), ("cluster", cluster, list(CLUSTERS))):
        if name not in known:
            raise unknown_name(kind, name, known)


def build_table(
    layout: Layout,
    runs: Iterable[Run],
    metric: str = SUCCESS,
    cluster: str = "path",
    parts: Sequence[Slice | None] = (None,),
) -> Table:
    """A column for each agent, split and part that has the metric and something to say in this layout."""
    if cluster not in CLUSTERS:
        raise unknown_name("cluster", cluster, CLUSTERS)
    columns = [
        column
        for group in by_agent(run for run in runs_for(layout, runs) if metric in (SUCCESS, *run.metrics))
        for part in parts
        if (column := _column(layout, group, metric, cluster, part))
    ]
    cells = [cell for column in columns for cell in column.cells.values()]
    for cell, corrected in zip(cells, holm([cell.p for cell in cells]), strict=True):
        cell.p_holm = corrected
    return Table(layout, columns, cluster)


def runs_for(layout: Layout, runs: Iterable[Run]) -> list[Run]:
    """Those of `runs` that belong in a layout."""
    wanted = {Condition(), *layout.rows}
    fitting = [
        run
        for run in runs
        if run.about.condition in wanted and not (layout.indoor and run.about.data.world != "indoor")
    ]
    groups = [group for group in by_agent(fitting) if any(layout.is_filled_by(run.about) for run in group)]
    fitting = [run for group in groups for run in (*group, *borrowed_vanilla(group, fitting))]
    paired = set(with_two_encoders([run.about for run in fitting])) if layout.by_encoder else None
    return [run for run in fitting if paired is None or run.about in paired]


def with_two_encoders(runs: Sequence[Provenance]) -> list[Provenance]:
    """Views made of words have no encoder's features, and so do not count."""
    encoded = [about for about in runs if about.architecture and about.features]
    encoders: dict[tuple[Data, str], set[str]] = defaultdict(set)
    for about in encoded:
        encoders[about.data, about.architecture].add(about.encoder)
    return [about for about in encoded if len(encoders[about.data, about.architecture]) > 1]


def column_values(run: Run, name: str, numeric: bool = False) -> NDArray[Any]:
    """One column of a run, for the instructions with a number alone if `numeric`."""
    rows = run.rows()
    values: NDArray[Any] = rows[name].to_numpy()
    return values[rows["has_number"].to_numpy()] if numeric else values


def episode_means(runs: Sequence[Run], metric: str, numeric: bool = False) -> Doubles:
    return np.mean([column_values(run, metric, numeric) for run in runs], axis=0, dtype=float)


def within(part: Slice | None, run: Run, numeric: bool = False) -> NDArray[np.bool_]:
    values = column_values(run, part.column if part else "words", numeric)
    return (part.low <= values) & (values <= part.high) if part else np.ones(len(values), bool)


def _tallies(
    runs: Sequence[Run], clusters: Clusters, kept: NDArray[np.bool_], numeric: bool
) -> dict[str, Tallied]:
    found = {}
    for name in runs[0].tallies:
        values = np.array(
            [column_values(run, TALLY + name, numeric)[kept] for run in runs if name in run.tallies]
        )
        counts, out_of = np.nan_to_num(values).mean(0), (~np.isnan(values)).mean(0)
        found[name] = Tallied(clusters.ratio(counts, out_of), counts.sum(), out_of.sum())
    return found


def _column(layout: Layout, runs: list[Run], metric: str, cluster: str, part: Slice | None) -> Column | None:
    first, numeric = runs[0], layout.is_numeric
    metric = first.metrics[0] if metric == SUCCESS else metric
    labels = column_values(first, CLUSTERS[cluster], numeric).astype(str)
    kept = within(part, first, numeric)
    if not kept.any():
        return None
    clusters = Clusters(labels[kept])
    column = Column(first.about.agent, first.about.data, metric, int(kept.sum()), part)
    scores = {}
    for row in (Condition(), *layout.rows):
        if seeds := [run for run in runs if run.about.condition == row]:
            scores[row] = episode_means(seeds, metric, numeric)[kept]
            column.cells[row] = Cell(
                seeds, clusters.mean(scores[row]), tallies=_tallies(seeds, clusters, kept, numeric)
            )
    vanilla = scores.get(Condition())
    for row in layout.rows:
        if not (cell := column.cells.get(row)):
            continue
        if vanilla is not None:
            cell.change = clusters.ratio(scores[row] - vanilla, vanilla)
        if (rival := layout.rival(row)) and rival in scores:
            cell.rival, cell.gap = rival, clusters.difference(scores[row], scores[rival])
            cell.p = clusters.p_value(scores[row], scores[rival])
            if vanilla is not None:
                cell.share = clusters.ratio(scores[row] - scores[rival], scores[row] - vanilla)
    return column
