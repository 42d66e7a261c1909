"""The one selection that all pages share. It lives in the URL, so a link restores the view."""

from typing import Any

import streamlit as st

from vlnviz.session.selection import Selection, parse_selection


def selection() -> Selection:
    if "selection" not in st.session_state:  # a fresh `streamlit run` serves a linked page without app.py
        st.switch_page("app.py", query_params=st.query_params.to_dict())
    return st.session_state["selection"]


def select(**changes: Any) -> None:
    """Changes the selection and the URL. Call it from a widget's callback, or rerun afterwards."""
    store(selection().changed(**changes))


def store(chosen: Selection) -> None:
    st.session_state["selection"] = chosen
    if st.query_params.to_dict() != chosen.parameters():
        st.query_params.from_dict(chosen.parameters())


def read_url() -> tuple[Selection, list[str]]:
    """Streamlit empties the URL on a page change, and then the session's selection goes on."""
    if "selection" in st.session_state and not st.query_params:
        return selection(), []
    if not st.query_params:
        return Selection(words="mask-direction"), []
    return parse_selection(st.query_params.to_dict())


def bound(field: str) -> dict[str, Any]:
    """The `key` and `on_change` that tie a widget to a field of the selection."""
    key = f"selection.{field}"
    st.session_state[key] = getattr(selection(), field)
    return {"key": key, "on_change": lambda: select(**{field: st.session_state[key]})}


def open_page(page: str, **changes: Any) -> None:
    """Goes to a page, such as "walkthrough", with the selection changed. Not for use in a callback."""
    select(**changes)
    st.switch_page(f"pages/{page}.py", query_params=selection().parameters())
