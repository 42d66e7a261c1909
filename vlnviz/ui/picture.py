"""Shows the figures of `vlnviz.figures`, with their tips and clicks, and listens to the arrow keys."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.figures.svg import markup
from vlnviz.ui.selection import select, selection

_ASSETS = Path(__file__).with_name("assets")


@cache
def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


@st.cache_resource(show_spinner=False, scope="session")
def _component(name: str) -> Any:
    return st.components.v2.component(
        f"vlnviz_{name}", html="<div></div>", css=asset("picture.css"), js=asset(f"{name}.js")
    )


def apply_style() -> None:
    st.html(f"<style>{asset('app.css')}</style>")


def _edit_selection(click: str) -> None:
    kind, _, target = click.partition(":")
    if kind == "word":
        select(masked=tuple(sorted({*selection().masked} ^ {int(target)})))
    elif kind == "object":
        select(objects=tuple(sorted({*selection().objects} ^ {target})))
    elif kind == "step":
        select(step=int(target) + 1)


def picture(
    figure: Element, key: str, on_click: Callable[[str], None] = _edit_selection, tallest: str = ""
) -> None:
    """By default a click masks a word or object, or goes to a step. Past `tallest` (CSS) it scrolls."""

    def clicked() -> None:
        if click := st.session_state[key].get("clicked"):
            on_click(click)

    _component("picture")(
        key=key, data={"markup": markup(figure), "tallest": tallest}, on_clicked_change=clicked
    )


def arrow_keys(on_press: Callable[[int], None]) -> None:
    """Calls back with −1 or 1. A presenter's clicker sends Page Up and Page Down, which count too."""

    def pressed() -> None:
        if change := st.session_state["arrow_keys"].get("pressed"):
            on_press(change)

    _component("keys")(key="arrow_keys", on_pressed_change=pressed)
