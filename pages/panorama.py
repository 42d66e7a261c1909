"""What does the agent see? A viewpoint before and after the visual ablation."""

import streamlit as st

from vlnviz.ui import controls, panorama, streets
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.sidebar import stand_in_notes
from vlnviz.ui.waiting import waiting

view = explorer()
stand_in_notes(view)
with waiting("Running the agent…"):
    original, _ = view.runs()

controls.headline(view)
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    step = original.steps[controls.step_control(len(original.steps))]
    panorama.flip_control()
    filled = panorama.fill_control(view)
    controls.undo_control()
    export_menu(view, "panorama")

if view.dataset.world == "street":
    streets.before_and_after(view, step)
else:
    pictures, details = st.columns([3, 1])
    with pictures:
        panorama.before_and_after(view, step, filled)
    with details:
        panorama.object_list(view, step)
    panorama.view_grid(view, step)
