"""What does an agent use, overall?"""

import streamlit as st

from vlnviz.export.tables import Export
from vlnviz.figures.results.effects import draw_effects
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.ui import results
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import table_menu
from vlnviz.ui.flipped import flipped_episodes
from vlnviz.ui.study_runner import study_form, study_status

view = explorer()
choice, table = results.table_choice(view), None
layout = choice.layout
with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    results.layout_control(choice)
    if layout.name not in COUNT_TABLES and choice.splits:
        results.column_controls(choice)
        table = choice.table()
    results.options()
    download_slot = st.container(width="content")
    study_form(view, layout.name)
with st.container():
    study_status()

export = results.counts_table(layout) if layout.name in COUNT_TABLES else None
if table and table.columns:
    figure, cell = draw_effects(table), results.chosen_cell(view, table)
    export = Export.of(table, choice.settled())
    results.heading(choice, table)
    if layout.name == "dose-response":  # its curves say more than its seventeen rows
        results.clickable(table, figure, "curves")
        behind = st.container()
        with st.expander("The table"):
            results.heat_table(table, cell)
    else:
        results.heat_table(table, cell)
        plot, behind = st.columns([4, 3], gap="medium")
        with plot:
            results.clickable(table, figure, "plot")
    if cell:
        with behind:
            flipped_episodes(view, table.columns[cell[0]], cell[1])
    results.notes(table)

if export:
    with download_slot:
        table_menu(export)
else:
    results.nothing_stored(layout)
