"""Measures a study's effects from its stored runs: scores, changes and tests, each with its interval.

An episode's score under a random setting is its mean over the seeds. Every comparison is paired by episode.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.names import METRICS
from vlnviz.metrics.statistics import Clusters, Difference, Interval, tested_together
from vlnviz.storage.errors import unknown_name
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.run import TALLY, Run
from vlnviz.studies.runs.versions import by_agent
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.studies.tables.slices import Slice, Slicing

SUCCESS = "success"
"""Stands for each world's own measure: SR indoors, TC on the street."""
CLUSTERS = {"path": "path_id", "house": "house"}

_UNKNOWN = Interval(math.nan, math.nan, math.nan)


class Tallied(NamedTuple):
    share: Interval
    episodes: float  # both as means over the seeds
    out_of: float


@dataclass
class Cell:
    runs: Sequence[Run]  # one for each seed
    score: Interval
    tallies: dict[str, Tallied]
    change: Interval = _UNKNOWN  # (ablated − vanilla) / vanilla
    rival: Condition | None = None  # what it is tested against
    gap: Difference = field(default_factory=Difference)  # its score minus its rival's
    share: Interval = _UNKNOWN  # the gap, as a share of its drop from vanilla


@dataclass
class Column:
    agent: str
    data: Data
    metric: str
    episodes: int
    part: Slice | None
    cells: dict[Condition, Cell]

    @property
    def title(self) -> str:
        return self.part.label if self.part else self.agent

    @property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells.values() for run in cell.runs]


@dataclass
class Effects:
    """The numbers of one layout of a study, which its table and its plots are made from."""

    layout: Layout
    columns: list[Column]
    cluster: str

    @property
    def rows(self) -> list[Condition]:
        listed = (Condition(), *self.layout.rows)
        return [row for row in listed if any(row in column.cells for column in self.columns)]

    @property
    def cells(self) -> list[Cell]:
        return [cell for column in self.columns for cell in column.cells.values()]

    @property
    def runs(self) -> list[Run]:
        return [run for column in self.columns for run in column.runs]

    @property
    def rivals(self) -> dict[Condition, Condition]:
        """What each row is tested against, for the rows that some column tests."""
        cells = ((row, column.cells.get(row)) for row in self.rows for column in self.columns)
        return {row: cell.rival for row, cell in cells if cell and cell.rival}


def check_measures(metric: str, cluster: str) -> None:
    """Refuses unknown names before a study runs, rather than after."""
    for kind, name, known in (("metric", metric, [SUCCESS, *METRICS]), ("cluster", cluster, list(CLUSTERS))):
        if name not in known:
            raise unknown_name(kind, name, known)


def measure_effects(
    layout: Layout,
    runs: Iterable[Run],
    metric: str = SUCCESS,
    cluster: str = "path",
    slicing: Slicing | None = None,
) -> Effects:
    """Makes a column for each agent, split and slice that has the metric and a place in the layout.

    All their tests are one family.
    """
    if cluster not in CLUSTERS:
        raise unknown_name("cluster", cluster, CLUSTERS)
    groups = by_agent(run for run in runs_for(layout, runs) if metric in (SUCCESS, *run.metrics))
    columns = [column for group in groups for column in _columns(layout, group, metric, cluster, slicing)]
    effects = Effects(layout, columns, cluster)
    cells = effects.cells
    for cell, gap in zip(cells, tested_together([cell.gap for cell in cells]), strict=True):
        cell.gap = gap
    return effects


def clusters_of(scores: EpisodeScores, cluster: str) -> NDArray[np.intp]:
    """[episode]: the number of its path or house, for `Clusters`."""
    names = scores.facts[CLUSTERS[cluster]].to_numpy().astype(str)
    return np.unique(names, return_inverse=True)[1]


def runs_for(layout: Layout, runs: Iterable[Run]) -> list[Run]:
    """Those of `runs` that belong in a layout."""
    wanted = {Condition(), *layout.rows}
    fitting = [run for run in runs if run.about.condition in wanted and layout.suits(run.about.data)]
    groups = [group for group in by_agent(fitting) if any(layout.is_filled_by(run.about) for run in group)]
    fitting = [run for group in groups for run in group]
    paired = set(with_two_encoders([run.about for run in fitting])) if layout.by_encoder else None
    return [run for run in fitting if paired is None or run.about in paired]


def with_two_encoders(runs: Sequence[Provenance]) -> list[Provenance]:
    """Views made of words have no encoder's features, and so do not count."""
    encoded = [about for about in runs if about.architecture and about.features]
    encoders: dict[tuple[Data, str], set[str]] = defaultdict(set)
    for about in encoded:
        encoders[about.data, about.architecture].add(about.encoder)
    return [about for about in encoded if len(encoders[about.data, about.architecture]) > 1]


def _columns(
    layout: Layout, runs: list[Run], metric: str, cluster: str, slicing: Slicing | None
) -> Iterator[Column]:
    """Measures one agent's runs on one split: as a whole, or else in each slice."""
    about = runs[0].about
    metric = runs[0].metrics[0] if metric == SUCCESS else metric
    scores = {}
    for row in (Condition(), *layout.rows):
        if seeds := [run for run in runs if run.about.condition == row]:
            scores[row] = EpisodeScores.of_runs(seeds, layout.is_numeric)
    first = scores[about.condition]
    labels = clusters_of(first, cluster)
    parts: Sequence[Slice | None] = [None]
    if slicing:
        # The whole split decides the ranges, so that a table of numeric settings has the same as the others.
        parts = slicing.slices(max((run.rows() for run in runs), key=len))
    for part in parts:
        members = part.members(first.facts) if part else np.ones(len(labels), bool)
        if members.any():
            cells = _cells(layout, scores, metric, members, Clusters(labels[members]))
            yield Column(about.agent, about.data, metric, int(members.sum()), part, cells)


def _cells(
    layout: Layout, scores: Mapping[Condition, EpisodeScores], metric: str, members: Mask, clusters: Clusters
) -> dict[Condition, Cell]:
    means = {row: it.means(metric)[members] for row, it in scores.items()}
    vanilla = means.get(Condition())
    cells = {}
    for row, own in means.items():
        cell = Cell(scores[row].runs, clusters.mean(own), _tallies(scores[row], members, clusters))
        cells[row] = cell
        if row not in layout.rows:
            continue
        if vanilla is not None:
            cell.change = clusters.ratio(own - vanilla, vanilla)
        if (rival := layout.rival(row)) and rival in means:
            cell.rival = rival
            cell.gap = clusters.paired(own, means[rival])
            if vanilla is not None:
                cell.share = clusters.ratio(own - means[rival], own - vanilla)
    return cells


def _tallies(scores: EpisodeScores, members: Mask, clusters: Clusters) -> dict[str, Tallied]:
    found = {}
    for name in scores.runs[0].tallies:
        column = TALLY + name
        seeds = [rows[column].to_numpy()[members] for rows in scores.seeds if column in rows.column_names]
        counts = np.nan_to_num(seeds).mean(axis=0)
        out_of = (~np.isnan(seeds)).mean(axis=0)
        found[name] = Tallied(clusters.ratio(counts, out_of), counts.sum(), out_of.sum())
    return found
