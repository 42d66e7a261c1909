"""What the pages show of a street episode in place of a house's panoramas."""

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import NO_BOXES
from vlnviz.figures import colours
from vlnviz.figures.episode.instruction import draw_instruction
from vlnviz.figures.episode.scenery import street_view_at
from vlnviz.figures.episode.street_view import draw_street_view
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Step
from vlnviz.session.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture

_WIDE = 780


def sentence_attention_note(view: Explorer) -> None:
    for name in dict.fromkeys(agent for agent, _ in view.sides if view.is_live(agent)):
        if getattr(view.load(name), "attends_to_sentences", False):
            st.caption(plain(f"{name} attends to whole sentences, whose words get equal shares."))


def before_and_after(view: Explorer, step: Step) -> None:
    """The Panorama page's body."""
    pictures, details = st.columns([3, 1])
    with pictures:
        sides = zip(("Before", "After"), (Ablation(), view.chosen.ablation), colours.RUNS, strict=True)
        for title, ablation, colour in sides:
            shown = street_view_at(view.subject, step.viewpoint, step.heading, ablation)
            picture(element("b", text=title, style=f"color:{colour}"), f"street_title_{title}")
            moves = step if title == "Before" else None
            picture(draw_street_view(shown, _WIDE, step=moves, colour=colour), f"street_{title}")
    with details:
        text, views = view.runs()[1].text, view.lab.views(view.agent)
        picture(draw_instruction(text, view.lab.tagger.classes(text.source)), "instruction", tallest="22rem")
        st.caption(plain(f"{view.chosen.agent} gets {views.description if views else 'no views'}."))
        st.caption(f"Objects cannot be masked: {NO_BOXES}. Flip and no-vision do apply.")
