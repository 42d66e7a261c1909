"""A comparison as files."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from vlnviz.export.tables import Export
from vlnviz.figures.layout import column_width, in_columns, stacked
from vlnviz.figures.results.differences import KEY, draw_moves, draw_section
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.storage.errors import InputError
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.compare.slicing import SLICINGS

if TYPE_CHECKING:  # it needs torch, and `vlnviz compare` does not
    from vlnviz.session.compare_choice import CompareChoice

COMPARISONS = {
    "comparison": ("Everything", ("all", *SLICINGS, "failure")),
    "comparison-metrics": ("Metrics", ("all",)),
    "comparison-slices": ("Slices", tuple(SLICINGS)),
    "comparison-failures": ("Failure classes", ("failure",)),
}
"""Each export's title, and the sections that it holds."""


def _draw(comparison: Comparison, sections: Sequence[str], width: float) -> Element:
    has_moves = "failure" in sections and comparison.moves is not None
    each = column_width(width) if len(sections) + has_moves > 1 else width
    panels = [draw_section(comparison, section, each) for section in sections]
    panels += [draw_moves(comparison, each)] if has_moves else []
    sides = f"A: {comparison.a.name}. B: {comparison.b.name}. On {comparison.measured_on}."
    key = draw_paragraph(KEY, width, 11, opacity=0.8)
    return stacked([draw_paragraph(sides, width, 12), in_columns(panels, width), key], 4)


def export_comparison(comparison: Comparison, name: str, command: Sequence[str]) -> Export:
    """`name` is one of `COMPARISONS`, and `command` makes it again."""
    sections = list(
        dict.fromkeys(it.section for it in comparison.lines if it.section in COMPARISONS[name][1])
    )
    if not sections:
        raise InputError(
            f"{comparison.caveats[-1]} Run them on the Compare page, or with `vlnviz compare --run`."
        )
    sheet = comparison.sheet()
    rows = [row for row, line in zip(sheet.rows, comparison.lines, strict=True) if line.section in sections]
    records = [record for record in comparison.records() if record["by"] in sections]
    plot = partial(_draw, comparison, sections)
    return Export(name, sheet._replace(rows=rows), records, command, plot, comparison.caveats)


def export_choice(choice: "CompareChoice", name: str) -> Export:
    return export_comparison(choice.comparison(), name, ["export", name, "--view", choice.settled().query])
