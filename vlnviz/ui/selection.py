"""The one selection that all pages share. The address follows it, so a link restores the view."""

import time
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from msgspec.structs import replace
from streamlit.runtime.scriptrunner import get_script_run_ctx

from vlnviz.session.opening import FIRST_VIEW
from vlnviz.session.selection import Selection, parse_selection
from vlnviz.ui.browser import last_message


@dataclass
class _Link:
    stamp: int = 0  # when the server last set the step. At other times the browser's step counts.
    written: list[dict[str, str]] = field(default_factory=list)  # those that the browser may yet send


def _link() -> _Link:
    return st.session_state.setdefault("link", _Link())


def selection() -> Selection:
    if "selection" not in st.session_state:  # a fresh `streamlit run` serves a linked page without app.py
        st.switch_page("app.py", query_params=st.query_params.to_dict())
    chosen, said = st.session_state["selection"], last_message()
    return replace(chosen, step=said.step) if said.stamp == _link().stamp else chosen


def stamped_step() -> dict[str, int]:
    """For the browser, which takes the step if the stamp is new."""
    return {"step": selection().step, "stamp": _link().stamp}


def select(**changes: Any) -> None:
    """Changes the selection. Call it from a widget's callback, or rerun afterwards."""
    store(selection().changed(**changes))
    if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
        write_url()  # which app.py does otherwise


def store(chosen: Selection) -> None:
    link, earlier = _link(), selection() if "selection" in st.session_state else None
    st.session_state["selection"] = chosen
    if not earlier or (earlier.episode, earlier.step) != (chosen.episode, chosen.step):
        link.stamp = max(time.time_ns() // 1000, link.stamp + 1)


def _but_the_step(parameters: dict[str, str]) -> dict[str, str]:
    return parameters | {"step": ""}


def read_url() -> tuple[Selection, list[str]]:
    """The address counts when it is news: on opening a link, and after Back. Otherwise it may lag behind."""
    asked, link, context = st.query_params.to_dict(), _link(), get_script_run_ctx()
    if "selection" in st.session_state and not (context and context.is_history_navigation):
        if [_but_the_step(asked)] == link.written[-1:]:
            del link.written[:-1]
        if not asked or _but_the_step(asked) in link.written:  # Streamlit empties it on a page change
            return selection(), []
    return parse_selection(asked) if asked else (FIRST_VIEW, [])


def write_url() -> None:
    """Each change is an entry for Back, so only whole selections are written."""
    present, wanted = st.query_params.to_dict(), selection().parameters()
    _link().written += [_but_the_step(present), _but_the_step(wanted)]
    if present != wanted:
        st.query_params.from_dict(wanted)


def bound(field: str, empty: Any = None) -> dict[str, Any]:
    """The `key` and `on_change` that tie a widget to a field. A widget's None is the field's `empty`."""
    key, value = f"selection.{field}", getattr(selection(), field)
    st.session_state[key] = None if value == empty else value

    def change() -> None:
        select(**{field: empty if st.session_state[key] is None else st.session_state[key]})

    return {"key": key, "on_change": change}


def open_page(page: str, **changes: Any) -> None:
    """Goes to a page, such as "walkthrough", with the selection changed. Not for use in a callback."""
    store(selection().changed(**changes))
    st.switch_page(f"pages/{page}.py")
