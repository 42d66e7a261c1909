"""Remembers where the library's traces came from, so that a trace itself stays plain data."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import runs_here
from vlnviz.agents.interface import Agent
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.studies.agents import agents_at_hand
from vlnviz.studies.provenance import describe_split
from vlnviz.studies.replaying import imported_notes
from vlnviz.studies.store import Store
from vlnviz.text.taggers import Tagger


class Origin(NamedTuple):
    """What it takes to draw a trace, and to run its agent again.

    It holds no runner: a runner keeps traces among its results, and neither would ever be freed.
    """

    folder: DataFolder
    tagger: Tagger
    agent: Agent | None  # None: it cannot run here
    stand_ins: list[str]


_ORIGINS: WeakKeyDictionary[Trace, Origin] = WeakKeyDictionary()


def remember(traces: Iterable[Trace], runner: Runner, agent: Agent) -> None:
    """Notes that `agent` made these traces, for as long as the program holds them."""

    @cache
    def origin(ablation: Ablation, dataset: str) -> Origin:
        return Origin(runner.folder, runner.tagger, agent, runner.stand_ins(agent, ablation, dataset))

    for trace in traces:
        _ORIGINS[trace] = origin(trace.ablation, dataset_of(trace.episode).name)


def remember_imported(trace: Trace, runner: Runner) -> None:
    """Notes that a trace replays a path from a result file."""
    _ORIGINS[trace] = _origin_by_name(trace, runner)


def remembered_origin(trace: Trace) -> Origin | None:
    return _ORIGINS.get(trace)


def origin_of(trace: Trace, runner: Runner) -> Origin:
    """The origin of any trace. One that was unpickled or copied is known by its agent's name alone."""
    return remembered_origin(trace) or _origin_by_name(trace, runner)


def _origin_by_name(trace: Trace, runner: Runner) -> Origin:
    folder, episode = runner.folder, trace.episode
    spec = agents_at_hand(folder).get(trace.agent)
    if spec and not spec.can_walk:
        runs = Store.of(runner).find_imported(describe_split(folder, episode.dataset, episode.split))
        if run := next((run for run in runs if run.about.agent == spec.name and not run.outdated), None):
            return Origin(folder, runner.tagger, None, imported_notes(run))
    elif spec and runs_here(folder, spec):
        agent = runner.load(spec)
        stand_ins = runner.stand_ins(agent, trace.ablation, dataset_of(episode).name)
        return Origin(folder, runner.tagger, agent, stand_ins)
    tagger_notes = [runner.tagger.note] if trace.ablation.needs_tagger else []
    return Origin(folder, runner.tagger, None, folder.notes + tagger_notes)
