"""What shall I show? Saved views, tours, and the presenter's screen."""

import streamlit as st

from vlnviz.demo.tour import TOUR
from vlnviz.session.saved_views import saved_views
from vlnviz.ui import present
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import shown_errors
from vlnviz.ui.saving import last_view, save_form

view = explorer()
st.caption(
    "Slides fill the window. Arrow keys, Space or a clicker step through them; **N** jumps to the next stop, "
    "**P** plays, **D** turns dark, **F** fills the screen and **Esc** leaves."
)
ready_made, own = st.columns([2, 3], gap="medium")
with ready_made:
    with st.container(border=True), shown_errors():
        st.subheader("The paper's findings", anchor=False)
        st.markdown("\n".join(f"1. {stop.name}" for stop in TOUR))
        st.caption(
            "Findings of Diagnosing VLN (Zhu et al. 2022), then a forced move and free play, which are not "
            "from the paper. Each is a demo episode picked to show it."
        )
        present.tour_controls(TOUR, "findings")
    with st.container(border=True), shown_errors():
        st.subheader("The view you came from", anchor=False)
        save_form(view)
        present.tour_controls([last_view(view)], "view")
with own, st.container(border=True), shown_errors():
    st.subheader("Your tour", anchor=False)
    present.tour_editor(view, views := saved_views())
    present.tour_controls(views, "tour")
    present.removed_list()
