"""Turns a request into the runs that the agents and data at hand allow, and says why the others are not."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.effect import why_idle
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Allowance, OverBudget, Reuse, allowed
from vlnviz.datasets.catalogue import DATASETS, check_scorable, get_dataset
from vlnviz.datasets.dataset import Dataset
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.agents import agents_at_hand, resolve_agents
from vlnviz.studies.provenance import Condition, Data, describe_episodes, episodes_of
from vlnviz.studies.request import Request
from vlnviz.studies.run import Task
from vlnviz.studies.runs.command import why_not_given
from vlnviz.studies.runs.producing import describe
from vlnviz.studies.store import Store
from vlnviz.studies.tables.building import with_two_encoders
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import Layout
from vlnviz.world.kinds import WORLDS

NO_STREET_BOXES = "Street scenes have no object boxes."
_NOT_PAID_UNASKED = "A costly agent runs a control only if it is chosen as a setting too."
_NO_CHECKPOINT = "Their files are not here. `vlnviz doctor` says how to get them."


@dataclass
class Plan:
    layouts: list[Layout]
    data: list[Data] = field(default_factory=list)
    tasks: dict[str, list[Task]] = field(default_factory=lambda: defaultdict(list))  # by layout
    skipped: dict[str, list[str]] = field(default_factory=dict)  # what was left out, by the reason

    @property
    def all_tasks(self) -> list[Task]:
        return list(dict.fromkeys(task for tasks in self.tasks.values() for task in tasks))

    @property
    def skipped_notes(self) -> list[str]:
        return [f"Skipped {', '.join(what)}: {why}" for why, what in self.skipped.items()]

    def skip(self, what: str, why: str) -> None:
        if what not in self.skipped.setdefault(why, []):
            self.skipped[why].append(what)

    def nothing_to_show(self) -> InputError:
        return InputError(f"No table could be filled. {next(reversed(self.skipped), '')}")


def plan_study(runner: Runner, request: Request, others: Sequence[AgentSpec] = ()) -> Plan:
    """`others` are agents that a request cannot name, such as an outside command or a program's object."""
    names = [name for name in request.agents if name not in {agent.name for agent in others}]
    named = list(dict.fromkeys([*others, *resolve_agents(runner.folder, names)]))
    imported = tuple(agent.name for agent in named if not agent.can_rerun)
    plan = Plan([replace(layout, named=imported) for layout in request.layouts()])
    _open_splits(runner, request, plan)
    walked = [layout for layout in plan.layouts if layout.name not in COUNT_TABLES]
    for agent in named or agents_at_hand(runner.folder).values():
        layouts = [layout for layout in walked if named or layout.baselines or not agent.is_baseline]
        if layouts and agent.missing:
            plan.skip(agent.name, agent.missing if named else _NO_CHECKPOINT)
        elif layouts:
            _AgentPlanner(runner, plan, agent, request.seeds).plan_columns(layouts)
    for layout in walked:
        if layout.by_encoder:
            _keep_encoder_pairs(runner, plan, layout)
    return plan


def obstacles_to(
    runner: Runner, agent: AgentSpec, data: Data, rows: Sequence[Condition]
) -> dict[Condition, str]:
    """For each condition, why the agent cannot be run under it, or nothing. Finding out spends nothing."""
    episodes = episodes_of(runner.folder, data)
    found = _AgentPlanner(runner, Plan([]), agent, seeds=1).obstacles(data, rows)
    return {row: row.why_empty(episodes) or why for row, why in found.items()}


def _open_splits(runner: Runner, request: Request, plan: Plan) -> None:
    for dataset in dict.fromkeys(map(get_dataset, request.datasets or DATASETS)):
        if not (request.datasets or dataset.is_studied_unasked):
            if dataset.source and dataset.splits(runner.folder):
                plan.skip(dataset.title, "A study takes these only if --dataset names them.")
            continue
        try:
            plan.data.append(_open_split(runner, dataset, request))
        except InputError as error:
            if request.datasets:
                raise
            plan.skip(dataset.title, str(error))


def _open_split(runner: Runner, dataset: Dataset, request: Request) -> Data:
    episodes = request.sample.episodes(runner.folder, dataset.name, request.split)
    for split in dict.fromkeys(episode.split for episode in episodes):
        if not runner.episodes(dataset.name, split)[0].has_goal:
            raise InputError(
                f"{dataset.title} {split} has no goals, so it cannot be scored. Choose another split."
            )
    return describe_episodes(runner.folder, episodes)


class _AgentPlanner:
    """Plans one agent's columns: what it can run or, if it cannot be run, what is stored of it."""

    def __init__(self, runner: Runner, plan: Plan, agent: AgentSpec, seeds: int) -> None:
        self._runner, self._plan, self._agent, self._seeds = runner, plan, agent, seeds
        self._stored = [] if agent.can_rerun else Store.of(runner).find(agent=agent.name)
        self._probed: dict[tuple[Data, Ablation], str] = {}

    def plan_columns(self, layouts: Sequence[Layout]) -> None:
        for data in self._splits():
            if self._agent.can_rerun and (why := _why_unscored(self._runner, data)):
                self._plan.skip(f"{self._agent.name} on {data.label}", why)
                continue
            for layout in layouts:
                self._plan_column(layout, data)

    def obstacles(self, data: Data, rows: Sequence[Condition]) -> dict[Condition, str]:
        return {row: _why_idle(self._runner, data, row) or self._obstacle(data, row) for row in rows}

    def _splits(self) -> list[Data]:
        """The study's splits or samples on which it has a column. Stored runs serve any sample of theirs."""
        asked, agent = self._plan.data, self._agent
        if agent.can_rerun:
            in_its_world = [data for data in asked if agent.world in (None, data.world)]
            barred = {data: get_dataset(data.dataset).why_not_run for data in in_its_world if agent.can_walk}
            fitting = [data for data in in_its_world if not barred.get(data)]
            why_none = next(iter(barred.values()), f"This study has no {agent.world or 'usable'} dataset.")
        else:
            held = list(dict.fromkeys(run.about.data for run in self._stored))
            fitting = [data for data in asked if any(data.is_within(it) for it in held)]
            fitting = fitting or [it for it in held if any(it.is_within(data) for data in asked)]
            why_none = f"Its result files are of {', '.join(it.label for it in held)} alone."
        if not fitting:
            self._plan.skip(agent.name, why_none)
        return fitting

    def _plan_column(self, layout: Layout, data: Data) -> None:
        plan, agent, folder = self._plan, self._agent, self._runner.folder
        rows = [Condition()] if layout.baselines and agent.is_baseline else [Condition(), *layout.rows]
        obstacles = self.obstacles(data, rows)
        if agent.costly:
            obstacles |= {row: obstacles[row] or _NOT_PAID_UNASKED for row in layout.implied}
        if all(obstacles.values()):
            plan.skip(f"{agent.name} on {data.label}", obstacles[Condition()])
        elif not layout.suits(data):
            plan.skip(f"{layout.name} on {data.label}", NO_STREET_BOXES)
        elif layout.is_numeric and (why := layout.rows[0].why_empty(episodes_of(folder, data))):
            plan.skip(f"{layout.name} on {data.label}", why)
        else:
            for row, why in obstacles.items():
                if why:
                    plan.skip(f"{row.kind.label} for {agent.name}", why)
                else:
                    plan.tasks[layout.name] += [
                        Task(agent, data, row, it) for it in self._seeds_of(data, row)
                    ]

    def _seeds_of(self, data: Data, row: Condition) -> Sequence[int]:
        if self._agent.can_rerun:
            return row.seeds(self._seeds)
        current = (run.about for run in self._stored if not run.outdated)
        return sorted({it.seed for it in current if it.condition == row and data.is_within(it.data)})[
            : self._seeds
        ]

    def _obstacle(self, data: Data, row: Condition) -> str:
        """Why it cannot fill a row, or nothing."""
        agent = self._agent
        if not agent.can_rerun:
            if self._seeds_of(data, row):
                return ""
            if any(run.about.condition == row and data.is_within(run.about.data) for run in self._stored):
                return "Its stored run is no longer current. Results shows it apart."
            if not row.kind.is_label and row.ablation().edits_moves:
                return "It was run outside vlnviz, so none of its moves can be forced."
            return "No result file is stored. See `vlnviz score --save-as`."
        if row.kind.is_label:
            return "It is only a label of result files."
        if not agent.can_walk:
            return why_not_given(agent, episodes_of(self._runner.folder, data), row.ablation())
        views = Ablation(vision=row.ablation().vision)
        if (data, views) not in self._probed:
            self._probed[data, views] = why_unavailable(self._runner.folder, agent) or self._probe(
                data, views
            )
        return self._probed[data, views]

    def _probe(self, data: Data, ablation: Ablation) -> str:
        """Takes one step, which finds missing features, captions and boxes alike. It spends nothing."""
        runner = self._runner
        try:
            agent = runner.load(self._agent)
            if ablation.edits_views and agent.traits.sees is None:
                return "The agent sees no views."
            job = Job(episodes_of(runner.folder, data)[0], ablation)
            with suppress(OverBudget), allowed(Allowance(reuse=Reuse.NOTHING)):
                runner.rollouts(agent, [job], keep_steps=False, max_steps=1)
        except InputError as error:
            return str(error)
        return ""


def _why_unscored(runner: Runner, data: Data) -> str:
    try:
        check_scorable(runner.folder, episodes_of(runner.folder, data)[0])
    except InputError as error:
        return str(error)
    return ""


def _why_idle(runner: Runner, data: Data, row: Condition) -> str:
    if row.kind.is_label or row.kind.numbers_only:
        return ""
    episodes = episodes_of(runner.folder, data)
    return why_idle(runner.folder, runner.tagger, replace(row.ablation(), rate=1), episodes)


def _keep_encoder_pairs(runner: Runner, plan: Plan, layout: Layout) -> None:
    described = {task: describe(runner, task) for task in plan.tasks[layout.name] if task.agent.can_walk}
    paired = set(with_two_encoders(list(described.values())))
    plan.tasks[layout.name] = [task for task, about in described.items() if about in paired]
    for data in plan.data:
        if WORLDS[data.world].has_view_ring and all(about.data != data for about in paired):
            plan.skip(f"{layout.name} on {data.label}", "No architecture is at hand with two encoders.")
