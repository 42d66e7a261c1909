"""The parts of the Results page. It reads stored runs, and never runs an agent to fill a table."""

from typing import Any
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.agents.namesakes import NAMESAKES
from vlnviz.export.tables import Export
from vlnviz.figures.results.heat_table import Place, draw_heat_table, draw_sheet
from vlnviz.metrics.names import METRICS, metric_label
from vlnviz.session.explorer import Explorer
from vlnviz.session.table_choice import TableChoice, mark, stored_runs
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.building import CLUSTERS, Table
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.sheets import method_notes, published_for, stand_in_notes
from vlnviz.studies.tables.slices import SLICES
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound, select, selection

_COLUMNS = {"agent": "agent"} | SLICES


def table_choice(view: Explorer) -> TableChoice:
    problems: list[str] = []
    choice = TableChoice(stored_runs(problems.append), view.chosen, view.data)
    # A choice that a click on this page has made impossible lapses in silence. Only a link is told.
    if not st.session_state.pop("results.clicked", False):
        problems += choice.absent()
    for problem in problems[:3]:
        st.warning(advice(problem))
    select(**dict.fromkeys(choice.unmet(), ""))
    return choice


def _chooser(field: str, value: object) -> dict[str, Any]:
    """Like `bound`, but shows what an open choice came to."""
    key = f"results.{field}"
    st.session_state[key] = value

    def choose() -> None:
        st.session_state["results.clicked"] = True
        select(**{field: st.session_state[key]})

    return {"key": key, "on_change": choose}


def layout_control(choice: TableChoice) -> None:
    titles = {name: layout.title for name, layout in choice.layouts.items()}
    st.selectbox(
        "Table", titles, format_func=titles.__getitem__, width=330, **_chooser("table", choice.layout.name)
    )


def column_controls(choice: TableChoice) -> None:
    """Asks for the split, the metric and the columns."""
    labels = [data.label for data in choice.splits.values()]
    named = {
        key: data.label + f" ({key[:4]})" * (labels.count(data.label) > 1)
        for key, data in choice.splits.items()
    }
    st.selectbox(
        "Measured on",
        named,
        format_func=named.__getitem__,
        help="The splits that have stored runs. Shipped ones show without their data.",
        width=185,
        **_chooser("measured", mark(choice.data)),
    )
    st.selectbox(
        "Metric",
        choice.metrics,
        format_func=metric_label,
        help="\n".join(
            f"- **{metric_label(name)}**. {METRICS[name]}" for name in choice.metrics if name in METRICS
        ),
        width=90,
        **_chooser("metric", choice.metric),
    )
    st.selectbox(
        "Columns by",
        _COLUMNS,
        format_func=_COLUMNS.__getitem__,
        help="Every agent, or the parts of one agent's episodes.",
        width=145,
        **_chooser("columns", choice.chosen.columns),
    )


def heading(choice: TableChoice, table: Table) -> None:
    """Says what was measured, and holds the less used choices."""
    first = table.columns[0]
    source = "on the generated demo houses" if first.data.stand_in else f"on real {first.data.label}"
    shipped = {run.is_shipped for column in table.columns for run in column.runs}
    origin = (
        ", shipped with vlnviz" if shipped == {True} else ", partly shipped with vlnviz" * (True in shipped)
    )
    size = "" if first.part else f" ({first.episodes:,} episodes)"
    text = f"Measured {source}{size}{origin}."
    if selection().published and any(
        published_for(table, it) and it.agent in NAMESAKES for it in table.columns
    ):
        text += " “paper” is a mini's full-size namesake as published: not like for like."
    elif any(column.runs[0].about.stand_in for column in table.columns):
        text += " A mini is a small stand-in for a published agent."
    with st.container(horizontal=True, vertical_alignment="center"):
        if first.part:
            hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 180}
            st.selectbox("Agent to slice", choice.agents, **hidden, **_chooser("sliced", choice.sliced))
        st.caption(plain(text))


def options() -> None:
    with st.popover("", icon=":material/tune:", help="Options", key="results_options"):
        st.toggle("Published figures", **bound("published"))
        hint = "By house, an interval speaks of other houses too, and is wider."
        st.radio("Intervals resample each", list(CLUSTERS), horizontal=True, help=hint, **bound("cluster"))


def chosen_cell(view: Explorer, table: Table) -> Place | None:
    """The cell that was clicked, or else the one nearest to the sidebar's selection."""
    setting = view.chosen.words if view.chosen.ablation.edits_words else view.chosen.vision
    title, row = st.session_state.get("results.cell", (view.chosen.agent, Condition(setting)))
    places = [(at, it) for at, column in enumerate(table.columns) for it in column.cells if it != Condition()]
    return max(places, key=lambda it: (table.columns[it[0]].title == title, it[1] == row), default=None)


def clickable(table: Table, figure: Element | None, key: str) -> None:
    def choose(click: str) -> None:
        column, row = map(int, click.split(":"))
        st.session_state["results.cell"] = (table.columns[column].title, table.rows[row])

    if figure is None:
        st.caption("Nothing to plot yet: no setting here is stored together with its control.")
    else:
        picture(figure, key, choose)


def heat_table(table: Table, chosen: Place | None) -> None:
    clickable(table, draw_heat_table(table, selection().published, chosen), "heat_table")


def notes(table: Table) -> None:
    listed = {
        "How to read it": method_notes(table, selection().published),
        "Stand-ins": stand_in_notes(table),
    }
    for column, (title, sentences) in zip(st.columns(2, gap="medium"), listed.items(), strict=True):
        if sentences:
            column.caption("\n".join([f"**{title}**", *(f"- {plain(sentence)}" for sentence in sentences)]))


def counts_table(layout: Layout) -> Export | None:
    if export := Export.of_counts(layout, selection().published):
        picture(draw_sheet(export.sheet), "counts")
        st.caption("\n".join(f"- {plain(sentence)}" for sentence in export.sheet.notes))
    return export


def nothing_stored(layout: Layout) -> None:
    need = " It needs one architecture on two encoders, as the demo has." if layout.by_encoder else ""
    st.info(
        f"No runs are stored for this table. Choose Run a study, or run `vlnviz study {layout.name}`.{need}"
    )
