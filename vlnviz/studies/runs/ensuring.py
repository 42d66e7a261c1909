"""Gets the runs that a request wants: confirms stored ones, makes the rest, and stores each as it ends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import pyarrow as pa
from msgspec.structs import replace

from vlnviz.agents.spending import OverBudget
from vlnviz.navigation.checks import most_calls
from vlnviz.navigation.plain_rollouts import EpisodesLost
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance, episodes_of
from vlnviz.studies.rows import metrics_among, record_alike, walk_alike
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs.confirming import walks_as_before, with_fingerprints
from vlnviz.studies.runs.files import imported_dir, studies_dir, write_runs
from vlnviz.studies.runs.findings import Findings, Progress, Say, Workers
from vlnviz.studies.runs.producing import Produced, describe, produce
from vlnviz.studies.runs.reuse import AgentRuns
from vlnviz.studies.runs.workers import Order, Outcome, Pool

_ASKED_AGAIN = 3  # episodes of a costly agent that keeps no answers


def save_run(about: Provenance, rows: pa.Table) -> Run:
    file = (imported_dir() if about.result_file else studies_dir()) / f"{about.key}.parquet"
    write_runs(file, [(about, rows)])
    return Run(about, file, metrics_among(rows.column_names), about.key)


def record_fingerprints(runner: Runner, wanted: AgentRuns) -> None:
    """Stores runs of an older format again, with what a check shows them to have read."""
    for run in wanted.unrecorded:
        save_run(with_fingerprints(runner, wanted.agent, run), run.rows())


@dataclass
class Work:
    """Makes what is missing of some agents' runs, in two rounds: vanilla, and then all that builds on it."""

    runner: Runner
    agents: Sequence[AgentRuns]
    findings: Findings
    say: Say
    progress: Progress
    _owners: dict[Task, AgentRuns] = field(default_factory=dict)
    _failed: set[Task] = field(default_factory=set)

    def carry_out(self, workers: Workers) -> None:
        self._owners = {task: it for it in self.agents for task in (*it.tasks, *it.stored)}
        for wanted in self.agents:
            if not wanted.agent.is_pinned:
                self.runner.unload(wanted.agent)  # it may read other weights when it is made again
        waiting = sum(len(self._waiting(it)) for it in self.agents)
        self._report(f"{self._total - waiting} finished earlier, {waiting} to check or run")
        with Pool(self.runner, workers, self.say) as pool:
            pool.expect(sum(len(it.missing) for it in self.agents if it.agent.is_portable))
            self._make(filter(None, map(self._first_task, self.agents)), pool)
            self._make((task for it in self.agents if not it.to_check for task in self._waiting(it)), pool)

    def _first_task(self, wanted: AgentRuns) -> Task | None:
        agent = wanted.agent
        if wanted.to_check and agent.costly and not agent.keeps_answers:
            run = wanted.stored[wanted.to_check]
            try:
                self._conclude_check(wanted, walks_as_before(self.runner, agent, run, _ASKED_AGAIN))
            except OverBudget as needed:
                raise OverBudget(needed.agent, needed.calls + self._price(wanted.missing)) from None
        return wanted.to_check or (wanted.vanilla if wanted.vanilla in wanted.missing else None)

    def _make(self, tasks: Iterable[Task], pool: Pool) -> None:
        orders = {task: self._order(task) for task in tasks}
        in_turn = {task: it for task, it in orders.items() if not _is_portable(task)}
        shared = {task: it for task, it in orders.items() if task not in in_turn}
        for task, outcome in chain(self._in_turn(in_turn), pool.compute(shared)):
            if isinstance(outcome, InputError):
                self._failed.add(task)
                self.findings.failures.setdefault(str(outcome), []).append(task.label)
            else:
                self._keep(task, outcome)
            self._report(task.label)

    def _order(self, task: Task) -> Order:
        wanted, agent = self._owners[task], task.agent
        about = replace(describe(self.runner, task), series=wanted.series)
        vanilla = wanted.stored.get(wanted.vanilla)
        can_borrow = agent.is_pinned and not agent.uses_seed and vanilla and vanilla.has_paths
        return Order(agent.source, about, vanilla.rows() if vanilla and can_borrow else None)

    def _in_turn(self, orders: dict[Task, Order]) -> Iterator[tuple[Task, Outcome]]:
        """Makes runs here. The first failure ends all, since the next would most likely fail as slowly."""
        once: Callable[[str], None] = cache(self.say)
        for task, order in orders.items():
            try:
                yield task, produce(self.runner, task.agent, order.about, order.vanilla, once)
            except EpisodesLost as lost:  # the server answers in other episodes, so the other runs go on
                yield task, lost
            except OverBudget as rest:
                later = (it for wanted in self.agents for it in wanted.missing if it != task)
                raise OverBudget(rest.agent, rest.calls + self._price(later)) from None

    def _keep(self, task: Task, produced: Produced) -> None:
        wanted = self._owners[task]
        if task == wanted.to_check:
            stored = wanted.stored[task].rows()
            walks_alike = walk_alike(produced.rows, stored)
            is_same = walks_alike and record_alike(produced.rows, stored)
            self._conclude_check(wanted, is_same, "records its steps" if walks_alike else "walks")
            if is_same:
                return
        wanted.stored[task] = save_run(replace(produced.about, series=wanted.series), produced.rows)
        self.findings.computed.add(task)

    def _conclude_check(self, wanted: AgentRuns, is_same: bool, does: str = "walks") -> None:
        name, wanted.to_check = wanted.agent.name, None
        if is_same:
            self.findings.checked.append(name)
            return
        self.say(
            f"{name} no longer {does} as in its stored runs, so it runs again. If it only draws at random, "
            "--resume reuses its runs."
        )
        wanted.start_over()

    def _price(self, tasks: Iterable[Task]) -> int:
        folder = self.runner.folder
        return sum(
            most_calls(folder, self.runner.load(it.agent), it.condition.covered(episodes_of(folder, it.data)))
            for it in tasks
            if it.agent.costly
        )

    def _waiting(self, wanted: AgentRuns) -> list[Task]:
        """The tasks that have no run yet, or only one that a check must still confirm."""
        tasks = wanted.tasks if wanted.to_check else wanted.missing
        return [task for task in tasks if task not in self._failed]

    @property
    def _total(self) -> int:
        return sum(len(it.tasks) for it in self.agents)

    def _report(self, doing: str) -> None:
        waiting = sum(len(self._waiting(it)) for it in self.agents)
        self.progress(self._total - waiting, self._total, doing)


def _is_portable(task: Task) -> bool:
    return task.agent.is_portable and all(task.condition.kind.targets)
