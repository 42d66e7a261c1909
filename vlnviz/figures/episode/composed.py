"""An episode in one picture, as papers show it."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.runs import (
    draw_attention,
    draw_surroundings,
    run_status,
    run_tracks,
    word_attention,
)
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import abreast, column_width, fitted, in_columns, stacked
from vlnviz.figures.svg import canvas, label
from vlnviz.figures.typeset import draw_class_key, draw_marked_words, text_width
from vlnviz.navigation.trace import Trace


def _heading(subject: Subject, trace: Trace, side: int, index: int, width: float, size: float) -> Element:
    title = subject.titles[side]
    name = label(0, size * 0.6, title, font_size=size, font_weight=700, fill=colours.RUNS[side])
    indent = text_width(title, size) * 1.1 + 8
    status = label(indent, size * 0.6, run_status(trace, index), font_size=size, opacity=0.7)
    return canvas(width, size * 1.2, "", name, status)


def _words(subject: Subject, trace: Trace, side: int, index: int, width: float, size: float) -> Element:
    classes, attention = subject.tagger.classes(trace.text.source), word_attention(trace, index, subject)
    return draw_marked_words(trace.text, classes, width, size, attention, colours.RUNS[side], trace.cut_words)


def _panel(subject: Subject, trace: Trace, side: int, index: int, width: float, size: float = 12) -> Element:
    heading = _heading(subject, trace, side, index, width, size)
    return stacked([heading, draw_surroundings(subject, trace, side, index, width)], 3)


def draw_panoramas(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    return stacked([_panel(subject, run, side, index, width) for side, run in enumerate(runs)])


def draw_instructions(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    parts = []
    for side, run in enumerate(runs):
        heading = _heading(subject, run, side, index, width, 12)
        parts.append(stacked([heading, _words(subject, run, side, index, width, 13)], 2))
    return stacked([*parts, draw_class_key(width)])


def draw_episode(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    """Each run's words and panorama at a step, then the map. A wide figure adds a step and a heatmap."""
    column = column_width(width)
    is_wide = column < width
    shown = [(side, run, index) for side, run in enumerate(runs)]
    if is_wide:
        other = index + 1 if index + 1 < max(len(run.steps) for run in runs) else max(index - 1, 0)
        shown = [(side, run, at) for at in sorted({index, other}) for side, run in enumerate(runs)]
    panels = [
        stacked([_panel(subject, run, side, at, column), _words(subject, run, side, at, column, 12)], 2)
        for side, run, at in shown
    ]
    below = [floors_map(subject.folder, subject.episode, run_tracks(subject, runs, index), column, 220)]
    if is_wide and (heatmaps := draw_attention(subject, runs, index, column, 220)):
        below.append(fitted(stacked(heatmaps), column))
    return stacked([in_columns(panels, width), draw_class_key(width), abreast(below)], 4)
