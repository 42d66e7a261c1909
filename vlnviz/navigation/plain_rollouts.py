"""Sends a plain agent's episodes through the driver, each by itself.

A free agent takes them one after another. A costly one takes several at once, and its choices in each episode
that ends are kept.
"""

from functools import lru_cache, partial

from vlnviz.ablations.forced import for_each_step
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.choice import Choice
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.spending import OverBudget, ServerFault, allowance
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.navigation import progress
from vlnviz.navigation.driver import drive
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.strategies.plain import LookAround, PlainStrategy
from vlnviz.navigation.threads import in_threads
from vlnviz.navigation.trace import Trace
from vlnviz.text.wording import first_few
from vlnviz.vision.surroundings import SURROUNDINGS, Surroundings
from vlnviz.world.terrain import Pose

_FAULTS_IN_A_ROW = 8  # after so many, the server is taken to be down
_KEPT_SURROUNDINGS = 2**12


class EpisodesLost(ServerFault):
    """Faults ended some episodes, though the server answers in others."""

    def __init__(self, message: str, finished: list[Trace]) -> None:
        super().__init__(message)
        self.finished = finished


def roll_out_plainly(batch: Batch) -> list[Trace]:
    """One trace for each of the batch's jobs, in order."""
    agent = batch.agent
    assert isinstance(agent, PlainAgent)
    look_arounds = _look_arounds(batch)
    if agent.traits.costly:
        return _at_once(agent, batch, look_arounds)
    traces = []
    for row, look_around in enumerate(look_arounds):
        progress.report(row / len(batch.jobs))
        traces += drive(batch, PlainStrategy(batch, row, look_around, agent.for_an_episode()))
    return traces


def _look_arounds(batch: Batch) -> list[LookAround]:
    """How each row finds its surroundings. Rows with the same plan of the views share what they find."""
    kind = SURROUNDINGS[dataset_of(batch.jobs[0].job.episode).world]
    numbers: dict[ViewPlan, int] = {}  # since a plan is slow to hash at every step
    plan_numbers = [numbers.setdefault(plan, len(numbers)) for plan in batch.plans]
    plans = list(numbers)

    @lru_cache(_KEPT_SURROUNDINGS)
    def look_around(plan_number: int, scan: str, pose: Pose) -> Surroundings:
        exits = batch.folder.terrain(scan).exits(pose.viewpoint)
        return kind(batch.folder, batch.world.device, scan, pose, plans[plan_number], exits)

    rows = zip(plan_numbers, batch.episodes, strict=True)
    return [partial(look_around, number, episode.scan) for number, episode in rows]


def _key(agent: PlainAgent, batch: Batch, row: int, look_around: LookAround) -> str:
    """Names an episode's kept choices by all that the agent is given, so that a mask which changes nothing
    costs nothing. Any change to it loses answers that users have paid for."""
    ablated = batch.jobs[row]
    job, episode = ablated.job, ablated.job.episode
    terrain = batch.folder.terrain(episode.scan)
    start = look_around(terrain.start(episode.path[0], episode.heading))
    given: tuple[object, ...] = (
        ablated.instruction.text,
        ablated.instruction.seed,
        job.forced if len(job.forced) else for_each_step(job.forced_moves),
        batch.max_steps,
        *(it.in_link for it in job.forced_moves if it.origin and isinstance(it.move, str)),
    )
    if job.ablation.move_edit(episode, terrain):
        given += ((job.ablation.moves, episode.path),)
    return agent.answers.key([repr(given), ablated.plan.key(batch.folder, episode.scan), start.key])


def _roll_out_costly(agent: PlainAgent, batch: Batch, row: int, look_around: LookAround) -> Trace:
    def asking() -> PlainStrategy:
        return PlainStrategy(batch, row, look_around, agent.for_an_episode())

    def ask_the_agent() -> list[Choice]:
        strategy = asking()
        drive(batch, strategy)
        return strategy.choices

    if agent.counts_its_calls:
        strategy = asking()
    else:
        choices = agent.answers.ask(_key(agent, batch, row, look_around), ask_the_agent)
        strategy = PlainStrategy(batch, row, look_around, lambda situation: choices[situation.step])
    strategy.is_prepaid = True
    (trace,) = drive(batch, strategy)
    return trace


def _at_once(agent: PlainAgent, batch: Batch, look_arounds: list[LookAround]) -> list[Trace]:
    rollouts = [partial(_roll_out_costly, agent, batch, *it) for it in enumerate(look_arounds)]
    traces: dict[int, Trace] = {}
    faults: dict[int, ServerFault] = {}
    faults_in_a_row = 0
    unpaid_calls = 0
    with in_threads(rollouts, allowance().concurrency) as ended:
        for row, rollout in ended:
            try:
                traces[row] = rollout.result()
                faults_in_a_row = 0
            except OverBudget:
                unpaid_calls += batch.max_steps * agent.calls_a_step
            except ServerFault as fault:
                faults[row] = fault
                faults_in_a_row += 1
                if faults_in_a_row == _FAULTS_IN_A_ROW:
                    break
    finished = [traces[row] for row in sorted(traces)]
    if faults:
        message = _describe(batch, faults)
        is_down = faults_in_a_row == _FAULTS_IN_A_ROW or not finished
        raise ServerFault(message) if is_down else EpisodesLost(message, finished)
    if unpaid_calls:
        raise OverBudget(agent.traits.name, unpaid_calls)
    return finished


def _describe(batch: Batch, faults: dict[int, ServerFault]) -> str:
    ids = sorted({batch.jobs[row].job.episode.id for row in faults})
    total = len(batch.jobs)
    ended = f"{len(faults):,} of {total:,} episodes, which are" if total > 1 else "the episode, which is"
    return (
        f"{faults[min(faults)]} That ended {ended} not scored: {first_few(ids)}. The answers so far are "
        "kept: run it again to ask for the rest."
    )
