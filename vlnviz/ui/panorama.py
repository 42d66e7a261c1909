"""The parts of the Panorama page."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import with_flip
from vlnviz.figures import colours
from vlnviz.figures.episode.forced import forced_there
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.panorama_frame import Panorama
from vlnviz.figures.episode.panorama_objects import Mentions, draw_object_list
from vlnviz.figures.episode.scenery import mentions, panorama_at
from vlnviz.figures.episode.view_grid import draw_view_grid
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Step, Trace
from vlnviz.session.explorer import Explorer
from vlnviz.ui import streets
from vlnviz.ui.selection import select, selection
from vlnviz.ui.stage import Panel, Row, note
from vlnviz.ui.words import attended_words, word_notes

_WIDTH, _GRID_WIDTH, _PIXELS = 780, 1020, 1440


def flip_control() -> None:
    def toggle() -> None:
        select(vision=with_flip(selection().vision, st.session_state["flipped"]))

    st.session_state["flipped"] = with_flip(selection().vision, False) != selection().vision
    st.toggle(
        "Flip",
        key="flipped",
        on_change=toggle,
        help="Mirrors the panorama. Moves keep their true angles, so they show the wrong content.",
    )


def fill_control(view: Explorer) -> None:
    st.session_state["masks"] = "outlined" if view.chosen.outlined else "filled"
    st.segmented_control(
        "Masked boxes",
        ["filled", "outlined"],
        required=True,
        format_func="masks {}".format,
        key="masks",
        on_change=lambda: select(outlined=st.session_state["masks"] == "outlined"),
        disabled=not view.dataset.world_traits.has_boxes,
        label_visibility="collapsed",
    )


def _titled(title: str, colour: str, remark: str, figure: Element) -> Element:
    heading = element("b", text=title, style=f"color:{colour}")
    return element("div", heading, element("span", text=f" {remark}", style="opacity:.7"), figure)


def _before(view: Explorer, runs: Sequence[Trace], step: Step) -> Element:
    before = panorama_at(
        view.subject, step.viewpoint, step.heading, Ablation(), _PIXELS, run=runs[0], away=step.away
    )
    named = mentions(view.subject, before.scene, view.chosen.text or view.episode.instruction)
    remark = "Click an object to mask it. The instruction names the green ones."
    figure = draw_panorama(before, _WIDTH, step=step, mentions=named, most_labels=24)
    return _titled("Before", colours.ORIGINAL, remark, figure)


def _edited(view: Explorer, runs: Sequence[Trace], step: Step) -> tuple[Panorama, Mentions]:
    filled = not view.chosen.outlined
    after = panorama_at(
        view.subject, step.viewpoint, step.heading, runs[-1].ablation, _PIXELS, filled, runs[-1], step.away
    )
    return after, mentions(view.subject, after.scene, view.chosen.text or view.episode.instruction)


def _after(view: Explorer, runs: Sequence[Trace], step: Step) -> Element | None:
    if len(runs) == 1:  # the ablation was refused, or has no run
        return None
    after, named = _edited(view, runs, step)
    figure = draw_panorama(
        after,
        _WIDTH,
        step=forced_there(runs[-1], step),
        colour=colours.ABLATED,
        mentions=named,
        most_labels=0 if after.photo is not None else 24,
    )
    return _titled("After", colours.ABLATED, after.explanation, figure)


def _objects(view: Explorer, runs: Sequence[Trace], step: Step) -> Element | None:
    after, named = _edited(view, runs, step)
    if not after.scene.objects:
        return note("No object has a box here. Try another step; the Data page says how to get boxes.")
    return draw_object_list(after, named)


def _object_note(view: Explorer, runs: Sequence[Trace], step: Step) -> Element | None:
    detected = any(
        it.source == "detected" for it in view.folder.scene(view.episode.scan, step.viewpoint).objects
    )
    if not detected:
        return None
    return note("Italics: boxes that a model detected, which stand in for the paper's visible objects.")


def _grid(view: Explorer, runs: Sequence[Trace], step: Step) -> Element | None:
    grid = draw_view_grid(view.subject, step, runs[-1].ablation, view.views, _GRID_WIDTH)
    if grid is None:
        return note("There are no photos to show. The Data page says how to get them.")
    gets = f"gets {view.views.description}" if view.views else "is given no views here"
    title = "The 36 views after the ablation." if len(runs) > 1 else "The 36 views."
    return _titled(title, "inherit", f"{view.chosen.agent} {gets}.", grid)


def _house_rows(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    def panel(
        key: str, draw: Callable[[Explorer, Sequence[Trace], Step], Element | None], tallest: str = ""
    ) -> Panel:
        return Panel(key, lambda index: draw(view, runs, runs[0].steps[index]), tallest=tallest)

    words = Panel("instruction", attended_words(view, runs, len(runs) - 1), tallest="max(11rem, 42vh)")
    details = [
        words,
        Panel("word_notes", note(word_notes(runs[-1]))),
        panel("objects", _objects, "26rem"),
        panel("object_note", _object_note),
    ]
    return [
        [(3, [panel("before", _before), panel("after", _after)]), (1, details)],
        [(1, [panel("grid", _grid)])],
    ]


BODIES = {"indoor": _house_rows, "street": streets.rows}


def rows(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    """The page's body, which each world lays out in its own way."""
    return BODIES[view.dataset.world](view, runs)
