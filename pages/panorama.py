"""What does the agent see? A viewpoint before and after the visual ablation."""

import streamlit as st

from vlnviz.ui import controls, panorama
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu, is_exporting
from vlnviz.ui.sidebar import stand_in_notes
from vlnviz.ui.stage import Stage

view = explorer()
stand_in_notes(view)
runs = controls.headline(view)
steps = len(runs[0].steps) if runs else 1

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    controls.step_control(steps, on_stage=True, live=is_exporting())
    controls.target_control(view, runs)
    panorama.flip_control()
    panorama.fill_control(view)
    controls.undo_control()
    export_menu(view, "panorama")

if runs:
    Stage(panorama.rows(view, runs), runs, steps).show()
