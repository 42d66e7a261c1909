"""Scores as they are: a result file's means, and every episode behind a table."""

import math
from collections.abc import Iterator

from vlnviz.metrics.names import metric_label
from vlnviz.studies.scoring import Scored
from vlnviz.studies.store import FACTS
from vlnviz.studies.tables.building import Table
from vlnviz.studies.tables.sheets import Record, Sheet


def scores_sheet(scored: Scored) -> Sheet:
    rows = [
        [metric_label(name), f"{it.value:.3f}", f"{it.low:.3f} to {it.high:.3f}" * (not math.isnan(it.low))]
        for name, it in scored.means().items()
    ]
    title = f"{scored.file.name}: {len(scored.episodes):,} episodes of {scored.about.data.label}"
    notes = ["Intervals are 95% bootstrap intervals, clustered by path.", *scored.notes]
    return Sheet(title, ["Metric", "Mean", "95% interval"], rows, notes)


def scores_records(scored: Scored) -> list[Record]:
    return [
        {
            "metric": name,
            "score": it.value,
            "score_low": it.low,
            "score_high": it.high,
            "n": len(scored.episodes),
        }
        for name, it in scored.means().items()
    ]


def episode_records(table: Table) -> Iterator[Record]:
    for run in dict.fromkeys(run for column in table.columns for run in column.runs):
        about, row = run.about, run.about.condition
        named: Record = {"agent": about.agent, "dataset": about.data.dataset, "split": about.data.split}
        named |= {
            "setting": row.kind.label,
            "rate": row.rate,
            "mask_style": row.mask_style,
            "seed": about.seed,
        }
        yield from (named | scores for scores in run.rows().select([*FACTS, *run.metrics]).to_pylist())
