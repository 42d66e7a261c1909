"""The parts of the Walkthrough page."""

import time
from collections.abc import Sequence

import numpy as np
import streamlit as st

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.instruction import draw_instruction
from vlnviz.figures.episode.panorama import view_caption
from vlnviz.figures.episode.runs import (
    draw_attention,
    draw_surroundings,
    run_status,
    run_tracks,
    word_attention,
)
from vlnviz.figures.episode.scenery import episode_map, panorama_at
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.session.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound, select, selection
from vlnviz.ui.streets import sentence_attention_note
from vlnviz.world.views import start_view

SECONDS_A_STEP = 1.2
_BADGE = "margin-left:auto;padding:0 8px;border-radius:1em;border:1px solid;font-size:85%"


def is_playing() -> bool:
    return "playing_since" in st.session_state


def play_control(steps: int) -> None:
    """Advances while playing. The page reruns as a whole to start or stop the fragment's timer."""
    if is_playing() and time.monotonic() - st.session_state["playing_since"] > SECONDS_A_STEP / 2:
        st.session_state["playing_since"] = time.monotonic()
        select(step=min(selection().step + 1, steps))
    icon, name = (":material/pause:", "Pause") if is_playing() else (":material/play_arrow:", "Play")
    pressed = st.button("", icon=icon, key="play", help=name, type="primary")
    if is_playing() and (pressed or selection().step >= steps):
        del st.session_state["playing_since"]
        st.rerun()
    if pressed:
        st.session_state["playing_since"] = time.monotonic()
        select(step=selection().step if selection().step < steps else 1)
        st.rerun()


def compare_control(view: Explorer, runs: Sequence[Trace]) -> None:
    shapes = [
        attention.shape[:2]
        for run in runs
        for attention in (run.steps[0].word_attention, run.steps[0].view_attention)
        if attention is not None
    ]
    layers, heads = np.max([*shapes, (1, 1)], axis=0).tolist()
    if view.chosen.layer > layers or view.chosen.head > heads:
        select(layer=0, head=0)
    menu = st.popover("Compare", icon=":material/tune:", key="compare_menu", on_change="rerun")
    if not menu.open:  # its widgets would slow every step
        return
    with menu:
        st.selectbox(
            "Second agent",
            [
                "",
                *(
                    name
                    for name in view.agent_names
                    if name != view.chosen.agent or name == view.chosen.versus
                ),
            ],
            format_func=lambda name: name or "the same agent",
            help="It runs on the right, under the sidebar's ablation.",
            **bound("versus"),
        )
        st.selectbox(
            "Attention layer",
            range(layers + 1),
            format_func=lambda at: str(at or "last"),
            disabled=layers == 1,
            **bound("layer"),
        )
        st.selectbox(
            "Attention head",
            range(heads + 1),
            format_func=lambda at: str(at or "mean of all"),
            disabled=heads == 1,
            **bound("head"),
        )


def _run_title(view: Explorer, side: int, runs: Sequence[Trace], index: int) -> None:
    parts = [
        element("b", text=view.run_titles[side], style=f"color:{colours.RUNS[side]}"),
        element("span", text=run_status(runs[side], index), style="opacity:.7"),
    ]
    if side and (parting := parting_step(*runs)) is not None:
        here = f"color:white;background:{colours.ABLATED}" if index == parting else f"color:{colours.ABLATED}"
        parts.append(
            element(
                "span",
                text="the runs part here"
                if index == parting
                else f"go to step {parting + 1}, where the runs part",
                style=f"{_BADGE};{here}",
                click=f"step:{parting}",
            )
        )
    picture(
        element("div", *parts, style="display:flex;gap:.7em;align-items:center;height:1.6rem"), f"title{side}"
    )


def _caption(view: Explorer, side: int, trace: Trace, index: int) -> None:
    viewpoint, heading = trace.stand_at(index)
    panorama, step = panorama_at(view.subject, viewpoint, heading, trace.ablation), trace.step_at(index)
    if panorama.scene.captions:
        moving = step is not None and step.chosen.viewpoint is not None
        caption = view_caption(panorama, step.chosen.view if step and moving else start_view(heading))
        masks = " (before masking)" * bool(panorama.edit.hidden)
        line = f"{'Chosen view' if moving else 'Ahead'}{masks}: “{caption}”"
        style = "font-size:.85rem;opacity:.7;white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
        picture(element("div", text=line, style=style), f"caption{side}")


def run_panel(view: Explorer, side: int, runs: Sequence[Trace], index: int) -> None:
    """One run at one step: its panorama and its words, each shaded by attention."""
    trace = runs[side]
    _run_title(view, side, runs, index)
    picture(draw_surroundings(view.subject, trace, side, index), f"panorama{side}")
    if view.dataset.world == "indoor":
        _caption(view, side, trace, index)
    words = draw_instruction(
        trace.text,
        view.lab.tagger.classes(trace.text.source),
        word_attention(trace, index, view.subject),
        colours.RUNS[side],
        trace.cut_words,
        clickable=trace.text.source == runs[1].text.source,
    )
    picture(words, f"words{side}", tallest="6.6rem")
    if trace.cut_words:
        st.caption(f"This agent's length limit cuts off the {len(trace.cut_words)} grey words.")


def map_panel(view: Explorer, runs: Sequence[Trace], index: int) -> None:
    st.caption("From above", help="The dashed circle is where a stop counts as success.")
    picture(episode_map(view.subject, run_tracks(view.subject, runs, index), 320, 238), "map")


def probability_panel(runs: Sequence[Trace], index: int) -> None:
    st.caption("Action probabilities", help="The likeliest six. Letters name the pins in the panorama.")
    picture(draw_probabilities([run.step_at(index) for run in runs]), "probabilities")


def heatmap_panel(view: Explorer, runs: Sequence[Trace], index: int) -> None:
    st.caption("Attention on each word at each step", help="Click a row to go to that step.")
    for number, heatmap in enumerate(draw_attention(view.subject, runs, index)):
        picture(heatmap, f"heatmap{number}")
    for name in dict.fromkeys(run.agent for run in runs if run.steps[0].word_attention is None):
        st.caption(plain(f"{name} has no attention on words, so none is drawn."))
    sentence_attention_note(view)
