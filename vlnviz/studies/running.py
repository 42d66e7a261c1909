"""Carries out a study's plan: gets its runs from the store, and counts what needs no agent."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.planning import NO_STREET_BOXES, Plan
from vlnviz.studies.provenance import episodes_of
from vlnviz.studies.run import Run
from vlnviz.studies.runs.files import SHIPPED, studies_dir
from vlnviz.studies.runs.findings import Findings, Progress, Say, Workers
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.store import Store
from vlnviz.studies.tables.counts import COUNT_TABLES, Counts, count, counts_file, list_counts, save_counts
from vlnviz.studies.tables.layouts import Layout


@dataclass(frozen=True)
class Study:
    """A plan, and what came of it."""

    plan: Plan
    findings: Findings
    counts: list[Counts]

    def runs_of(self, layout: Layout) -> list[Run]:
        found = self.findings.runs
        return [found[task] for task in self.plan.tasks[layout.name] if task in found]

    def raise_faults(self) -> None:
        """Refuses a study in which a run failed, or which has nothing to show."""
        self.findings.raise_failures()
        if not (self.findings.runs or self.counts):
            raise self.plan.nothing_to_show()


def run_study(
    runner: Runner,
    plan: Plan,
    terms: Terms = Terms(),
    workers: Workers = Workers(),
    say: Say = lambda _: None,
    progress: Progress = lambda done, total, doing: None,
) -> Study:
    findings = Store.of(runner).ensure(plan.all_tasks, terms, workers, say, progress)
    return Study(plan, findings, list(_count(runner, plan)))


def ship_study(runner: Runner, study: Study) -> str:
    """Adds a study's runs and counts to the package, and says what that holds afterwards."""
    for counts in study.counts:
        for outdated in list_counts([SHIPPED]):
            if (outdated.table, outdated.data.label) == (counts.table, counts.data.label):
                counts_file(SHIPPED, outdated).unlink()
        save_counts(SHIPPED, counts)
    packs = Store.of(runner).ship(study.findings.runs.values())
    megabytes = sum(it.stat().st_size for it in packs) / 1e6
    return f"{SHIPPED} holds {len(packs)} files of runs, {megabytes:.1f} MB."


def _count(runner: Runner, plan: Plan) -> Iterator[Counts]:
    for layout, data in product(plan.layouts, plan.data):
        if layout.name not in COUNT_TABLES:
            continue
        try:
            if not layout.suits(data):
                raise InputError(NO_STREET_BOXES)
            episodes = episodes_of(runner.folder, data)
            counts = count(layout.name, data, runner.folder, episodes, runner.tagger)
        except InputError as error:
            plan.skip(f"{layout.name} on {data.label}", str(error))
        else:
            save_counts(studies_dir(), counts)
            yield counts
