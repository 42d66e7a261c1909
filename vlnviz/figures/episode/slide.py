"""A step of an episode, as the body of a slide."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.ablations.text import EditedText, marked_classes
from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.runs import (
    draw_surroundings,
    fitting_status,
    run_status,
    run_tracks,
    word_attention,
)
from vlnviz.figures.episode.scenery import episode_map, scenery_of
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import abreast, fitted, placed, size_of, stacked
from vlnviz.figures.slide import HEIGHT, WIDTH
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.figures.typeset import draw_class_key, draw_marked_words, shortened, text_width
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import word_spans

_TYPE_SIZES = (24, 20, 17, 15, 14)
_GAP, _BARS, _WIDE, _KEY = 14, 200, 620, 18


def _title_width(title: str) -> float:
    return text_width(title, 15, bold=True) + 8


def _heading(title: str, side: int, status: str, width: float, aside: str = "") -> Element:
    parts = [
        label(0, 9, title, font_size=15, font_weight=700, fill=colours.RUNS[side]),
        label(_title_width(title), 9, status, font_size=15, opacity=0.7),
        label(width, 9, aside, "end", opacity=0.7),
    ]
    return canvas(width, 18, "", *parts)


def draw_words(
    subject: Subject, trace: Trace, side: int, index: int | None, width: float, height: float
) -> tuple[Element, str]:
    """In the largest type that fits. Of a long text, the part that is attended to, and which that is."""
    text, spans = trace.text, word_spans(trace.text.source)
    classes = marked_classes(text.source, trace.ablation, subject.tagger)
    attention = None if index is None else word_attention(trace, index, subject)

    def draw(first: int, end: int, size: float) -> Element:
        changes = {at - first: new for at, new in text.changes.items() if first <= at < end}
        part = EditedText(text.source[spans[first][0] : spans[end - 1][1]], changes)
        shades = None if attention is None else attention[first:end]
        cut = frozenset(at - first for at in trace.cut_words)
        return draw_marked_words(part, classes[first:end], width, size, shades, colours.RUNS[side], cut)

    for size in (size for size in _TYPE_SIZES if size <= max(width / 25, 17)):
        if size_of(words := draw(0, len(spans), size))[1] <= height:
            return words, ""
    walked = min((index or 0) / len(trace.steps), 1)
    middle = int(walked * len(spans) if attention is None else attention.argmax())
    first, count = 0, len(spans)
    while size_of(words)[1] > height and count > 1:
        count = min(count - 1, int(count * height / size_of(words)[1]) + 1)
        first = min(max(middle - count // 2, 0), len(spans) - count)
        words = draw(first, first + count, size)
    return canvas(width, height, "", *words), f"words {first + 1}–{first + count} of {len(spans)} below"


def _run(subject: Subject, trace: Trace, side: int, index: int, width: float, height: float) -> Element:
    """What it sees, over what it reads."""
    sight = draw_surroundings(subject, trace, side, index, width)
    words, which = draw_words(subject, trace, side, index, width, height - size_of(sight)[1] - 24)
    title, room = subject.titles[side], width - text_width(which, 12) - _GAP
    status = fitting_status(trace, index, room - _title_width(title), 15)
    title = shortened(title, room - text_width(status, 15) - 8, 15, bold=True)
    heading = _heading(title, side, status, width, which)
    return stacked([heading, sight, words], 3)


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
    words, _ = draw_words(subject, runs[-1], 1, None, narrow, HEIGHT / 2)
    text = stacked([canvas(narrow, 12, ""), words, draw_class_key(narrow, 12)])
    tracks = run_tracks(subject, runs[:1], index)
    return abreast(
        [pictures, stacked([text, episode_map(subject, tracks, narrow, HEIGHT - size_of(text)[1] - 6)])]
    )
