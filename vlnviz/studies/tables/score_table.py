"""A result file's mean scores as a table."""

import math

from vlnviz.metrics.names import metric_label
from vlnviz.studies.scoring import Scored
from vlnviz.studies.tables.table import Record, ResultTable


def score_table(scored: Scored) -> ResultTable:
    count = len(scored.episodes)
    rows = []
    records: list[Record] = []
    for metric, (mean, low, high) in scored.means().items():
        interval = "" if math.isnan(low) else f"{low:.3f} to {high:.3f}"
        rows.append([metric_label(metric), f"{mean:.3f}", interval])
        records.append({"metric": metric, "score": mean, "score_low": low, "score_high": high, "n": count})
    return ResultTable(
        name="scores",
        title=f"{scored.file.name}: {count:,} episodes of {scored.about.data.label}",
        header=["Metric", "Mean", "95% interval"],
        rows=rows,
        notes=["Intervals are 95% bootstrap intervals, clustered by path.", *scored.notes],
        records=records,
        episode_records=scored.records,
    )
