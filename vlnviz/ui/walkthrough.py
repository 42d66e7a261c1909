"""The parts of the Walkthrough page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.figures import colours
from vlnviz.figures.episode.attention import attention_note, layer_label, most_heads, most_layers
from vlnviz.figures.episode.branches import draw_branches
from vlnviz.figures.episode.decisions import has_odds
from vlnviz.figures.episode.instruction import draw_class_legend
from vlnviz.figures.episode.offers import offers_at
from vlnviz.figures.episode.panorama import caption_line
from vlnviz.figures.episode.runs import (
    draw_attention,
    draw_odds,
    draw_surroundings,
    heatmap_title,
    own_tracks,
    run_status,
    run_tracks,
)
from vlnviz.figures.episode.scenery import episode_map, floors_map, panorama_at
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.maps.charts import keeps_a_map
from vlnviz.figures.svg import element
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.session.explorer import Explorer
from vlnviz.storage.memo import kept
from vlnviz.text.words import is_long
from vlnviz.ui.explorer import explorer
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.reasoning import text_panels, unpaid_panels
from vlnviz.ui.selection import bound, select, selection
from vlnviz.ui.stage import Panel, Row, Stage, note
from vlnviz.ui.words import attended_words, word_notes

_BADGE = "margin-left:auto;padding:0 8px;border-radius:1em;border:1px solid;font-size:85%"
_WORDS_HEIGHT = "max(6.8rem, 100vh - 55rem)"  # what the figures leave of the window
_LONG_WORDS_HEIGHT = "max(5.4rem, 100vh - 49rem)"  # with the lower map that a long text gets
_MAP_TIP = (
    "Dots are where it has stood, and rings where it may go, larger if likelier. The arrow is a jump. "
    "Dashed circles mark what counts as success."
)
_ODDS_TIP = "The likeliest. Letters name the pins in the panorama, and the places on the map."
_ONE_LINE = "white-space:nowrap;overflow:hidden;text-overflow:ellipsis"


def _layers_and_heads(runs: Sequence[Trace]) -> tuple[int, int]:
    layers = most_layers(runs)
    return layers, most_heads(runs, *range(1, layers + 1))


def compare_control(view: Explorer, runs: Sequence[Trace]) -> None:
    menu = lazy_menu("Compare", "compare_menu", icon=":material/tune:")
    if not menu.open:
        return
    layers, heads = _layers_and_heads(runs)
    has_one_head = most_heads(runs, selection().layer) == 1
    with menu, st.container(width=480):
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
            format_func=partial(layer_label, runs),
            disabled=layers == 1,
            **bound("layer"),
        )
        st.selectbox(
            "Attention head",
            range(heads + 1),
            format_func=lambda at: "its one head" if has_one_head else str(at or "mean of all"),
            disabled=has_one_head,
            **bound("head"),
        )


def _subject(view: Explorer) -> Subject:
    """A click on either run forces the second, so its agent must be one that can be run."""
    second, _ = view.sides[1]
    return view.subject._replace(offers_moves=view.is_live(second))


def _of_one_run(subject: Subject, trace: Trace) -> object:
    """What a figure of one run depends on. The original's then outlast a change to the other."""
    return trace, subject.layer, subject.head, subject.offers_moves


def _odds_title(subject: Subject) -> str:
    return "Probabilities: click to force" if subject.offers_moves else "Action probabilities"


def _title(view: Explorer, runs: Sequence[Trace], side: int, index: int) -> Element:
    title, status = view.run_titles[side], run_status(runs[side], index)
    parts = [
        element("b", text=title, tip=title, style=f"color:{colours.RUNS[side]};{_ONE_LINE}"),
        element("span", text=status, tip=status, style=f"opacity:.7;{_ONE_LINE}"),
    ]
    if side and any(it.step == index + 1 for it in view.chosen.ablation.forced):
        tip = "Leaves this step to the agent again."
        parts.append(element("span", text="✕ unforce", tip=tip, style=_BADGE, click=f"release:{index + 1}"))
    elif side and (parting := parting_step(*runs)) is not None:
        here = index == parting
        text = "the runs part here" if here else f"they part at step {parting + 1} ›"
        tint = f"color:white;background:{colours.ABLATED}" if here else f"color:{colours.ABLATED}"
        parts.append(element("span", text=text, style=f"{_BADGE};{tint}", click=f"step:{parting}"))
    return element(
        "div", *parts, style="display:flex;gap:.7em;align-items:center;height:1.6rem;white-space:nowrap"
    )


def _caption(view: Explorer, trace: Trace, index: int) -> Element | None:
    line = caption_line(
        panorama_at(view.subject, *trace.stand_at(index), trace.ablation), trace.step_at(index)
    )
    return element("div", text=line, class_="note", style=_ONE_LINE) if line else None


def _run_panels(view: Explorer, runs: Sequence[Trace], side: int) -> list[Panel]:
    """One run's column, from the top. A function of the step that gives None takes no room."""
    trace, subject = runs[side], _subject(view)
    alone = _of_one_run(subject, trace)
    caption = partial(_caption, view, trace) if view.dataset.world_traits.has_view_ring else None
    return [
        Panel(f"title{side}", partial(_title, view, runs, side)),
        Panel(f"panorama{side}", partial(draw_surroundings, subject, trace, side), depends_on=alone),
        Panel(f"caption{side}", caption, depends_on=alone),
        Panel(
            f"words{side}",
            partial(attended_words, view, runs, side),
            tallest=_LONG_WORDS_HEIGHT if is_long(runs[0].text.source) else _WORDS_HEIGHT,
            linked="words",
            depends_on=(alone, replace(view.chosen.ablation, forced=()), len(runs)),
        ),
        Panel(f"word_notes{side}", note(word_notes(trace))),
        *text_panels(runs, side, "reasoning"),
    ]


def _attention_note(view: Explorer, trace: Trace) -> str:
    if trace.steps[0].word_attention is None:
        return f"{trace.agent} has no attention on words, so none is drawn."
    return attention_note(view.subject, [trace], "words")


@kept(8)
def _drawn_heatmaps(
    runner: Runner, subject: Subject, runs: tuple[Trace, ...], width: float, height: float
) -> list[Element]:
    return draw_attention(subject, runs, None, width, height)


def _heatmaps(view: Explorer, runs: Sequence[Trace], width: float, height: float) -> list[Panel]:
    title = heatmap_title(runs)
    heatmaps = _drawn_heatmaps(view.runner, view.subject, tuple(runs), width, height)
    panels = [
        Panel(f"heatmap{at}", heatmap, title if at == 0 else "", "Click a cell to go to its step.", "26rem")
        for at, heatmap in enumerate(heatmaps)
    ]
    notes = dict.fromkeys(_attention_note(view, run) for run in runs)
    return [*panels, Panel("heatmap_notes", note(" ".join(filter(None, notes))))]


def _tells_of_choices(trace: Trace) -> bool:
    return any(has_odds(step) or step.word_attention is not None for step in trace.steps)


def _one_map(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    subject = _subject(view)
    has_more = any(map(_tells_of_choices, runs))
    lower = 240 if is_long(runs[0].text.source) else 280
    width, height = (320, lower) if has_more else (620, 330)
    above = Panel(
        "map",
        lambda index: episode_map(subject, run_tracks(subject, runs, index), width, height),
        "From above",
        "Dashed circles mark what counts as success.",
    )
    if not has_more:
        lack = note("These results hold neither probabilities nor attention.")
        return [[(width, [above]), (400, [Panel("heatmap_notes", lack)])]]
    odds = Panel(
        "probabilities",
        partial(draw_odds, subject, runs),
        _odds_title(subject),
        _ODDS_TIP,
    )
    return [[(320, [above]), (180, [odds]), (520, _heatmaps(view, runs, 520, lower))]]


def _own_map(subject: Subject, runs: Sequence[Trace], side: int, index: int) -> Element:
    return floors_map(subject.folder, subject.episode, own_tracks(subject, runs, side, index), 350, 195)


def _branches(subject: Subject, runs: Sequence[Trace], side: int, index: int) -> Element:
    offers = offers_at(subject, runs[side].step_at(index), side)
    return draw_branches(runs[side], index, colours.RUNS[side], 530, offers)


def _two_maps(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    """Each run's map and odds under its panorama, since two frontiers would crowd one map."""
    subject = _subject(view)
    maps: list[tuple[float, Sequence[Panel]]] = []
    branches: list[tuple[float, Sequence[Panel]]] = []
    for side in range(len(runs)):
        named = _of_one_run(subject, runs[side]), subject.run_names[side]
        above = Panel(f"map{side}", partial(_own_map, subject, runs, side), tip=_MAP_TIP, depends_on=named)
        odds = Panel(
            f"probabilities{side}",
            partial(draw_odds, subject, runs, side=side),
            _odds_title(subject) if _tells_of_choices(runs[side]) else "",
            _ODDS_TIP,
        )
        table = Panel(f"branches{side}", partial(_branches, subject, runs, side))
        maps += [(350, [above]), (180, [odds])]
        branches.append((530, [table]))
    gap: list[tuple[float, Sequence[Panel]]] = [(530, [])] if len(runs) == 1 else []
    return [maps + gap, [(1, _heatmaps(view, runs, 1060, 140))], branches + gap]


def _rows(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    maps = _two_maps(view, runs) if any(map(keeps_a_map, runs)) else _one_map(view, runs)
    return [
        [
            (1, _run_panels(view, runs, side) if side < len(runs) else unpaid_panels(view, side))
            for side in range(2)
        ],
        maps[0],
        [(1, text_panels(runs, side, "prompt")) for side in range(2)],
        *maps[1:],
        [(1, [Panel("legend", draw_class_legend(view.runner.tagger.label, view.chosen.ablation))])],
    ]


def open_stage(runs: Sequence[Trace], steps: int) -> Stage | None:
    """Shows the present step of the runs or, until they are paid for, their instructions."""
    layers, heads = _layers_and_heads(runs)
    if selection().layer > layers or selection().head > heads:
        select(layer=0, head=0)
    view = explorer()
    if runs:
        stage = Stage(_rows(view, runs), runs, steps)
    elif unpaid := unpaid_panels(view, 0):
        stage = Stage([[(1, unpaid), (1, unpaid_panels(view, 1))]], runs, steps)
    else:
        return None
    stage.send_present_step()
    return stage
