"""Has the store make the runs that a diagnosis needs. Only the unchanged run must not fail."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from vlnviz.agents.answers import AnswersChanged
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import OverBudget, Reuse
from vlnviz.diagnosis.answering import FAILED
from vlnviz.diagnosis.evidence import SKILLS, WORDS, Evidence, Lack
from vlnviz.diagnosis.needs import NEEDS, SETTINGS, is_unseen, obstacles, seeds_of, skill_data
from vlnviz.diagnosis.reading import IMPORTANCES, add_importances, evidence_of_run, importances_key
from vlnviz.diagnosis.walks import WALKS
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.run import Run, Task
from vlnviz.studies.runs.findings import Findings, Progress, Say, Workers
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.store import Store
from vlnviz.text.wording import first_few


@dataclass
class Account:
    """What all the agents of a diagnosis share: where runs are made, and who hears of them."""

    workers: Workers
    say: Say
    progress: Progress
    findings: Findings = field(default_factory=Findings)
    done: int = 0
    total: int = 0
    _reported: set[str] = field(default_factory=set)

    @contextmanager
    def step(self, size: int) -> Iterator[Progress]:
        """Counts for `size` runs, however it ends."""
        before = self.done

        def report(done: int, _: int, doing: str) -> None:
            if doing not in self._reported:  # each request to the store opens with the same words
                self._reported.add(doing)
                self.progress(before + min(done, size), self.total, doing)

        try:
            yield report
        finally:
            self.done = before + size


class Running:
    """One agent's runs. Do its `jobs` in their order, and then take its `evidence`."""

    def __init__(
        self,
        store: Store,
        agent: AgentSpec,
        data: Data,
        seeds: int | None,
        cluster: str,
        terms: Terms,
        account: Account,
    ) -> None:
        self._store, self._agent, self._data = store.knowing([agent]), agent, data
        self._cluster, self._terms, self._account = cluster, terms, account
        self._evidence: Evidence | None = None
        self._obstacles = obstacles(store, agent, data, NEEDS)
        self._tasks: dict[str, list[Task]] = {}  # by the need that they meet
        for setting in SETTINGS:
            if setting not in self._obstacles:
                condition = Condition.named(setting)
                drawn = condition.seeds(seeds_of(condition, agent, seeds))
                self._tasks[setting] = [Task(agent, data, condition, seed) for seed in drawn]
        if SKILLS not in self._obstacles:
            self._tasks[SKILLS] = [Task(agent, skill_data(store.folder, data))]
        self._importances = [of for of in IMPORTANCES if of not in self._obstacles]
        account.total += 1 + sum(map(len, self._tasks.values())) + len(self._importances)

    def jobs(self) -> list[Callable[[], None]]:
        # Runs that go to workers fail one by one. Elsewhere a fault ends all that are asked for together.
        if self._agent.is_pinned and self._agent.is_portable:
            batches = [list(self._tasks)]
        elif self._agent.is_portable:
            batches = [
                [need for need in self._tasks if need != SKILLS],
                [need for need in self._tasks if need == SKILLS],
            ]
        else:
            batches = [[need] for need in self._tasks]
        return [
            self._run_vanilla,
            *(partial(self._run, batch) for batch in batches),
            *(partial(self._measure_importances, of) for of in self._importances),
        ]

    def evidence(self) -> Evidence:
        evidence = self._evidence
        assert evidence
        unseen = [need for need in NEEDS if is_unseen(need, self._vanilla)]
        why_not = obstacles(self._store, self._agent, self._data, unseen, self._vanilla) | self._obstacles
        for need in NEEDS:
            if not evidence.has(need) and need not in evidence.lacks:
                evidence.lacks[need] = Lack(why_not.get(need, FAILED))
        return evidence

    @property
    def _vanilla(self) -> Run | None:
        """None while a costly agent is only being priced."""
        return self._evidence.vanilla.runs[0] if self._evidence else None

    def _run_vanilla(self) -> None:
        task, terms = Task(self._agent, self._data), self._terms
        ready = self._store.ready([task], terms).get(task)
        if ready and not (ready.has_paths or WALKS.recall(ready.key)):
            terms = replace(terms, needs_paths=True)
        with self._account.step(1) as progress:
            found = self._ensure([task], terms, progress)
        if task not in found.runs:
            raise InputError(next(iter(found.failures)))
        self._evidence = evidence_of_run(self._store.folder, self._agent, found.runs[task], self._cluster)

    def _run(self, needs: Sequence[str]) -> None:
        size, terms = sum(len(self._tasks[need]) for need in needs), self._terms
        needs = [need for need in needs if not is_unseen(need, self._vanilla)]
        if self._evidence and not self._agent.is_pinned and SKILLS not in needs:
            terms = replace(
                terms, reuse=Reuse.VOUCHED
            )  # the unchanged run has just checked it, or begun anew
        with self._account.step(size) as progress, self._left_out_if_it_fails(needs):
            found = self._ensure([task for need in needs for task in self._tasks[need]], terms, progress)
            for why, labels in found.failures.items():
                self._account.say(f"Failed {first_few(labels, 2)}: {why}")
            for need in needs:
                if all(task in found.runs for task in self._tasks[need]):
                    self._add(need, [found.runs[task] for task in self._tasks[need]])

    def _add(self, need: str, runs: Sequence[Run]) -> None:
        if self._evidence and need == SKILLS:
            self._evidence.skills = runs[0]
        elif self._evidence:
            self._evidence.add_ablated(need, runs)

    def _ensure(self, tasks: Sequence[Task], terms: Terms, progress: Progress) -> Findings:
        account = self._account
        found = self._store.ensure(tasks, terms, account.workers, account.say, progress)
        account.findings.runs |= found.runs
        account.findings.computed |= found.computed
        account.findings.checked += found.checked
        return found

    def _measure_importances(self, of: str) -> None:
        evidence, attachment = self._evidence, IMPORTANCES[of]
        with self._account.step(1) as progress, self._left_out_if_it_fails([of]):
            if not evidence or is_unseen(of, self._vanilla):
                return
            key = importances_key(evidence, of)
            found = None if self._terms.reuse is Reuse.NOTHING else attachment.recall(key)
            if found is None:
                from vlnviz.attribution import importance  # it loads torch

                progress(0, 1, f"{self._agent.name}: measuring the {of} that matter")
                runner = self._store.runner
                measure = importance.words_that_matter if of == WORDS else importance.objects_that_matter
                try:
                    found = measure(runner, runner.load(self._agent), evidence.episodes)
                except importance.CannotMeasure as error:
                    found = str(error)
                attachment.keep(key, found)
            add_importances(evidence, of, found)

    @contextmanager
    def _left_out_if_it_fails(self, needs: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except (OverBudget, AnswersChanged):
            raise
        except Exception as error:  # an agent's own code may raise anything
            self._account.say(f"Failed {', '.join(needs)} for {self._agent.name}: {error}")
