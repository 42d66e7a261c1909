"""A step of an episode as a slide."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.composed import _panel, _words
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.runs import (
    run_tracks,
)
from vlnviz.figures.episode.scenery import episode_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import fitted, placed, size_of, stacked
from vlnviz.figures.svg import canvas
from vlnviz.figures.typeset import draw_class_key, draw_paragraph
from vlnviz.navigation.story import tell
from vlnviz.navigation.trace import Trace

SLIDE = (960, 540)
_GAP, _MARGIN = 14, 18


def _words_within(
    subject: Subject, trace: Trace, side: int, index: int, width: float, height: float
) -> Element:
    """In the largest type that fits."""
    for size in (17, 15, 13, 11, 9, 7):
        if size_of(words := _words(subject, trace, side, index, width, size))[1] <= height:
            break
    return fitted(words, width, height)


def draw_slide(
    subject: Subject, runs: Sequence[Trace], index: int, notes: Sequence[str], title: str = ""
) -> Element:
    """Everything keeps its place from step to step."""
    width, height = SLIDE[0] - 2 * _MARGIN, SLIDE[1]
    column = (width - _GAP) / 2
    heading = [draw_paragraph(title, width, 19, bold=True)] if title else []
    heading.append(
        draw_paragraph(tell(subject.folder, runs[0], runs[-1]), width, 15 if title else 18, bold=not title)
    )
    footer = fitted(draw_paragraph(" ".join(notes), width, 9, opacity=0.65), width, 24)
    parts = [
        placed(fitted(stacked(heading, 1), width, 52), _MARGIN, 10),
        placed(footer, _MARGIN, height - 28),
    ]
    for side, run in enumerate(runs):
        x = _MARGIN + side * (column + _GAP)
        bars = draw_probabilities([run.step_at(index)], 200, colours.RUNS[side:])
        parts += [
            placed(fitted(_panel(subject, run, side, index, column, 15), column, 192), x, 66),
            placed(_words_within(subject, run, side, index, column, 92), x, 260),
            placed(bars, _MARGIN + side * (width - 200), 364),
        ]
    parts += [
        placed(episode_map(subject, run_tracks(subject, runs, index), width - 440, 158), _MARGIN + 220, 352),
        placed(draw_class_key(200), _MARGIN, 492),
    ]
    return canvas(*SLIDE, "Slide", *parts)
