"""The parts of the Walkthrough page."""

import time
from collections.abc import Sequence

import numpy as np
import streamlit as st

from vlnviz.ablations.words import split_words
from vlnviz.figures import colours
from vlnviz.figures.decisions import draw_probabilities
from vlnviz.figures.heatmap import Heat, draw_heatmaps
from vlnviz.figures.instruction import draw_instruction
from vlnviz.figures.map import track_of
from vlnviz.figures.panorama import draw_panorama, view_caption
from vlnviz.figures.street_view import draw_street_view
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Step, Trace, parting_step
from vlnviz.evaluation.explorer import Explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.figures.scenery import episode_map, mentions, panorama_at
from vlnviz.navigation.selection import Selection
from vlnviz.ui.selection import bound, select, selection
from vlnviz.ui.streets import sentence_attention_note, street_view_at
from vlnviz.world.views import Floats, start_view

SECONDS_A_STEP = 1.2
_BADGE = "margin-left:auto;padding:0 8px;border-radius:1em;border:1px solid;font-size:85%"


def chosen_head(attention: Floats | None, chosen: Selection) -> Floats | None:
    """One row of [layer, head, item]. Agents with fewer layers or heads give their last."""
    if attention is None:
        return None
    layer = attention[min(chosen.layer, len(attention)) - 1]
    return layer[min(chosen.head, len(layer)) - 1] if chosen.head else layer.mean(0)


def word_heat(trace: Trace, chosen: Selection) -> Floats | None:
    """[step, word]"""
    rows = [row for step in trace.steps if (row := chosen_head(step.word_attention, chosen)) is not None]
    return np.stack(rows) if rows else None


def step_at(trace: Trace, index: int) -> Step | None:
    return trace.steps[index] if index < len(trace.steps) else None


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
    with st.popover("Compare", icon=":material/tune:"):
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
    trace, name = runs[side], view.run_names[side]
    title = name if view.chosen.versus else name.capitalize()
    step = step_at(trace, index)
    status = f"step {index + 1} of {len(trace.steps)}" if step else f"ended at step {len(trace.steps)}"
    parts = [
        element("b", text=title, style=f"color:{colours.RUNS[side]}"),
        element(
            "span", text=status + ", after a backtrack" * bool(step and step.backtrack), style="opacity:.7"
        ),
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


def _surroundings(view: Explorer, side: int, trace: Trace, index: int) -> None:
    step = step_at(trace, index)
    viewpoint, heading = (step.viewpoint, step.heading) if step else (trace.path[-1], trace.poses[-1][0])
    if view.dataset.world == "street":
        street = street_view_at(view, viewpoint, heading, trace.ablation)
        picture(draw_street_view(street, step=step, colour=colours.RUNS[side]), f"panorama{side}")
        return
    panorama = panorama_at(view, viewpoint, heading, trace.ablation)
    figure = draw_panorama(
        panorama,
        step=step,
        attention=chosen_head(step.view_attention, view.chosen) if step else None,
        colour=colours.RUNS[side],
        mentions=mentions(view, panorama.scene, trace.text.source),
        most_labels=0 if panorama.photo is not None else 12,
    )
    picture(figure, f"panorama{side}")
    if panorama.scene.captions:
        moving = step is not None and step.chosen.viewpoint is not None
        caption = view_caption(panorama, step.chosen.view if step and moving else start_view(heading))
        masks = " (before masking)" * bool(panorama.edit.hidden)
        line = f"{'Chosen view' if moving else 'Ahead'}{masks}: “{caption}”"
        style = "font-size:.85rem;opacity:.7;white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
        picture(element("div", text=line, style=style), f"caption{side}")


def run_panel(view: Explorer, side: int, runs: Sequence[Trace], index: int) -> None:
    """One run at one step: its panorama and its words, each shaded by attention."""
    trace, step = runs[side], step_at(runs[side], index)
    _run_title(view, side, runs, index)
    _surroundings(view, side, trace, index)
    words = draw_instruction(
        trace.text,
        view.lab.tagger.classes(trace.text.source),
        chosen_head(step.word_attention, view.chosen) if step else None,
        colours.RUNS[side],
        trace.cut_words,
        clickable=trace.text.source == runs[1].text.source,
    )
    picture(words, f"words{side}", tallest="6.6rem")
    if trace.cut_words:
        st.caption(f"This agent's length limit cuts off the {len(trace.cut_words)} grey words.")


def map_panel(view: Explorer, runs: Sequence[Trace], index: int) -> None:
    tracks = [track_of(*run, index) for run in zip(runs, view.run_names, colours.RUNS, strict=True)]
    picture(episode_map(view, tracks, 320, 238), "map")


def probability_panel(runs: Sequence[Trace], index: int) -> None:
    picture(draw_probabilities([step_at(run, index) for run in runs]), "probabilities")


def heatmap_panel(view: Explorer, runs: Sequence[Trace], index: int) -> None:
    by_text: dict[str, list[Heat]] = {}
    for run, colour in zip(runs, colours.RUNS, strict=True):
        if (values := word_heat(run, view.chosen)) is not None:
            heat = Heat(values, colour, "of the attention", frozenset(run.text.changes))
            by_text.setdefault(run.text.source, []).append(heat)
    for number, (text, heats) in enumerate(by_text.items()):
        picture(draw_heatmaps(split_words(text), heats, index, height=238 / len(by_text)), f"heatmap{number}")
    for name in dict.fromkeys(run.agent for run in runs if run.steps[0].word_attention is None):
        st.caption(plain(f"{name} has no attention on words, so none is drawn."))
    sentence_attention_note(view)
