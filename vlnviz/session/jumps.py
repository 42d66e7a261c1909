"""The episodes of a split in which an agent jumps to a place that it saw earlier."""

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent, Searching
from vlnviz.agents.mapping import Mapping
from vlnviz.agents.plain import PlainAgent
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import Data


def can_jump(view: Explorer) -> bool:
    """Whether the first agent may choose a place that is no neighbour."""
    return view.is_live(view.chosen.agent) and isinstance(view.agent, Mapping | Searching | PlainAgent)


def _first_jump(trace: Trace) -> int:
    """Its step, from 1, or 0 without one. Walking back to end somewhere else does not count."""
    return next((number for number, step in enumerate(trace.steps[:-1], start=1) if step.jump), 0)


@kept(16)
def _known(runner: Runner, data: Data, agent: Agent, ablation: Ablation) -> dict[str, int]:
    """Filled batch by batch, so that a search that is interrupted goes on later."""
    return {}


def find_jumps(view: Explorer) -> dict[str, int]:
    """The step of the original run's first jump, from 1, for each episode that has one."""
    (_, ablation), _ = view.sides
    known = _known(view.runner, view.data, view.agent, ablation)
    left = sorted((it for it in view.episodes.values() if it.id not in known), key=lambda it: it.scan)

    def look(first: int) -> None:
        jobs = [Job(episode, ablation) for episode in left[first : first + BATCH_SIZE]]
        known.update((it.episode.id, _first_jump(it)) for it in view.runner.rollouts(view.agent, jobs))

    progress.in_turn(look, range(0, len(left), BATCH_SIZE))
    return {episode: step for episode, step in known.items() if step}
