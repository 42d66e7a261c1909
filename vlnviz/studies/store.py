"""The store: the one place that says whether a run is current, and that computes what is missing.

Studies, comparisons, pages and the library all get their runs here. `find` tells what is stored, and runs no
agent. `ensure` gives runs that are true now, whatever that takes. `runs/reuse.py` has the rule.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vlnviz.agents.availability import runs_here, why_unavailable
from vlnviz.agents.registry import list_agents
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Data
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs import forgetting, importing, shipping
from vlnviz.studies.runs.files import SHIPPED, imported_dir, studies_dir
from vlnviz.studies.runs.findings import Findings, Progress, Say, Workers
from vlnviz.studies.runs.judging import Judge
from vlnviz.studies.runs.listing import list_runs, run_files, runs_in
from vlnviz.studies.runs.locks import claimed
from vlnviz.studies.runs.reuse import AgentRuns, Terms, match_stored
from vlnviz.studies.runs.versions import newest_version
from vlnviz.studies.scoring import Scored
from vlnviz.text.taggers import Tagger, open_tagger

if TYPE_CHECKING:
    from vlnviz.navigation.runner import Runner


class Store:
    """The user's studies, imported result files and the shipped studies, as seen from one data folder.

    `agents` are those at hand beside the registry's. The runner is opened only if an agent must be loaded.
    """

    def __init__(
        self,
        folder: DataFolder,
        tagger: Tagger,
        open_runner: Callable[[], "Runner"],
        agents: Iterable[AgentSpec] = (),
    ) -> None:
        self.folder = folder
        self.warnings: list[str] = []  # of files that cannot be read
        self._judge = Judge(folder, tagger, open_runner)
        self._own_agents = {agent.name: agent for agent in agents}

    @classmethod
    def of(cls, runner: "Runner", agents: Iterable[AgentSpec] = ()) -> Self:
        return cls(runner.folder, runner.tagger, lambda: runner, agents)

    @classmethod
    def at(cls, folder: DataFolder, tagger: str = "auto", device: str = "auto") -> Self:
        """A store for commands that need no torch unless an agent has to run."""

        def open_runner() -> "Runner":
            from vlnviz.navigation.runner import Runner

            return Runner(folder, tagger=tagger, device=device)

        return cls(folder, open_tagger(tagger, folder.folders("stanza")), open_runner)

    @property
    def runner(self) -> "Runner":
        """It is opened on first use, which loads torch."""
        return self._judge.runner

    def knowing(self, agents: Iterable[AgentSpec]) -> Self:
        """The same store, for which these agents are at hand too."""
        other = copy(self)
        other._own_agents = self._own_agents | {agent.name: agent for agent in agents}
        return other

    def find(self, data: Data | None = None, agent: str = "") -> list[Run]:
        """Every run, or every run of one agent, with `outdated` saying why it is not current.

        Those that lie within `data` are also compared with the data folder, which takes longer. Of one agent
        on one split, the current runs are of one version.
        """
        runs = [run for run in self._listed() if agent in ("", run.about.agent)]
        return self._judged(runs, data)

    def find_imported(self, data: Data | None = None) -> list[Run]:
        """As `find`, for the runs made outside vlnviz alone, and with `data` for those within it."""
        runs = list_runs([imported_dir()], self._warn)
        return self._judged([run for run in runs if not data or run.about.data.is_within(data)], data)

    def ready(self, tasks: Iterable[Task], terms: Terms = Terms()) -> dict[Task, Run]:
        """Those of the runs that `ensure` would give without walking an episode."""
        matched = self._match(tasks, terms)
        usable = (it for it in matched if not (it.to_check or it.unrecorded))
        return {task: run for it in usable for task, run in it.stored.items() if task in it.tasks}

    def ensure(
        self,
        tasks: Sequence[Task],
        terms: Terms = Terms(),
        workers: Workers = Workers(),
        say: Say = lambda _: None,
        progress: Progress = lambda done, total, doing: None,
    ) -> Findings:
        """A current run for each task, or the reason why there is none. New runs are stored as they end."""
        findings, matched = Findings(), self._match(tasks, terms)
        unsettled = [(it.agent.name, it.data) for it in matched if self._has_work(it)]
        total = len(set(tasks))
        if unsettled:
            with claimed(unsettled, lambda waiting: progress(0, total, waiting)):
                matched = self._complete(tasks, terms, workers, findings, say, progress)
        else:
            self._say_warnings(say)
        stored = {task: run for it in matched if not it.to_check for task, run in it.stored.items()}
        findings.runs = {task: self._judge.knowing_edits(stored[task]) for task in tasks if task in stored}
        for wanted in matched:
            if not runs_here(self.folder, wanted.agent):
                for task in wanted.missing:
                    findings.failures.setdefault(self._why_absent(task), []).append(task.label)
        return findings

    def add(self, scored: Sequence[Scored], agent: str, replace: bool = False) -> importing.Change:
        """Stores result files as an agent's runs: all of them, or none."""
        agent = importing.checked_name(self.folder, agent)
        with claimed(((agent, it.about.data) for it in scored), lambda _: None):
            stored = [run for run in list_runs([imported_dir()]) if run.about.agent == agent]
            return importing.import_set(scored, agent, stored, replace)

    def find_forgotten(self) -> list[Run]:
        """The imported runs that were forgotten or replaced, and that `restore` can bring back."""
        return list_runs([forgetting.forgotten_dir()])

    def restore(self, runs: Sequence[Run]) -> None:
        """Brings forgotten runs back. Any that have taken their places are forgotten in turn."""
        with claimed(((run.about.agent, run.about.data) for run in runs), lambda _: None):
            forgetting.restore(runs, list_runs([imported_dir()]))

    def unreadable_imports(self) -> dict[Path, str]:
        """What is wrong with each imported file that cannot be read."""
        faults = {}
        for file in run_files(imported_dir()):
            try:
                for run in runs_in(file):
                    run.rows()
            except InputError as error:
                faults[file] = str(error)
        return faults

    def ship(self, runs: Iterable[Run], target: Path = SHIPPED) -> list[Path]:
        """Packs runs into the package, beside those there that are still current. Gives its files."""
        return shipping.pack_runs(runs, list_runs([target]), self.folder, target)

    def _listed(self) -> list[Run]:
        return list_runs([studies_dir(), imported_dir(), SHIPPED], self._warn)

    def _judged(self, runs: Iterable[Run], data: Data | None) -> list[Run]:
        agents = list_agents(self.folder) | self._own_agents
        return newest_version(
            self._judge.judged(run, agents, data is not None and run.about.data.is_within(data))
            for run in runs
        )

    def _match(self, tasks: Iterable[Task], terms: Terms) -> list[AgentRuns]:
        grouped: dict[tuple[AgentSpec, Data], list[Task]] = defaultdict(list)
        for task in dict.fromkeys(tasks):
            grouped[task.agent, task.data].append(task)
        listed = self._listed()
        return [match_stored(group, listed, self._judge, terms, self._warn) for group in grouped.values()]

    def _has_work(self, wanted: AgentRuns) -> bool:
        return not wanted.is_settled and runs_here(self.folder, wanted.agent)

    def _complete(
        self,
        tasks: Sequence[Task],
        terms: Terms,
        workers: Workers,
        findings: Findings,
        say: Say,
        progress: Progress,
    ) -> list[AgentRuns]:
        """Does the work under the locks. It matches anew, since another process may have done some of it."""
        from vlnviz.studies.runs.ensuring import Work, record_fingerprints

        runner, matched = self._judge.runner, self._match(tasks, terms)
        if any(it.unrecorded for it in matched):
            for wanted in matched:
                record_fingerprints(runner, wanted)
            matched = self._match(tasks, terms)
        self._say_warnings(say)
        runnable = [it for it in matched if runs_here(self.folder, it.agent)]
        Work(runner, runnable, findings, say, progress).carry_out(workers)
        return matched

    def _why_absent(self, task: Task) -> str:
        """Why there is no run of an agent that cannot run here."""
        for run in self.find(task.data, task.agent.name):
            if (run.about.condition, run.about.seed) == (task.condition, task.seed):
                if run.damage:
                    return run.damage
                if run.outdated:
                    return f"{run.about.label} is no longer current: {run.outdated}. Make or import it again."
        return why_unavailable(self.folder, task.agent) or f"No run is stored of {task.label}."

    def _warn(self, problem: str) -> None:
        if problem not in self.warnings:
            self.warnings.append(problem)

    def _say_warnings(self, say: Say) -> None:
        for problem in self.warnings:
            say(f"Warning: {problem}")


def stored_agents(imported_only: bool = False) -> list[str]:
    """The names under which any run is stored, current or not."""
    folders = [imported_dir()] if imported_only else [imported_dir(), studies_dir(), SHIPPED]
    return sorted({run.about.agent for run in list_runs(folders)})
