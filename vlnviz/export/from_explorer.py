"""An explorer's view, as the plain values that figures are made from."""

from vlnviz.export.commands import figure_command
from vlnviz.export.episode_runs import EpisodeRuns, LiveAgent, NamedRun
from vlnviz.session.explorer import Explorer


def episode_runs(view: Explorer) -> EpisodeRuns:
    """Runs what the view selects: the original run and, where it can differ, the other."""
    runs = tuple(NamedRun(trace, *side) for trace, side in zip(view.runs(), view.sides, strict=True))
    if not view.is_comparison:
        runs = runs[:1]
    return EpisodeRuns(view.subject, runs, tuple(view.stand_ins()), view.chosen.step)


def live_agent(view: Explorer) -> LiveAgent | None:
    """The view's first agent, or None if there are only its result files."""
    name = view.chosen.agent
    return LiveAgent(view.runner, view.load(name)) if view.is_live(name) else None


def view_command(view: Explorer, figure: str, form: str, size: str) -> str:
    return figure_command(figure, form, size, view.chosen, view.runner.tagger.name, _own_agents(view))


def _own_agents(view: Explorer) -> list[str]:
    """The view's agents that a command only knows through `--agent`, as the user typed them."""
    sources = dict.fromkeys(view.agents[agent].source for agent, _ in view.sides)
    return [source for source in sources if source in view.own_agents]
