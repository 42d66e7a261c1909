"""Stored studies as files. The Results page and `vlnviz export` share this, so no Streamlit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.evaluation.counts import COUNT_TABLES, list_counts
from vlnviz.evaluation.explorer import found_splits
from vlnviz.evaluation.formats import as_csv, as_latex, as_markdown
from vlnviz.evaluation.layouts import Layout
from vlnviz.evaluation.provenance import describe_data
from vlnviz.evaluation.sheets import (
    Record,
    Sheet,
    counts_records,
    counts_sheet,
    stand_in_notes,
    table_records,
    table_sheet,
)
from vlnviz.evaluation.store import SHIPPED, all_runs, studies_dir
from vlnviz.evaluation.tables import SUCCESS, Table, build_table, runs_for
from vlnviz.figures.effects import draw_effects
from vlnviz.figures.export import SIZES, export_figure
from vlnviz.navigation.selection import parse_link
from vlnviz.storage.errors import InputError, unknown_name

TEXT_FORMATS = ("tex", "csv", "md")


@dataclass(frozen=True)
class Export:
    name: str
    sheet: Sheet
    records: list[Record]
    table: Table | None = None  # where it has a plot

    @classmethod
    def of(cls, table: Table, with_published: bool = True) -> Self:
        plotted = table if draw_effects(table) is not None else None
        return cls(table.layout.name, table_sheet(table, with_published), table_records(table), plotted)

    @classmethod
    def of_counts(cls, layout: Layout, with_published: bool = True) -> Self | None:
        counted = [counts for counts in list_counts([studies_dir(), SHIPPED]) if counts.table == layout.name]
        counted.sort(key=lambda counts: (bool(counts.data.stand_in), counts.data.world, counts.data.label))
        sheet = counts_sheet(layout, counted, with_published)
        return cls(layout.name, sheet, counts_records(counted)) if counted else None

    def file(self, form: str, size: str) -> bytes:
        if form == "csv":
            return as_csv(self.records, self.sheet.notes).encode()
        if form in TEXT_FORMATS:
            return (as_latex if form == "tex" else as_markdown)(self.sheet.tall()).encode()
        if self.table is None:
            raise InputError(f"{self.name} has no plot. Write it as {', '.join(TEXT_FORMATS)}.")
        first = self.table.columns[0]
        agents = "".join(f" --agent {name}" for name in dict.fromkeys(it.agent for it in self.table.columns))
        view = f"--view 'dataset={first.data.dataset}&split={first.data.split}'"
        made_by = f"vlnviz export {self.name} {view} --metric {first.metric}{agents}"
        notes = [f"{first.data.label}.", *stand_in_notes(self.table)]
        return export_figure(partial(draw_effects, self.table), form, SIZES[size], notes, made_by)  # type: ignore[arg-type]


def export_stored_table(
    folder: DataFolder, layout: Layout, link: str, agents: Sequence[str], metric: str, form: str, size: str
) -> bytes:
    """From the stored runs of the link's split. It runs no agent."""
    export = None
    if layout.name in COUNT_TABLES:
        export = Export.of_counts(layout)
    else:
        chosen = parse_link(link)
        dataset = get_dataset(chosen.dataset or next(iter(found_splits(folder)), "r2r"))
        data = describe_data(folder, dataset.episodes(folder, dataset.split_named(folder, chosen.split)))
        runs = [run for run in runs_for(layout, all_runs()) if run.about.data == data]
        if absent := set(agents).difference(known := {run.about.agent for run in runs}):
            raise unknown_name("agent with stored runs", min(absent), sorted(known))
        if runs := [run for run in runs if not agents or run.about.agent in agents]:
            if metric not in (SUCCESS, *runs[0].metrics):
                raise unknown_name("metric", metric, runs[0].metrics)
            export = Export.of(build_table(layout, runs, metric, "path"))
    if export is None:
        raise InputError(
            f"No runs are stored for {layout.name} on this split. Run `vlnviz study {layout.name}`."
        )
    return export.file(form, size)
