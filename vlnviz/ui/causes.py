"""Walkthrough's analyses on request: causal maps beside attention, and the smallest edit."""

from functools import lru_cache

import numpy as np
import pandas as pd
import streamlit as st

from vlnviz.ablations.ablation import VANILLA
from vlnviz.ablations.words import split_words
from vlnviz.evaluation.explorer import Explorer
from vlnviz.evaluation.smallest_edit import smallest_edit
from vlnviz.evaluation.story import ending
from vlnviz.figures import colours
from vlnviz.figures.decisions import candidate_name
from vlnviz.figures.heatmap import Heat, draw_heatmaps
from vlnviz.figures.panorama import draw_panorama
from vlnviz.figures.runs import chosen_head, word_heat
from vlnviz.figures.scenery import panorama_at
from vlnviz.navigation import attribution
from vlnviz.navigation.trace import Trace
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select
from vlnviz.world.views import Floats

_word_effects = lru_cache(maxsize=32)(attribution.word_effects)
_view_effects = lru_cache(maxsize=64)(attribution.view_effects)
_object_effects = lru_cache(maxsize=64)(attribution.object_effects)
_smallest_edit = lru_cache(maxsize=32)(smallest_edit)

_HELP = (
    "Masks each word, view or object in turn, leads the original run to the same decision, and shows how far "
    "the probability of its choice falls. Where that disagrees with the attention, the attention misleads."
)


def _agreement(attention: Floats | None, effects: Floats, items: str) -> None:
    correlation = None if attention is None else attribution.agreement(attention, effects)
    verdict = "undefined" if correlation is None else f"**{correlation:.2f}**"
    st.markdown(
        f"Largest fall at this step: **{effects.max() * 100:.0f} points**. Rank correlation of attention "
        f"with the size of the effect, over the {len(effects)} {items}: {verdict}."
    )


def _words(view: Explorer, trace: Trace, index: int) -> None:
    words, attention = split_words(trace.text.source), word_heat(trace, view.chosen)
    effects = _word_effects(view.lab, view.agent, trace)
    left, right = st.columns(2)
    with left:
        st.caption(
            "Attention on each word" if attention is not None else "This agent has no attention on words."
        )
        if attention is not None:
            picture(
                draw_heatmaps(
                    words, [Heat(attention, colours.ORIGINAL, "of the attention")], index, height=180
                ),
                "seen",
            )
    with right:
        st.caption("Fall in the chosen action's probability with the word masked (grey: a rise)")
        picture(
            draw_heatmaps(words, [Heat(effects, colours.ABLATED, "less likely")], index, height=180), "caused"
        )
    _agreement(None if attention is None else attention[index], effects[index], "words")


def _views(view: Explorer, trace: Trace, index: int) -> None:
    step = trace.steps[index]
    attention, effects = (
        chosen_head(step.view_attention, view.chosen),
        _view_effects(view.lab, view.agent, trace, index),
    )
    panorama = panorama_at(view, step.viewpoint, step.heading, trace.ablation)
    left, right = st.columns(2)
    with left:
        st.caption(
            "Attention on each view" if attention is not None else "This agent has no attention on views."
        )
        picture(draw_panorama(panorama, step=step, attention=attention, most_labels=0), "seen")
    with right:
        st.caption("Fall in the chosen action's probability with the view blank")
        caused = draw_panorama(
            panorama, step=step, attention=effects.clip(min=0), colour=colours.ABLATED, most_labels=0
        )
        picture(caused, "caused")
    _agreement(attention, effects, "views")


def _objects(view: Explorer, trace: Trace, index: int) -> None:
    step = trace.steps[index]
    objects = view.folder.scene(view.episode.scan, step.viewpoint).objects
    if not objects:
        st.caption("No object has a box at this viewpoint. Try another step.")
        return
    effects = np.array(list(_object_effects(view.lab, view.agent, trace, index).values()))
    on_views = chosen_head(step.view_attention, view.chosen)
    table: dict[str, object] = {"Object": [thing.name for thing in objects], "Fall in probability": effects}
    attention = None
    if on_views is not None:
        attention = np.array([on_views[list({box.view for box in thing.boxes})].sum() for thing in objects])
        table["Attention on its views"] = attention
    percent = st.column_config.NumberColumn(format="percent")
    st.dataframe(
        pd.DataFrame(table).sort_values("Fall in probability", ascending=False),
        hide_index=True,
        height=220,
        column_config={"Fall in probability": percent, "Attention on its views": percent},
    )
    _agreement(attention, effects, "objects")


def _edit(view: Explorer, trace: Trace, index: int) -> None:
    found = _smallest_edit(view.lab, view.agent, trace)
    if found is None:
        st.markdown("No masking of words that was tried makes the agent end anywhere else.")
        return
    positions, words = tuple(sorted(found.ablation.masked_words)), split_words(trace.text.source)
    quoted = ", ".join(f"“{words[at]}”" for at in positions)
    st.markdown(
        plain(f"Masking {quoted} is enough to send the agent elsewhere: it {ending(view.folder, found)}.")
    )
    if st.button("Show that run", type="primary"):
        select(masked=positions, words=VANILLA, vision=VANILLA, text="", objects=(), versus="", style="token")
        st.rerun()


def causes_panel(view: Explorer, trace: Trace, index: int) -> None:
    if not view.is_live(view.chosen.agent):
        return
    analyses = {"Words": _words, "Views": _views, "Objects": _objects, "Smallest edit": _edit}
    if view.dataset.world == "street" or view.agent.traits.sees is None:
        del analyses["Views"], analyses["Objects"]
    picked = st.segmented_control(
        "What does the original run really depend on?", list(analyses), help=_HELP, key="cause"
    )
    if picked in analyses:
        index = min(index, len(trace.steps) - 1)
        st.caption(plain(f"Step {index + 1}; the choice was “{candidate_name(trace.steps[index].chosen)}”."))
        with st.spinner("Running the masks…"):
            analyses[picked](view, trace, index)
