"""A view as slides."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.export.figures import shown_runs
from vlnviz.figures.episode.slide import draw_slide
from vlnviz.session.explorer import Explorer


def episode_slides(view: Explorer, notes: Sequence[str], title: str = "") -> list[Element]:
    runs = shown_runs(view)
    return [
        draw_slide(view.subject, runs, index, notes, title)
        for index in range(max(len(run.steps) for run in runs))
    ]
