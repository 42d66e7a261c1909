"""Gives tables their pictures and their commands, and writes them as files and slides."""

import shlex
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from vlnviz.export.files import SIZES, STILL_FORMATS, export_figure
from vlnviz.export.text_tables import as_csv, as_latex, as_markdown
from vlnviz.figures.layout import fitted, size_of, stacked
from vlnviz.figures.results.effects import draw_effects
from vlnviz.figures.results.grid import draw_grid, plain_grid
from vlnviz.figures.results.heat_table import heat_grid, heat_key
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs.files import SHIPPED, studies_dir
from vlnviz.studies.tables.building import Effects
from vlnviz.studies.tables.count_table import count_table
from vlnviz.studies.tables.counts import list_counts
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.study_table import study_table
from vlnviz.studies.tables.table import ResultTable

if TYPE_CHECKING:  # it needs torch, and the other tables do not
    from vlnviz.session.landmark_table import LandmarkTable

LANDMARK_SCORES = "landmark-scores"
TEXT_FORMATS = ("tex", "csv", "md")
_LEAST_SCALE = 0.85  # of a slide that holds both a table and its plot
_LARGE_TYPE = 18  # of a table that has a slide to itself
_SMALL_TYPE = 13


def export_effects(effects: Effects, view: Selection | None = None) -> ResultTable:
    """Makes a study's table with its pictures. Only one that a `view` names has a command."""
    with_published = view.published if view else True
    agents = dict.fromkeys(f"--agent={column.agent}" for column in effects.columns)
    return replace(
        study_table(effects, with_published),
        command=["export", effects.layout.name, "--view", view.query, *agents] if view else (),
        plot=partial(draw_effects, effects) if effects.rivals else None,
        heat_map=partial(draw_grid, heat_grid(effects, with_published)),
        heat_map_key=heat_key(effects, with_published),
    )


def export_counts(layout: Layout, with_published: bool = True) -> ResultTable | None:
    """Makes a table of the stored counts, if there are any."""
    counted = [counts for counts in list_counts([studies_dir(), SHIPPED]) if counts.table == layout.name]
    if not counted:
        return None
    counted.sort(key=lambda counts: (bool(counts.data.stand_in), counts.data.world, counts.data.label))
    flags = [] if with_published else ["--view", "published=0"]
    return replace(count_table(layout, counted, with_published), command=["export", layout.name, *flags])


def export_landmarks(scores: "LandmarkTable") -> ResultTable:
    command = ["export", LANDMARK_SCORES, "--view", scores.view.chosen.query]
    return replace(scores.table(LANDMARK_SCORES), command=command)


def table_slide(table: ResultTable, width: float, height: float) -> Element:
    """Draws the table over its plot, or whichever alone fits better. Show its `caveats` with it."""

    def scale(figure: Element) -> float:
        return min(width / size_of(figure)[0], height / size_of(figure)[1])

    draw_rows = table.heat_map or partial(draw_grid, plain_grid(table.tall()))
    key = draw_paragraph(table.heat_map_key, width, 11, opacity=0.8)
    rows_alone = stacked([draw_rows(_LARGE_TYPE, 0), key])
    if table.plot is None:
        return fitted(rows_alone, width, height)
    plot = table.plot(width)
    both = stacked([draw_rows(_SMALL_TYPE, width), key, plot], 8)
    if scale(both) >= _LEAST_SCALE:
        return fitted(both, width, height)
    is_legible = scale(rows_alone) * _LARGE_TYPE >= _SMALL_TYPE * _LEAST_SCALE
    return fitted(rows_alone if is_legible else plot, width, height)


def table_file(table: ResultTable, form: str, size: str) -> bytes:
    """Writes the table in one of `TEXT_FORMATS`, or its plot in one of `STILL_FORMATS`."""
    sized = ["--size", size] if form in STILL_FORMATS else []
    made_by = shlex.join(["vlnviz", *table.command, *sized]) if table.command else "vlnviz, from Python"
    signed = [*table.notes, f"Made by: {made_by}"]
    if form == "csv":
        return as_csv(table.records, signed).encode()
    if form == "md":
        return as_markdown(replace(table.tall(), notes=signed)).encode()
    if form == "tex":
        return f"% {' '.join(made_by.splitlines())}\n{as_latex(table.tall())}".encode()
    if table.plot is None:
        raise InputError(f"{table.name} has no plot. Write it as {', '.join(TEXT_FORMATS)}.")
    return export_figure(table.plot, form, SIZES[size], table.caveats, made_by)
