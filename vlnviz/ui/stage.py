"""Figures that change with the step. All steps go to the browser once, the present one first."""

import re
import time
from collections import deque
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
_KEPT_RUNS = 3
_HEAD_START = 0.12  # seconds


class Panel(NamedTuple):
    key: str
    figure: Element | Callable[[int], Element | None] | None  # a function is given each step, from 0
    title: str = ""
    tip: str = ""  # of the title or, without one, of the figure
    tallest: str = ""  # CSS. Past it the panel scrolls, to the step's element with `data-follow`.
    linked: str = ""  # panels with the same name here scroll together
    depends_on: object = None  # all that its function needs, where that is less than the stage's: it is kept


Row = Sequence[tuple[float, Sequence[Panel]]]
"""Columns, each with its share of the width."""


def note(text: str) -> Element | None:
    return element("div", text=text, class_="note") if text else None


def _slot(panel: Panel) -> Element:
    title = [element("div", text=panel.title, tip=panel.tip, class_="heading")] if panel.title else []
    style = f"max-height:{panel.tallest}" if panel.tallest else ""
    figure = element("div", class_="figure", data_key=panel.key, data_linked=panel.linked, style=style)
    if panel.tip and not panel.title:
        figure.set("data-tip", panel.tip)
    return element("div", *title, figure, class_=f"panel st-key-{panel.key}")


def _layout(rows: Sequence[Row]) -> Element:
    def column(share: float, panels: Sequence[Panel]) -> Element:
        return element("div", *map(_slot, panels), class_="column", style=f"flex:{share} 1 0")

    return element("div", *(element("div", *(column(*it) for it in row), class_="row") for row in rows))


class _Drawings(NamedTuple):
    depends_on: object
    by_step: dict[int, str]


@dataclass
class _FrameCache:
    """What has been drawn of the last few runs, so that a rerun, or a toggle back, draws nothing twice."""

    shows: object = None
    number: int = 0  # tells the browser that the runs have changed
    drawings: dict[str, deque[_Drawings]] = field(default_factory=dict)  # by panel

    def _drawn(self, panel: Panel, index: int) -> str:
        assert callable(panel.figure)
        depends_on = self.shows if panel.depends_on is None else panel.depends_on
        kept = self.drawings.setdefault(panel.key, deque(maxlen=_KEPT_RUNS))
        if not (drawings := next((it for it in kept if it.depends_on == depends_on), None)):
            kept.append(drawings := _Drawings(depends_on, {}))
        if index not in drawings.by_step:
            figure = panel.figure(index)
            drawings.by_step[index] = "" if figure is None else markup(figure)
        return drawings.by_step[index]

    def chunk(self, panels: Sequence[Panel], indices: Iterable[int]) -> dict[str, Any]:
        """Some steps' frames, to send. A tag that several have, such as a photo, is sent once."""
        pieces: dict[str, int] = {}
        frames = {}
        for index in indices:
            st.session_state.get("frame_cache")  # Streamlit takes a newer click only when it is called
            drawn = {panel.key: self._drawn(panel, index) for panel in panels if callable(panel.figure)}
            frames[index] = {
                key: [pieces.setdefault(tag, len(pieces)) for tag in re.findall("<[^<]*", written)]
                for key, written in drawn.items()
            }
        return {"cache": self.number, "pieces": list(pieces), "frames": frames}


def _send(key: str, content: dict[str, Any]) -> None:
    component("stage", "figures", css="figures")(key=key, data=msgspec.json.encode(content))


class Stage:
    """The panels' functions may depend on the step, the selection and `runs`, and on nothing else."""

    def __init__(self, rows: Sequence[Row], runs: Sequence[Trace], steps: int) -> None:
        self._panels = [panel for row in rows for _, column in row for panel in column]
        self._layout, self._steps = markup(_layout(rows)), steps
        self._index = min(max(selection().step, 1), steps) - 1
        shows = (self._layout, tuple(runs), selection().changed(step=1, cause=""))
        self._cache: _FrameCache = st.session_state.setdefault("frame_cache", _FrameCache())
        self._is_new = self._cache.shows != shows
        if self._is_new:
            self._cache.shows, self._cache.number = shows, time.time_ns() // 1000

    def send_present_step(self) -> None:
        fixed = {it.key: markup(it.figure) for it in self._panels if isinstance(it.figure, Element)}
        listen("stage", edit_selection)
        first = self._cache.chunk(self._panels, [self._index])
        whole = {"layout": self._layout, "fixed": fixed, "steps": self._steps}
        _send("stage", first | stamped_step() | whole)
        if self._is_new:
            time.sleep(_HEAD_START)  # going on at once would hold up the thread that sends, and the browser

    def send_other_steps(self) -> None:
        starts = range(0, self._steps, _STEPS_A_CHUNK)
        with st.container(key="chunks"):
            for start in sorted(starts, key=lambda at: (self._index - at) // _STEPS_A_CHUNK != 0):
                indices = range(start, min(start + _STEPS_A_CHUNK, self._steps))
                _send(f"chunk{start}", self._cache.chunk(self._panels, indices))

    def show(self) -> None:
        self.send_present_step()
        self.send_other_steps()
