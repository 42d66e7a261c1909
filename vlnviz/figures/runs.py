"""The figures of one run at one step, for pages, slides and exports alike."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.ablations.words import split_words
from vlnviz.evaluation.explorer import Explorer
from vlnviz.figures import colours
from vlnviz.figures.heatmap import Heat, draw_heatmaps
from vlnviz.figures.map import Track, track_of
from vlnviz.figures.panorama import draw_panorama
from vlnviz.figures.scenery import mentions, panorama_at, street_view_at
from vlnviz.figures.street_view import draw_street_view
from vlnviz.navigation.selection import Selection
from vlnviz.navigation.trace import Trace
from vlnviz.world.views import Floats


def chosen_head(attention: Floats | None, chosen: Selection) -> Floats | None:
    """One row of [layer, head, item]. Agents with fewer layers or heads give their last."""
    if attention is None:
        return None
    layer = attention[min(chosen.layer, len(attention)) - 1]
    return layer[min(chosen.head, len(layer)) - 1] if chosen.head else layer.mean(0)


def word_attention(trace: Trace, index: int, chosen: Selection) -> Floats | None:
    step = trace.step_at(index)
    return chosen_head(step.word_attention, chosen) if step else None


def word_heat(trace: Trace, chosen: Selection) -> Floats | None:
    """[step, word]"""
    rows = [row for step in trace.steps if (row := chosen_head(step.word_attention, chosen)) is not None]
    return np.stack(rows) if rows else None


def run_title(view: Explorer, side: int) -> str:
    name = view.run_names[side]
    return name if view.chosen.versus else name.capitalize()


def run_status(trace: Trace, index: int) -> str:
    if step := trace.step_at(index):
        return f"step {index + 1} of {len(trace.steps)}" + ", after a backtrack" * bool(step.backtrack)
    return f"ended at step {len(trace.steps)}"


def run_tracks(view: Explorer, runs: Sequence[Trace], index: int | None = None) -> list[Track]:
    return [track_of(*run, index) for run in zip(runs, view.run_names, colours.RUNS, strict=False)]


def draw_surroundings(view: Explorer, trace: Trace, side: int, index: int, width: float = 540) -> Element:
    """What a run sees at a step, with its attention and its candidates."""
    step, colour = trace.step_at(index), colours.RUNS[side]
    if view.dataset.world == "street":
        street = street_view_at(view, *trace.stand_at(index), trace.ablation)
        return draw_street_view(street, width, step=step, colour=colour)
    panorama = panorama_at(view, *trace.stand_at(index), trace.ablation)
    return draw_panorama(
        panorama,
        width,
        step=step,
        attention=chosen_head(step.view_attention, view.chosen) if step else None,
        colour=colour,
        mentions=mentions(view, panorama.scene, trace.text.source),
        most_labels=0 if panorama.photo is not None else round(width / 45),
    )


def draw_attention(
    view: Explorer, runs: Sequence[Trace], index: int | None, width: float = 520, height: float = 238
) -> list[Element]:
    """The runs' attention on words: a figure for each text that is read with attention."""
    by_text: dict[str, list[Heat]] = {}
    for run, colour in zip(runs, colours.RUNS, strict=False):
        if (values := word_heat(run, view.chosen)) is not None:
            heat = Heat(values, colour, "of the attention", frozenset(run.text.changes))
            by_text.setdefault(run.text.source, []).append(heat)
    return [
        draw_heatmaps(split_words(text), heats, index, width, height / len(by_text))
        for text, heats in by_text.items()
    ]
