"""Every figure of an episode, by name, at any width.

Most are drawn from traces and the data folder alone. The others are also given the first run's agent.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.attribution.effects import object_effects, view_effects, word_effects
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.division import Division
from vlnviz.export.episode_runs import EpisodeRuns, LiveAgent, NamedRun, require_agent
from vlnviz.figures.episode.attention import mean_name
from vlnviz.figures.episode.causal import CausalMap, object_map, view_map, word_map
from vlnviz.figures.episode.composed import (
    draw_choices,
    draw_episode,
    draw_heatmap,
    draw_instructions,
    draw_panoramas,
    run_heading,
)
from vlnviz.figures.episode.decisions import has_odds
from vlnviz.figures.episode.reasoning import draw_reasoning, has_text
from vlnviz.figures.episode.runs import draw_own_map, run_tracks
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.episode.view_grid import draw_view_grid
from vlnviz.figures.landmarks.diagnosis import draw_due_attention, draw_pair_list, draw_turn_map
from vlnviz.figures.landmarks.pairs import draw_pairs_map
from vlnviz.figures.layout import column_width, in_columns, stacked
from vlnviz.figures.maps.charts import keeps_a_map
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.landmarks.diagnosis import diagnose, diagnose_imported
from vlnviz.landmarks.episode_pairs import EpisodePairs
from vlnviz.landmarks.legs import Diagnosis
from vlnviz.navigation.trace import Items, Trace
from vlnviz.storage.errors import InputError


def _at_the_step(
    draw: Callable[[Subject, Sequence[Trace], int, float], Element], shown: EpisodeRuns, width: float
) -> Element:
    return draw(shown.subject, shown.traces, shown.index, width)


def _map(shown: EpisodeRuns, width: float) -> Element:
    """The paths from above. An agent's own map is drawn at the step, and apart from the other run's."""
    subject, traces = shown.subject, shown.traces
    if not any(map(keeps_a_map, traces)):
        return floors_map(subject.folder, subject.episode, run_tracks(subject, traces), width)
    column = column_width(width) if len(traces) > 1 else width
    maps = []
    for side, trace in enumerate(traces):
        heading = run_heading(subject, trace, side, shown.index, column, 12)
        maps.append(stacked([heading, draw_own_map(subject, traces, side, shown.index, column)], 2))
    return in_columns(maps, width)


def _reasoning(shown: EpisodeRuns, width: float) -> Element:
    if not any(has_text(trace, "reasoning") or has_text(trace, "prompt") for trace in shown.traces):
        raise InputError(f"{shown.first.agent} gives no reasoning. Choose another figure or agent.")
    steps = [step for trace in shown.traces if (step := trace.step_at(shown.index))]
    if not any(step.reasoning.strip() or step.prompt.strip() for step in steps):
        raise InputError(
            f"{shown.first.agent} gives no reasoning at step {shown.index + 1}. Choose another step."
        )
    return _at_the_step(draw_reasoning, shown, width)


def _probabilities(shown: EpisodeRuns, width: float) -> Element:
    if not any(has_odds(step) for trace in shown.traces for step in trace.steps):
        raise InputError(
            f"The result file of {shown.first.agent} holds no probabilities. Choose another figure or agent."
        )
    if not any(has_odds(trace.step_at(shown.index)) for trace in shown.traces):
        raise InputError(f"There are no probabilities at step {shown.index + 1}. Choose another step.")
    return _at_the_step(draw_choices, shown, width)


def _heatmap(shown: EpisodeRuns, width: float) -> Element:
    if (heatmap := draw_heatmap(shown.subject, shown.traces, None, width, in_full=True)) is None:
        raise InputError(f"{shown.first.agent} has no attention on words. Choose another figure or agent.")
    return heatmap


def panorama_step(shown: EpisodeRuns) -> tuple[Trace, int]:
    """The first run and its step, for the figures that need a house's panoramas."""
    dataset = dataset_of(shown.subject.episode)
    if not dataset.world_traits.has_view_ring:
        raise InputError(f"This figure needs a house's panoramas, and {dataset.title} has none.")
    return shown.first.trace, shown.index_in_first


def _views(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    """The views as the agent gets them or, without an agent, the photos."""
    trace, index = panorama_step(shown)
    views = live.runner.views(live.agent) if live else None
    grid = draw_view_grid(shown.subject, trace.steps[index], shown.last.ablation, views, width)
    if grid is None:
        raise InputError("There are no photos to show. `vlnviz doctor` says how to get them.")
    return stacked([draw_paragraph(f"The 36 views at step {index + 1}", width, bold=True), grid], 3)


def _causal(draw: Callable[[float], CausalMap], index: int, width: float) -> Element:
    column = column_width(width)
    drawn = draw(column)
    panels = [stacked([draw_paragraph(title, column, 11, bold=True), it], 3) for title, it in drawn.panels]
    verdict = draw_paragraph(f"Step {index + 1}. {drawn.verdict}", width, 11)
    return stacked([in_columns(panels, width), verdict])


def _word_causes(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    trace, index = shown.first.trace, shown.index_in_first
    runner, agent = require_agent(live, shown.first.agent)
    effects = word_effects(runner, agent, trace)
    return _causal(partial(word_map, shown.subject, trace, index, effects), index, width)


def _view_causes(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    trace, index = panorama_step(shown)
    runner, agent = require_agent(live, shown.first.agent)
    effects = view_effects(runner, agent, trace, index)
    return _causal(partial(view_map, shown.subject, trace, index, effects), index, width)


def _object_causes(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    trace, index = panorama_step(shown)
    runner, agent = require_agent(live, shown.first.agent)
    if not (effects := object_effects(runner, agent, trace, index)):
        raise InputError(f"No object has a box at step {index + 1}. Choose another step.")
    return _causal(partial(object_map, shown.subject, trace, index, effects), index, width)


def _division(shown: EpisodeRuns) -> Division:
    pairs = EpisodePairs(shown.subject.folder, shown.subject.episode)
    if not dataset_of(pairs.episode).world_traits.has_sub_instructions or pairs.current is None:
        raise InputError(pairs.why_absent())
    return pairs.current


def _diagnoses(shown: EpisodeRuns, live: LiveAgent | None, division: Division) -> list[Diagnosis]:
    if live:
        return diagnose(live.runner, live.agent, shown.subject.episode, division, shown.last.ablation)
    return [diagnose_imported(division, run.trace) for run in shown.runs if run.agent == shown.first.agent]


def _landmarks(shown: EpisodeRuns, width: float) -> Element:
    subject, division = shown.subject, _division(shown)
    house = subject.folder.house(subject.episode.scan)
    drawn = draw_pairs_map(house, division, run_tracks(subject, shown.traces), width, min(width * 0.7, 360))
    return stacked([drawn, draw_pair_list(division, width)], 3)


def _in_turn(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    division = _division(shown)
    diagnoses = _diagnoses(shown, require_agent(live, shown.first.agent), division)
    drawn = draw_turn_map(shown.subject.folder, division, diagnoses, width, min(width * 0.7, 360))
    key = draw_paragraph("A cross: lost, and restarted at the landmark (dashed).", width, 11)
    return stacked([drawn, key, draw_pair_list(division, width)], 3)


def _landmark_attention(shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    division, column = _division(shown), column_width(width)
    diagnoses = _diagnoses(shown, live, division)
    drawn = [draw_due_attention(run, side, column) for side, run in enumerate(diagnoses)]
    panels = [stacked([grid, draw_paragraph(said, column, 11)], 2) for grid, said in filter(None, drawn)]
    if not panels:
        raise InputError(f"{shown.first.agent} has no attention on words. Choose another figure or agent.")
    averaged = mean_name(diagnoses[0].whole)
    title = draw_paragraph(f"Attention on each sub-instruction (%; {averaged})", width, 11, bold=True)
    return stacked([title, in_columns(panels, width), draw_pair_list(division, width)])


def _first_run(shown: EpisodeRuns, live: LiveAgent | None) -> list[NamedRun]:
    return [shown.first]


def _ablated_run(shown: EpisodeRuns, live: LiveAgent | None) -> list[NamedRun]:
    """The first agent under the last run's ablation."""
    first, last = shown.first, shown.last
    if first.agent == last.agent:
        return [last]
    return [NamedRun(replace(last.trace, path=first.trace.path), first.agent, last.ablation)]


def _diagnosed_runs(shown: EpisodeRuns, live: LiveAgent | None) -> list[NamedRun]:
    traces = [diagnosis.whole for diagnosis in _diagnoses(shown, live, _division(shown))]
    return [NamedRun(trace, shown.first.agent, trace.ablation) for trace in traces]


class TraceFigure(NamedTuple):
    """A figure that is drawn from the traces and the data folder alone."""

    title: str
    draw: Callable[[EpisodeRuns, float], Element]
    marks_words: bool = False  # and so shows the tagger's work
    shades: tuple[Items, ...] = ()  # by attention, whose layer and head it does not name


class AgentFigure(NamedTuple):
    """A figure of the first run's agent, which runs that agent again or looks through its views."""

    title: str
    draw: Callable[[EpisodeRuns, LiveAgent | None, float], Element]
    runs: Callable[[EpisodeRuns, LiveAgent | None], list[NamedRun]]  # those that its caption names


FIGURES: dict[str, TraceFigure | AgentFigure] = {
    "episode": TraceFigure(
        "The episode, as papers show it",
        partial(_at_the_step, draw_episode),
        marks_words=True,
        shades=("words", "views"),
    ),
    "map": TraceFigure("Map", _map),
    "instruction": TraceFigure(
        "Instruction with attention",
        partial(_at_the_step, draw_instructions),
        marks_words=True,
        shades=("words",),
    ),
    "panorama": TraceFigure(
        "Panoramas", partial(_at_the_step, draw_panoramas), marks_words=True, shades=("views",)
    ),
    "views": AgentFigure("The 36 views", _views, _ablated_run),
    "heatmap": TraceFigure("Attention heatmap", _heatmap, shades=("words",)),
    "probabilities": TraceFigure("Action probabilities", _probabilities),
    "reasoning": TraceFigure("Prompt and reply", _reasoning),
    "causes": AgentFigure("Causal map of words", _word_causes, _first_run),
    "view-causes": AgentFigure("Causal map of views", _view_causes, _first_run),
    "object-causes": AgentFigure("Causal map of objects", _object_causes, _first_run),
    "landmarks": TraceFigure("Landmarks: whole instruction", _landmarks),
    "landmarks-in-turn": AgentFigure("Landmarks: in turn", _in_turn, _diagnosed_runs),
    "landmarks-attention": AgentFigure("Landmarks: attention", _landmark_attention, _diagnosed_runs),
}
CAUSAL_FIGURES = {"words": "causes", "views": "view-causes", "objects": "object-causes"}


def draw_figure(name: str, shown: EpisodeRuns, live: LiveAgent | None, width: float) -> Element:
    figure = FIGURES[name]
    if isinstance(figure, AgentFigure):
        return figure.draw(shown, live, width)
    return figure.draw(shown, width)
