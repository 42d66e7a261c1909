"""A comparison as files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from vlnviz.figures.layout import abreast, column_width, size_of, stacked
from vlnviz.figures.results.differences import KEY, draw_moves, draw_section
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.storage.errors import InputError
from vlnviz.studies.compare.comparison import SECTIONS, Comparison
from vlnviz.studies.tables.slices import SLICINGS
from vlnviz.studies.tables.table import ResultTable, transposed

if TYPE_CHECKING:  # it needs torch, and `vlnviz compare` does not
    from vlnviz.session.compare_choice import CompareChoice

_MOVES = "moves"
COMPARISONS = {
    "comparison": ("Everything", (*SECTIONS, _MOVES)),
    "comparison-metrics": ("Metrics", ("all",)),
    "comparison-slices": ("Slices", tuple(SLICINGS)),
    "comparison-failures": ("First mistakes", ("failure", "wandering")),
    "comparison-moves": ("Moves between outcomes", (_MOVES,)),
}
"""Each export's title, and the sections that it holds."""


def sections_of(comparison: Comparison, name: str) -> list[str]:
    """Those of an export that this comparison has."""
    present = list(dict.fromkeys(line.section for line in comparison.lines))
    if comparison.has_moves:
        present.append(_MOVES)
    return [section for section in present if section in COMPARISONS[name][1]]


def _balanced(panels: Sequence[Element]) -> Element:
    """Two columns of about one height."""
    cuts = ([stacked(panels[:at]), stacked(panels[at:])] for at in range(1, len(panels)))
    return min(map(abreast, cuts), key=lambda figure: size_of(figure)[1])


def _draw(comparison: Comparison, sections: Sequence[str], width: float) -> Element:
    each = column_width(width) if len(sections) > 1 else width
    panels = [
        draw_moves(comparison, each) if it == _MOVES else draw_section(comparison, it, each)
        for it in sections
    ]
    sides = f"A: {comparison.a.name}. B: {comparison.b.name}. On {comparison.measured_on}."
    key = draw_paragraph(KEY if sections != [_MOVES] else "", width, 11, opacity=0.8)
    return stacked(
        [draw_paragraph(sides, width), _balanced(panels) if each < width else stacked(panels), key], 4
    )


def export_comparison(comparison: Comparison, name: str, command: Sequence[str]) -> ResultTable:
    """Makes one of `COMPARISONS` as a table with its plot. `command` makes it again."""
    if not (sections := sections_of(comparison, name)):
        raise InputError(
            f"There is nothing for {name}. Slices need `--by`. First mistakes need paths, which shipped "
            "runs do not keep: run their agents on the Compare page, or with `vlnviz compare --run`."
        )
    if sections == [_MOVES]:
        table = comparison.moves_table()
    else:
        table = _without_empty_columns(comparison.table(sections))
    return replace(table, name=name, command=command, plot=partial(_draw, comparison, sections))


def _without_empty_columns(table: ResultTable) -> ResultTable:
    columns = [column for column in transposed([table.header, *table.rows]) if any(column[1:])]
    header, *rows = transposed(columns)
    return replace(table, header=header, rows=rows)


def export_choice(choice: "CompareChoice", name: str) -> ResultTable:
    return export_comparison(choice.comparison(), name, ["export", name, "--view", choice.settled().query])
