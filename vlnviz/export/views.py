"""A view of an episode as files and slides."""

import shlex
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.export.figures import FIGURES, shown_runs
from vlnviz.export.files import SIZES, STILL_FORMATS, export_animation, export_figure
from vlnviz.export.player import player_page
from vlnviz.figures.episode.composed import draw_slide
from vlnviz.navigation.lab import Lab
from vlnviz.session.explorer import Explorer
from vlnviz.session.opening import complete
from vlnviz.session.saved_views import SavedView
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError

MOVING_FORMATS = ("gif", "html")


def export_notes(view: Explorer, marks_words: bool = True) -> list[str]:
    notes = [*view.stand_ins(), *[view.lab.tagger.note] * marks_words]
    return list(dict.fromkeys(notes))


def slides(view: Explorer, title: str = "") -> list[Element]:
    runs, notes = shown_runs(view), export_notes(view)
    return [
        draw_slide(view.subject, runs, index, notes, title)
        for index in range(max(len(run.steps) for run in runs))
    ]


def open_link(lab: Lab, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. Unlike the explorer, this shows nothing in place of what is missing."""
    view, problems = complete(lab, parse_link(link), own_agents)
    if problems:
        raise InputError(problems[0])
    return view


def tour_stop(saved: SavedView, lab: Lab, own_agents: tuple[str, ...] = ()) -> list[Element]:
    try:
        return slides(open_link(lab, saved.link, own_agents), saved.name)
    except InputError as error:
        raise InputError(f"The view “{saved.name}” cannot be shown. {error}") from error


def export_view(view: Explorer, figure: str, form: str, size: str) -> bytes:
    """Moving formats hold every step, whatever the figure and size."""
    made_by = shlex.join(["vlnviz", "export", figure, "--view", view.chosen.query])
    if form in STILL_FORMATS:
        notes = export_notes(view, FIGURES[figure].marks_words)
        return export_figure(partial(FIGURES[figure].draw, view), form, SIZES[size], notes, made_by)
    return export_animation(slides(view), made_by) if form == "gif" else player_page([slides(view)], made_by)
