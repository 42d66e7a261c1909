"""Why did the agent go there, and what if it had not? Two runs of one episode, step by step."""

import streamlit as st

from vlnviz.export.figures import CAUSAL_FIGURES
from vlnviz.ui import causes, controls, free_play, program, walkthrough
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu, is_exporting
from vlnviz.ui.notices import shown_errors
from vlnviz.ui.sidebar import sidebar, stand_in_notes
from vlnviz.ui.twin import twin_control

view = explorer()
runs = controls.headline(view)
steps = max((len(run.steps) for run in runs), default=1)
bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="bar")
own_episode = st.container(key="own_episode")

# After a click the user waits for the picture, so it goes to the browser ahead of every control.
stage = None
with shown_errors():
    stage = walkthrough.open_stage(runs, steps)

with own_episode:
    free_play.panel(view, runs)
sidebar(explorer(), "walkthrough")
stand_in_notes(view)  # a language model knows only after a run whether it sampled
with bar:
    step = controls.step_control(steps, on_stage=True, live=bool(view.chosen.cause) or is_exporting())
    controls.target_control(view, runs)
    twin_control(view)
    controls.class_toggles()
    controls.retype_control(view)
    free_play.button(view)
    controls.undo_control()
    program.again_control(view)
    walkthrough.compare_control(view, runs)
    export_menu(view, CAUSAL_FIGURES.get(view.chosen.cause, "episode"))

if stage:
    stage.send_other_steps()
if runs:
    causes.causes_panel(view, runs[0], step)
