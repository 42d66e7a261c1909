"""The parts of the Results page. It reads stored runs, and never runs an agent to fill a table."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.evaluation.explorer import Explorer
from vlnviz.evaluation.layouts import LAYOUTS, Layout, custom_layouts
from vlnviz.evaluation.metrics import METRICS, metric_label
from vlnviz.evaluation.provenance import Condition
from vlnviz.evaluation.sheets import (
    method_notes,
    published_for,
    stand_in_notes,
)
from vlnviz.evaluation.slices import SLICES, slices
from vlnviz.evaluation.store import Run, all_runs
from vlnviz.evaluation.tables import CLUSTERS, Table, build_table, by_agent, runs_for
from vlnviz.figures.export import STILL_FORMATS
from vlnviz.figures.heat_table import Place, draw_heat_table, draw_sheet
from vlnviz.ui.export_menu import file_choices
from vlnviz.ui.exportable_tables import TEXT_FORMATS, Export
from vlnviz.ui.flipped import split_at_hand
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture

_AGENTS = "agent"


def _kept(name: str) -> dict[str, Any]:
    """A widget's choice outlives a visit to Walkthrough."""
    return {"key": f"results.{name}", "persist_state": "session"}


def stored_runs() -> list[Run]:
    problems: list[str] = []
    runs = all_runs(problems.append)
    for problem in problems[:3]:
        st.warning(plain(problem))
    # Shipped runs are of the installed weights and code, even where a user ran an older release later.
    installed = {run.about.agent: (run.about.weights, run.about.revision) for run in runs if run.is_shipped}
    return [
        run
        for run in runs
        if installed.get(run.about.agent) in (None, (run.about.weights, run.about.revision))
    ]


def choose_layout(runs: Sequence[Run]) -> Layout:
    """The presets, and a table of whatever else is stored."""
    in_presets = {Condition(), *(row for layout in LAYOUTS.values() for row in layout.rows)}
    others = sorted(
        {run.about.condition for run in runs} - in_presets, key=lambda row: (row.setting, row.rate)
    )
    layouts = LAYOUTS | {layout.name: layout for layout in (custom_layouts(others) if others else ())}
    names = list(layouts)
    name = st.selectbox(
        "Table", names, names.index("table-6"), lambda name: layouts[name].title, width=330, **_kept("table")
    )
    return layouts[name]


def choose_table(view: Explorer, layout: Layout, stored: Sequence[Run]) -> Table | None:
    """Asks for the split, the metric and the columns. None if nothing is stored for the layout."""
    runs = runs_for(layout, stored)
    splits = {group[0].about.data.fingerprint: group[0].about.data for group in by_agent(runs)}
    if not splits:
        return None
    own, keys = split_at_hand(view.lab, view.chosen.dataset, view.chosen.split), list(splits)
    labels = [data.label for data in splits.values()]
    named = {
        key: label + f" ({key[:4]})" * (labels.count(label) > 1)
        for key, label in zip(keys, labels, strict=True)
    }
    first = keys.index(own.fingerprint) if own and own.fingerprint in keys else 0
    split = st.selectbox("Measured on", keys, first, named.__getitem__, width=185, **_kept("split"))
    runs = [run for run in runs if run.about.data.fingerprint == split]
    metric = st.selectbox("Metric", runs[0].metrics, format_func=metric_label, width=90, **_kept("metric"))
    across = {_AGENTS: _AGENTS} | SLICES
    by = st.selectbox(
        "Columns by", list(across), format_func=across.__getitem__, width=145, **_kept("columns")
    )
    cluster = st.session_state.get("results.cluster", "path")
    if by == _AGENTS:
        return build_table(layout, runs, metric, cluster)
    groups = {group[0].about.agent: group for group in by_agent(runs)}
    group = groups[view.chosen.agent if view.chosen.agent in groups else next(iter(groups))]
    st.session_state["results.agents"] = list(groups)
    group = groups.get(st.session_state.get("results.agent", ""), group)
    longest = max(group, key=lambda run: len(run.rows()))
    return build_table(layout, group, metric, cluster, slices(longest, by))


def heading(table: Table) -> None:
    """Says what was measured, and holds the less used choices."""
    first = table.columns[0]
    source = "on the generated demo houses" if first.data.stand_in else f"on real {first.data.label}"
    shipped = {run.is_shipped for column in table.columns for run in column.runs}
    origin = (
        ", shipped with vlnviz" if shipped == {True} else ", partly shipped with vlnviz" * (True in shipped)
    )
    size = "" if first.part else f" ({first.episodes:,} episodes)"
    text = f"Measured {source}{size}{origin}."
    if shows_published() and any(
        published_for(table, it) and it.agent.endswith("-mini") for it in table.columns
    ):
        text += " “paper” is a mini's full-size namesake as published: not like for like."
    elif any(column.agent.endswith("-mini") for column in table.columns):
        text += " A mini is a small stand-in for a published agent."
    with st.container(horizontal=True, vertical_alignment="center"):
        if first.part:
            agents = st.session_state["results.agents"]
            hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 180, **_kept("agent")}
            st.selectbox("Agent to slice", agents, agents.index(first.agent), **hidden)
        st.caption(plain(text), help=METRICS.get(first.metric))


def shows_published() -> bool:
    return bool(st.session_state.get("results.published", True))


def options() -> None:
    with st.popover("", icon=":material/tune:", help="Options", key="results_options"):
        st.toggle("Published figures", True, **_kept("published"))
        hint = "By house, an interval speaks of other houses too, and is wider."
        st.radio("Intervals resample each", list(CLUSTERS), horizontal=True, help=hint, **_kept("cluster"))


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
    clickable(table, draw_heat_table(table, shows_published(), chosen), "heat_table")


def notes(table: Table) -> None:
    st.caption(plain(" ".join(method_notes(table, shows_published()) + stand_in_notes(table))))


def counts_table(layout: Layout) -> Export | None:
    if export := Export.of_counts(layout, shows_published()):
        picture(draw_sheet(export.sheet), "counts")
        st.caption(plain(" ".join(export.sheet.notes)))
    return export


def downloads(export: Export) -> None:
    menu = st.popover(
        "", icon=":material/download:", help="Export", key="results_download", on_change="rerun"
    )
    if menu.open:
        with menu:
            file_choices(export.name, TEXT_FORMATS + STILL_FORMATS * bool(export.table), export.file)


def nothing_stored(layout: Layout) -> None:
    need = " It needs one architecture on two encoders, as the demo has." if layout.by_encoder else ""
    st.info(
        f"No runs are stored for this table. Choose Run a study, or run `vlnviz study {layout.name}`.{need}"
    )
