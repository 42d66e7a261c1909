"""Figures that change with the step. All steps go to the browser once, the present one first."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import msgspec
import streamlit as st

from vlnviz.figures.svg import element, markup
from vlnviz.navigation.trace import Trace
from vlnviz.ui.browser import component, listen
from vlnviz.ui.picture import edit_selection
from vlnviz.ui.selection import selection, stamped_step

_STEPS_A_CHUNK = 4
_HEAD_START = 0.15  # seconds


class Panel(NamedTuple):
    key: str
    figure: Element | Callable[[int], Element | None] | None  # a function is given each step, from 0
    title: str = ""
    tip: str = ""  # of the title
    tallest: str = ""  # CSS. Past it the panel scrolls, to the step's element with `data-follow`.
    linked: str = ""  # panels with the same name here scroll together


Row = Sequence[tuple[float, Sequence[Panel]]]
"""Columns, each with its share of the width."""


def note(text: str) -> Element | None:
    return element("div", text=text, class_="note") if text else None


def _slot(panel: Panel) -> Element:
    title = [element("div", text=panel.title, tip=panel.tip, class_="heading")] if panel.title else []
    style = f"max-height:{panel.tallest}" if panel.tallest else ""
    figure = element("div", class_="figure", data_key=panel.key, data_linked=panel.linked, style=style)
    return element("div", *title, figure, class_=f"panel st-key-{panel.key}")


def _layout(rows: Sequence[Row]) -> Element:
    def column(share: float, panels: Sequence[Panel]) -> Element:
        return element("div", *map(_slot, panels), class_="column", style=f"flex:{share} 1 0")

    return element("div", *(element("div", *(column(*it) for it in row), class_="row") for row in rows))


@dataclass
class _FrameCache:
    """What has been drawn of the runs on screen, so that a rerun draws nothing twice."""

    shows: object
    number: int = field(default_factory=lambda: time.time_ns() // 1000)
    frames: dict[int, dict[str, str]] = field(default_factory=dict)

    def chunk(self, panels: Sequence[Panel], indices: Iterable[int]) -> dict[str, Any]:
        """Some steps' frames, to send. A tag that several have, such as a photo, is sent once."""
        pieces: dict[str, int] = {}
        frames = {}
        for index in indices:
            if index not in self.frames:
                st.session_state.get("frame_cache")  # Streamlit takes a newer click only when it is called
                drawn = {panel.key: panel.figure(index) for panel in panels if callable(panel.figure)}
                self.frames[index] = {key: markup(it) for key, it in drawn.items() if it is not None}
            frames[index] = {
                key: [pieces.setdefault(tag, len(pieces)) for tag in re.findall("<[^<]*", written)]
                for key, written in self.frames[index].items()
            }
        return {"cache": self.number, "pieces": list(pieces), "frames": frames}


def _send(key: str, content: dict[str, Any]) -> None:
    component("stage", "figures", css="figures")(key=key, data=msgspec.json.encode(content))


def stage(rows: Sequence[Row], runs: Sequence[Trace], steps: int) -> None:
    """The panels' functions may depend on the step, the selection and `runs`, and on nothing else."""
    panels = [panel for row in rows for _, column in row for panel in column]
    layout, chosen = markup(_layout(rows)), selection()
    shows = (layout, tuple(runs), chosen.changed(step=1, cause=""))
    cache = st.session_state.get("frame_cache")
    if cache is None or cache.shows != shows:
        cache = st.session_state["frame_cache"] = _FrameCache(shows)
    index, is_new = min(max(chosen.step, 1), steps) - 1, not cache.frames
    fixed = {panel.key: markup(panel.figure) for panel in panels if isinstance(panel.figure, Element)}
    listen("stage", edit_selection)
    first = cache.chunk(panels, [index])
    _send("stage", first | stamped_step() | {"layout": layout, "fixed": fixed, "steps": steps})
    if is_new:
        time.sleep(_HEAD_START)  # drawing on at once would hold up the thread that sends, and the browser
    with st.container(key="chunks"):
        for start in sorted(
            range(0, steps, _STEPS_A_CHUNK), key=lambda at: (index - at) // _STEPS_A_CHUNK != 0
        ):
            _send(f"chunk{start}", cache.chunk(panels, range(start, min(start + _STEPS_A_CHUNK, steps))))
