"""A finished study's tables."""

from typing import NamedTuple

from vlnviz.studies.planning import Plan
from vlnviz.studies.running import Findings
from vlnviz.studies.tables.building import SUCCESS, Table, build_table
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.sheets import (
    Record,
    Sheet,
    counts_records,
    counts_sheet,
    table_records,
    table_sheet,
)


class Report(NamedTuple):
    name: str
    sheet: Sheet
    records: list[Record]
    table: Table | None = None  # unless it only counts


def report_study(plan: Plan, findings: Findings, metric: str, cluster: str) -> list[Report]:
    """The tables that have something in them. The plan is told of columns that lack the metric."""
    reports = []
    for layout in plan.layouts:
        if layout.name in COUNT_TABLES:
            if counted := [counts for counts in findings.counts if counts.table == layout.name]:
                reports.append(Report(layout.name, counts_sheet(layout, counted), counts_records(counted)))
            continue
        runs = [run for key, run in findings.runs.items() if key in plan.keys[layout.name]]
        for run in runs:
            if metric not in (SUCCESS, *run.metrics):
                plan.skip(run.about.data.label, f"Its metrics are {', '.join(run.metrics)}, not {metric}.")
        table = build_table(layout, runs, metric, cluster)
        if table.columns:
            reports.append(Report(layout.name, table_sheet(table), table_records(table), table))
    return reports
