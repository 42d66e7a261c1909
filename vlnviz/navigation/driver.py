"""The one loop that every kind of agent goes through: observe, pay, decide, force, record, move.

Greedy, map, search and plain agents differ only in their `Strategy`. Prices, forced choices, the step limit,
progress and the trace are the same for all, and are settled here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple

from vlnviz.agents.spending import OverBudget, allowance
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.navigation import progress
from vlnviz.navigation.forcing import Action, Forced, Forcing, Offer
from vlnviz.navigation.recording import cut_words, layer_names
from vlnviz.navigation.rollout import AblatedJob, Batch
from vlnviz.navigation.trace import Step, Trace
from vlnviz.vision.surroundings import objects_in_view
from vlnviz.world.views import start_view


class Outcome(NamedTuple):
    """Where a finished rollout went. The fields are those of `Trace`."""

    path: Sequence[str]
    poses: Sequence[tuple[float, float]]
    steps: Sequence[Step]
    chosen_object: str | None = None
    unanswered: bool = False


class Strategy(Generic[Action]):
    """How one kind of agent decides and moves. Within a step, every list has one item for each of `rows`."""

    rows: list[int]
    """The batch's rows that have not stopped."""
    likely_steps = 0
    """What progress is measured against. With 0, the caller reports it."""
    must_end_with_stop = False
    """Whether the last step that the limit allows can only be the stop."""
    can_run_out = True
    """Whether the step limit cuts a walk short. A search uses all its steps, and then chooses its ending."""
    is_prepaid = False
    """Whether a costly agent's decisions are paid for already, or counted by the agent itself."""

    def observe(self) -> None:
        """Looks around."""
        raise NotImplementedError

    def decide(self) -> list[Action]:
        """Asks the agent, and gives the actions that it prefers."""
        raise NotImplementedError

    def offers(self) -> list[Offer[Action]]:
        """Where each row stands, and all that it could do."""
        raise NotImplementedError

    def describe(self, actions: list[Action]) -> list[Step]:
        """This step as a trace shows it, if `actions` are taken."""
        raise NotImplementedError

    def move(self, actions: list[Action], forced: Mapping[int, Forced[Action]]) -> None:
        """Takes the actions and drops the rows that stop. `forced` has the rows that had no say."""
        raise NotImplementedError

    def finish(self, row: int, steps: list[Step]) -> Outcome:
        """The row's whole path, and its recorded steps with whatever is known only afterwards."""
        raise NotImplementedError


def drive(batch: Batch, strategy: Strategy[Any]) -> list[Trace]:
    """Rolls out the strategy's rows until each stops or reaches the step limit, and gives their traces."""
    steps: dict[int, list[Step]] = {row: [] for row in strategy.rows}
    forcings = _forcings(batch, strategy.rows)
    must_pay = batch.agent.traits.costly and not strategy.is_prepaid
    unwilling: set[int] = set()  # the rows that were made to stop at the limit

    for step in range(batch.max_steps):
        rows = strategy.rows
        if not rows:
            break
        if strategy.likely_steps:
            progress.report(step / strategy.likely_steps)

        strategy.observe()
        if must_pay:
            _pay(batch, len(rows))
        actions = strategy.decide()

        must_stop = strategy.must_end_with_stop and step + 1 == batch.max_steps
        if must_stop:
            stops = [offer.stop.action for offer in strategy.offers()]
            unwilling = {row for row, own, stop in zip(rows, actions, stops, strict=True) if own != stop}
            actions = stops
        forced = _force(strategy, forcings, actions, must_stop)
        if forced:
            actions = [
                forced[row].action if row in forced else it for row, it in zip(rows, actions, strict=True)
            ]

        if batch.keep_steps:
            for row, described in zip(rows, strategy.describe(actions), strict=True):
                steps[row].append(_marked(described, forced.get(row), must_stop))
        strategy.move(actions, forced)

    for forcing in forcings.values():
        forcing.check_all_came_up()
    ran_out = unwilling.union(strategy.rows) if strategy.can_run_out else set()
    return [
        _trace(batch, row, strategy.finish(row, steps[row]), forcings.get(row), row in ran_out)
        for row in steps
    ]


def _forcings(batch: Batch, rows: Sequence[int]) -> dict[int, Forcing]:
    """Only for the rows that have something to force, so that the others lose no time."""
    jobs = {row: batch.jobs[row].job for row in rows}
    return {
        row: Forcing(job, batch.folder.terrain(job.episode.scan))
        for row, job in jobs.items()
        if job.is_forced
    }


def _force(
    strategy: Strategy[Action], forcings: Mapping[int, Forcing], actions: Sequence[Action], must_stop: bool
) -> dict[int, Forced[Action]]:
    """What is forced at this step, by row. `actions` are the agent's own."""
    waiting = {row for row, forcing in forcings.items() if not forcing.is_over}
    if waiting.isdisjoint(strategy.rows):
        return {}
    forced = {}
    for row, offer, preferred in zip(strategy.rows, strategy.offers(), actions, strict=True):
        if row in waiting and (move := forcings[row].choose(offer, preferred, must_stop)):
            forced[row] = move
    return forced


def _pay(batch: Batch, decisions: int) -> None:
    try:
        allowance().count(calls=decisions)
    except OverBudget:
        raise OverBudget(batch.agent.traits.name, len(batch.jobs) * batch.max_steps) from None


def _marked(step: Step, forced: Forced[Any] | None, must_stop: bool) -> Step:
    if forced:
        return replace(step, forced=True, preferred=forced.preferred, can_be_forced=not must_stop)
    return replace(step, can_be_forced=False) if must_stop else step


def _trace(batch: Batch, row: int, outcome: Outcome, forcing: Forcing | None, ran_out: bool) -> Trace:
    agent, ablated = batch.agent, batch.jobs[row]
    episode = ablated.job.episode
    chosen_object = outcome.chosen_object
    if chosen_object is None and agent.object_rule and dataset_of(episode).asks_for_object:
        chosen_object = _choose_object(batch, ablated, outcome)
    ablation = ablated.job.ablation
    if forcing:
        ablation = replace(ablation, forced=tuple(forcing.taken))
    return Trace(
        agent=agent.traits.name,
        episode=episode,
        ablation=ablation,
        text=ablated.text,
        path=tuple(outcome.path),
        poses=tuple(outcome.poses),
        steps=tuple(outcome.steps),
        cut_words=cut_words(batch.shares[row], ablated.text) if batch.keep_steps else frozenset(),
        unanswered=outcome.unanswered,
        chosen_object=chosen_object,
        layer_names=layer_names(agent, outcome.steps) if batch.keep_steps else {},
        steered_at=forcing.steered_at if forcing else None,
        ran_out=ran_out,
    )


def _choose_object(batch: Batch, ablated: AblatedJob, outcome: Outcome) -> str:
    """Chooses a REVERIE object by the agent's rule, among those that the ablation leaves in view."""
    scan, viewpoint = ablated.job.episode.scan, outcome.path[-1]
    heading, _ = outcome.poses[-1]
    edit = ablated.plan.edit(batch.folder, scan, viewpoint, start_view(heading))
    objects = objects_in_view(batch.folder.scene(scan, viewpoint), edit)
    return batch.agent.choose_object(ablated.text.text, objects) if objects else ""
