"""What the pages show of a street episode in place of a house's panoramas."""

from functools import lru_cache

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.outdoors import NO_BOXES, street_edit
from vlnviz.ablations.visual import ViewPlan
from vlnviz.figures import colours
from vlnviz.figures.instruction import draw_instruction
from vlnviz.figures.street_view import StreetView, draw_street_view
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Step
from vlnviz.ui.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.vision.skybox import Pixels, Stamp, stamp
from vlnviz.vision.street_photos import find_panorama, read_panorama

_WIDE = 780


@lru_cache(maxsize=64)
def _photo(file: Stamp) -> Pixels:
    return read_panorama(file.path, 1440)


def street_view_at(view: Explorer, panoid: str, heading: float, ablation: Ablation) -> StreetView:
    path, edit = find_panorama(view.folder, panoid), street_edit(ViewPlan(ablation), panoid)
    return StreetView(view.folder.streets, panoid, heading, edit, _photo(stamp(path)) if path else None)


def before_and_after(view: Explorer, step: Step) -> None:
    """The Panorama page's body."""
    pictures, details = st.columns([3, 1])
    with pictures:
        sides = zip(("Before", "After"), (Ablation(), view.chosen.ablation), colours.RUNS, strict=True)
        for title, ablation, colour in sides:
            shown = street_view_at(view, step.viewpoint, step.heading, ablation)
            picture(element("b", text=title, style=f"color:{colour}"), f"street_title_{title}")
            moves = step if title == "Before" else None
            picture(draw_street_view(shown, _WIDE, step=moves, colour=colour), f"street_{title}")
    with details:
        text, views = view.runs()[1].text, view.lab.views(view.agent)
        picture(draw_instruction(text, view.lab.tagger.classes(text.source)), "instruction", tallest="22rem")
        st.caption(plain(f"{view.chosen.agent} gets {views.description if views else 'no views'}."))
        st.caption(f"Objects cannot be masked: {NO_BOXES}. Flip and no-vision do apply.")
