"""Figures of the traces that a program holds."""

from collections.abc import Sequence

from vlnviz.api.figure import Figure
from vlnviz.api.origins import Origin, origin_of, remembered_origin
from vlnviz.api.work import working
from vlnviz.export.commands import figure_command
from vlnviz.export.episode_files import export_episode, formats_of
from vlnviz.export.episode_runs import EpisodeRuns, LiveAgent, NamedRun
from vlnviz.export.figures import FIGURES
from vlnviz.figures.episode.subject import Subject, run_name
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace, as_html
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError, unknown_name


def given_runs(
    runner: Runner, traces: Sequence[Trace], step: int = 1, layer: int = 0, head: int = 0
) -> tuple[EpisodeRuns, LiveAgent | None]:
    """The traces as figures take them, and the first one's agent if it can run here."""
    _check(traces, step)
    origins = {trace: origin_of(trace, runner) for trace in traces}
    agent = origins[traces[0]].agent
    return _episode_runs(origins, step, layer, head), None if agent is None else LiveAgent(runner, agent)


def figure_of(
    shown: EpisodeRuns, live: LiveAgent | None, name: str, plays: bool = False, max_calls: int = 0
) -> Figure:
    """One of `FIGURES`. If it `plays` and has a player, a notebook shows that."""
    if name not in FIGURES:
        raise unknown_name("figure", name, FIGURES)

    def make(form: str, size: str) -> bytes:
        made_by = figure_command(name, form, size, _selection(shown), shown.subject.tagger.name)
        with working(FIGURES[name].title, max_calls):
            return export_episode(shown, name, form, size, made_by, live)

    agents = " and ".join(dict.fromkeys(run.agent for run in shown.runs))
    formats = formats_of(name)
    inline = "html" if plays and "html" in formats else "svg"
    return Figure(f"{name} of {shown.subject.episode.id}, {agents}", make, formats, inline)


@as_html.register
def _player(trace: Trace) -> str | None:
    if (origin := remembered_origin(trace)) is None:
        return None
    return figure_of(_episode_runs({trace: origin}), None, "episode", plays=True)._repr_html_()


def _check(traces: Sequence[Trace], step: int) -> None:
    if not 1 <= len(traces) <= 2 or not all(isinstance(it, Trace) and it.steps for it in traces):
        raise InputError("A figure takes one or two traces that kept their steps. `lab.rollout` gives one.")
    first, last = traces[0], traces[-1]
    if first.episode != last.episode:
        raise InputError(
            f"The traces are of {first.episode.id} and {last.episode.id}. Give two of one episode."
        )
    if not 1 <= step <= (steps := max(len(trace.steps) for trace in traces)):
        raise InputError(f"There is no step {step}. Give one from 1 to {steps}.")


def _episode_runs(origins: dict[Trace, Origin], step: int = 1, layer: int = 0, head: int = 0) -> EpisodeRuns:
    runs = [NamedRun(trace, trace.agent, trace.ablation) for trace in origins]
    first, last = runs[0], runs[-1]
    if len(runs) > 1 and (first.agent, first.ablation) == (last.agent, last.ablation):
        runs[-1] = last = last._replace(agent=f"{last.agent} (second)")
    origin = origins[first.trace]
    subject = Subject(
        origin.folder, origin.tagger, first.trace.episode, _names(runs), _titles(runs), layer, head
    )
    stand_ins = dict.fromkeys(note for each in origins.values() for note in each.stand_ins)
    return EpisodeRuns(subject, tuple(runs), tuple(stand_ins), step)


def _names(runs: Sequence[NamedRun]) -> tuple[str, str]:
    """What keys call the runs."""
    first, last = runs[0], runs[-1]
    if first.agent != last.agent:
        return first.agent, last.agent
    if not first.ablation.edits_moves:
        return "original", run_name(last.ablation)
    return (run_name(first.ablation), "") if len(runs) == 1 else ("first run", "second run")


def _titles(runs: Sequence[NamedRun]) -> tuple[str, ...]:
    """What stands over each run's panels: as little as tells them apart."""
    first, last = runs[0], runs[-1]
    if len(runs) == 1:
        return (first.agent, first.agent)
    if first.agent == last.agent and not first.ablation.edits_anything:
        return tuple(name.capitalize() for name in _names(runs))
    if first.ablation.edits_anything or last.ablation.edits_anything:
        return tuple(f"{run.agent}, {run.ablation.describe()}" for run in runs)
    return (first.agent, last.agent)


def _selection(shown: EpisodeRuns) -> Selection:
    """The link that comes nearest to these runs, for the command in a figure's file."""
    subject, first, last = shown.subject, shown.first, shown.last
    opened = Selection().of_episode(subject.episode)
    return opened.changed(
        agent=first.agent,
        versus="" if last.agent == first.agent else last.agent,
        step=shown.step,
        layer=subject.layer,
        head=subject.head,
    ).under(last.ablation)
