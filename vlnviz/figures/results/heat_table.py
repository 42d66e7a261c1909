"""A study's table in the paper's layout, shaded by each change, and the list of episodes behind a cell."""

import math
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.svg import element
from vlnviz.metrics.names import DISTANCES, metric_label
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.building import Column, Table
from vlnviz.studies.tables.sheets import (
    Sheet,
    cell_text,
    p_text,
    points,
    published_for,
    published_text,
    share_text,
)
from vlnviz.studies.tables.slices import Flip

Place = tuple[int, Condition]
"""A cell: its column's position, and its row."""

_DARKEST_CHANGE = 0.6
_STYLE = """
table { border-collapse: separate; border-spacing: 2px; line-height: 1.15; }
th, td { padding: .2rem .5rem; text-align: center; white-space: nowrap; border-radius: 3px; }
thead th { padding: .2rem; font-weight: 600; vertical-align: bottom; }
tbody th { text-align: left; font-weight: 400; padding-left: 0; }
tbody td { width: 6.4rem; }
small { display: block; font-size: .74rem; font-weight: 400; opacity: .75; }
tbody td.paper { width: auto; }
.paper { font-style: italic; font-size: .87rem; font-weight: 400; opacity: .7;
  padding: .2rem .7rem .2rem .2rem; }
.swatch { display: inline-block; width: .3rem; height: .9rem; margin-right: .4rem; vertical-align: -.1rem; }
td[data-click]:hover { box-shadow: inset 0 0 0 1px currentColor; }
td.chosen, td.chosen:hover { box-shadow: inset 0 0 0 2px currentColor; }
.plain th, .plain td { padding: .4rem .9rem; text-align: right; border-bottom: 1px solid #8884; }
.plain th:first-child { text-align: left; padding-left: 0; }
.plain { border-spacing: 0; }
.flip { display: flex; gap: .6rem; padding: .15rem .3rem; font-size: .87rem; white-space: nowrap; }
.flip:nth-child(even) { background: #8881; }
.flip[data-click]:hover { background: #8884; }
.flip b { flex: 0 0 3.2rem; font-weight: 600; }
.flip span { flex: 0 0 5.6rem; font-variant-numeric: tabular-nums; }
.flip i { overflow: hidden; text-overflow: ellipsis; font-style: normal; opacity: .8; }
"""


def cell_click(table: Table, column: int, row: Condition) -> str:
    return f"{column}:{table.rows.index(row)}" if row != Condition() else ""


def setting_colour(row: Condition) -> str:
    """A word class's own colour, grey for a control, and the ablated run's for the rest."""
    own = colours.WORD_CLASS[row.kind.word_class] if row.kind.word_class else colours.ABLATED
    return colours.NEUTRAL if row.kind.is_control else own


def cell_tip(column: Column, row: Condition) -> str:
    cell, seeds = column.cells[row], len(column.cells[row].runs)
    score = " ".join(points(cell.score, column.metric))
    tip = f"{column.title}, {row.label}: {metric_label(column.metric)} {score}"
    tip += f" over {column.episodes:,} episodes" + (f" and {seeds} seeds." if seeds > 1 else ".")
    if cell.rival:
        gap = " ".join(points(cell.gap, column.metric, "+"))
        tip += f" Against {cell.rival.label}: {gap}, {p_text(cell.p_holm) or 'not tested'}."
    return tip


def _styled(*children: Element) -> Element:
    return element("div", element("style", text=_STYLE), *children)


def _shade(column: Column, row: Condition) -> str:
    change = column.cells[row].change.value
    if math.isnan(change):
        return "background:#8882"
    is_worse = (change > 0) == (column.metric in DISTANCES)
    strength = round(170 * min(abs(change) / _DARKEST_CHANGE, 1))
    return f"background:{colours.ABLATED if is_worse else colours.ORIGINAL}{strength:02x}"


def _cell(table: Table, place: Place, chosen: Place | None) -> Element:
    column, row = table.columns[place[0]], place[1]
    if row not in column.cells:
        return element("td", text="–", tip="Not run.")
    value, interval = cell_text(column, row)
    return element(
        "td",
        element("b", text=value.rstrip("*")),  # the plot shows the tests
        element("small", text=interval),
        style=_shade(column, row),
        class_="chosen" if place == chosen else "",
        tip=cell_tip(column, row),
        click=cell_click(table, *place),
    )


def _row_heading(row: Condition, metric: str) -> Element:
    if row == Condition():
        return element("th", text=f"vanilla {metric_label(metric)}")
    swatch = element("span", class_="swatch", style=f"background:{setting_colour(row)}")
    return element("th", swatch, element("span", text=row.label), tip=f"With {row.kind.meaning}.")


def draw_heat_table(table: Table, with_published: bool = True, chosen: Place | None = None) -> Element:
    """For the columns of one split. A cell's click is "<column>:<row>", by their positions."""
    heads = [element("th")]
    lines = [[_row_heading(row, table.columns[0].metric)] for row in table.rows]
    for at, column in enumerate(table.columns):
        size = [element("small", text=f"{column.episodes:,} episodes")] if column.part else []
        long_house = "font-size:.74rem;padding:0" if column.part and column.part.column == "house" else ""
        heads.append(element("th", *size, text=column.title, style=long_house))
        for line, row in zip(lines, table.rows, strict=True):
            line.append(_cell(table, (at, row), chosen))
        if with_published and (published := published_for(table, column)):
            tip = f"Published for the full-size {published.title} on {published.features} features."
            heads.append(element("th", text="paper", class_="paper", tip=tip))
            for line, row in zip(lines, table.rows, strict=True):
                line.append(element("td", text=published_text(published, row), class_="paper", tip=tip))
    if table.layout.splits_by_style:
        lines += [_share_line(table, row) for row in table.layout.rivals if row in table.rows]
    body = element("tbody", *(element("tr", *line) for line in lines))
    return _styled(element("table", element("thead", element("tr", *heads)), body))


def _share_line(table: Table, row: Condition) -> list[Element]:
    line = [element("th", element("small", text=f"of the drop under {row.label}"), text="the style's share")]
    for column in table.columns:
        value, _, interval = (share_text(column.cells[row]) if row in column.cells else "–").partition(" ")
        line.append(element("td", element("small", text=interval), text=value))
    return line


def draw_sheet(sheet: Sheet) -> Element:
    head = element("thead", element("tr", *(element("th", text=name) for name in sheet.header)))
    rows = (
        element("tr", element("th", text=name), *(element("td", text=text) for text in texts))
        for name, *texts in sheet.rows
    )
    return _styled(element("table", head, element("tbody", *rows), class_="plain"))


def draw_flips(flips: Sequence[Flip], unit: str, instructions: Mapping[str, str], clickable: bool) -> Element:
    """A row's click is its episode's id."""
    form = ".1f" if unit == "m" else ".0f"
    rows = (
        element(
            "div",
            element("b", text=flip.episode),
            element("span", text=f"{flip.before:{form}} → {flip.after:{form}} {unit}"),
            element("i", text=instructions.get(flip.episode, "")[:200]),
            class_="flip",
            click=flip.episode if clickable else "",
        )
        for flip in flips
    )
    return _styled(*rows)
