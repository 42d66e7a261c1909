"""A whole split's landmark scores under a selection, beside standing still and the published baseline."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from vlnviz.datasets.division import Division
from vlnviz.landmarks.report import (
    COLUMNS,
    PUBLISHED,
    PUBLISHED_SOURCE,
    LandmarkReport,
    figures,
    landmark_report,
)
from vlnviz.metrics.statistics import Interval
from vlnviz.session.explorer import Explorer, original_and_ablated
from vlnviz.session.pairs import Pairs
from vlnviz.storage.memo import kept
from vlnviz.studies.tables.table import Record, ResultTable

_report = kept(8)(landmark_report)


class Row(NamedTuple):
    name: str
    scores: dict[str, Interval]  # empty where they are published
    cells: list[tuple[str, str]]  # each column's figure and interval


@dataclass(frozen=True)
class LandmarkTable:
    view: Explorer
    reports: list[LandmarkReport]  # the original, and any ablated one

    @property
    def _has_published(self) -> bool:
        return (self.view.chosen.dataset, self.view.chosen.split) == ("rxr", "val_unseen")

    @property
    def last_run(self) -> str:
        """The name of the ablated run or, without one, of the original."""
        ablation = self.view.whole_split.chosen.ablation
        agent = self.view.chosen.agent
        return f"{agent} with {ablation.describe()}" if ablation.edits_anything else agent

    @property
    def rows(self) -> list[Row]:
        names = (self.view.chosen.agent, f"with {self.view.whole_split.chosen.ablation.describe()}")
        measured = [(name, report.scores) for name, report in zip(names, self.reports, strict=False)]
        measured.append(("Standing still", self.reports[0].standing_still))
        rows = [Row(name, scores, figures(scores)) for name, scores in measured]
        if self._has_published:
            rows.append(Row("Published baseline", {}, [(text, "") for text in PUBLISHED["Landmark-RxR"]]))
        return rows

    @property
    def notes(self) -> list[str]:
        notes = [
            "Rates in percent, with 95% intervals over paths.",
            "Landmark-RxR's supplement does not define SA, SSA and LN, so the definitions are vlnviz's.",
        ]
        if self._has_published:
            notes.append(f"Published: {PUBLISHED_SOURCE}.")
        return [*notes, *self.reports[-1].notes]

    def table(self, name: str) -> ResultTable:
        title = f"Sub-instructions of {self.view.data.label}"
        rows = [[row.name, *(" ".join(cell).strip() for cell in row.cells)] for row in self.rows]
        return ResultTable(name, title, ["Run", *COLUMNS], rows, self.notes, self.records())

    def records(self) -> list[Record]:
        """Unrounded, with rates from 0 to 1."""
        return [
            {"run": row.name, "metric": metric}
            | {name: None if math.isnan(value) else value for name, value in interval._asdict().items()}
            for row in self.rows
            for metric, interval in row.scores.items()
        ]


def covered_divisions(pairs: Pairs) -> tuple[Division, ...]:
    return tuple(it for it in pairs.everything.values() if pairs.view.chosen.ablation.covers(it.episode))


def landmark_table(pairs: Pairs) -> LandmarkTable:
    view = pairs.view
    report = partial(_report, view.runner, view.agent, covered_divisions(pairs))
    return LandmarkTable(view, original_and_ablated(report, view.whole_split.chosen.ablation))
