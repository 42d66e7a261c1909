"""The figures of where an agent got lost, for the Landmarks page and its exports."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.datasets.division import Division
from vlnviz.datasets.folder import DataFolder
from vlnviz.figures import colours
from vlnviz.figures.landmarks.pairs import draw_pair_attention, draw_pairs_map, picture_badge
from vlnviz.figures.layout import abreast, stacked
from vlnviz.figures.maps.paths import Track, track_of
from vlnviz.figures.svg import canvas
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.landmarks.legs import Diagnosis, Leg

_NAMES = ("original", "ablated")


def _in_turn_track(legs: Sequence[Leg], name: str, colour: str) -> Track:
    """Restarts are dashed."""
    restarts = [(leg.in_turn[-1], leg.part.path[-1]) for leg in legs[:-1] if leg.lost]
    return Track(name, [at for leg in legs for at in leg.in_turn], colour, backtracks=restarts)


def draw_whole_map(
    folder: DataFolder, division: Division, runs: Sequence[Diagnosis], width: float, height: float
) -> Element:
    tracks = [track_of(run.whole, _NAMES[side], colours.RUNS[side]) for side, run in enumerate(runs)]
    return draw_pairs_map(folder.house(division.episode.scan), division, tracks, width, height)


def draw_turn_map(
    folder: DataFolder, division: Division, runs: Sequence[Diagnosis], width: float, height: float
) -> Element:
    tracks = [_in_turn_track(run.legs, _NAMES[side], colours.RUNS[side]) for side, run in enumerate(runs)]
    house, legs = folder.house(division.episode.scan), [run.legs for run in runs]
    return draw_pairs_map(house, division, tracks, width, height, legs=legs)


def draw_due_attention(run: Diagnosis, side: int, width: float = 290) -> tuple[Element, str] | None:
    """The attention on each sub-instruction, and a sentence on it. None for an agent that shows none."""
    found, even, steps = run.alignment.on_due()
    if run.alignment.attention is None or not steps:
        return None
    grid = draw_pair_attention(run.alignment.attention.tolist(), run.alignment.due, colours.RUNS[side], width)
    return grid, (
        f"{_NAMES[side].capitalize()}: {found / steps:.0%} on the current (outlined) sub-instruction; "
        f"even attention would give {even / steps:.0%}."
    )


def draw_pair_list(division: Division, width: float) -> Element:
    rows = [
        abreast([canvas(16, 16, "", picture_badge(pair, 8, 8)), draw_paragraph(text, width - 22)], 6)
        for pair, text in enumerate(division.sub_instructions)
    ]
    return stacked(rows, 3)
