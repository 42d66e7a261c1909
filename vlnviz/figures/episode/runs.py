"""The figures of one run at one step, for pages, slides and exports alike."""

from collections.abc import Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.attention import chosen_attention, owner_of, shading_name
from vlnviz.figures.episode.branches import draw_branches
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.forced import FORCED
from vlnviz.figures.episode.heat import Heat
from vlnviz.figures.episode.heatmap import draw_heatmaps
from vlnviz.figures.episode.line_heatmap import draw_line_heatmaps
from vlnviz.figures.episode.move_names import forced_note, forced_notes
from vlnviz.figures.episode.offers import offers_at
from vlnviz.figures.episode.scenery import floors_map, scenery_of
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import stacked
from vlnviz.figures.maps.paths import Track, track_of
from vlnviz.figures.maps.positions import continuous_track
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.continuous import ContinuousTrace
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import is_long, split_words
from vlnviz.world.views import Floats


def word_attention(trace: Trace, index: int, subject: Subject) -> Floats | None:
    return chosen_attention(trace, index, subject, "words")


def word_heat(trace: Trace, subject: Subject) -> Floats | None:
    """[step, word]. A step that gives no attention keeps its row, which is empty."""
    found = [word_attention(trace, index, subject) for index in range(len(trace.steps))]
    given = next((row for row in found if row is not None), None)
    if given is None:
        return None
    return np.stack([np.zeros_like(given) if row is None else row for row in found])


def run_status(trace: Trace, index: int, is_brief: bool = False) -> str:
    """A brief one leaves the agent's own choice at a forced step to the figure beneath it."""
    step = trace.step_at(index)
    if isinstance(trace, ContinuousTrace) and not trace.positions:
        return "at the start; no positions"
    if step is None:
        return f"ended at step {len(trace.steps)}"
    status = f"step {index + 1} of {len(trace.steps)}"
    if step.forced:
        status += f", {FORCED if is_brief else forced_note(step)}"
    elif step.backtrack:
        status += ", after a backtrack"
    if trace.unanswered and step is trace.steps[-1]:
        status += ", no valid answer"
    return status


def fitting_status(trace: Trace, index: int, width: float, size: float) -> str:
    status = run_status(trace, index)
    return status if text_width(status, size) < width else run_status(trace, index, is_brief=True)


def run_tracks(subject: Subject, runs: Sequence[Trace], index: int | None = None) -> list[Track]:
    """One for each run whose walk is known."""
    return list(filter(None, (_run_track(subject, runs, side, index) for side in range(len(runs)))))


def _run_track(subject: Subject, runs: Sequence[Trace], side: int, index: int | None) -> Track | None:
    trace, name, colour = runs[side], subject.run_names[side], colours.RUNS[side]
    if isinstance(trace, ContinuousTrace):
        return continuous_track(subject.folder.house(trace.episode.scan), trace, name, colour, index)
    track = track_of(trace, name, colour, index)
    return replace(track, offers=offers_at(subject, track.step, side))


def own_tracks(subject: Subject, runs: Sequence[Trace], side: int, index: int) -> list[Track]:
    """One run's track alone, if it has one."""
    return list(filter(None, [_run_track(subject, runs, side, index)]))


def draw_odds(
    subject: Subject, runs: Sequence[Trace], index: int, width: float = 180, side: int | None = None
) -> Element:
    """One side's action probabilities at a step, or else each run's, one under the other."""
    steps = {at: run.step_at(index) for at, run in enumerate(runs) if side in (None, at)}
    offers = [offers_at(subject, step, at) for at, step in steps.items()]
    return draw_probabilities(list(steps.values()), width, [colours.RUNS[at] for at in steps], offers)


def draw_own_map(
    subject: Subject, runs: Sequence[Trace], side: int, index: int, width: float, height: float = 0
) -> Element:
    """One run's map at a step, over its branches' odds. Without a height, the paths decide the map's."""
    drawn = floors_map(subject.folder, subject.episode, own_tracks(subject, runs, side, index), width, height)
    offers = offers_at(subject, runs[side].step_at(index), side)
    return stacked([drawn, draw_branches(runs[side], index, colours.RUNS[side], width, offers)], 2)


def draw_surroundings(subject: Subject, trace: Trace, side: int, index: int, width: float = 540) -> Element:
    """What a run sees at a step, with its attention and its candidates."""
    attention = chosen_attention(trace, index, subject, "views")
    return scenery_of(subject.episode).surroundings(subject, trace, side, index, attention, width)


def heatmap_title(runs: Sequence[Trace]) -> str:
    unit = "line" if all(is_long(run.text.source) for run in runs) else "word"
    return f"Attention on each {unit} at each step"


def draw_attention(
    subject: Subject,
    runs: Sequence[Trace],
    index: int | None,
    width: float = 520,
    height: float = 238,
    in_full: bool = False,
) -> list[Element]:
    """The runs' attention on words: a figure for each text that is read with attention.

    `in_full` lets a long text's figure outgrow the height, so that all of its words show.
    """
    by_text: dict[str, list[Heat]] = {}
    for run, colour, name in zip(runs, colours.RUNS, subject.run_names, strict=False):
        if (values := word_heat(run, subject)) is not None:
            shading = shading_name(run, subject, "words")
            key = f"{name} ({shading})" if owner_of(run, subject, "words") else name
            edited, forced = frozenset(run.text.changes), forced_notes(run)
            heat = Heat(
                values, colour, f"of the {shading}", edited, name=key, forced=forced, cut=run.cut_words
            )
            by_text.setdefault(run.text.source, []).append(heat)
    figures = []
    for text, heats in by_text.items():
        share = height / len(by_text)
        if is_long(text):
            figures.append(draw_line_heatmaps(text, heats, index, width, None if in_full else share))
        else:
            figures.append(draw_heatmaps(split_words(text), heats, index, width, share))
    return figures
