"""Which episode is worth a look?"""

import streamlit as st

from vlnviz.ui import controls, episodes
from vlnviz.ui.explorer import explorer
from vlnviz.ui.selection import open_page
from vlnviz.ui.sidebar import stand_in_notes

view = explorer()
listing, preview = st.columns([5, 3], gap="medium")
with listing:
    episodes.searchable_table(view)
with preview:
    episodes.instruction_panel(view)
    episodes.map_panel(view)
    controls.headline(view)
    if st.button("Walk through it", type="primary", icon=":material/footprint:"):
        open_page("walkthrough")
stand_in_notes(view)
