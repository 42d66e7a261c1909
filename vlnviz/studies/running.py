"""Carries out a plan: finds the runs that are finished, computes the rest, and stores each as it ends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, product

from filelock import FileLock, Timeout

from vlnviz.agents.spending import OverBudget
from vlnviz.navigation.runner import Runner
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.studies.planning import NO_STREET_BOXES, Plan
from vlnviz.studies.provenance import episodes_of
from vlnviz.studies.sources import Say, Task
from vlnviz.studies.store import Run, studies_dir
from vlnviz.studies.tables.counts import COUNT_TABLES, Counts, count, save_counts
from vlnviz.studies.workers import Outcome, Workers, compute_all


@dataclass
class Findings:
    runs: dict[str, Run] = field(default_factory=dict)  # by key
    counts: list[Counts] = field(default_factory=list)
    computed: int = 0
    failures: dict[str, list[str]] = field(default_factory=dict)  # the runs that failed, by the reason

    def account(self, store: str = "earlier studies") -> str:
        shipped = sum(run.is_shipped for run in self.runs.values())
        earlier = len(self.runs) - self.computed - shipped
        return f"Runs: {self.computed} computed, {earlier} from {store}, {shipped} shipped."

    def check(self, plan: Plan) -> None:
        if self.failures:
            raise InputError(f"Some runs failed, and the others are kept. {next(iter(self.failures))}")
        if not (self.runs or self.counts):
            raise plan.nothing_to_show()


def run_study(
    runner: Runner,
    plan: Plan,
    workers: Workers,
    *,
    fresh: bool = False,
    say: Callable[[str], None] = lambda _: None,
    progress: Callable[[int, int, str], None] = lambda done, total, label: None,
) -> Findings:
    """`fresh` computes every run again. `progress` hears of each run that ends, with how many have."""
    findings = Findings(_finished(plan, fresh, say))
    with ExitStack() as held:
        unfinished = (task for key, task in plan.tasks.items() if key not in findings.runs)
        if _claim(unfinished, held, partial(progress, len(findings.runs), len(plan.tasks))):
            findings.runs = _finished(plan, fresh, lambda _: None)
        # An agent's runs follow one another, so that it is loaded once.
        pending = sorted(
            (task for key, task in plan.tasks.items() if key not in findings.runs),
            key=lambda task: (task.about.agent, task.about.data.label),
        )
        done = len(findings.runs)
        progress(done, len(plan.tasks), f"{done} finished earlier, {len(pending)} to run")
        portable = [task for task in pending if task.source.is_portable(runner, task.about)]
        shared = compute_all(runner, portable, workers, say)
        own = _in_turn(runner, [task for task in pending if task not in portable], say)
        for task, outcome in chain(own, shared):
            if isinstance(outcome, InputError):
                findings.failures.setdefault(str(outcome), []).append(task.about.label)
            else:
                findings.runs[task.about.key] = task.source.keep(*outcome)
                findings.computed += 1
            done += 1
            progress(done, len(plan.tasks), task.about.label)
    findings.counts = list(_count(runner, plan))
    return findings


def _in_turn(runner: Runner, tasks: Sequence[Task], say: Say) -> Iterator[tuple[Task, Outcome]]:
    """The first failure ends the study, since the next runs would most likely fail too, and be as slow."""
    once = cache(say)
    for done, task in enumerate(tasks, start=1):
        try:
            yield task, task.source.produce(runner, task.about, once)
        except OverBudget as rest:
            later = sum(it.source.most_calls(runner, it.about) for it in tasks[done:])
            raise OverBudget(rest.agent, rest.calls + later) from None


def _count(runner: Runner, plan: Plan) -> Iterator[Counts]:
    for layout, data in product(plan.layouts, plan.data):
        if layout.name not in COUNT_TABLES:
            continue
        try:
            if layout.indoor and data.world != "indoor":
                raise InputError(NO_STREET_BOXES)
            episodes = episodes_of(runner.folder, data)
            counts = count(layout.name, data, runner.folder, episodes, runner.tagger)
        except InputError as error:
            plan.skip(f"{layout.name} on {data.label}", str(error))
        else:
            save_counts(studies_dir(), counts)
            yield counts


def _finished(plan: Plan, fresh: bool, say: Say) -> dict[str, Run]:
    @cache  # every source may meet the same damaged file
    def warn(problem: str) -> None:
        say(f"Warning: {problem}")

    finished = {}
    for source in dict.fromkeys(task.source for task in plan.tasks.values()):
        keys = {key for key, task in plan.tasks.items() if task.source == source}
        for run in source.finished(keys, fresh, warn):
            try:
                run.rows()
            except InputError as error:
                warn(str(error))
            else:
                finished[run.about.key] = run
    return finished


def _claim(tasks: Iterable[Task], held: ExitStack, say: Callable[[str], None]) -> bool:
    """Locks each agent and split, in one order, against other studies. Says whether it had to wait."""
    waited = False
    claims = {(about.agent, about.data.label, about.data.fingerprint) for _, about in tasks}
    for agent, split, data in sorted(claims):
        lock = FileLock(studies_dir() / ".locks" / content_key([agent, data]))
        try:
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                say(f"Another study is running {agent} on {split}. Waiting for it, to reuse its runs.")
                held.enter_context(lock.acquire())
                waited = True
        except OSError as error:
            raise InputError(
                f"{studies_dir()}: cannot be written ({error.strerror}). Set VLNVIZ_HOME to another folder."
            ) from error
    return waited
