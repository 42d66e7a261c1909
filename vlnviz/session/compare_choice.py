"""Turns a selection into a comparison of stored runs, for the Compare page and its exports alike."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vlnviz.ablations.registry import SETTINGS
from vlnviz.agents.availability import runs_here
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Reuse, allowance
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation import progress
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.memo import kept
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.compare.pairing import pair
from vlnviz.studies.compare.sides import joined, largest_stored, side_of_runs, side_tasks
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.rows import knows_success
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.tables.building import SUCCESS

Member = tuple[str, Condition]
"""An agent of one side, under that side's setting."""


class Pick(NamedTuple):
    agents: tuple[str, ...]  # several are training seeds
    condition: Condition


@dataclass(frozen=True)
class CompareChoice:
    """Where the selection leaves something open, or names what is not here, the likeliest takes its place."""

    view: Explorer
    checked: frozenset[str] = frozenset()  # the user's agents that `make_current` has just run

    @cached_property
    def _found(self) -> list[Run]:
        store = self.view.store
        return [
            run for data in self.view.splits for run in store.find(data) if run.about.data.is_within(data)
        ]

    def _split_of(self, agent: str) -> Data:
        """The chosen one, unless that is continuous and the agent is of the graph."""
        own, *others = self.view.splits
        return others[0] if others and agent not in self.view.continuous_agents else own

    @cached_property
    def stored(self) -> dict[str, dict[Condition, list[Run]]]:
        """Each agent's current runs under each condition, on the split or on samples of it."""
        found: dict[str, dict[Condition, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in self._found:
            if not run.outdated:
                found[run.about.agent][run.about.condition].append(run)
        return {agent: dict(found[agent]) for agent in sorted(found)}

    @cached_property
    def runnable(self) -> list[str]:
        return [name for name, agent in self.view.agents.items() if runs_here(self.view.folder, agent)]

    @cached_property
    def agents(self) -> list[str]:
        return list(dict.fromkeys([*self.stored, *self.runnable]))

    def spec(self, name: str) -> AgentSpec:
        """A name that only stored runs have stands for those alone. Nothing is imported for it."""
        return self.view.agents.get(name) or AgentSpec(name=name)

    def needs_check(self, agent: str) -> bool:
        """Whether only running it can show that its stored runs are current."""
        return agent in self.runnable and not self.spec(agent).is_pinned

    def _named(self, text: str) -> tuple[str, ...]:
        names = [text] if text in self.agents else dict.fromkeys(text.split(","))
        return tuple(name for name in names if name in self.agents)

    def conditions(self, agents: tuple[str, ...]) -> dict[str, Condition]:
        """Those that the first agent has runs of, or could be run under, by their labels."""
        found = list(self.stored.get(agents[0], ()))
        if agents[0] in self.runnable:
            found += [Condition(name) for name, it in SETTINGS.items() if it.suits(self.view.dataset)]
        return {
            it.label: it for it in sorted(found, key=lambda it: (it != Condition(), it.setting, -it.rate))
        }

    @cached_property
    def picks(self) -> tuple[Pick, Pick]:
        chosen = self.view.chosen
        a = self._named(chosen.a) or self._named(chosen.agent) or (self.agents[0],)
        b = self._named(chosen.b) or self._named(chosen.versus) or (self._rival(a),)

        def pick(agents: tuple[str, ...], label: str) -> Pick:
            conditions = self.conditions(agents)
            return Pick(agents, conditions.get(label, next(iter(conditions.values()))))

        return pick(a, chosen.a_under), pick(b, chosen.b_under)

    def _rival(self, a: tuple[str, ...]) -> str:
        """The other agent, baselines aside, that best follows the routes to their goals in a whole run."""

        def rank(agent: str) -> tuple[bool, bool, bool, bool, float]:
            # A damaged run is told of once it is chosen.
            runs = [run for run in self.stored.get(agent, {}).get(Condition(), ()) if not run.damage]
            score = 0.0
            run = max(runs, key=lambda run: run.about.data.episodes, default=None)
            if run and knows_success(run.rows()):
                score = float(
                    np.nanmean(run.rows()["sdtw" if "sdtw" in run.metrics else run.metrics[0]].to_numpy())
                )
            is_whole = bool(run and not run.about.data.sample)
            is_of_same_task = self._split_of(agent) == self._split_of(a[0])
            return agent not in a, is_of_same_task, not self.spec(agent).is_baseline, is_whole, score

        return max(self.agents, key=rank)

    @property
    def members(self) -> list[Member]:
        return list(dict.fromkeys((agent, pick.condition) for pick in self.picks for agent in pick.agents))

    def _tasks(self, agent: str, condition: Condition) -> list[Task]:
        split = self._split_of(agent)
        if self.spec(agent).can_walk and (why := get_dataset(split.dataset).why_not_run):
            raise InputError(why)
        data = largest_stored(self._found, agent, condition, split) or split
        return side_tasks(self.view.folder, self._found, self.spec(agent), condition, data)

    @cached_property
    def runs(self) -> dict[Member, list[Run]]:
        """Of each agent on either side. Empty where they must first be made or checked."""
        found: dict[Member, list[Run]] = {}
        for agent, condition in self.members:
            if agent in self.runnable or condition in self.stored[agent]:
                tasks = self._tasks(agent, condition)
                reuse = Reuse.VOUCHED if agent in self.checked else Reuse.CHECKED
                ready = self.view.store.ready(tasks, Terms(reuse))
                found[agent, condition] = [ready[task] for task in tasks] if ready.keys() >= {*tasks} else []
            else:
                found[agent, condition] = []
        return found

    def why_missing(self, agent: str, condition: Condition) -> str:
        """Why `runs` has none of a member."""
        own = (run for run in self._found if (run.about.agent, run.about.condition) == (agent, condition))
        newest = max(own, key=lambda run: (not run.outdated, run.about.created), default=None)
        if newest and newest.outdated:
            return f"{agent}'s run of {newest.about.date} is no longer current: {newest.outdated}."
        if newest and self.needs_check(agent):
            return f"{agent} may have changed since its run of {newest.about.date}. Running it will tell."
        return (
            f"No current run of {agent} under {condition.label} is stored for {self._split_of(agent).label}."
        )

    def make_current(self, members: Iterable[Member]) -> "CompareChoice":
        """Checks or makes these agents' runs, with their paths, and gives the choice that then holds."""
        tasks = [task for member in members for task in self._tasks(*member)]
        terms = Terms(allowance().reuse, needs_paths=True)
        with progress.in_parts() as count:
            findings = self.view.store.ensure(
                tasks, terms, progress=lambda done, total, _: count(done, total)
            )
        findings.raise_failures()
        return replace(self, checked=self.checked.union(task.agent.name for task in tasks))

    def comparison(self) -> Comparison:
        for (agent, condition), runs in self.runs.items():
            if not runs:
                advice = "Run it on the Compare page or with `vlnviz compare`, or import its result file."
                raise InputError(f"{self.why_missing(agent, condition)} {advice}")
        sides = tuple(
            tuple(tuple(self.runs[it, pick.condition]) for it in pick.agents) for pick in self.picks
        )
        chosen = self.view.chosen
        return _compared(self.view.folder, sides, chosen.by, self._metric, chosen.cluster)

    @property
    def _metric(self) -> str:
        """The chosen one, if every run of both sides has it, or else the measure of success."""
        runs = [run for agent, under in self.members for run in self.stored.get(agent, {}).get(under, ())]
        if runs and all(self.view.chosen.metric in run.metrics for run in runs):
            return self.view.chosen.metric
        shared = (it.metrics[0] for it in runs if all(it.metrics[0] in run.metrics for run in runs))
        return next(shared, SUCCESS)

    def spelt_out(self) -> dict[str, str]:
        """The selection's fields for the sides."""
        fields = {side: ",".join(pick.agents) for side, pick in zip("ab", self.picks, strict=True)}
        for side, pick in zip("ab", self.picks, strict=True):
            fields[f"{side}_under"] = "" if pick.condition == Condition() else pick.condition.label
        return fields

    def settled(self) -> Selection:
        """What decides the comparison, with nothing left open."""
        chosen = self.view.chosen
        return Selection(dataset=chosen.dataset, split=chosen.split).changed(
            metric=self._metric, cluster=chosen.cluster, by=chosen.by, **self.spelt_out()
        )

    def absent(self) -> list[str]:
        """A message for each side's field that names what is not here."""
        chosen, found = self.view.chosen, self.spelt_out()
        return [
            f"There is nothing to compare for {field} “{asked[:80]}” on {self.view.data.label}."
            for field, met in found.items()
            if (asked := getattr(chosen, field)) not in ("", met, Condition().label)
        ]


def strict_choice(view: Explorer) -> CompareChoice:
    """The choice for an export or a slide, which checks users' agents and puts nothing in another's place."""
    choice = CompareChoice(view)
    if problems := choice.absent():
        raise InputError(problems[0])
    is_fresh = allowance().reuse is Reuse.NOTHING
    doubted = [
        it for it in choice.members if choice.needs_check(it[0]) or (is_fresh and it[0] in choice.runnable)
    ]
    if doubted:
        choice = choice.make_current(doubted)
    if (asked := choice.view.chosen.metric) not in ("", *choice.comparison().overall.metrics):
        raise unknown_name("metric", asked, choice.comparison().overall.metrics)
    return choice


@kept(8)
def _compared(
    folder: DataFolder, sides: tuple[tuple[tuple[Run, ...], ...], ...], by: str, metric: str, cluster: str
) -> Comparison:
    """`sides` holds the runs of each agent of each side."""
    a, b = (joined([side_of_runs(folder, runs) for runs in side]) for side in sides)
    return pair(folder, a, b, [by], metric, cluster)
