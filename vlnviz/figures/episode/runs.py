"""The figures of one run at one step, for pages, slides and exports alike."""

from collections.abc import Sequence
from typing import Literal
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.heatmap import Heat, draw_heatmaps
from vlnviz.figures.episode.scenery import scenery_of
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.maps.paths import Track, track_of
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import split_words
from vlnviz.world.views import Floats


def chosen_head(attention: Floats | None, subject: Subject) -> Floats | None:
    """One row of [layer, head, item]. Agents with fewer layers or heads give their last."""
    if attention is None:
        return None
    layer = attention[min(subject.layer, len(attention)) - 1]
    return layer[min(subject.head, len(layer)) - 1] if subject.head else layer.mean(0)


def head_name(trace: Trace, subject: Subject, items: Literal["words", "views"]) -> str:
    """Which of a run's attentions `chosen_head` gives. Empty if it has none."""
    found = [step.word_attention if items == "words" else step.view_attention for step in trace.steps]
    if not (steps := [attention for attention in found if attention is not None]):
        return ""
    if all((attention == attention[0, 0]).all() for attention in steps):  # some repeat it for each head
        return "its only layer and head"
    layers, heads = steps[0].shape[:2]
    head = f"head {min(subject.head, heads)} of {heads}" if subject.head else f"mean of {heads} heads"
    return (
        f"layer {min(subject.layer, layers) or layers} of {layers}, {head if heads > 1 else 'its only head'}"
    )


def attention_note(subject: Subject, runs: Sequence[Trace], items: Literal["words", "views"]) -> str:
    """A sentence on the layer and head that each agent's shading shows."""
    heads = {run.agent: name for run in runs if (name := head_name(run, subject, items))}
    return " ".join(f"{agent}'s attention on {items}: {name}." for agent, name in heads.items())


def word_attention(trace: Trace, index: int, subject: Subject) -> Floats | None:
    step = trace.step_at(index)
    return chosen_head(step.word_attention, subject) if step else None


def word_heat(trace: Trace, subject: Subject) -> Floats | None:
    """[step, word]"""
    rows = [row for step in trace.steps if (row := chosen_head(step.word_attention, subject)) is not None]
    return np.stack(rows) if rows else None


def run_status(trace: Trace, index: int) -> str:
    step = trace.step_at(index)
    if step is None:
        return f"ended at step {len(trace.steps)}"
    status = f"step {index + 1} of {len(trace.steps)}"
    if step.backtrack:
        status += ", after a backtrack"
    if trace.unanswered and step is trace.steps[-1]:
        status += ", no valid answer"
    return status


def run_tracks(subject: Subject, runs: Sequence[Trace], index: int | None = None) -> list[Track]:
    return [track_of(*run, index) for run in zip(runs, subject.run_names, colours.RUNS, strict=False)]


def draw_surroundings(subject: Subject, trace: Trace, side: int, index: int, width: float = 540) -> Element:
    """What a run sees at a step, with its attention and its candidates."""
    step = trace.step_at(index)
    attention = chosen_head(step.view_attention, subject) if step else None
    return scenery_of(subject.episode).surroundings(subject, trace, side, index, attention, width)


def draw_attention(
    subject: Subject, runs: Sequence[Trace], index: int | None, width: float = 520, height: float = 238
) -> list[Element]:
    """The runs' attention on words: a figure for each text that is read with attention."""
    by_text: dict[str, list[Heat]] = {}
    for run, colour, name in zip(runs, colours.RUNS, subject.run_names, strict=False):
        if (values := word_heat(run, subject)) is not None:
            heat = Heat(values, colour, "of the attention", frozenset(run.text.changes), name=name)
            by_text.setdefault(run.text.source, []).append(heat)
    return [
        draw_heatmaps(split_words(text), heats, index, width, height / len(by_text))
        for text, heats in by_text.items()
    ]
