"""What does an agent use, overall?"""

import streamlit as st

from vlnviz.export.tables import export_effects
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.ui import results
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import table_menu
from vlnviz.ui.flipped import flipped_episodes
from vlnviz.ui.study_runner import study_form, study_status
from vlnviz.ui.ticks import tick_controls

view = explorer().in_dataset
choice = results.table_choice(view)
layout = choice.layout
has_runs = layout.name not in COUNT_TABLES and bool(choice.splits)
with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    results.layout_control(choice)
    if has_runs:
        results.column_controls(choice)
    results.options()
    download_slot = st.container(width="content")
    study_form(view, layout.name)
with st.container():
    if choice.is_own:
        tick_controls(view, choice)
    study_status(view, choice)
    results.version_control(choice)

table = results.counts_table(layout) if layout.name in COUNT_TABLES else None
if has_runs and (effects := choice.effects()).columns:
    cell = results.chosen_cell(view, effects)
    table = export_effects(effects, choice.settled())
    results.heading(choice, effects)
    if layout.name == "dose-response":  # its curves say more than its seventeen rows
        results.plot(effects)
        behind = st.container()
        with st.expander("The table"):
            results.heat_table(effects, cell)
    else:
        results.heat_table(effects, cell)
        beside, behind = st.columns([4, 3], gap="medium")
        with beside:
            results.plot(effects)
    if cell:
        with behind:
            flipped_episodes(view, *cell)
    results.notes(effects)

if table:
    with download_slot:
        table_menu(table)
elif choice.is_own:
    st.info("No runs are stored for these. Tick agents and settings, and run what is missing.")
else:
    results.nothing_stored(layout)
