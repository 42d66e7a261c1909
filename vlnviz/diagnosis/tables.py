"""A diagnosis in the table type that every result ends in."""

from collections.abc import Iterator

from vlnviz.diagnosis.measure import Measure, difference_unit, written
from vlnviz.diagnosis.result import Diagnosis, Section
from vlnviz.metrics.statistics import SIGNIFICANT
from vlnviz.studies.tables.formatting import number, starred
from vlnviz.studies.tables.table import ResultTable


def findings_table(diagnosis: Diagnosis) -> ResultTable:
    header = ["", "Finding", "Points at stake"]
    rows = [
        [str(rank), f"{it.text} {it.versus}".strip(), number(100 * it.stake, ".0f")]
        for rank, it in enumerate(diagnosis.findings, start=1)
    ]
    return ResultTable(
        name="diagnosis-findings",
        title=f"What is wrong with {diagnosis.agent} on {diagnosis.data.label}",
        header=header,
        rows=rows,
        notes=[*filter(None, [diagnosis.no_finding]), *diagnosis.caveats],
        records=[{k: v for k, v in it.record().items() if k != "example"} for it in diagnosis.findings],
        caveats=diagnosis.caveats,
    )


def section_table(diagnosis: Diagnosis, section: Section) -> ResultTable:
    """A row for each of the section's measures, in their order."""
    measures = section.measures
    columns = {"": [it.label for it in measures]}
    columns[diagnosis.agent] = [starred(it.text, it.is_significant) for it in measures]
    if any(it.versus for it in measures):
        others, differences = zip(*map(_versus_cells, measures), strict=True)
        columns |= {diagnosis.against: list(others), "Difference": list(differences)}
    header = [*columns, "Episodes"]
    cells = [*columns.values(), [f"{it.n:,}" for it in measures]]
    if any(it.details for it in measures):
        header.append("Beside it")
        cells.append([", ".join(f"{k} {number(v, '.0%')}" for k, v in it.details.items()) for it in measures])
    rows = [list(row) for row in zip(*cells, strict=True)]
    notes = list(section.notes)
    if any(cell.endswith("*") for row in rows for cell in row[1:]):
        notes.append(f"*: differs from 0 (p < {SIGNIFICANT}, Holm-corrected).")
    return ResultTable(
        name=f"diagnosis-{section.key.replace('_', '-')}",
        title=f"{section.title}: {diagnosis.agent} on {diagnosis.data.label}",
        header=header,
        rows=rows,
        notes=notes,
        records=[it.record() for it in measures],
        episode_records=lambda: _episode_records(section),
        caveats=diagnosis.caveats,
    )


def _versus_cells(measure: Measure) -> tuple[str, str]:
    if not measure.versus:
        return "", ""
    other, difference = measure.versus
    gap = written(difference.interval, difference_unit(measure.unit))
    return written(other, measure.unit), starred(gap, difference.is_significant)


def _episode_records(section: Section) -> Iterator[dict[str, object]]:
    for measure in section.measures:
        for episode, value in zip(measure.observed.episodes, measure.observed.values.tolist(), strict=True):
            yield {"episode": episode, "key": measure.key, "value": value}
