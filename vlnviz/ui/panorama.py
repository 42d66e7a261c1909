"""The parts of the Panorama page."""

from dataclasses import replace

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.settings.flip import FLIP
from vlnviz.figures import colours
from vlnviz.figures.episode.instruction import draw_instruction
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.panorama_objects import draw_object_list
from vlnviz.figures.episode.scenery import mentions, panorama_at, view_edit
from vlnviz.figures.episode.view_grid import draw_view_grid
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Step
from vlnviz.session.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select, selection

_WIDTH, _GRID_WIDTH, _PIXELS = 780, 1020, 1440


def flip_control() -> None:
    st.session_state["flipped"] = selection().vision == FLIP.name
    st.toggle(
        "Flip",
        key="flipped",
        on_change=lambda: select(vision=FLIP.name if st.session_state["flipped"] else VANILLA),
        help="Mirrors the panorama. Moves keep their true angles, so they show the wrong content.",
    )


def fill_control(view: Explorer) -> bool:
    shown = st.segmented_control(
        "Masked boxes",
        ["filled", "outlined"],
        default="filled",
        required=True,
        format_func="masks {}".format,
        disabled=view.dataset.world == "street",
        label_visibility="collapsed",
    )
    return shown == "filled"


def _title(text: str, colour: str, note: str, key: str) -> None:
    parts = (
        element("b", text=text, style=f"color:{colour}"),
        element("span", text=f" {note}", style="opacity:.7"),
    )
    picture(element("div", *parts), key)


def before_and_after(view: Explorer, step: Step, filled: bool) -> None:
    ablation = view.chosen.ablation
    before, after = (
        panorama_at(view.subject, step.viewpoint, step.heading, shown, _PIXELS)
        for shown in (Ablation(), ablation)
    )
    if not filled:
        unmasked = Ablation(vision=FLIP.name) if after.edit.flip else Ablation()
        after = replace(
            after, photo=panorama_at(view.subject, step.viewpoint, step.heading, unmasked, _PIXELS).photo
        )
    named = mentions(view.subject, before.scene, ablation.text or view.episode.instruction)
    kind = "photo" if before.photo is not None else "schematic, for want of photos"
    _title(
        "Before",
        colours.ORIGINAL,
        f"({kind}). Click a box to mask it; the instruction names the green ones.",
        "before_title",
    )
    picture(draw_panorama(before, _WIDTH, step=step, mentions=named, most_labels=24), "before")
    changes = [
        f"{len(after.edit.hidden)} of {len(after.scene.objects)} objects masked",
        *["flipped"] * after.edit.flip,
    ]
    _title("After", colours.ABLATED, f"({', '.join(changes)})", "after_title")
    picture(draw_panorama(after, _WIDTH, most_labels=0 if after.photo is not None else 24), "after")


def object_list(view: Explorer, step: Step) -> None:
    text = view.runs()[1].text
    scene = view.folder.scene(view.episode.scan, step.viewpoint)
    picture(draw_instruction(text, view.lab.tagger.classes(text.source)), "instruction", tallest="11rem")
    if not scene.objects:
        st.caption("No object has a box here. Try another step; the Data page says how to get boxes.")
        return
    hidden = view_edit(view.subject, step.viewpoint, view.chosen.ablation).hidden
    picture(
        draw_object_list(scene, hidden, mentions(view.subject, scene, text.source)),
        "objects",
        tallest="26rem",
    )
    if any(thing.source == "detected" for thing in scene.objects):
        st.caption("Italics: boxes that a model detected, which stand in for the paper's visible objects.")


def view_grid(view: Explorer, step: Step) -> None:
    views = view.views
    gets = (
        f"{view.chosen.agent} gets {views.description}."
        if views
        else f"{view.chosen.agent} is given no views here."
    )
    st.markdown(f"**The 36 views after the ablation.** {plain(gets)}")
    if (
        grid := draw_view_grid(view.subject, step, view.chosen.ablation, view.views, _GRID_WIDTH)
    ) is not None:
        picture(grid, "grid")
    else:
        st.caption("There are no photos to show. The Data page says how to get them.")
