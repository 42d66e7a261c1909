"""What the pages show of a street episode in place of a house's panoramas."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import NO_BOXES
from vlnviz.figures import colours
from vlnviz.figures.episode.forced import forced_there
from vlnviz.figures.episode.scenery import street_view_at
from vlnviz.figures.episode.street_view import draw_street_view
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.ui.stage import Panel, Row, note
from vlnviz.ui.words import attended_words, word_notes

_WIDE = 780


def _street(view: Explorer, runs: Sequence[Trace], side: int, index: int) -> Element:
    step, ablation = runs[0].steps[index], (Ablation(), view.chosen.ablation)[side]
    shown = street_view_at(view.subject, step.viewpoint, step.heading, ablation)
    pinned = forced_there(runs[side], step) if side else step
    return draw_street_view(shown, _WIDE, step=pinned, colour=colours.RUNS[side])


def rows(view: Explorer, runs: Sequence[Trace]) -> list[Row]:
    """The Panorama page's body."""
    pictures, views = [], view.views
    for side, title in enumerate(("Before", "After")[: len(runs)]):
        pictures += [
            Panel(f"street_title_{title}", element("b", text=title, style=f"color:{colours.RUNS[side]}")),
            Panel(f"street_{title}", partial(_street, view, runs, side)),
        ]
    details = [
        Panel("instruction", attended_words(view, runs, len(runs) - 1), tallest="22rem"),
        Panel("word_notes", note(word_notes(runs[-1]))),
        Panel("gets", note(f"{view.chosen.agent} gets {views.description if views else 'no views'}.")),
        Panel("no_boxes", note(f"Objects cannot be masked: {NO_BOXES}. Flip and no-vision do apply.")),
    ]
    return [[(3, pictures), (1, details)]]
