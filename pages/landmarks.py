"""Where did the agent get lost? Sub-instructions against sub-paths, and the tools that make such pairs."""

import streamlit as st

from vlnviz.session.pairs import Pairs
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.landmarks import diagnosis, overall, tools
from vlnviz.ui.landmarks.absence import explain_absence
from vlnviz.ui.notices import plain
from vlnviz.ui.sidebar import stand_in_notes

view = explorer().in_dataset
pairs = Pairs(view)
stand_in_notes(view)

if not view.dataset.world_traits.has_sub_instructions:
    st.info(f"Sub-instructions exist indoors alone, and {view.dataset.title} has none. Choose R2R or RxR.")
elif not view.episode.has_goal:
    st.info("This split withholds its paths, so it has no landmarks. Choose another.")
else:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        tool = tools.tool_control()
        if tool in ("lost", "verify"):
            st.caption(plain(pairs.credit()), width="content")
            export_menu(view, "landmarks")

    if tool == "all":
        overall.overall(pairs)
    elif tool == "split":
        tools.split_tool(pairs)
    elif tool == "verify":
        tools.verify_tool(pairs)
    elif pairs.current is None:
        explain_absence(pairs)
    else:
        diagnosis.diagnosis(view, pairs.current)
