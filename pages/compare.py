"""Is mine better, where, and how does each fail?"""

import streamlit as st

from vlnviz.studies.compare.behind import behind
from vlnviz.studies.tables.notes import METHOD_POINTER
from vlnviz.ui.compare import choosing, findings
from vlnviz.ui.compare.episodes import listed_episodes
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.results import listed_notes

view = explorer().in_dataset
with st.container():
    choice = choosing.compare_choice(view)
with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    choosing.side_controls(choice)
    choosing.drop_menu(view)
    menus = st.container(horizontal=True, width="content", gap="xsmall")

if choosing.has_runs(choice):
    comparison = choice.comparison()
    part = behind(comparison, view.chosen.part)
    with menus:
        findings.options(comparison)
        findings.export_menu(choice, comparison)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(comparison.verdict)}**", width="stretch")
        choosing.check_button(choice)
    left, right = st.columns(2, gap="medium")
    with left:
        findings.section(comparison, "all", part.name)
        findings.failures(choice, comparison, part.name)
    with right:
        findings.slices(comparison, part.name)
        listed_episodes(choice, comparison, part)
        listed_notes({"What it rests on": comparison.caveats})
    listed_notes({"How to read it": [*comparison.method, METHOD_POINTER]})
