"""Why did the agent go there? Two runs of one episode, step by step."""

import streamlit as st

from vlnviz.figures.episode.instruction import draw_class_legend
from vlnviz.ui import causes, controls, walkthrough
from vlnviz.ui.explorer import explorer
from vlnviz.ui.export_menu import export_menu
from vlnviz.ui.notices import shown_errors
from vlnviz.ui.picture import picture
from vlnviz.ui.sidebar import stand_in_notes
from vlnviz.ui.waiting import waiting


@st.fragment(run_every=walkthrough.SECONDS_A_STEP if walkthrough.is_playing() else None)
@shown_errors()
def compared_runs() -> None:
    view = explorer()
    with waiting("Running the agent…"):
        runs = view.runs()
    steps = max(len(run.steps) for run in runs)

    controls.headline(view)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        walkthrough.play_control(steps)
        step = controls.step_control(steps)
        if controls.class_toggles():
            st.rerun()  # the sidebar shows the setting too
        controls.retype_control(view)
        controls.undo_control()
        walkthrough.compare_control(view, runs)
        export_menu(view, causes.FIGURE_OF.get(view.chosen.cause, "episode"))

    for side, column in enumerate(st.columns(2)):
        with column:
            walkthrough.run_panel(view, side, runs, step)

    map_column, probability_column, heatmap_column = st.columns([320, 180, 520])
    with map_column:
        walkthrough.map_panel(view, runs, step)
    with probability_column:
        walkthrough.probability_panel(runs, step)
    with heatmap_column:
        walkthrough.heatmap_panel(view, runs, step)
    picture(draw_class_legend(view.lab.tagger.label), "legend")

    causes.causes_panel(view, runs[0], step)


stand_in_notes(explorer())
compared_runs()
