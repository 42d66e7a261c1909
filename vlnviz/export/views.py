"""A view of an episode as files."""

from functools import partial

from vlnviz.export.captions import caption, changes_nothing, command
from vlnviz.export.figures import FIGURES, Figure, shown_runs, shown_sides
from vlnviz.export.files import SIZES, STILL_FORMATS, export_animation, export_figure
from vlnviz.export.player import Stop, player_page
from vlnviz.export.slides import episode_slides
from vlnviz.figures.episode.runs import attention_note
from vlnviz.navigation.runner import Runner
from vlnviz.session.explorer import Explorer
from vlnviz.session.opening import complete
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError

MOVING_FORMATS = ("gif", "html")


def export_notes(view: Explorer, marks_words: bool = True) -> list[str]:
    notes = [*view.stand_ins(), *[view.runner.tagger.note] * marks_words]
    return list(dict.fromkeys(notes))


def open_link(runner: Runner, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. Unlike the explorer, this shows nothing in place of what is missing."""
    view, problems = complete(runner, parse_link(link), own_agents)
    if problems:
        raise InputError(problems[0])
    return view


def open_for_a_figure(runner: Runner, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """Where the link leaves the episode open, it must be one that the ablation changes."""
    view = open_link(runner, link, own_agents)
    if not parse_link(link).episode and changes_nothing(view, view.sides[1]):
        raise InputError(
            f"With {view.chosen.ablation.describe()}, nothing changes in the episodes of {view.data.label} "
            "that were tried. Name one in --view, as episode=ID, or choose another setting."
        )
    return view


def _figure_notes(view: Explorer, figure: Figure) -> list[str]:
    heads = (attention_note(view.subject, shown_runs(view), items) for items in figure.shades)
    last_agent, _ = figure.sides(view)[-1]  # a figure may leave the second agent out
    cast = view.showing(view.chosen.changed(versus=last_agent))
    return [*filter(None, heads), *export_notes(cast, figure.marks_words)]


def export_view(view: Explorer, figure: str, form: str, size: str) -> bytes:
    """Moving formats hold every step, whatever the figure and size."""
    if form in STILL_FORMATS:
        shown, made_by = FIGURES[figure], command(view, figure, f"--size={size}")
        notes, named = _figure_notes(view, shown), caption(view, shown.sides(view))
        return export_figure(partial(shown.draw, view), form, SIZES[size], notes, made_by, named)
    is_tuned = view.chosen.layer or view.chosen.head  # a slide has room for the layer and head only then
    notes = [caption(view, shown_sides(view))]
    notes += _figure_notes(view, FIGURES["episode"]) if is_tuned else export_notes(view)
    slides, made_by = episode_slides(view, notes), command(view, figure)
    return export_animation(slides, made_by) if form == "gif" else player_page([Stop(slides)], made_by)
