"""Which episode is worth a look?"""

import streamlit as st

from vlnviz.ui import controls, episodes
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.selection import open_page
from vlnviz.ui.sidebar import stand_in_notes

view = explorer()
listing, preview = st.columns([5, 3], gap="medium")
with listing:
    episodes.searchable_table(view)
with preview:
    episodes.instruction_panel(view)
    episodes.map_panel(view, st.session_state.get("zoomable", False))
    controls.headline(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Walk through it", type="primary", icon=":material/footprint:"):
            open_page("walkthrough")
        export_menu(view, "map")
        st.toggle("Pan and zoom", key="zoomable")
stand_in_notes(view)
