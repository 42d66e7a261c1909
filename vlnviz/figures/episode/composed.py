"""An episode in one picture, as papers show it."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities, probabilities_height
from vlnviz.figures.episode.excerpt import MarkedWords
from vlnviz.figures.episode.runs import (
    draw_attention,
    draw_surroundings,
    fitting_status,
    heatmap_title,
    run_tracks,
)
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import abreast, column_width, in_columns, in_rows, size_of, stacked
from vlnviz.figures.maps.charts import keeps_a_map
from vlnviz.figures.svg import canvas
from vlnviz.figures.typeset import draw_class_key, draw_paragraph, text_width
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import is_long

_EXCERPT_HEIGHT = 106  # five lines, and their note


def run_heading(subject: Subject, trace: Trace, side: int, index: int, width: float, size: float) -> Element:
    title, status = subject.titles[side], fitting_status(trace, index, width, size)
    breadth = min(text_width(title, size, bold=True) + 1, width)
    name = draw_paragraph(title, breadth, size, bold=True, colour=colours.RUNS[side])
    said = draw_paragraph(status, min(text_width(status, size) + 1, width), size, opacity=0.7)
    return in_rows([name, said], width)


def _panel(subject: Subject, trace: Trace, side: int, index: int, width: float, size: float = 12) -> Element:
    heading = run_heading(subject, trace, side, index, width, size)
    return stacked([heading, draw_surroundings(subject, trace, side, index, width)], 3)


def draw_run(subject: Subject, trace: Trace, side: int, index: int, width: float) -> Element:
    """What a run sees at a step, over what it reads. Of a long text, that is the part it attends to."""
    sight = _panel(subject, trace, side, index, width)
    words = MarkedWords(subject, trace, side, index)
    drawn = (
        words.excerpt(width, _EXCERPT_HEIGHT, 12) if is_long(trace.text.source) else words.whole(width, 12)
    )
    return stacked([sight, drawn], 2)


def draw_panoramas(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    return stacked([_panel(subject, run, side, index, width) for side, run in enumerate(runs)])


def draw_instructions(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    parts = []
    for side, run in enumerate(runs):
        heading = run_heading(subject, run, side, index, width, 12)
        parts.append(stacked([heading, MarkedWords(subject, run, side, index).whole(width, 13)], 2))
    return stacked([*parts, draw_class_key(width)])


def draw_choices(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    column = (width - 14 * (len(runs) - 1)) / len(runs)
    headings = [run_heading(subject, run, side, index, column, 12) for side, run in enumerate(runs)]
    steps = [run.step_at(index) for run in runs]
    bars = abreast(
        [draw_probabilities([step], column, colours.RUNS[side:]) for side, step in enumerate(steps)]
    )
    above = abreast([canvas(column, size_of(heading)[1], "", *heading) for heading in headings])
    return stacked([above, canvas(width, probabilities_height(steps), "", *bars)], 3)


def draw_heatmap(
    subject: Subject, runs: Sequence[Trace], index: int | None, width: float, in_full: bool = False
) -> Element | None:
    """With its title, and as tall as its steps need. None if no run has attention on words."""
    steps, texts = sum(len(run.steps) for run in runs), {run.text.source for run in runs}
    height = 90 * len(texts) + min(12 * steps, max(2.5 * steps, 170))
    title = draw_paragraph(heatmap_title(runs), width, bold=True)
    heatmaps = draw_attention(subject, runs, index, width, height, in_full)
    return stacked([title, *heatmaps], 2) if heatmaps else None


def draw_episode(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    """Each run's words and panorama at a step, then the map. A wide figure adds a step and a heatmap."""
    column = column_width(width)
    is_wide = column < width
    shown = [(side, run, index) for side, run in enumerate(runs)]
    if is_wide:
        other = index + 1 if index + 1 < max(len(run.steps) for run in runs) else max(index - 1, 0)
        shown = [(side, run, at) for at in sorted({index, other}) for side, run in enumerate(runs)]
    panels = [draw_run(subject, run, side, at, column) for side, run, at in shown]
    heatmap = draw_heatmap(subject, runs, index, column) if is_wide else None
    least = 300 if any(map(keeps_a_map, runs)) else 220  # a frontier and its odds need more room
    height = least if heatmap is None else max(size_of(heatmap)[1], least)
    below = [floors_map(subject.folder, subject.episode, run_tracks(subject, runs, index), column, height)]
    below += [] if heatmap is None else [heatmap]
    return stacked([in_columns(panels, width), draw_class_key(width), abreast(below)], 4)
