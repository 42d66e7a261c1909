"""Opens the view in a link, and exports its figures."""

from vlnviz.export.captions import changes_nothing
from vlnviz.export.episode_files import export_episode
from vlnviz.export.figures import FIGURES, AgentFigure
from vlnviz.export.from_explorer import episode_runs, live_agent, view_command
from vlnviz.navigation.runner import Runner
from vlnviz.session.explorer import Explorer
from vlnviz.session.opening import complete
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError


def open_link(runner: Runner, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. Unlike the explorer, this shows nothing in place of what is missing."""
    view, problems = complete(runner, parse_link(link), own_agents)
    if problems:
        raise InputError(problems[0])
    return view


def open_for_a_figure(runner: Runner, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. If the link names no episode, it is one that the ablation changes."""
    view, asked = open_link(runner, link, own_agents), parse_link(link)
    if not (asked.episode or asked.play) and changes_nothing(view.subject, view.runs()[-1]):
        raise InputError(
            f"With {view.chosen.ablation.describe()}, nothing changes in the episodes of {view.data.label} "
            "that were tried. Name one in --view, as episode=ID, or choose another setting."
        )
    return view


def export_view(view: Explorer, figure: str, form: str, size: str) -> bytes:
    made_by = view_command(view, figure, form, size)
    if isinstance(FIGURES[figure], AgentFigure):
        # It shows the first agent alone, so a second is neither run nor named in the notes.
        chosen = view.chosen
        view = view.showing(chosen.changed(versus="", layer=chosen.layer, head=chosen.head))
    return export_episode(episode_runs(view), figure, form, size, made_by, live_agent(view))
