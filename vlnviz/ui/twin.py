"""The way from one instruction of a skill test's pair to the other."""

import streamlit as st

from vlnviz.session.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.selection import select


def twin_control(view: Explorer) -> None:
    if twin := view.episodes.get(view.dataset.twin_id(view.episode.id)):
        st.button(
            "Twin",
            icon=":material/swap_horiz:",
            key="to_twin",
            help=plain(f"Opens the same start with the pair's other instruction: “{twin.instruction}”"),
            on_click=lambda: select(episode=twin.id),
        )
