"""A view of an episode as files."""

import shlex
from functools import partial

from vlnviz.export.figures import FIGURES
from vlnviz.export.files import SIZES, STILL_FORMATS, export_animation, export_figure
from vlnviz.export.player import Stop, player_page
from vlnviz.export.slides import episode_slides
from vlnviz.navigation.lab import Lab
from vlnviz.session.explorer import Explorer
from vlnviz.session.opening import complete
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError

MOVING_FORMATS = ("gif", "html")


def export_notes(view: Explorer, marks_words: bool = True) -> list[str]:
    notes = [*view.stand_ins(), *[view.lab.tagger.note] * marks_words]
    return list(dict.fromkeys(notes))


def open_link(lab: Lab, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. Unlike the explorer, this shows nothing in place of what is missing."""
    view, problems = complete(lab, parse_link(link), own_agents)
    if problems:
        raise InputError(problems[0])
    return view


def export_view(view: Explorer, figure: str, form: str, size: str) -> bytes:
    """Moving formats hold every step, whatever the figure and size."""
    made_by = shlex.join(["vlnviz", "export", figure, "--view", view.chosen.query])
    if form in STILL_FORMATS:
        notes = export_notes(view, FIGURES[figure].marks_words)
        return export_figure(partial(FIGURES[figure].draw, view), form, SIZES[size], notes, made_by)
    slides = episode_slides(view, export_notes(view))
    return export_animation(slides, made_by) if form == "gif" else player_page([Stop(slides)], made_by)
