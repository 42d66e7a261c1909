"""Tables as files."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self
from xml.etree.ElementTree import Element

from vlnviz.export.files import SIZES, STILL_FORMATS, Drawing, export_figure
from vlnviz.export.text_tables import as_csv, as_latex, as_markdown
from vlnviz.figures.layout import fitted, size_of, stacked
from vlnviz.figures.results.effects import draw_effects, has_plot
from vlnviz.figures.results.grid import Grid, draw_grid, sheet_grid
from vlnviz.figures.results.heat_table import heat_grid, heat_key
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.studies.scoring import Scored
from vlnviz.studies.store import SHIPPED, studies_dir
from vlnviz.studies.tables.building import Table
from vlnviz.studies.tables.counts import list_counts
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.scores import episode_records, scores_records, scores_sheet
from vlnviz.studies.tables.sheets import (
    Record,
    Sheet,
    counts_records,
    counts_sheet,
    stand_in_notes,
    table_records,
    table_sheet,
)

if TYPE_CHECKING:  # it needs torch, and the other tables do not
    from vlnviz.session.landmark_table import LandmarkTable
    from vlnviz.studies.tables.report import Report

LANDMARK_SCORES = "landmark-scores"
TEXT_FORMATS = ("tex", "csv", "md")
_LEAST_SCALE = 0.85  # of a slide that holds both a table and its plot


@dataclass(frozen=True)
class Export:
    name: str
    sheet: Sheet
    records: list[Record]
    command: Sequence[str]  # what makes it again, after `vlnviz`; none if a program made it
    plot: Drawing | None = None
    plot_notes: Sequence[str] = ()  # what must show with the numbers, wherever the sheet's notes do not
    grid: Grid | None = None  # the sheet as its page shows it
    grid_key: str = ""
    episodes: Callable[[], Iterable[Record]] | None = None  # a record for each episode of each run

    @classmethod
    def of(cls, table: Table, view: Selection) -> Self:
        agents = dict.fromkeys(f"--agent={column.agent}" for column in table.columns)
        return cls(
            table.layout.name,
            table_sheet(table, view.published),
            table_records(table),
            ["export", table.layout.name, "--view", view.query, *agents],
            partial(draw_effects, table) if has_plot(table) else None,
            [f"{table.columns[0].data.label}.", *stand_in_notes(table)],
            heat_grid(table, view.published),
            heat_key(table, view.published),
            partial(episode_records, table),
        )

    @classmethod
    def of_report(cls, report: "Report") -> Self:
        if report.table:
            return replace(cls.of(report.table, Selection()), command=())
        return cls(report.name, report.sheet, report.records, ())

    @classmethod
    def of_scores(cls, scored: Scored) -> Self:
        return cls("scores", scores_sheet(scored), scores_records(scored), (), episodes=scored.records)

    @classmethod
    def of_counts(cls, layout: Layout, with_published: bool = True) -> Self | None:
        counted = [counts for counts in list_counts([studies_dir(), SHIPPED]) if counts.table == layout.name]
        counted.sort(key=lambda counts: (bool(counts.data.stand_in), counts.data.world, counts.data.label))
        sheet = counts_sheet(layout, counted, with_published)
        command = ["export", layout.name, *([] if with_published else ["--view", "published=0"])]
        return (
            cls(layout.name, sheet, counts_records(counted), command, None, sheet.notes) if counted else None
        )

    @classmethod
    def of_landmarks(cls, table: "LandmarkTable") -> Self:
        command = ["export", LANDMARK_SCORES, "--view", table.view.chosen.query]
        return cls(LANDMARK_SCORES, table.sheet(), table.records(), command)

    def slide(self, width: float = 924, height: float = 440) -> Element:
        """The table over its plot, or whichever alone fits better. Show `plot_notes` with it."""
        grid = self.grid or sheet_grid(self.sheet.tall())
        key = draw_paragraph(self.grid_key, width, 11, opacity=0.8)
        alone = [stacked([draw_grid(grid, 18), key]), *([self.plot(width)] if self.plot else [])]
        both = stacked([draw_grid(grid, 13, width), key, *alone[1:]], 8)

        def scale(figure: Element) -> float:
            return min(width / size_of(figure)[0], height / size_of(figure)[1])

        if self.plot and scale(both) >= _LEAST_SCALE:
            return fitted(both, width, height)
        is_legible = scale(alone[0]) * 18 >= 13 * _LEAST_SCALE
        return fitted(alone[0] if is_legible else alone[-1], width, height)

    def file(self, form: str, size: str) -> bytes:
        sized = ["--size", size] if form in STILL_FORMATS else []
        made_by = shlex.join(["vlnviz", *self.command, *sized]) if self.command else "vlnviz, from Python"
        signed = [*self.sheet.notes, f"Made by: {made_by}"]
        if form == "csv":
            return as_csv(self.records, signed).encode()
        if form == "md":
            return as_markdown(self.sheet.tall()._replace(notes=signed)).encode()
        if form == "tex":
            return f"% {' '.join(made_by.splitlines())}\n{as_latex(self.sheet.tall())}".encode()
        if self.plot is None:
            raise InputError(f"{self.name} has no plot. Write it as {', '.join(TEXT_FORMATS)}.")
        return export_figure(self.plot, form, SIZES[size], self.plot_notes, made_by)
