"""Where did the agent get lost? Sub-instructions against sub-paths, and the tools that make such pairs."""

import streamlit as st

from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.landmarks import diagnosis, overall, tools
from vlnviz.ui.landmarks.absence import explain_absence
from vlnviz.ui.landmarks.sources import Pairs
from vlnviz.ui.notices import plain
from vlnviz.ui.sidebar import stand_in_notes

view = explorer()
pairs = Pairs(view)
stand_in_notes(view)

if view.dataset.world != "indoor":
    st.info(f"Sub-instructions exist indoors alone, and {view.dataset.title} has none. Choose R2R or RxR.")
elif not view.episode.has_goal:
    st.info("This split withholds its paths, so it has no landmarks. Choose another.")
else:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.session_state.setdefault("landmarks_tool", "Where it got lost")
        tool = st.segmented_control(
            "Tool",
            ["Where it got lost", "All episodes", "Split", "Verify"],
            key="landmarks_tool",
            required=True,
            on_change=lambda: st.session_state.pop("cursor", None),
            label_visibility="collapsed",
        )
        if tool in ("Where it got lost", "Verify"):
            st.caption(plain(pairs.credit()), width="content")
            export_menu(view, "landmarks")

    if tool == "All episodes":
        overall.overall(pairs)
    elif tool == "Split":
        tools.split_tool(pairs)
    elif pairs.current is None:
        explain_absence(pairs)
    elif tool == "Verify":
        tools.verify_tool(pairs, pairs.current)
    else:
        diagnosis.diagnosis(view, pairs.current)
