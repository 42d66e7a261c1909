"""The list of the episodes behind a number, on Results and on Compare."""

from collections.abc import Mapping

import streamlit as st

from vlnviz.figures.results.episode_list import draw_episode_list
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound


def list_switch(label: str, field: str, names: Mapping[str, str]) -> None:
    """Asks which of a number's lists to show, and keeps the answer in a field of the selection."""
    st.segmented_control(
        label,
        list(names),
        required=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
        **bound(field),
    )


def episode_list(
    key: str,
    remarks: Mapping[str, str],
    instructions: Mapping[str, str],
    *,
    can_open: bool,
    hint: str,
    tallest: str,
) -> str | None:
    """Lists the episodes that have a remark, over a hint in Markdown. Returns the one just clicked."""
    clicked = f"{key}.open"
    picture(
        draw_episode_list(remarks, instructions, clickable=can_open),
        key,
        lambda episode: st.session_state.update({clicked: episode}),
        tallest=tallest,
    )
    st.caption(hint if remarks else "None.")
    episode: str | None = st.session_state.pop(clicked, None)
    return episode if can_open and episode in remarks else None
