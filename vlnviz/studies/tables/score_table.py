"""A result file's mean scores as a table, or on skill tests the score of each skill."""

from dataclasses import replace

from vlnviz.metrics.names import metric_label
from vlnviz.studies.scoring import Scored
from vlnviz.studies.tables.formatting import score_text
from vlnviz.studies.tables.skill_table import skill_table
from vlnviz.studies.tables.table import Record, ResultTable
from vlnviz.text.wording import plural


def score_table(scored: Scored) -> ResultTable:
    count = len(scored.episodes)
    title = f"{scored.file.name}: {count:,} {plural('episode', count)} of {scored.about.data.label}"
    if scored.skills:
        table = skill_table(scored.skills, title)
        notes = list(dict.fromkeys([*table.notes, *scored.notes]))
        return replace(table, notes=notes, episode_records=scored.records)
    rows = []
    records: list[Record] = []
    for metric, score in scored.means().items():
        rows.append([metric_label(metric), *score_text(score, metric)])
        mean, low, high = score
        records.append({"metric": metric, "score": mean, "score_low": low, "score_high": high, "n": count})
    return ResultTable(
        name="scores",
        title=title,
        header=["Metric", "Mean", "95% interval"],
        rows=rows,
        notes=["The 95% intervals are clustered by path.", *scored.notes],
        records=records,
        episode_records=scored.records,
    )
