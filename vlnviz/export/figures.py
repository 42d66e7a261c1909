"""Every figure of an episode, by name, at any width."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.attribution.effects import object_effects, view_effects, word_effects
from vlnviz.datasets.division import Division
from vlnviz.export.captions import Side
from vlnviz.figures.episode.causal import CausalMap, object_map, view_map, word_map
from vlnviz.figures.episode.composed import (
    draw_choices,
    draw_episode,
    draw_heatmap,
    draw_instructions,
    draw_panoramas,
    run_heading,
)
from vlnviz.figures.episode.reasoning import draw_reasoning, has_text
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.episode.view_grid import draw_view_grid
from vlnviz.figures.landmarks.diagnosis import draw_due_attention, draw_pair_list, draw_turn_map
from vlnviz.figures.landmarks.pairs import draw_pairs_map
from vlnviz.figures.layout import column_width, in_columns, stacked
from vlnviz.figures.maps.charts import keeps_a_map
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.trace import Trace
from vlnviz.session.diagnosis import diagnose, diagnosed_ablation
from vlnviz.session.explorer import Explorer
from vlnviz.session.pairs import Pairs
from vlnviz.storage.errors import InputError


def shown_sides(view: Explorer) -> Sequence[Side]:
    return view.sides[: 1 + view.is_comparison]


def _original_side(view: Explorer) -> Sequence[Side]:
    return view.sides[:1]


def _ablated_side(view: Explorer) -> Sequence[Side]:
    return [(view.chosen.agent, view.chosen.ablation)]


def _diagnosed_sides(view: Explorer) -> Sequence[Side]:
    ablation = diagnosed_ablation(view, _division(view))
    return [view.sides[0], *[(view.chosen.agent, ablation)] * ablation.edits_anything]


def shown_runs(view: Explorer) -> Sequence[Trace]:
    return view.runs()[: 1 + view.is_comparison]


def _step(view: Explorer, runs: Sequence[Trace]) -> int:
    return min(max(view.chosen.step, 1), max(len(run.steps) for run in runs)) - 1


def _at_the_step(
    draw: Callable[[Subject, Sequence[Trace], int, float], Element], view: Explorer, width: float
) -> Element:
    runs = shown_runs(view)
    return draw(view.subject, runs, _step(view, runs), width)


def _map(view: Explorer, width: float) -> Element:
    """An agent's own map is drawn at the step, and apart from the other run's."""
    runs = shown_runs(view)
    if not any(map(keeps_a_map, runs)):
        return floors_map(view.folder, view.episode, run_tracks(view.subject, runs), width)
    index, column = _step(view, runs), column_width(width) if len(runs) > 1 else width
    maps = [
        stacked(
            [
                run_heading(view.subject, run, side, index, column, 12),
                floors_map(view.folder, view.episode, [track], column),
            ],
            2,
        )
        for side, (run, track) in enumerate(zip(runs, run_tracks(view.subject, runs, index), strict=True))
    ]
    return in_columns(maps, width)


def _reasoning(view: Explorer, width: float) -> Element:
    if not any(has_text(run, "reasoning") or has_text(run, "prompt") for run in shown_runs(view)):
        raise InputError(f"{view.chosen.agent} gives no reasoning. Choose another figure or agent.")
    return _at_the_step(draw_reasoning, view, width)


def _heatmap(view: Explorer, width: float) -> Element:
    if (heatmap := draw_heatmap(view.subject, shown_runs(view), None, width)) is None:
        raise InputError(f"{view.chosen.agent} has no attention on words. Choose another figure or agent.")
    return heatmap


def indoor_step(view: Explorer) -> tuple[Trace, int]:
    """The original run, and the selection's step in it."""
    if view.dataset.world != "indoor":
        raise InputError(f"This figure needs a house's panoramas, and {view.dataset.title} has none.")
    original = view.runs()[0]
    return original, _step(view, [original])


def _views(view: Explorer, width: float) -> Element:
    trace, index = indoor_step(view)
    grid = draw_view_grid(view.subject, trace.steps[index], view.chosen.ablation, view.views, width)
    if grid is None:
        raise InputError("There are no photos to show. `vlnviz doctor` says how to get them.")
    return stacked([draw_paragraph(f"The 36 views at step {index + 1}", width, bold=True), grid], 3)


def _causal(draw: Callable[[float], CausalMap], index: int, width: float) -> Element:
    column = column_width(width)
    drawn = draw(column)
    panels = [stacked([draw_paragraph(title, column, 11, bold=True), it], 3) for title, it in drawn.panels]
    verdict = draw_paragraph(f"Step {index + 1}. {drawn.verdict}", width, 11)
    return stacked([in_columns(panels, width), verdict])


def _word_causes(view: Explorer, width: float) -> Element:
    trace = view.runs()[0]
    index, effects = _step(view, [trace]), word_effects(view.runner, view.agent, trace)
    return _causal(partial(word_map, view.subject, trace, index, effects), index, width)


def _view_causes(view: Explorer, width: float) -> Element:
    trace, index = indoor_step(view)
    effects = view_effects(view.runner, view.agent, trace, index)
    return _causal(partial(view_map, view.subject, trace, index, effects), index, width)


def _object_causes(view: Explorer, width: float) -> Element:
    trace, index = indoor_step(view)
    if not (effects := object_effects(view.runner, view.agent, trace, index)):
        raise InputError(f"No object has a box at step {index + 1}. Choose another step.")
    return _causal(partial(object_map, view.subject, trace, index, effects), index, width)


def _division(view: Explorer) -> Division:
    pairs = Pairs(view)
    if view.dataset.world != "indoor" or pairs.current is None:
        raise InputError(pairs.why_absent())
    return pairs.current


def _landmarks(view: Explorer, width: float) -> Element:
    division, tracks = _division(view), run_tracks(view.subject, shown_runs(view))
    drawn = draw_pairs_map(
        view.folder.house(view.episode.scan), division, tracks, width, min(width * 0.7, 360)
    )
    return stacked([drawn, draw_pair_list(division, width)], 3)


def _in_turn(view: Explorer, width: float) -> Element:
    division = _division(view)
    drawn = draw_turn_map(view.folder, division, diagnose(view, division), width, min(width * 0.7, 360))
    key = draw_paragraph("A cross: lost, and restarted at the landmark (dashed).", width, 11)
    return stacked([drawn, key, draw_pair_list(division, width)], 3)


def _landmark_attention(view: Explorer, width: float) -> Element:
    division, column = _division(view), column_width(width)
    drawn = [draw_due_attention(run, side, column) for side, run in enumerate(diagnose(view, division))]
    panels = [stacked([grid, draw_paragraph(said, column, 11)], 2) for grid, said in filter(None, drawn)]
    if not panels:
        raise InputError(f"{view.chosen.agent} has no attention on words. Choose another figure or agent.")
    title = draw_paragraph(
        "Attention on each sub-instruction (%; mean of all layers and heads)", width, 11, True
    )
    return stacked([title, in_columns(panels, width), draw_pair_list(division, width)])


class Figure(NamedTuple):
    title: str
    draw: Callable[[Explorer, float], Element]
    marks_words: bool = False  # and so shows the tagger's work
    sides: Callable[[Explorer], Sequence[Side]] = shown_sides  # the runs that it shows
    shades: tuple[Literal["words", "views"], ...] = ()  # by attention, whose layer and head it does not name


FIGURES = {
    "episode": Figure(
        "The episode, as papers show it", partial(_at_the_step, draw_episode), True, shades=("words", "views")
    ),
    "map": Figure("Map", _map),
    "instruction": Figure(
        "Instruction with attention", partial(_at_the_step, draw_instructions), True, shades=("words",)
    ),
    "panorama": Figure("Panoramas", partial(_at_the_step, draw_panoramas), True, shades=("views",)),
    "views": Figure("The 36 views", _views, sides=_ablated_side),
    "heatmap": Figure("Attention heatmap", _heatmap, shades=("words",)),
    "probabilities": Figure("Action probabilities", partial(_at_the_step, draw_choices)),
    "reasoning": Figure("Prompt and reply", _reasoning),
    "causes": Figure("Causal map of words", _word_causes, sides=_original_side),
    "view-causes": Figure("Causal map of views", _view_causes, sides=_original_side),
    "object-causes": Figure("Causal map of objects", _object_causes, sides=_original_side),
    "landmarks": Figure("Landmarks: whole instruction", _landmarks),
    "landmarks-in-turn": Figure("Landmarks: in turn", _in_turn, sides=_diagnosed_sides),
    "landmarks-attention": Figure("Landmarks: attention", _landmark_attention, sides=_diagnosed_sides),
}
CAUSAL_FIGURES = {"words": "causes", "views": "view-causes", "objects": "object-causes"}
