"""A step of an episode, as the body of a slide."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.excerpt import MarkedWords
from vlnviz.figures.episode.runs import (
    draw_surroundings,
    fitting_status,
    run_status,
    run_tracks,
)
from vlnviz.figures.episode.scenery import episode_map, scenery_of
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import abreast, fitted, placed, size_of, stacked
from vlnviz.figures.slide import HEIGHT, WIDTH
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.figures.typeset import draw_class_key, shortened, text_width
from vlnviz.navigation.trace import Trace

_TYPE_SIZES = (24, 20, 17, 15, 14)
_GAP, _BARS, _WIDE, _KEY = 14, 200, 620, 18


def _title_width(title: str) -> float:
    return text_width(title, 15, bold=True) + 8


def _heading(title: str, side: int, status: str, width: float) -> Element:
    parts = [
        label(0, 9, title, font_size=15, font_weight=700, fill=colours.RUNS[side]),
        label(_title_width(title), 9, status, font_size=15, opacity=0.7),
    ]
    return canvas(width, 18, "", *parts)


def draw_words(
    subject: Subject, trace: Trace, side: int, index: int | None, width: float, height: float
) -> Element:
    """In the largest type that fits. Of a text that fits in none, the part that is attended to."""
    words = MarkedWords(subject, trace, side, index)
    for size in (size for size in _TYPE_SIZES if size <= max(width / 25, 17)):
        if size_of(whole := words.whole(width, size))[1] <= height:
            return whole
    return canvas(width, height, "", *words.excerpt(width, height, _TYPE_SIZES[-1]))


def _run(subject: Subject, trace: Trace, side: int, index: int, width: float, height: float) -> Element:
    """What it sees, over what it reads."""
    sight = draw_surroundings(subject, trace, side, index, width)
    words = draw_words(subject, trace, side, index, width, height - size_of(sight)[1] - 24)
    title, room = subject.titles[side], width - _GAP
    status = fitting_status(trace, index, room - _title_width(title), 15)
    title = shortened(title, room - text_width(status, 15) - 8, 15, bold=True)
    return stacked([_heading(title, side, status, width), sight, words], 3)


def _shading_key(runs: Sequence[Trace]) -> Element:
    firsts = [run.steps[0] for run in runs]
    if all(step.view_attention is None and step.word_attention is None for step in firsts):
        return canvas(_BARS, _KEY, "")
    shades = [
        rect(13 * (3 * side + at), 1, 12, 12, colour, opacity=0.1 + 0.2 * at)
        for side, colour in enumerate(colours.RUNS[: len(runs)])
        for at in range(3)
    ]
    return canvas(_BARS, _KEY, "Key", *shades, label(13 * len(shades) + 4, 7, "Shading is attention"))


def draw_step(subject: Subject, runs: Sequence[Trace], index: int) -> Element:
    """Everything keeps its place from step to step."""
    tracks, floor = run_tracks(subject, runs, index), HEIGHT - _KEY
    if len(runs) == 1:
        right, narrow = _WIDE + _GAP, WIDTH - _WIDE - _GAP
        parts = [
            placed(_run(subject, runs[0], 0, index, _WIDE, floor - 4), 0, 0),
            placed(episode_map(subject, tracks, narrow, 290), right, 0),
            placed(draw_probabilities([runs[0].step_at(index)], narrow), right, 300),
        ]
    else:
        right, column = WIDTH - _BARS, (WIDTH - _GAP) / 2
        panels = abreast([_run(subject, run, side, index, column, 296) for side, run in enumerate(runs)])
        top = size_of(panels)[1] + 6
        paths = episode_map(subject, tracks, WIDTH - 2 * (_BARS + _GAP), HEIGHT - top)
        parts = [placed(panels, 0, 0), placed(paths, _BARS + _GAP, top)]
        parts += [
            placed(draw_probabilities([run.step_at(index)], _BARS, colours.RUNS[side:]), side * right, top)
            for side, run in enumerate(runs)
        ]
    keys = placed(draw_class_key(_BARS, 12), 0, floor), placed(_shading_key(runs), right, floor)
    return canvas(WIDTH, HEIGHT, "Step", *parts, *keys)


def draw_before_and_after(subject: Subject, runs: Sequence[Trace], index: int, filled: bool) -> Element:
    """One viewpoint of the original run, without and with the other's ablation."""
    step, status = runs[0].steps[index], run_status(runs[0], index)
    draw = scenery_of(subject.episode).before_or_after
    sights = [
        stacked([_heading(title, side, status, _WIDE), draw(subject, run, side, step, filled, _WIDE)], 3)
        for side, (title, run) in enumerate(zip(("Before", "After"), runs, strict=True))
    ]
    pictures = fitted(stacked(sights), _WIDE, HEIGHT)
    narrow = WIDTH - size_of(pictures)[0] - _GAP
    words = draw_words(subject, runs[-1], 1, None, narrow, HEIGHT / 2)
    text = stacked([canvas(narrow, 12, ""), words, draw_class_key(narrow, 12)])
    tracks = run_tracks(subject, runs[:1], index)
    return abreast(
        [pictures, stacked([text, episode_map(subject, tracks, narrow, HEIGHT - size_of(text)[1] - 6)])]
    )
