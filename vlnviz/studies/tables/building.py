"""Measures a study's effects from its stored runs: scores, changes and tests, each with its interval.

An episode's score under a random setting is its mean over the seeds. Every comparison is paired by episode.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.names import METRICS, is_rate
from vlnviz.metrics.statistics import Clusters, Difference, Interval, tested_together
from vlnviz.storage.errors import unknown_name
from vlnviz.studies.estimates import Estimate
from vlnviz.studies.provenance import Condition, Data, Provenance
from vlnviz.studies.rows import TALLY
from vlnviz.studies.run import Run
from vlnviz.studies.runs.versions import by_agent
from vlnviz.studies.tables.layouts import CUSTOM, Layout
from vlnviz.studies.tables.reach import Edited, effect_on_edited, why_doubted, why_unreached
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.studies.tables.slices import Slice, Slicing

SUCCESS = "success"
"""Stands for each world's own measure: SR indoors, TC on the street."""
CLUSTERS = {"path": "path_id", "house": "house"}

_UNKNOWN = Interval(math.nan)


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
    edited: Edited | None = None  # none for vanilla, and where it is not known
    estimates: dict[str, Estimate] = field(default_factory=dict)  # where positions leave success open
    doubt: str = ""  # why the edit may not have reached the agent. The cell then has its score alone.


@dataclass
class Column:
    agent: str
    data: Data
    metric: str
    episodes: int
    part: Slice | None
    cells: dict[Condition, Cell]
    unreached: dict[Condition, str]  # the rows with no cell, as their edit never reached the agent, and why
    unscored: int = 0  # further episodes, in which a run lacks the metric

    @property
    def title(self) -> str:
        return self.part.label if self.part else self.agent

    @property
    def is_retrained(self) -> bool:
        """Whether a setting that draws nothing has several seeds, which must then be training's."""
        return any(len(cell.runs) > 1 and not row.is_random for row, cell in self.cells.items())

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
    def minority_rows(self) -> list[Condition]:
        """Those that edit fewer than half of some column's episodes, and so dilute their effect."""
        return [
            row
            for row in self.rows
            if any(cell.edited and cell.edited.is_minority for cell in self.cells_of(row))
        ]

    def cells_of(self, row: Condition) -> list[Cell]:
        return [column.cells[row] for column in self.columns if row in column.cells]

    @property
    def rivals(self) -> dict[Condition, Condition]:
        """What each row is tested against, for the rows that some column tests."""
        return {row: cell.rival for row in self.rows for cell in self.cells_of(row) if cell.rival}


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
    if layout.name in CUSTOM:  # a setting whose control nobody has run is tested against vanilla
        stored = {run.about.condition for group in groups for run in group}
        layout = replace(layout, rows=tuple(row for row in layout.rows if row in stored))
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
    runs = [run for run in runs if metric in run.metrics]
    is_retrained = sum(run.about.condition == Condition() for run in runs) > 1
    scores = {}
    for row in (Condition(), *layout.rows):
        if seeds := [run for run in runs if run.about.condition == row]:
            scores[row] = EpisodeScores.of_runs(seeds, layout.is_numeric, is_retrained)
    first = scores[about.condition]
    unreached = {row: why for row, it in scores.items() if (why := why_unreached(it))}
    scores = {row: it for row, it in scores.items() if row not in unreached}
    labels = clusters_of(first, cluster)
    is_scored = np.all([it.has(metric) for it in scores.values()], axis=0)
    parts: Sequence[Slice | None] = [None]
    if slicing:
        # The whole split decides the ranges, so that a table of numeric settings has the same as the others.
        parts = slicing.slices(max((run.rows() for run in runs), key=len))
    for part in parts:
        in_part = part.members(first.facts) if part else np.ones(len(labels), bool)
        if scores and (members := in_part & is_scored).any():
            cells, count = _cells(layout, scores, metric, members, labels), int(members.sum())
            yield Column(
                about.agent, about.data, metric, count, part, cells, unreached, int(in_part.sum()) - count
            )


def _cells(
    layout: Layout,
    scores: Mapping[Condition, EpisodeScores],
    metric: str,
    members: Mask,
    labels: NDArray[np.intp],
) -> dict[Condition, Cell]:
    clusters = Clusters(labels[members])
    means = {row: it.means(metric)[members] for row, it in scores.items()}
    vanilla = means.get(Condition())
    cells = {}
    for row, own in means.items():
        score = clusters.mean(own, is_rate(metric))
        cell = cells[row] = Cell(scores[row].runs, score, _tallies(scores[row], members, clusters))
        cell.estimates = scores[row].estimates(members)
        if row not in layout.rows:
            continue
        cell.doubt = why_doubted(scores[row], scores.get(Condition()))
        baseline = None if cell.doubt else scores.get(Condition())
        cell.edited = effect_on_edited(scores[row], baseline, metric, members, labels)
        if cell.doubt:
            continue
        if vanilla is not None:
            cell.change = clusters.change(own, vanilla, is_rate(metric))
        if (rival := layout.rival(row)) and rival in means:
            cell.rival = rival
            cell.gap = scores[row].minus(scores[rival], metric, members, clusters)
            if vanilla is not None and layout.splits_by_style:
                cell.share = clusters.ratio(own - means[rival], own - vanilla)
    return cells


def _tallies(scores: EpisodeScores, members: Mask, clusters: Clusters) -> dict[str, Tallied]:
    found = {}
    for name in scores.runs[0].tallies:
        column = TALLY + name
        seeds = [rows[column].to_numpy()[members] for rows in scores.seeds if column in rows.column_names]
        counts = np.nan_to_num(seeds).mean(axis=0)
        out_of = (~np.isnan(seeds)).mean(axis=0)
        found[name] = Tallied(clusters.rate(counts, out_of), counts.sum(), out_of.sum())
    return found
