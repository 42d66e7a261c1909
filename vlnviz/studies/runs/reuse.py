"""Decides which stored runs of one agent on one split may be used again, and what must confirm them.

| the agent | is known by |
|---|---|
| vlnviz's own code, with any weights | the digests in a run's provenance |
| a user's module, a command or a model | those, and a check: one run is made again, and must walk the same |
| an object that the program holds | nothing: it runs again |
| one that cannot run here | its stored runs, unless something speaks against them |
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from vlnviz.agents.availability import runs_here
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Reuse
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs.importing import refuse_to_replace
from vlnviz.studies.runs.judging import Judge
from vlnviz.studies.runs.versions import newest_first, newest_version


@dataclass(frozen=True)
class Terms:
    """Which stored runs a request will take."""

    reuse: Reuse = Reuse.CHECKED
    needs_paths: bool = False  # and so no shipped run, if its agent can run here
    takes_parts: bool = False  # a run of more episodes serves a sample of them
    replace: bool = False  # a command may take a name under which other runs are stored


@dataclass
class AgentRuns:
    """The runs that are wanted of one agent on one split or sample, and those that are stored."""

    agent: AgentSpec
    data: Data
    tasks: list[Task]
    stored: dict[Task, Run] = field(default_factory=dict)
    series: str = ""  # that new runs join
    to_check: Task | None = None  # the stored run that must come out the same before any of them serves
    unrecorded: list[Run] = field(default_factory=list)  # of an older format; each must be confirmed first

    @property
    def vanilla(self) -> Task:
        return Task(self.agent, self.data)

    @property
    def missing(self) -> list[Task]:
        return [task for task in self.tasks if task not in self.stored]

    @property
    def is_settled(self) -> bool:
        """Whether the stored runs answer the request as they are."""
        return not (self.missing or self.to_check or self.unrecorded)

    def start_over(self) -> None:
        """Gives up the stored runs, for a series of new ones."""
        self.stored, self.series, self.to_check = {}, uuid4().hex, None


def match_stored(
    tasks: Sequence[Task], listed: Iterable[Run], judge: Judge, terms: Terms, warn: Callable[[str], None]
) -> AgentRuns:
    """Finds what is stored for tasks of one agent and split."""
    agent, data = tasks[0].agent, tasks[0].data
    wanted = AgentRuns(agent, data, list(tasks))
    own = [run for run in listed if run.about.agent == agent.name and data.is_within(run.about.data)]
    if not runs_here(judge.folder, agent):
        judged = newest_version(judge.judged(run, {}, with_data=True) for run in own)
        _take(wanted, [run for run in judged if not run.outdated], lambda _: True, warn)
        return wanted
    if not (terms.takes_parts and agent.is_pinned):
        own = [run for run in own if run.about.data == data]
    if terms.needs_paths:
        own = [run for run in own if run.has_paths]
    unrecorded = (run for run in own if judge.lacks_fingerprints(run.about) and not run.damage)
    wanted.unrecorded = [run for run in unrecorded if judge.has_same_inputs(run.about, agent)]
    if not agent.is_pinned:
        own = _newest_series(wanted, own, terms)
    if terms.reuse is not Reuse.NOTHING:
        _take(wanted, own, lambda run: judge.has_same_inputs(run.about, agent), warn)
    if not agent.is_pinned:
        _plan_check(wanted, terms.reuse)
    return wanted


def _take(
    wanted: AgentRuns, runs: Iterable[Run], fits: Callable[[Run], bool], warn: Callable[[str], None]
) -> None:
    """Takes, for each task and for vanilla, the newest run that fits and can be read."""
    tasks = {*wanted.tasks, wanted.vanilla}
    for run in sorted(newest_first(runs), key=lambda run: run.about.data != wanted.data):
        task = Task(wanted.agent, wanted.data, run.about.condition, run.about.seed)
        if task in tasks and task not in wanted.stored and fits(run):
            if run.damage:
                warn(run.damage)
            else:
                wanted.stored[task] = run.within(wanted.data)


def _newest_series(wanted: AgentRuns, runs: Sequence[Run], terms: Terms) -> list[Run]:
    """The runs of the last state in which an agent was seen, among those of its present version."""
    agent, version = wanted.agent, wanted.agent.version
    if agent.command:
        others = _made_otherwise(wanted, runs)
        if others and not terms.replace:
            refuse_to_replace(others)
        if others:
            return []
    is_vouched = terms.reuse is Reuse.VOUCHED
    if agent.is_held and not is_vouched:
        return []
    if not agent.is_held:
        runs = [it for it in runs if it.about.weights == version and (is_vouched or not it.about.was_held)]
    runs = newest_first(runs)
    wanted.series = runs[0].about.series if runs else ""
    return [run for run in runs if run.about.series == wanted.series]


def _made_otherwise(wanted: AgentRuns, runs: Sequence[Run]) -> list[Run]:
    """The runs under a command's name that another command made, or result files in the wanted places."""
    places = {(task.condition, task.seed) for task in (*wanted.tasks, wanted.vanilla)}
    return [
        run
        for run in newest_version(runs)
        if not run.outdated and run.about.weights != wanted.agent.version
        if run.about.weights or (run.about.condition, run.about.seed) in places
    ]


def _plan_check(wanted: AgentRuns, reuse: Reuse) -> None:
    agent = wanted.agent
    # A series begins with vanilla, which later checks it. A costly agent pays for no run that is not wanted.
    if not agent.costly and wanted.vanilla not in wanted.tasks:
        wanted.tasks.insert(0, wanted.vanilla)
    checkable = sorted(wanted.stored, key=lambda task: task.condition != Condition())
    if not checkable or not (agent.costly or wanted.vanilla in checkable):
        wanted.start_over()
    elif reuse is Reuse.CHECKED and (wanted.missing or agent.keeps_answers or not agent.costly):
        wanted.to_check = checkable[0]
