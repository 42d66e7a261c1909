"""Where the agent got lost in the selected episode."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from vlnviz.datasets.division import Division
from vlnviz.figures import colours
from vlnviz.figures.episode.attention import mean_name
from vlnviz.figures.landmarks.diagnosis import draw_due_attention, draw_turn_map, draw_whole_map
from vlnviz.figures.landmarks.pair_table import draw_pair_table
from vlnviz.figures.svg import element
from vlnviz.landmarks.alignment import words_of_pair
from vlnviz.landmarks.diagnosis import (
    ablation_on_pairs,
    ablations_on_pairs,
    diagnose,
    diagnose_imported,
    stories,
)
from vlnviz.landmarks.legs import Diagnosis
from vlnviz.session.explorer import Explorer
from vlnviz.ui import program
from vlnviz.ui.notices import plain, shown_errors
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select
from vlnviz.ui.waiting import waiting

_MAP = (400, 250)


def _toggle_mask(view: Explorer, division: Division, click: str) -> None:
    masked = ablation_on_pairs(view.chosen.ablation, view.episode, division).masked_words
    words = words_of_pair(division, int(click))
    text = division.episode.instruction
    select(
        episode=view.episode.id,  # the words are of this one, so free play ends
        text="" if text == view.episode.instruction else text,
        masked=tuple(sorted(masked - words if words <= masked else masked | words)),
    )


def _headlines(view: Explorer, division: Division, runs: Sequence[Diagnosis]) -> None:
    lines = []
    for side, story in enumerate(stories(view.folder, view.chosen.agent, division, runs)):
        style = f"font-weight:600;border-left:4px solid {colours.RUNS[side]};padding-left:.5em;margin:.15em 0"
        lines.append(element("div", text=story, style=style))
    picture(element("div", *lines), "stories")


def _attention(view: Explorer, runs: Sequence[Diagnosis]) -> None:
    if runs[0].alignment.attention is None:
        st.caption(plain(f"{view.chosen.agent} has no attention on words, so none is drawn."))
        return
    st.markdown(
        "**Attention while reading the whole instruction**",
        help="The percentage of the attention on words that falls on each sub-instruction. The current "
        "ones are outlined; none is once the agent has left the path.",
    )
    for side, column in enumerate(st.columns(2)[: len(runs)]):
        if drawn := draw_due_attention(runs[side], side):
            with column:
                picture(drawn[0], f"attention{side}")
                st.caption(plain(drawn[1]))
    st.caption(plain(f"{view.chosen.agent}'s attention on words: {mean_name(runs[0].whole)}."))


def _runs(view: Explorer, division: Division) -> list[Diagnosis]:
    """The original run and any ablated one. Of result files there may be only the first, or neither."""
    agent, ablation = view.chosen.agent, view.chosen.ablation
    if view.is_live(agent):
        with waiting("Running the agent…"):
            return diagnose(view.runner, view.agent, view.episode, division, ablation)
    runs = []
    with shown_errors(), program.offered(view):
        for each in ablations_on_pairs(ablation, view.episode, division):
            runs.append(diagnose_imported(division, view.run(agent, each)))
    return runs


def _key(view: Explorer, runs: Sequence[Diagnosis]) -> str:
    if not runs[0].legs:
        return plain(
            f"{view.chosen.agent} runs outside vlnviz, so it is not given the sub-instructions one by one."
        )
    key = (
        "How far from its landmark each sub-instruction ends (✓ on it), read **alone** from its true "
        "start, or **in turn** from where the last one ended (✕ lost)."
    )
    if "rcm-mini" in view.agent_names and getattr(view.agent, "architecture", "") != "rcm":
        key += " Agents that learnt from whole instructions overshoot here: try rcm-mini."
    return key


def diagnosis(view: Explorer, division: Division) -> None:
    if not (runs := _runs(view, division)):
        return
    _headlines(view, division, runs)
    text_column, map_column = st.columns([3, 2], gap="medium")
    with text_column:
        table = draw_pair_table(division, runs[-1].whole, [run.legs for run in runs])
        picture(table, "pairs", partial(_toggle_mask, view, division), tallest="38vh")
        st.caption(_key(view, runs))
        if cut := runs[-1].whole.cut_words:
            st.caption(f"The length limit cuts the {len(cut)} grey words off the whole instruction.")
        if view.chosen.text not in ("", division.episode.instruction):
            st.caption("Your retyped text has no pairs, so this page leaves it aside.")
        _attention(view, runs)
    with map_column:
        st.markdown("**Whole instruction**")
        picture(draw_whole_map(view.folder, division, runs, *_MAP), "whole_map")
        if runs[0].legs:
            st.markdown("**In turn** &nbsp; :gray[✕ lost, and restarted at the landmark (dashed)]")
            picture(draw_turn_map(view.folder, division, runs, *_MAP), "turn_map")
