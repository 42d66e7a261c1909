"""Which episodes of a split succeed, without and with the selection's ablation."""

from itertools import product

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.metrics.mistakes import UNSURE
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.navigation.story import succeeded
from vlnviz.session.explorer import Explorer
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import Data
from vlnviz.studies.rows import knows_success

OUTCOMES: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "succeeds in both",
    (False, False): "fails in both",
    (True, False): "flips to failure",
    (False, True): "flips to success",
}


def outcome_note(view: Explorer) -> str:
    (agent, _), (other, ablation) = view.whole_split.sides
    note = f"Outcomes compare {agent} unchanged and {other} with {ablation.describe()}."
    runs = (view.stored_run(*side) for side in view.whole_split.sides if not view.is_live(side[0]))
    if any(run and not knows_success(run.rows()) for run in runs):
        note += " They are estimates from positions, and unknown where the two estimates disagree."
    return note


@kept(64)
def _known(runner: Runner, data: Data, agent: Agent, ablation: Ablation) -> dict[str, bool | None]:
    """Filled batch by batch, so that a run that is interrupted goes on later."""
    return {}


def outcomes(view: Explorer) -> dict[str, str]:
    """One of `OUTCOMES` for every episode, measured here or stored. Empty while any is unknown."""
    found, wanted = [], set(view.episodes)
    for agent, ablation in view.whole_split.sides:
        known = _known(view.runner, view.data, view.load(agent), ablation) if view.is_live(agent) else {}
        stored = None if len(known) == len(view.episodes) else view.stored_run(agent, ablation)
        found.append(known if stored is None else stored.successes())
        if stored and stored.about.data.sample:
            wanted &= {key for _, key in stored.about.data.sample}
    before, after = found
    if after:  # a study leaves out what its setting does not cover
        covers = view.chosen.ablation.covers
        after = {key: won for key, won in before.items() if not covers(view.episodes[key])} | after
    if not wanted <= before.keys() & after.keys():
        return {}
    return {
        key: OUTCOMES.get((before[key], after[key]), UNSURE) if key in wanted else "not sampled"
        for key in view.episodes
    }


def measure_outcomes(view: Explorer) -> None:
    by_house, sides = sorted(view.episodes.values(), key=lambda episode: episode.scan), view.whole_split.sides
    size = min(BATCH_SIZE, len(by_house) // 10 + 1)

    def measure(batch: tuple[int, tuple[str, Ablation]]) -> None:
        first, (agent, ablation) = batch
        known = _known(view.runner, view.data, view.load(agent), ablation)
        left = [it for it in by_house[first : first + size] if it.id not in known]
        traces = view.runner.rollouts(
            view.load(agent), [Job(it.on_graph, ablation) for it in left], keep_steps=False
        )
        known.update((it.id, succeeded(view.folder, trace)) for it, trace in zip(left, traces, strict=True))

    progress.in_turn(measure, list(product(range(0, len(by_house), size), dict.fromkeys(sides))))
