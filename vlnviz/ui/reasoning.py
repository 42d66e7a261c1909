"""Walkthrough's panels for agents that reason in words or keep a map."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.reasoning import Part, draw_marked_text, has_text, marked_text, part_title
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import episode_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Trace
from vlnviz.ui.stage import Panel, Row

_TEXT_TIP = (
    "Shaded: words that the other run lacks at this step. Letters here are the model's, not the pins'."
)
_MAP_TIP = (
    "Dots are where it has stood, and rings where it may go, larger if likelier. The arrow is a jump. "
    "The dashed circle is where a stop counts as success."
)
_TALLEST = {"reasoning": "max(5rem, 100vh - 52rem)", "prompt": "20rem"}


def _title(trace: Trace, part: Part, index: int) -> Element | None:
    if not getattr(trace.step_at(index), part, ""):
        return None
    style = "margin-bottom:-.1rem"
    return element("div", text=part_title(trace, index, part), tip=_TEXT_TIP, class_="heading", style=style)


def _text(runs: Sequence[Trace], side: int, part: Part, index: int) -> Element | None:
    marked = marked_text(runs, side, index, part)
    return draw_marked_text(marked, colours.RUNS[side]) if marked else None


def text_panels(runs: Sequence[Trace], side: int, part: Part) -> list[Panel]:
    if side >= len(runs) or not has_text(runs[side], part):
        return []
    return [
        Panel(f"{part}_title{side}", partial(_title, runs[side], part)),
        Panel(f"{part}{side}", partial(_text, runs, side, part), tallest=_TALLEST[part]),
    ]


def _own_map(subject: Subject, runs: Sequence[Trace], side: int, index: int) -> Element:
    return episode_map(subject, run_tracks(subject, runs, index)[side : side + 1], 350, 238)


def _odds(trace: Trace, side: int, index: int) -> Element:
    return draw_probabilities([trace.step_at(index)], 180, colours.RUNS[side:])


def own_maps(subject: Subject, runs: Sequence[Trace]) -> Row:
    """Each run's map and odds under its panorama, since two frontiers would crowd one map."""
    row: list[tuple[float, Sequence[Panel]]] = []
    for side, run in enumerate(runs):
        above = Panel(f"map{side}", partial(_own_map, subject, runs, side), "The agent's map", _MAP_TIP)
        tip = "The likeliest six. Letters name the pins in the panorama, and the places on the map."
        odds = Panel(f"probabilities{side}", partial(_odds, run, side), "Action probabilities", tip)
        row += [(350, [above]), (180, [odds])]
    if len(runs) == 1:
        row.append((530, []))
    return row
