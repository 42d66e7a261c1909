"""What shall I show? Saved views, tours, and the presenter's screen."""

import streamlit as st

from vlnviz.demo.tour import TOUR
from vlnviz.session.saved_views import saved_views
from vlnviz.ui import controls, present
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import shown_errors
from vlnviz.ui.sidebar import stand_in_notes

view = explorer()
st.caption(
    "Slides fill the window. Arrow keys, Space or a clicker step through them; **P** plays, **D** turns "
    "dark, **F** fills the screen and **Esc** leaves."
)
ready_made, own = st.columns([2, 3], gap="medium")
with ready_made:
    with st.container(border=True), shown_errors():
        st.subheader("The paper's findings", anchor=False)
        st.markdown("\n".join(f"1. {stop.name}" for stop in TOUR))
        st.caption("Findings of Diagnosing VLN (Zhu et al. 2022), each on a demo episode picked to show it.")
        present.present_button(TOUR, "present_findings")
    with st.container(border=True), shown_errors():
        st.subheader("The sidebar's view", anchor=False)
        controls.headline(view)
        present.present_button([present.current_view(view)], "present_view")
        stand_in_notes(view)
with own, st.container(border=True), shown_errors():
    st.subheader("Your tour", anchor=False)
    present.save_form(view)
    present.tour_editor(view, tour := saved_views())
    present.present_button(tour, "present_tour")
present.stage()
