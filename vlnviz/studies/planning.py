"""Turns a request into the runs that the agents and data at hand allow, and says why the others are not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.entry import Entry
from vlnviz.agents.registry import find_agent, list_agents
from vlnviz.datasets.catalogue import DATASETS, get_dataset
from vlnviz.datasets.dataset import Dataset
from vlnviz.navigation.lab import Lab
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.request import Request
from vlnviz.studies.tables.building import with_two_encoders
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.work import Task, describe_split, describe_task, obstacle, sorted_episodes

BASELINES = ("shortest", "random", "straight")
NO_STREET_BOXES = "Street scenes have no object boxes."
_NO_CHECKPOINT = "Their files are not here. `vlnviz doctor` says how to get them."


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


def plan_study(lab: Lab, request: Request) -> Plan:
    plan, folder = Plan(request.layouts()), lab.folder
    named = {name: find_agent(name, folder) for name in request.agents}
    for dataset in dict.fromkeys(map(get_dataset, request.datasets or DATASETS)):
        try:
            plan.data.append(_open_split(lab, dataset, request.split))
        except InputError as error:
            if request.datasets:
                raise
            plan.skip(dataset.title, str(error))
    for layout in plan.layouts:
        if layout.name in COUNT_TABLES:
            continue
        for name, entry in (named or list_agents(folder)).items():
            if named or layout.baselines or name not in BASELINES:
                for data in _walkable(lab, plan, name, entry, bool(named)):
                    _plan_column(lab, plan, layout, name, data, request.seeds)
        if layout.by_encoder:
            _keep_encoder_pairs(plan, layout)
    wanted = set().union(*plan.keys.values())
    plan.tasks = {key: task for key, task in plan.tasks.items() if key in wanted}
    return plan


def _open_split(lab: Lab, dataset: Dataset, split: str) -> Data:
    split = dataset.split_named(lab.folder, split)
    if not lab.episodes(dataset.name, split)[0].has_goal:
        raise InputError(
            f"{dataset.title} {split} has no goals, so it cannot be scored. Choose another split."
        )
    return describe_split(lab, dataset.name, split)


def _walkable(lab: Lab, plan: Plan, name: str, entry: Entry, was_named: bool) -> Iterator[Data]:
    fitting = [data for data in plan.data if entry.world in (None, data.world)]
    if entry.missing:
        plan.skip(name, entry.missing if was_named else _NO_CHECKPOINT)
    elif not fitting:
        plan.skip(name, f"This study has no {entry.world or 'usable'} dataset.")
    else:
        for data in fitting:
            if why := why_unavailable(lab.folder, entry) or obstacle(lab, name, data, VANILLA):
                plan.skip(f"{name} on {data.label}", why)
            else:
                yield data


def _plan_column(lab: Lab, plan: Plan, layout: Layout, name: str, data: Data, seeds: int) -> None:
    if layout.indoor and data.world != "indoor":
        plan.skip(f"{layout.name} on {data.label}", NO_STREET_BOXES)
        return
    if layout.is_numeric and not any(map(layout.rows[0].ablation().covers, sorted_episodes(lab, data))):
        plan.skip(f"{layout.name} on {data.label}", "No instruction there has a number.")
        return
    rows = () if layout.baselines and name in BASELINES else layout.rows
    for condition in (Condition(), *rows):
        if why := obstacle(lab, name, data, condition.ablation().vision):
            plan.skip(f"{condition.setting} for {name}", why)
            continue
        for seed in condition.seeds(seeds):
            task = describe_task(lab, name, data, condition, seed)
            plan.tasks[task.about.key] = task
            plan.keys[layout.name].add(task.about.key)


def _keep_encoder_pairs(plan: Plan, layout: Layout) -> None:
    paired = with_two_encoders([plan.tasks[key].about for key in plan.keys[layout.name]])
    plan.keys[layout.name] = {about.key for about in paired}
    for data in plan.data:
        if data.world == "indoor" and all(about.data != data for about in paired):
            plan.skip(f"{layout.name} on {data.label}", "No architecture is at hand with two encoders.")
