"""Tables as files."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.export.files import SIZES, export_figure
from vlnviz.export.text_tables import as_csv, as_latex, as_markdown
from vlnviz.figures.results.effects import draw_effects
from vlnviz.session.landmark_table import LandmarkTable
from vlnviz.session.offers import found_splits
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice, mark, stored_runs
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.provenance import describe_data
from vlnviz.studies.store import SHIPPED, studies_dir
from vlnviz.studies.tables.building import Table
from vlnviz.studies.tables.counts import COUNT_TABLES, list_counts
from vlnviz.studies.tables.layouts import LAYOUTS, Layout
from vlnviz.studies.tables.sheets import (
    Record,
    Sheet,
    counts_records,
    counts_sheet,
    stand_in_notes,
    table_records,
    table_sheet,
)

LANDMARK_SCORES = "landmark-scores"
TEXT_FORMATS = ("tex", "csv", "md")


@dataclass(frozen=True)
class Export:
    name: str
    sheet: Sheet
    records: list[Record]
    arguments: Sequence[str]  # of the `vlnviz export` that makes it again
    table: Table | None = None  # where it has a plot

    @classmethod
    def of(cls, table: Table, view: Selection) -> Self:
        plotted = table if draw_effects(table) is not None else None
        agents = dict.fromkeys(f"--agent={column.agent}" for column in table.columns)
        sheet, arguments = table_sheet(table, view.published), ["--view", view.query, *agents]
        return cls(table.layout.name, sheet, table_records(table), arguments, plotted)

    @classmethod
    def of_counts(cls, layout: Layout, with_published: bool = True) -> Self | None:
        counted = [counts for counts in list_counts([studies_dir(), SHIPPED]) if counts.table == layout.name]
        counted.sort(key=lambda counts: (bool(counts.data.stand_in), counts.data.world, counts.data.label))
        sheet = counts_sheet(layout, counted, with_published)
        arguments = [] if with_published else ["--view", "published=0"]
        return cls(layout.name, sheet, counts_records(counted), arguments) if counted else None

    @classmethod
    def of_landmarks(cls, table: LandmarkTable) -> Self:
        return cls(LANDMARK_SCORES, table.sheet(), table.records(), ["--view", table.view.chosen.query])

    def file(self, form: str, size: str) -> bytes:
        made_by = shlex.join(["vlnviz", "export", self.name, *self.arguments])
        signed = [*self.sheet.notes, f"Made by: {made_by}"]
        if form == "csv":
            return as_csv(self.records, signed).encode()
        if form == "md":
            return as_markdown(self.sheet.tall()._replace(notes=signed)).encode()
        if form == "tex":
            return f"% {' '.join(made_by.splitlines())}\n{as_latex(self.sheet.tall())}".encode()
        if self.table is None:
            raise InputError(f"{self.name} has no plot. Write it as {', '.join(TEXT_FORMATS)}.")
        notes = [f"{self.table.columns[0].data.label}.", *stand_in_notes(self.table)]
        return export_figure(partial(draw_effects, self.table), form, SIZES[size], notes, made_by)  # type: ignore[arg-type]


def stored_table(folder: DataFolder, chosen: Selection, agents: Sequence[str]) -> Export:
    """The selection's table. Unlike the page, this shows nothing in place of what is not stored."""
    nothing = InputError(
        f"No runs are stored for {chosen.table} on this split. Run `vlnviz study {chosen.table}`."
    )
    if chosen.table in COUNT_TABLES:
        if export := Export.of_counts(LAYOUTS[chosen.table], chosen.published):
            return export
        raise nothing
    if not chosen.measured:
        dataset = get_dataset(chosen.dataset or next(iter(found_splits(folder)), "r2r"))
        data = describe_data(folder, dataset.episodes(folder, dataset.split_named(folder, chosen.split)))
        chosen = chosen.changed(measured=mark(data))
    choice = TableChoice(stored_runs(), chosen, None)
    if not choice.splits or {"table", "measured"}.intersection(choice.unmet()):
        raise nothing
    if absent := set(agents).difference(choice.agents):
        raise unknown_name("agent with stored runs", min(absent), sorted(choice.agents))
    choice = TableChoice(
        [run for run in choice.runs if not agents or run.about.agent in agents], chosen, None
    )
    if "metric" in choice.unmet():
        raise unknown_name("metric", chosen.metric, choice.metrics)
    if problems := choice.absent():
        raise InputError(problems[0])
    return Export.of(choice.table(), choice.settled())
