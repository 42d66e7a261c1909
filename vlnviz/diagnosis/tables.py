"""A diagnosis in the table type that every result ends in."""

from collections.abc import Iterator, Sequence
from typing import Self

from vlnviz.diagnosis.measure import Measure, written, written_gap
from vlnviz.diagnosis.result import Diagnosis, Section
from vlnviz.diagnosis.wording import stake_text, title_of
from vlnviz.metrics.statistics import SIGNIFICANT
from vlnviz.studies.tables.formatting import number, starred
from vlnviz.studies.tables.table import Record, ResultTable


class _Upright(ResultTable):
    """Its rows have long labels, which would not do as headings."""

    def tall(self) -> Self:
        return self


def table_name(part: str) -> str:
    """What `vlnviz export` calls the findings or a section."""
    return f"diagnosis-{part.replace('_', '-')}"


def findings_table(diagnosis: Diagnosis) -> ResultTable:
    """A row for each finding. Its whole sentence is in the notes, which a page's width allows."""
    findings = diagnosis.findings
    header = ["Finding", diagnosis.agent, *([diagnosis.against, "Difference"] if diagnosis.against else [])]
    rows, sentences = [], []
    for rank, finding in enumerate(findings, start=1):
        versus = _versus_cells(finding.measure) if diagnosis.against else ()
        rows.append(
            [
                f"{rank}. {title_of(finding)}",
                starred(finding.measure.text, finding.measure.is_significant),
                *versus,
                stake_text(finding),
            ]
        )
        sentences.append(f"({rank}) {finding.text}")
    records = [
        {name: value for name, value in finding.record().items() if name != "example"} for finding in findings
    ]
    return _Upright(
        name=table_name("findings"),
        title=f"What is wrong with {diagnosis.agent} on {diagnosis.data.label}",
        header=[*header, "Success at stake"],
        rows=rows or [["No finding", *[""] * len(header)]],
        notes=[*(sentences or [diagnosis.no_finding]), *_star_note(diagnosis, rows)],
        records=_with_same_fields(records) or [{"topic": None, "text": diagnosis.no_finding}],
        caveats=diagnosis.caveats,
    )


def _with_same_fields(records: Sequence[Record]) -> list[Record]:
    """A number that could not be measured for the other agent has empty cells there."""
    fields = dict.fromkeys(name for record in records for name in record)
    return [fields | record for record in records]


def star_note(diagnosis: Diagnosis) -> str:
    but = f", except in the column of {diagnosis.against}" if diagnosis.against else ""
    return f"A star marks what differs from 0 (p < {SIGNIFICANT}, Holm-corrected){but}."


def _star_note(diagnosis: Diagnosis, rows: Sequence[Sequence[str]]) -> list[str]:
    is_starred = any(cell.endswith("*") for row in rows for cell in row[1:])
    return [star_note(diagnosis)] if is_starred else []


def section_table(diagnosis: Diagnosis, section: Section) -> ResultTable:
    """A row for each of the section's measures, in their order."""
    measures = section.measures
    header = ["", diagnosis.agent]
    cells = [[it.label for it in measures], [starred(it.text, it.is_significant) for it in measures]]
    if any(it.versus for it in measures):
        header += [diagnosis.against, "Difference"]
        cells += map(list, zip(*map(_versus_cells, measures), strict=True))
    header.append("Episodes")
    cells.append([f"{it.n:,}" for it in measures])
    if any(it.details for it in measures):
        header.append("Beside it")
        cells.append([", ".join(f"{k} {number(v, '.0%')}" for k, v in it.details.items()) for it in measures])
    rows = [list(row) for row in zip(*cells, strict=True)]
    return _Upright(
        name=table_name(section.key),
        title=f"{section.title}: {diagnosis.agent} on {diagnosis.data.label}",
        header=header,
        rows=rows,
        notes=[*section.notes, *_star_note(diagnosis, rows)],
        records=_with_same_fields([it.record() | dict(it.details) for it in measures]),
        episode_records=lambda: _episode_records(section),
        caveats=diagnosis.caveats,
    )


def _versus_cells(measure: Measure) -> tuple[str, str]:
    if not measure.versus:
        return "", ""
    other, difference = measure.versus
    gap = written_gap(difference, measure.unit)
    return written(other, measure.unit), starred(gap, difference.is_significant)


def _episode_records(section: Section) -> Iterator[dict[str, object]]:
    for measure in section.measures:
        for episode, value in zip(measure.observed.episodes, measure.observed.values.tolist(), strict=True):
            yield {"episode": episode, "key": measure.key, "value": value}
