"""A diagnosis as files: its report, and each of its parts as a table with its plot."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from vlnviz.diagnosis.request import Diagnosed
from vlnviz.diagnosis.result import Diagnosis, Section
from vlnviz.diagnosis.tables import findings_table, section_table, table_name
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.tables import TEXT_FORMATS, table_file
from vlnviz.figures.diagnosis.findings import draw_findings
from vlnviz.figures.diagnosis.measures import draw_agent_key, draw_measures
from vlnviz.figures.layout import stacked
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.store import Store
from vlnviz.studies.tables.slices import SLICINGS
from vlnviz.studies.tables.table import ResultTable

if TYPE_CHECKING:  # it needs torch, and a result file's tables do not
    from vlnviz.session.diagnosis_choice import DiagnosisChoice

REPORT_FORMAT, FINDINGS = "html", "findings"
FORMATS = (REPORT_FORMAT, *TEXT_FORMATS, *STILL_FORMATS)
PARTS = (
    FINDINGS,
    "scores",
    *(f"by_{name}" for name in SLICINGS),
    *("mistakes", "habits", "gains", "recovery", "uses", "words", "objects", "skills"),
)
"""The findings, and the key of each section that a diagnosis can have."""
DIAGNOSIS_TABLES = {table_name(part): part for part in PARTS}

_MOST_PLOTTED = 20


def known_part(name: str) -> str:
    if (part := name.lower().replace("-", "_")) not in PARTS:
        raise unknown_name("part", name, PARTS)
    return part


def _draw_section(diagnosis: Diagnosis, section: Section, width: float) -> Element:
    plotted, notes = section.measures[:_MOST_PLOTTED], ["Lines are 95% intervals.", *section.notes]
    if len(plotted) < len(section.measures):
        notes.append(f"These are the first {len(plotted)} of {len(section.measures)}.")
    parts = [
        draw_paragraph(f"{section.title}, on {diagnosis.data.label}", width, bold=True),
        draw_measures(plotted, width),
        draw_agent_key(diagnosis, width),
        draw_paragraph(" ".join(notes), width, 11, opacity=0.8),
    ]
    return stacked(parts, 4)


def export_part(diagnosis: Diagnosis, part: str, command: Sequence[str] = ()) -> ResultTable:
    """Makes one of `PARTS` as a table with its plot. `command` makes it again."""
    sections, part = {section.key: section for section in diagnosis.sections}, known_part(part)
    if part == FINDINGS:
        table, plot = findings_table(diagnosis), partial(draw_findings, diagnosis)
    elif section := sections.get(part):
        table, plot = section_table(diagnosis, section), partial(_draw_section, diagnosis, section)
    else:
        why = next((f" {it.why}" for it in diagnosis.left_out if it.key == part), "")
        raise InputError(
            f"This diagnosis has nothing for {part}.{why} It has: {', '.join([FINDINGS, *sections])}."
        )
    notes = [*table.notes, "Brackets are 95% intervals.", *table.caveats]
    return replace(table, notes=notes, command=command, plot=plot)


def export_choice(choice: "DiagnosisChoice", part: str) -> ResultTable:
    own = [f"--agent={it.source}" for it in choice.agents if it.source in choice.view.own_agents]
    command = ["export", table_name(part), "--view", choice.settled().query, *own]
    return export_part(choice.stored().diagnosis, part, command)


def diagnosis_file(
    store: Store,
    diagnosed: Diagnosed,
    form: str,
    size: str,
    part: str = FINDINGS,
    command: Sequence[str] = (),
    say: Callable[[str], None] = lambda _: None,
) -> bytes:
    """The whole report as html, or one part in any other of `FORMATS`."""
    if form != REPORT_FORMAT:
        return table_file(export_part(diagnosed.diagnosis, part, command), form, size)
    from vlnviz.export.diagnosis_report import diagnosis_report  # it loads torch

    return diagnosis_report(store.runner, diagnosed, say)
