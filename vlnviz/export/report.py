"""A finished study's tables."""

from vlnviz.export.tables import export_effects
from vlnviz.studies.running import Study
from vlnviz.studies.tables.building import SUCCESS, measure_effects
from vlnviz.studies.tables.count_table import count_table
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.table import ResultTable


def report_study(study: Study, metric: str, cluster: str) -> list[ResultTable]:
    """Makes the tables that have something in them. The plan is told of columns that lack the metric."""
    plan, tables = study.plan, []
    for layout in plan.layouts:
        if layout.name in COUNT_TABLES:
            if counted := [counts for counts in study.counts if counts.table == layout.name]:
                tables.append(count_table(layout, counted))
            continue
        runs = study.runs_of(layout)
        for run in runs:
            if metric not in (SUCCESS, *run.metrics):
                plan.skip(run.about.data.label, f"Its metrics are {', '.join(run.metrics)}, not {metric}.")
        effects = measure_effects(layout, runs, metric, cluster)
        if effects.columns:
            tables.append(export_effects(effects))
    return tables
