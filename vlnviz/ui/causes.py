"""Walkthrough's analyses on request: causal maps beside attention, and the smallest edit."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from vlnviz.attribution.effects import object_effects, view_effects, word_effects
from vlnviz.attribution.smallest_edit import smallest_edit
from vlnviz.figures.episode.causal import CausalMap, object_map, view_map, word_map
from vlnviz.figures.episode.move_names import action_name
from vlnviz.navigation.story import ending
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import ablation_fields
from vlnviz.text.words import split_words
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select
from vlnviz.ui.waiting import waiting

_WIDTH = 520
_NAMES = {"words": "Words", "views": "Views", "objects": "Objects", "edit": "Smallest edit"}
_HELP = (
    "Masks each word, view or object in turn, leads the original run to the same decision, and shows how far "
    "the probability of its choice falls. Where that disagrees with the attention, the attention misleads."
)


def _show(drawn: CausalMap) -> None:
    for at, (column, (title, figure)) in enumerate(zip(st.columns(2), drawn.panels, strict=False)):
        with column:
            st.caption(title)
            picture(figure, f"cause{at}")
    st.markdown(plain(drawn.verdict))


def _words(view: Explorer, trace: Trace, index: int) -> None:
    _show(word_map(view.subject, trace, index, word_effects(view.runner, view.agent, trace), _WIDTH))


def _views(view: Explorer, trace: Trace, index: int) -> None:
    _show(view_map(view.subject, trace, index, view_effects(view.runner, view.agent, trace, index), _WIDTH))


def _objects(view: Explorer, trace: Trace, index: int) -> None:
    if effects := object_effects(view.runner, view.agent, trace, index):
        _show(object_map(view.subject, trace, index, effects, _WIDTH))
    else:
        st.caption("No object has a box at this viewpoint. Try another step.")


def _name_word(words: Sequence[str], at: int) -> str:
    """A word that occurs several times is named with its neighbours."""
    if [word.lower() for word in words].count(words[at].lower()) == 1:
        return f"“{words[at]}”"
    return f"“{words[at]}” (word {at + 1}, in “{' '.join(words[max(at - 2, 0) : at + 3])}”)"


def _edit(view: Explorer, trace: Trace, index: int) -> None:
    found = smallest_edit(view.runner, view.agent, trace)
    if found is None:
        st.markdown("No masking of words that was tried makes the agent end anywhere else.")
        return
    positions, words = sorted(found.ablation.masked_words), split_words(trace.text.source)
    quoted = ", ".join(_name_word(words, at) for at in positions)
    st.markdown(
        plain(f"Masking {quoted} is enough to send the agent elsewhere: it {ending(view.folder, found)}.")
    )
    shown = {"versus": "", "layer": view.chosen.layer, "head": view.chosen.head}
    show = partial(select, **shown, **ablation_fields(found.ablation))
    st.button("Show that run", key="to_top", type="primary", on_click=show)
    if view.chosen.versus:
        st.caption(plain(f"It takes the place of {view.chosen.versus}'s run, on the right."))


def causes_panel(view: Explorer, trace: Trace, index: int) -> None:
    if not view.is_live(view.chosen.agent):
        return
    analyses = {"words": _words, "views": _views, "objects": _objects, "edit": _edit}
    if not view.dataset.world_traits.has_view_ring or view.agent.traits.sees is None:
        del analyses["views"], analyses["objects"]
    st.session_state["cause"] = view.chosen.cause if view.chosen.cause in analyses else None
    picked = st.segmented_control(
        "What does the original run really depend on?",
        list(analyses),
        format_func=_NAMES.__getitem__,
        help=_HELP,
        key="cause",
        on_change=lambda: select(cause=st.session_state["cause"] or ""),
    )
    if picked in analyses:
        index = min(index, len(trace.steps) - 1)
        choice = action_name(trace.steps[index], trace.steps[index].choice)
        st.caption(plain(f"Step {index + 1}; the choice was “{choice}”."))
        with waiting("Running the masks…"):
            analyses[picked](view, trace, index)
