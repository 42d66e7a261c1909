"""The parts of the Results page. It reads stored runs, and never runs an agent to fill a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from vlnviz.export.tables import export_counts
from vlnviz.figures.results.effects import draw_effects
from vlnviz.figures.results.grid import html_grid, plain_grid
from vlnviz.figures.results.heat_table import cell_name, heat_grid
from vlnviz.metrics.names import METRICS, metric_label
from vlnviz.session.explorer import Explorer
from vlnviz.session.table_choice import TableChoice, mark
from vlnviz.studies.provenance import Condition
from vlnviz.studies.request import MAX_SEEDS
from vlnviz.studies.run import Run
from vlnviz.studies.runs.versions import dated_notes
from vlnviz.studies.tables.building import CLUSTERS, Column, Effects
from vlnviz.studies.tables.layouts import CUSTOM, Layout
from vlnviz.studies.tables.notes import METHOD_POINTER, method_notes, run_notes
from vlnviz.studies.tables.slices import STORED_SLICINGS
from vlnviz.studies.tables.table import ResultTable
from vlnviz.text.wording import listing
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound, select, selection

_COLUMNS = {"agent": "agent"} | {column: slicing.title for column, slicing in STORED_SLICINGS.items()}


def table_choice(view: Explorer) -> TableChoice:
    choice = TableChoice.of(view.store, view.chosen, view.data)
    problems = [*view.store.warnings, *choice.damaged]
    # A choice that a click on this page has made impossible lapses in silence. Only a link is told.
    if not st.session_state.pop("results.clicked", False):
        problems += choice.absent()
    for problem in problems[:3]:
        st.warning(advice(problem))
    select(**dict.fromkeys(choice.unmet(), ""))
    return choice


def chooser(field: str, value: object) -> dict[str, Any]:
    """Like `bound`, but shows what an open choice came to."""
    key = f"results.{field}"
    st.session_state[key] = value

    def choose() -> None:
        st.session_state["results.clicked"] = True
        select(**{field: st.session_state[key]})

    return {"key": key, "on_change": choose}


def layout_control(choice: TableChoice) -> None:
    titles = {name: layout.title for name, layout in choice.layouts.items()}
    titles[CUSTOM[0]] = "Your own: tick agents and settings"
    st.selectbox(
        "Table", titles, format_func=titles.__getitem__, width=330, **chooser("table", choice.layout.name)
    )


def column_controls(choice: TableChoice) -> None:
    """Asks for the split, the metric and the columns."""
    labels = [data.label for data in choice.splits.values()]
    named = {
        key: f"{data.label} ({key[:4]})" if labels.count(data.label) > 1 else data.label
        for key, data in choice.splits.items()
    }
    st.selectbox(
        "Measured on",
        named,
        format_func=named.__getitem__,
        help="The splits that have stored runs. Shipped ones show without their data.",
        width=185,
        **chooser("measured", mark(choice.data)),
    )
    st.selectbox(
        "Metric",
        choice.metrics,
        format_func=metric_label,
        help="\n".join(
            f"- **{metric_label(name)}**. {METRICS[name]}" for name in choice.metrics if name in METRICS
        ),
        width=90,
        **chooser("metric", choice.metric),
    )
    st.selectbox(
        "Columns by",
        _COLUMNS,
        format_func=_COLUMNS.__getitem__,
        help="Every agent, or the parts of one agent's episodes.",
        width=165,
        **chooser("columns", choice.chosen.columns),
    )


def version_control(choice: TableChoice) -> None:
    """Offers the runs that are no longer current, one version of an agent at a time, if there are any."""
    if not choice.earlier:
        return
    labels = {"": "Current runs"} | {key: _version_label(runs) for key, runs in choice.earlier.items()}
    shown = choice.chosen.earlier if choice.chosen.earlier in labels else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 430}
        st.selectbox("Runs", labels, format_func=labels.__getitem__, **hidden, **chooser("earlier", shown))
        if shown:
            st.markdown(f":orange[:material/history:] {plain(' '.join(dated_notes(choice.runs)))}")
        else:
            agents = dict.fromkeys(runs[0].about.agent for runs in choice.earlier.values())
            st.caption(plain(f"Earlier runs of {listing(agents)} are no longer current, and are kept apart."))


def _version_label(runs: Sequence[Run]) -> str:
    newest = max((run.about for run in runs if run.outdated), key=lambda about: about.created)
    return f"{newest.agent}, {newest.date}, {newest.data.label}"


def heading(choice: TableChoice, effects: Effects) -> None:
    """Says what was measured, and holds the less used choices."""
    first = effects.columns[0]
    shipped = [run.is_shipped for run in effects.runs]
    origin = ""
    if any(shipped):
        origin = ", shipped with vlnviz" if all(shipped) else ", partly shipped with vlnviz"
    size = "" if first.part else f" ({first.episodes:,} episodes)"
    seeds = f" Seeds past the first {choice.chosen.seeds} are left out." if choice.leaves_out_seeds else ""
    text = f"Measured on {first.data.label}{size}{origin}.{seeds}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if first.part:
            hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 180}
            st.selectbox("Agent to slice", choice.agents, **hidden, **chooser("sliced", choice.sliced))
        st.caption(plain(text))


def cluster_control() -> None:
    hint = "By house, an interval speaks of other houses too, and is wider."
    st.radio("Intervals cluster by", list(CLUSTERS), horizontal=True, help=hint, **bound("cluster"))


def options() -> None:
    menu = lazy_menu("", "results_options", icon=":material/tune:", help="Options")
    if not menu.open:
        return
    with menu:
        st.toggle("Published figures", **bound("published"))
        cluster_control()
        hint = "How many seeds of a random setting count. 0: all that are stored."
        st.number_input("Seeds at most", 0, max(MAX_SEEDS, selection().seeds), help=hint, **bound("seeds"))


def chosen_cell(view: Explorer, effects: Effects) -> tuple[Column, Condition] | None:
    """The link's cell, or else the one nearest to the sidebar's selection."""
    chosen = view.chosen
    setting = next((it.name for it in chosen.ablation.settings), "")
    return max(
        ((column, row) for column in effects.columns for row in column.cells if row != Condition()),
        key=lambda it: (cell_name(*it) == chosen.cell, it[0].title == chosen.agent, it[1].setting == setting),
        default=None,
    )


def _choose_cell(name: str) -> None:
    select(cell=name)


def plot(effects: Effects) -> None:
    if effects.rivals:
        picture(draw_effects(effects), "plot", _choose_cell)
    else:
        st.caption("Nothing to plot yet: no setting here is stored together with its control.")


def heat_table(effects: Effects, cell: tuple[Column, Condition] | None) -> None:
    grid = heat_grid(effects, selection().published, cell_name(*cell) if cell else "")
    picture(html_grid(grid), "heat_table", _choose_cell)


def notes(effects: Effects) -> None:
    listed_notes(
        {
            "How to read it": [*method_notes(effects, selection().published), METHOD_POINTER],
            "What it rests on": run_notes(effects.runs),
        }
    )


def listed_notes(listed: Mapping[str, Sequence[str]]) -> None:
    for column, (title, sentences) in zip(st.columns(len(listed), gap="medium"), listed.items(), strict=True):
        if sentences:
            column.caption("\n".join([f"**{title}**", *(f"- {plain(sentence)}" for sentence in sentences)]))


def counts_table(layout: Layout) -> ResultTable | None:
    if table := export_counts(layout, selection().published):
        picture(html_grid(plain_grid(table)), "counts")
        st.caption("\n".join(f"- {plain(sentence)}" for sentence in table.notes))
    return table


def nothing_stored(layout: Layout) -> None:
    need = " It needs one architecture on two encoders, as the demo has." if layout.by_encoder else ""
    st.info(
        f"No runs are stored for this table. Choose Run a study, or run `vlnviz study {layout.name}`.{need}"
    )
