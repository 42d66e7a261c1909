"""A section of a diagnosis as an HTML table, with each row's interval drawn in it."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.diagnosis.measure import Measure, Unit
from vlnviz.diagnosis.result import Diagnosis, Section
from vlnviz.diagnosis.tables import section_table, star_note
from vlnviz.figures import colours
from vlnviz.figures.diagnosis.measures import axis_of, interval_marks
from vlnviz.figures.results.axis import Axis, rule
from vlnviz.figures.svg import canvas, element, label, lines
from vlnviz.studies.tables.formatting import number

STYLE = """
.section { container-type: inline-size; margin-bottom: 1rem; }
.section table { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: .85rem;
  line-height: 1.25; font-variant-numeric: tabular-nums; }
.section caption { text-align: left; font-weight: 700; font-size: .95rem; padding: 0 .4rem .1rem; }
.section :is(th, td) { padding: .2rem .4rem; text-align: right; }
.section tr { border-bottom: 1px solid #8883; }
.section thead tr { border-color: #8888; }
.section th { font-weight: 400; overflow-wrap: anywhere; }
.section thead th { font-size: .8rem; vertical-align: bottom; }
.section tr > :first-child { text-align: left; }
.section tr[data-click]:hover { background: #8882; }
.section tr.chosen { background: #8883; }
.section small { font-size: .76rem; opacity: .72; }
.section th small { display: block; }
.section td :is(span, small) { white-space: nowrap; }
.section .number { width: 11.2rem; }
.section .count { width: 2.4rem; }
.section .strip { width: 120px; padding: 0 .2rem; }
.section .strip svg { display: block; width: 120px; }
.section .first { color: #0072B2; font-weight: 700; }
.section .second { font-weight: 700; opacity: .6; }
.section .notes { font-size: .8rem; opacity: .75; margin: .3rem .4rem 0; }
@container (min-width: 50rem) { .section th small { display: inline-block; } }
@container (max-width: 60rem) { .section .against .number { width: 5.9rem; } }
@container (max-width: 37rem) { .section .against .strip { display: none; } }
@container (max-width: 31rem) { .section .number { width: 5.9rem; } }
@container (max-width: 28rem) {
  .section .strip, .section .against :is(.count, thead tr > :first-child) { display: none; }
  .section .against tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); }
  .section .against tr > :first-child { grid-column: 1 / -1; padding-bottom: 0; }
  .section .against .number { width: auto; }
}
"""

_STRIP, _STRIP_HEIGHT = 120, 22


def _scale(axis: Axis, unit: Unit) -> Element:
    """The ends of the axis on which a table's strips are drawn."""
    low, high = (number(tick, "g") for tick in (axis.ticks[0], axis.ticks[-1]))
    high += "%" if unit == "rate" else ""
    marks = [
        label(axis.start - 3, 6, low, font_size=10, opacity=0.7),
        label(axis.end + 3, 6, high, "end", font_size=10, opacity=0.7),
        lines([[(axis.start, 16), (axis.start, 13), (axis.end, 13), (axis.end, 16)]], colours.NEUTRAL, 1),
    ]
    return canvas(_STRIP, 17, f"Scale from {low} to {high}", *marks)


def _strips(measures: Sequence[Measure]) -> list[Element]:
    """A cell for the scale, then one for each row. A row in another unit than the first's stays empty."""
    unit = measures[0].unit
    axis = axis_of([it for it in measures if it.unit == unit], 5, _STRIP - 5)
    cells = [element("th", _scale(axis, unit), class_="strip")]
    for measure in measures:
        cells.append(element("td", class_="strip"))
        if measure.unit == unit:
            zero = rule((axis(0), 0), (axis(0), _STRIP_HEIGHT), 0)
            marks = interval_marks(measure, axis, _STRIP_HEIGHT / 2)
            cells[-1].append(canvas(_STRIP, _STRIP_HEIGHT, measure.text, zero, *marks))
    return cells


def _number(text: str) -> Element:
    """Its interval is fainter, and may go on the next line. Its star stays with it."""
    value, bracket, interval = text.removesuffix("*").partition(" [")
    shown = element("span", text=value + ("*" if text.endswith("*") else ""))
    shown.tail = " "
    return element("td", shown, element("small", text=f"[{interval}" if bracket else ""))


def draw_section_table(
    diagnosis: Diagnosis, section: Section, rows: slice = slice(None), chosen: str = ""
) -> Element:
    """A row's click is its measure's key. It needs `STYLE`, and `star_note` nearby."""
    table = section_table(diagnosis, section)
    is_against = any(it.versus for it in section.measures)
    counts = 4 if is_against else 2  # the column of the episodes
    (scale, *strips), body = _strips(section.measures), []
    for measure, strip, cells in zip(section.measures, strips, table.rows, strict=True):
        beside = [element("small", text=text) for text in cells[counts + 1 :] if text]
        name = element("th", *beside, text=f"{cells[0]} ", scope="row")
        count = element("td", element("small", text=cells[counts]), class_="count")
        line = element(
            "tr", name, strip, *map(_number, cells[1:counts]), count, click=measure.key, tabindex=0
        )
        if measure.key == chosen:
            line.attrib |= {"class": "chosen", "data-follow": ""}
        body.append(line)
    header = [element("th"), scale]
    for title, look in zip(table.header[1:counts], ("first", "second", ""), strict=False):
        header.append(element("th", text=title, class_=f"number {look}"))
    header.append(element("th", text="n", class_="count"))
    parts = [element("thead", element("tr", *header)), element("tbody", *body[rows])]
    notes = []
    if not rows.start:  # or else it goes on from a table that has these
        parts.insert(0, element("caption", text=section.title))
        notes = [element("p", text=" ".join(section.notes), class_="notes")] if section.notes else []
    whole = element("table", *parts, class_="against" if is_against else "")
    return element("div", whole, *notes, class_="section")


def draw_section_tables(diagnosis: Diagnosis, sections: Sequence[Section], chosen: str) -> Element:
    """For the explorer."""
    tables = [draw_section_table(diagnosis, section, chosen=chosen) for section in sections]
    note = element("div", element("p", text=star_note(diagnosis), class_="notes"), class_="section")
    return element("div", element("style", text=STYLE), *tables, note)
