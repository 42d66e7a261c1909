"""Turns a request into the runs that the agents and data at hand allow, and says why the others are not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from vlnviz.ablations.effect import why_idle
from vlnviz.agents.registry import list_agents
from vlnviz.datasets.catalogue import DATASETS, get_dataset
from vlnviz.datasets.dataset import Dataset
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.imported import imported_runs
from vlnviz.studies.provenance import Condition, Data, describe_episodes, episodes_of
from vlnviz.studies.request import Request
from vlnviz.studies.sources import ResultFiles, Source, Task
from vlnviz.studies.tables.building import with_two_encoders
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.work import Rollouts

BASELINES = ("shortest", "random", "straight")
NO_STREET_BOXES = "Street scenes have no object boxes."


@dataclass
class Plan:
    layouts: list[Layout]
    data: list[Data] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)  # by key
    keys: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # of each layout's runs
    skipped: dict[str, list[str]] = field(default_factory=dict)  # what was left out, by the reason

    def skip(self, what: str, why: str) -> None:
        if what not in self.skipped.setdefault(why, []):
            self.skipped[why].append(what)

    def nothing_to_show(self) -> InputError:
        return InputError(f"No table could be filled. {next(reversed(self.skipped), '')}")


def find_sources(runner: Runner, names: Sequence[str]) -> list[Source]:
    """The agents that `--agent` names, imported ones among them. No names means all that are at hand."""
    imported: dict[str, ResultFiles] = {}
    for run in imported_runs():
        imported.setdefault(run.about.agent, ResultFiles(run.about.agent, [])).runs.append(run)
    if not names:
        return [*(Rollouts(name, was_named=False) for name in list_agents(runner.folder)), *imported.values()]
    for name in (name for name in names if name not in imported):
        try:
            runner.entry(name)
        except InputError as error:
            raise InputError(
                f"{error} Imported: {', '.join(imported)}." if imported else str(error)
            ) from error
    return [imported.get(name) or Rollouts(name) for name in dict.fromkeys(names)]


def plan_study(runner: Runner, request: Request, others: Sequence[Source] = ()) -> Plan:
    """`others` are agents that a request cannot name, such as an outside command."""
    plan, names = (
        Plan(request.layouts()),
        [name for name in request.agents if name not in {it.name for it in others}],
    )
    named = bool(names or others)
    sources = [*others, *(find_sources(runner, names) if names or not others else ())]
    for dataset in dict.fromkeys(map(get_dataset, request.datasets or DATASETS)):
        if not (request.datasets or dataset.is_studied_unasked):
            if dataset.splits(runner.folder):
                plan.skip(dataset.title, "A study takes these only if --dataset names them.")
            continue
        try:
            plan.data.append(_open_split(runner, dataset, request))
        except InputError as error:
            if request.datasets:
                raise
            plan.skip(dataset.title, str(error))
    for layout in plan.layouts:
        if layout.name in COUNT_TABLES:
            continue
        for source in sources:
            if named or layout.baselines or source.name not in BASELINES:
                for data in _splits(runner, plan, source):
                    _plan_column(runner, plan, layout, source, data, request.seeds)
        if layout.by_encoder:
            _keep_encoder_pairs(plan, layout)
    wanted = set().union(*plan.keys.values())
    plan.tasks = {key: task for key, task in plan.tasks.items() if key in wanted}
    return plan


def _open_split(runner: Runner, dataset: Dataset, request: Request) -> Data:
    episodes = request.sample.episodes(runner.folder, dataset.name, request.split)
    for split in dict.fromkeys(episode.split for episode in episodes):
        if not runner.episodes(dataset.name, split)[0].has_goal:
            raise InputError(
                f"{dataset.title} {split} has no goals, so it cannot be scored. Choose another split."
            )
    return describe_episodes(runner.folder, episodes)


def _splits(runner: Runner, plan: Plan, source: Source) -> Sequence[Data]:
    try:
        return source.splits(runner, plan.data)
    except InputError as error:
        plan.skip(source.name, str(error))
        return ()


def _idle(runner: Runner, data: Data, row: Condition) -> str:
    if row.kind.is_label or row.kind.numbers_only:
        return ""
    return why_idle(
        runner.folder, runner.tagger, replace(row.ablation(), rate=1), episodes_of(runner.folder, data)
    )


def _plan_column(runner: Runner, plan: Plan, layout: Layout, source: Source, data: Data, seeds: int) -> None:
    rows = (Condition(), *(() if layout.baselines and source.name in BASELINES else layout.rows))
    obstacles = {row: _idle(runner, data, row) or source.obstacle(runner, data, row) for row in rows}
    if all(obstacles.values()):
        plan.skip(f"{source.name} on {data.label}", obstacles[Condition()])
    elif layout.indoor and data.world != "indoor":
        plan.skip(f"{layout.name} on {data.label}", NO_STREET_BOXES)
    elif layout.is_numeric and (why := layout.rows[0].why_empty(episodes_of(runner.folder, data))):
        plan.skip(f"{layout.name} on {data.label}", why)
    else:
        for row, why in obstacles.items():
            if why:
                plan.skip(f"{row.kind.label} for {source.name}", why)
            for about in () if why else source.describe(runner, data, row, seeds):
                plan.tasks[about.key] = Task(source, about)
                plan.keys[layout.name].add(about.key)


def _keep_encoder_pairs(plan: Plan, layout: Layout) -> None:
    paired = with_two_encoders([plan.tasks[key].about for key in plan.keys[layout.name]])
    plan.keys[layout.name] = {about.key for about in paired}
    for data in plan.data:
        if data.world == "indoor" and all(about.data != data for about in paired):
            plan.skip(f"{layout.name} on {data.label}", "No architecture is at hand with two encoders.")
