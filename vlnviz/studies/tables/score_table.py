"""A result file's mean scores as a table, or on skill tests the score of each skill."""

from dataclasses import replace

from vlnviz.metrics.names import estimate_names, is_rate, metric_label
from vlnviz.metrics.statistics import Interval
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
    rows, counts = [], scored.counts()
    records: list[Record] = []
    for metric, score in scored.means().items():
        rows.append([metric_label(metric), *score_text(score, metric), f"{counts[metric]:,}"])
        mean, low, high = score
        records.append(
            {"metric": metric, "score": mean, "score_low": low, "score_high": high, "n": counts[metric]}
        )
    for metric, estimate in scored.estimates().items():
        ends = {name: scored.mean(name, is_rate(metric)) for name in estimate_names(metric)}
        lower, upper = ends.values()
        _, span = score_text(Interval(lower.value, lower.low, upper.high), metric)
        rows.append([f"{metric_label(metric)} (estimate)", estimate.text(metric), span, f"{count:,}"])
        records += [
            {"metric": name, "score": mean, "score_low": low, "score_high": high, "n": count}
            for name, (mean, low, high) in ends.items()
        ]
    header = ["Metric", "Mean", "95% interval", "Episodes"]
    if set(counts.values()) == {count}:  # the title says so
        header, rows = header[:-1], [row[:-1] for row in rows]
    return ResultTable(
        name="scores",
        title=title,
        header=header,
        rows=rows,
        notes=["The 95% intervals are clustered by path.", *scored.notes],
        records=records,
        episode_records=scored.records,
    )
