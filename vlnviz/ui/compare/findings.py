"""A comparison's figures, options and exports."""

from functools import partial

import streamlit as st

from vlnviz.export.comparisons import COMPARISONS, export_choice, sections_of
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.tables import TEXT_FORMATS, table_file
from vlnviz.figures.results.differences import KEY, draw_moves, draw_section
from vlnviz.metrics.names import metric_label
from vlnviz.session.compare_choice import CompareChoice
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.tables.slices import SLICINGS
from vlnviz.text.wording import listing
from vlnviz.ui.compare.choosing import run_button
from vlnviz.ui.export_menu import file_choices
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.results import chooser, cluster_control
from vlnviz.ui.selection import bound, select

_WIDTH = 470


def _choose(name: str) -> None:
    select(part=name)


def options(comparison: Comparison) -> None:
    menu = lazy_menu("", "compare_options", icon=":material/tune:", help="Options")
    if not menu.open:
        return
    with menu:
        metrics = list(comparison.overall.metrics)
        st.selectbox("Judge by", metrics, format_func=metric_label, **chooser("metric", comparison.metric))
        cluster_control()
        st.toggle("Several training seeds on a side", key="compare.several", persist_state="session")


def export_menu(choice: CompareChoice, comparison: Comparison) -> None:
    menu = lazy_menu("", "export_comparison", icon=":material/download:", help="Export")
    if menu.open:
        with menu:
            names = [name for name in COMPARISONS if sections_of(comparison, name)]
            name = st.selectbox("Part", names, format_func=lambda name: COMPARISONS[name][0])
            file_choices(name, TEXT_FORMATS + STILL_FORMATS, partial(table_file, export_choice(choice, name)))


def section(comparison: Comparison, name: str, chosen: str, key: str = "") -> None:
    picture(draw_section(comparison, name, _WIDTH, chosen), f"compare_{key or name}", _choose)


def slices(comparison: Comparison, chosen: str) -> None:
    st.segmented_control("Slices", list(SLICINGS), required=True, label_visibility="collapsed", **bound("by"))
    for by in comparison.slices:
        section(comparison, by, chosen, "slices")
    st.caption(KEY)


def failures(choice: CompareChoice, comparison: Comparison, chosen: str) -> None:
    """Shipped runs keep no paths, so their agents are run again on request."""
    if comparison.of("failure"):
        section(comparison, "failure", chosen)
        section(comparison, "wandering", chosen)
    if comparison.has_moves:
        picture(draw_moves(comparison, _WIDTH, chosen), "compare_moves", _choose)
    pathless = {key: runs for key, runs in choice.runs.items() if any(run.is_shipped for run in runs)}
    if absent := [agent for agent, _ in pathless if agent not in choice.runnable]:
        st.caption(
            plain(f"First mistakes need paths, and {listing(absent)} cannot run here: see the Data page.")
        )
    elif pathless:
        st.markdown("How does each fail? That takes the paths walked.")
        run_button(choice, list(pathless))
