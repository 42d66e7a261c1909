"""Attention beside what masking does, for words, views and objects."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.attribution.effects import agreement
from vlnviz.figures import colours
from vlnviz.figures.episode.heatmap import Heat, draw_heatmaps
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.runs import chosen_head, word_heat
from vlnviz.figures.episode.scenery import panorama_at
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.navigation.trace import Trace
from vlnviz.studies.tables.sheets import number
from vlnviz.text.words import split_words
from vlnviz.world.views import Floats

_FALL = "Fall in the chosen action's probability"
_LEAST_PEAK = 0.1  # of any scale here, so that next to no effect does not look like a large one
_MOST_OBJECTS, _ROW, _NAMES, _VALUES = 10, 17, 104, 44


class CausalMap(NamedTuple):
    panels: list[tuple[str, Element]]  # with their titles: the attention, if there is any, then the effects
    verdict: str  # on the step


def _verdict(attention: Floats | None, effects: Floats, items: str) -> str:
    largest = f"Largest fall at this step: {effects.max() * 100:z.0f} points."
    if attention is None:
        return f"{largest} This agent has no attention on {items}."
    correlation = agreement(attention, effects)
    return (
        f"{largest} Rank correlation of attention with the size of the effect, over the {len(effects)} "
        f"{items}: {'undefined' if correlation is None else number(correlation, 'z.2f')}."
    )


def word_map(subject: Subject, trace: Trace, index: int, effects: Floats, width: float) -> CausalMap:
    """`effects` is [step, word]."""
    words, attention = split_words(trace.text.source), word_heat(trace, subject)
    heats = {}
    if attention is not None:
        heats["Attention on each word"] = Heat(attention, colours.ORIGINAL, "of the attention")
    heats[f"{_FALL} with the word masked (grey: a rise)"] = Heat(
        effects, colours.ABLATED, "less likely", least_peak=_LEAST_PEAK
    )
    panels = [(title, draw_heatmaps(words, [heat], index, width, 180)) for title, heat in heats.items()]
    return CausalMap(
        panels, _verdict(None if attention is None else attention[index], effects[index], "words")
    )


def view_map(subject: Subject, trace: Trace, index: int, effects: Floats, width: float) -> CausalMap:
    step = trace.steps[index]
    attention = chosen_head(step.view_attention, subject)
    panorama = panorama_at(subject, step.viewpoint, step.heading, trace.ablation)
    shades = {
        "Attention on each view": (attention, colours.ORIGINAL),
        f"{_FALL} with the view blank": (effects.clip(min=0), colours.ABLATED),
    }
    draw = partial(draw_panorama, panorama, width, step=step, least_peak=_LEAST_PEAK, most_labels=0)
    panels = [
        (title, draw(attention=shade, colour=colour))
        for title, (shade, colour) in shades.items()
        if shade is not None
    ]
    return CausalMap(panels, _verdict(attention, effects, "views"))


def object_map(
    subject: Subject, trace: Trace, index: int, by_id: Mapping[str, float], width: float
) -> CausalMap:
    """The objects whose masks do most, of those in sight."""
    step = trace.steps[index]
    objects = subject.folder.scene(subject.episode.scan, step.viewpoint).objects
    effects = np.array([by_id[thing.id] for thing in objects])
    shown = np.argsort(-np.abs(effects), kind="stable")[:_MOST_OBJECTS]
    names, panels, attention = [objects[at].name for at in shown], [], None
    if (on_views := chosen_head(step.view_attention, subject)) is not None:
        attention = np.array([on_views[list({box.view for box in thing.boxes})].sum() for thing in objects])
        panels.append(
            ("Attention on the views that show it", _bars(names, attention[shown], colours.ORIGINAL, width))
        )
    title = f"{_FALL} with the object masked (grey: a rise)"
    panels.append((title, _bars(names, effects[shown], colours.ABLATED, width)))
    return CausalMap(panels, _verdict(attention, effects, "objects"))


def _bars(names: list[str], shares: Floats, colour: str, width: float) -> Element:
    scale, parts = (width - _NAMES - _VALUES) / max(float(np.abs(shares).max()), _LEAST_PEAK), []
    for row, (name, share) in enumerate(zip(names, shares.tolist(), strict=True)):
        y, length, fill = (row + 0.5) * _ROW, abs(share) * scale, colour if share > 0 else colours.NEUTRAL
        parts += [
            label(_NAMES - 6, y, name[:18], "end", font_size=11),
            rect(_NAMES, y - 6, length, 12, fill, rx=2, opacity=0.7),
            label(_NAMES + length + 4, y, number(share, "z.1%"), font_size=11),
        ]
    return canvas(width, len(names) * _ROW, "A bar for each object", *parts)
