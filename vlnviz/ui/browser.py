"""The scripts that run in the browser, and what they say to the server.

The browser steps through a run by itself, and tells the step when the user does something else. A fragment
must not carry that message: Streamlit merges it with the user's action, and would rerun the fragment alone.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, cast
from uuid import uuid4

import msgspec
import streamlit as st

_ASSETS = Path(__file__).with_name("assets")


@cache
def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def apply_style() -> None:
    st.html(f"<style>{asset('app.css')}</style>")


@st.cache_resource(show_spinner=False, scope="session")
def component(name: str, *before: str, css: str = "") -> Any:
    """Runs `name`.js, after the scripts that it builds on."""
    script = "".join(asset(f"{part}.js") for part in ("shared", *before, name))
    return st.components.v2.component(
        f"vlnviz_{name}", html='<div class="root"></div>', css=css and asset(f"{css}.css"), js=script
    )


class Message(msgspec.Struct, frozen=True):
    session: str = ""
    stamp: int = -1
    step: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1
    clicks: tuple[tuple[int, str, str], ...] = ()  # the number, the figure's key and the click


def last_message() -> Message:
    return msgspec.convert(st.session_state.get("messenger", {}).get("said") or {}, Message)


@dataclass
class _Desk:
    session: str = field(default_factory=lambda: uuid4().hex)  # a tab outlives a restart of the server
    answered: int = 0
    listeners: dict[str, Callable[[str], None]] = field(default_factory=dict)


def _desk() -> _Desk:
    if "desk" not in st.session_state:
        st.session_state["desk"] = _Desk()
    return cast(_Desk, st.session_state["desk"])


def listen(key: str, on_click: Callable[[str], None]) -> None:
    _desk().listeners[key] = on_click


def answer_clicks() -> None:
    """Each once and in order, even if a newer rerun cuts this one short."""
    desk, said = _desk(), last_message()
    for count, key, click in said.clicks if said.session == desk.session else ():
        if count > desk.answered and key in desk.listeners:
            desk.listeners[key](click)
            desk.answered = count


def messenger(step: Mapping[str, int]) -> None:
    data = {"session": _desk().session, "answered": _desk().answered, **step}
    component("messenger")(key="messenger", data=data, on_said_change=lambda: None)
