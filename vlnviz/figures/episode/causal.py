"""Attention beside what masking does, for words, views and objects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.attribution.effects import agreement
from vlnviz.datasets.scenes import SceneObject
from vlnviz.figures import colours
from vlnviz.figures.episode.attention import chosen_attention, head_name, shading_name
from vlnviz.figures.episode.heat import Heat
from vlnviz.figures.episode.heatmap import draw_heatmaps
from vlnviz.figures.episode.line_heatmap import draw_line_heatmaps
from vlnviz.figures.episode.move_names import forced_note, forced_notes, turn_name
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.runs import word_heat
from vlnviz.figures.episode.scenery import panorama_at
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.figures.typeset import shortened, text_width
from vlnviz.navigation.trace import Step, Trace
from vlnviz.studies.tables.formatting import number
from vlnviz.text.words import is_long, split_words
from vlnviz.world.views import Floats, bearings, pixel_directions, wrap

_FALL = "Fall in the choice's probability"
_LEAST_PEAK = 0.1  # of any scale here, so that next to no effect does not look like a large one
_MOST_THICK_ROWS, _MOST_CAUSES = 15, 3
_MOST_OBJECTS, _ROW, _VALUES = 10, 17, 44


class CausalMap(NamedTuple):
    panels: list[tuple[str, Element]]  # with their titles: the attention, if there is any, then the effects
    verdict: str  # on the step


def _largest(step: Step, effects: Floats, items: str, names: Sequence[str]) -> str:
    if step.is_hard:
        causes = [names[at] for at in np.flatnonzero(effects > 0.5).tolist()]
        if not causes:
            return f"A choice without odds. Masking one of the {items} never changes it."
        more = f", or {len(causes) - _MOST_CAUSES} more" if len(causes) > _MOST_CAUSES else ""
        return f"A choice without odds. It changes without {' or '.join(causes[:_MOST_CAUSES])}{more}."
    fall = round(effects.max() * 100)
    cause = f", without {names[int(effects.argmax())]}" if fall > 0 else ""
    return f"Largest fall at this step: {fall} {'point' if fall == 1 else 'points'}{cause}."


def _effect_title(is_hard: bool, edit: str, aside: str = " (grey: a rise)") -> str:
    return f"Where the choice changes with {edit}" if is_hard else f"{_FALL} with {edit}{aside}"


def _verdict(step: Step, attention: Floats | None, effects: Floats, items: str, names: Sequence[str]) -> str:
    largest = _largest(step, effects, items, names)
    if step.forced:
        largest = f"This step is {forced_note(step)}, and effects are on the forced move. {largest}"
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
    heats, heat = {}, partial(Heat, forced=forced_notes(trace), cut=trace.cut_words)
    if attention is not None:
        title = f"Attention on each word ({head_name(trace, subject, 'words')})"
        heats[title] = heat(attention, colours.ORIGINAL, f"of the {shading_name(trace, subject, 'words')}")
    is_hard = all(step.is_hard for step in trace.steps)
    meaning = "another choice" if is_hard else "less likely"
    heats[_effect_title(is_hard, "the word masked")] = heat(
        effects, colours.ABLATED, meaning, least_peak=_LEAST_PEAK, is_hard=is_hard, adds_up=False
    )
    if is_long(trace.text.source):
        draw = partial(draw_line_heatmaps, trace.text.source, height=290, shades_words=True)
    else:
        is_thin = len(effects) > _MOST_THICK_ROWS
        height, beside = 260 if is_thin else 200, list(heats.values())
        draw = partial(draw_heatmaps, words, height=height, beside=beside, with_bars=is_thin)
    panels = [(title, draw([it], index, width)) for title, it in heats.items()]
    # Words that were cut off have neither attention nor an effect, which would pass for agreement.
    read = [at for at in range(len(words)) if at not in trace.cut_words]
    names = [f"“{words[at]}” (word {at + 1})" for at in read]
    at_step = None if attention is None else attention[index, read]
    return CausalMap(panels, _verdict(trace.steps[index], at_step, effects[index, read], "words", names))


def view_map(subject: Subject, trace: Trace, index: int, effects: Floats, width: float) -> CausalMap:
    step = trace.steps[index]
    attention = chosen_attention(trace, index, subject, "views")
    panorama = panorama_at(subject, step.viewpoint, step.heading, trace.ablation)
    shades = {
        f"Attention on each view ({head_name(trace, subject, 'views')})": (
            attention,
            colours.ORIGINAL,
            shading_name(trace, subject, "views"),
        ),
        _effect_title(step.is_hard, "the view blank", ""): (
            effects.clip(min=0),
            colours.ABLATED,
            "" if step.is_hard else "fall",
        ),
    }
    draw = partial(draw_panorama, panorama, width, step=step, least_peak=_LEAST_PEAK, most_labels=0)
    panels = [
        (title, draw(attention=shade, colour=colour, shading=name))
        for title, (shade, colour, name) in shades.items()
        if shade is not None
    ]
    return CausalMap(
        panels, _verdict(step, attention, effects, "views", [f"view {at}" for at in range(len(effects))])
    )


def _object_names(objects: Sequence[SceneObject], heading: float) -> list[str]:
    """Each says where its object is, as seen by the agent. Those that are still alike get their ids."""
    names = []
    for thing in objects:
        box = max(thing.boxes, key=lambda box: box.width * box.height)
        bearing, _ = bearings(pixel_directions(box.view, box.x + box.width / 2, box.y + box.height / 2))
        names.append(f"{shortened(thing.name, 100, 11)}, {turn_name(wrap(float(bearing) - heading))}")
    counts = Counter(names)
    return [
        f"{name} ({it.id})" if counts[name] > 1 else name for name, it in zip(names, objects, strict=True)
    ]


def object_map(
    subject: Subject, trace: Trace, index: int, by_id: Mapping[str, float], width: float
) -> CausalMap:
    """The objects whose masks do most, of those in sight."""
    step = trace.steps[index]
    objects = subject.folder.scene(subject.episode.scan, step.viewpoint).objects
    effects = np.array([by_id[thing.id] for thing in objects])
    shown = np.argsort(-np.abs(effects), kind="stable")[:_MOST_OBJECTS]
    every_name = _object_names(objects, step.heading)
    names, panels, attention = [every_name[at] for at in shown], [], None
    if (on_views := chosen_attention(trace, index, subject, "views")) is not None:
        attention = np.array([on_views[list({box.view for box in thing.boxes})].sum() for thing in objects])
        title = f"Attention on the views that show it ({head_name(trace, subject, 'views')})"
        panels.append((title, _bars(names, attention[shown], colours.ORIGINAL, width)))
    title = _effect_title(step.is_hard, "the object masked")
    panels.append((title, _bars(names, effects[shown], colours.ABLATED, width, step.is_hard)))
    return CausalMap(
        panels, _verdict(step, attention, effects, "objects", [f"“{name}”" for name in every_name])
    )


def _bars(names: list[str], shares: Floats, colour: str, width: float, is_hard: bool = False) -> Element:
    left = max(text_width(name, 11) for name in names) + 8
    scale, parts = (width - left - _VALUES) / max(float(np.abs(shares).max()), _LEAST_PEAK), []
    for row, (name, share) in enumerate(zip(names, shares.tolist(), strict=True)):
        y, length, fill = (row + 0.5) * _ROW, abs(share) * scale, colour if share > 0 else colours.NEUTRAL
        value = ("other" if share else "same") if is_hard else number(share, "z.1%")
        parts += [
            label(left - 6, y, name, "end", font_size=11),
            rect(left, y - 6, length, 12, fill, rx=2, opacity=0.7),
            label(left + length + 4, y, value, font_size=11),
        ]
    return canvas(width, len(names) * _ROW, "A bar for each object", *parts)
