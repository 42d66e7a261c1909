"""Which episode is worth a look?"""

import streamlit as st

from vlnviz.ui import controls, episodes
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.notices import shown_errors
from vlnviz.ui.selection import bound, open_page
from vlnviz.ui.sidebar import stand_in_notes

view = explorer().in_dataset
listing, preview = st.columns([5, 3], gap="medium")
with listing, shown_errors():
    episodes.searchable_table(view)
with preview:
    above = st.container()
    runs = controls.headline(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Walk through it", type="primary", icon=":material/footprint:"):
            open_page("walkthrough", episode=view.chosen.episode)
        export_menu(view, "map")
        controls.undo_control()
        st.toggle("Pan and zoom", **bound("zoom"))
    with above:
        episodes.preview(view, runs)
stand_in_notes(view)
