"""Landmark-RxR's metrics, which tell where in an instruction an agent fails.

Its supplement reports SA, SSA and LN without defining them, so the definitions are ours. The agent reads one
sub-instruction at a time, with no memory of the earlier ones.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.text import MASK, EditedText
from vlnviz.agents.interface import Agent
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.landmarks.alignment import Alignment, align, pair_of_words
from vlnviz.metrics.indoor import SUCCESS_RADIUS, indoor_scores
from vlnviz.metrics.statistics import Clusters, Interval
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.world.views import start_view

MAX_STEPS = 10

LANDMARK_METRICS = {
    "sa": ("SA", "The share of sub-instructions, each run from its true start, that end on their landmark."),
    "ssa": ("SSA", "SA with each success weighted by the nDTW of its path."),
    "sa_moving": ("SA, moving", "SA without the sub-paths that have no edge, which standing still wins."),
    "ln_share": ("LN share", "The share of sub-instructions, run in turn, that end 3 m or more off."),
}
"""Each rate's label and meaning."""


class WalkedPath(NamedTuple):
    path: tuple[str, ...]
    heading: float  # at the end


Walker = Callable[[Sequence[Episode]], list[WalkedPath]]


@dataclass(frozen=True)
class Leg:
    """How one sub-instruction went: alone, from its true start, and in turn, from where the last ended."""

    part: Episode
    alone: tuple[str, ...]
    miss: float  # metres from the end of `alone` to the landmark
    ndtw: float  # of `alone`
    in_turn: tuple[str, ...]
    error: float  # metres from the end of `in_turn` to the landmark

    @property
    def exact(self) -> bool:
        return self.alone[-1] == self.part.path[-1]

    @property
    def lost(self) -> bool:
        return self.error >= SUCCESS_RADIUS


def stand_still(parts: Sequence[Episode]) -> list[WalkedPath]:
    return [WalkedPath(part.path[:1], part.heading) for part in parts]


def agent_legs(
    runner: Runner, agent: Agent, divisions: Sequence[Division], ablation: Ablation = Ablation()
) -> list[list[Leg]]:
    """Words are edited in the whole instruction, so each part reads just as it does there.

    Forced moves belong to the steps of the whole walk, so no part gets them.
    """
    ablation = replace(ablation, moves=VANILLA, forced=())
    ablated_jobs = runner.ablated_jobs(
        [Job(division.episode, replace(ablation, text=None)) for division in divisions]
    )
    ablations = {}
    for division, ablated in zip(divisions, ablated_jobs, strict=True):
        parts = division.parts(runner.folder.house(division.episode.scan))
        for part, own in zip(parts, _ablations_of_parts(division, ablated.text, ablation), strict=True):
            ablations[part.id] = own

    def walk(parts: Sequence[Episode]) -> list[WalkedPath]:
        jobs = [Job(part, ablations[part.id]) for part in parts]
        if SETTINGS[ablation.vision].needs_tagger:
            runner.tagger.prepare([job.ablation.text or job.episode.instruction for job in jobs])
        traces = runner.rollouts(
            agent, jobs, keep_steps=False, max_steps=min(MAX_STEPS, agent.traits.max_steps or MAX_STEPS)
        )
        return [WalkedPath(trace.path, trace.poses[-1][0]) for trace in traces]

    return walk_legs(runner.folder, walk, divisions)


def _ablations_of_parts(division: Division, whole: EditedText, ablation: Ablation) -> Iterator[Ablation]:
    if whole.source != division.episode.instruction or "" in whole.changes.values():
        raise InputError(
            f"{ablation.setting.label} moves or drops words, so the sub-instructions no longer fit the text. "
            "Choose a setting that masks or replaces them."
        )
    owners = pair_of_words(division)
    for pair, text in enumerate(division.sub_instructions):
        changes = {at - owners.index(pair): new for at, new in whole.changes.items() if owners[at] == pair}
        replaced = {at: new for at, new in changes.items() if new != MASK}
        yield replace(
            ablation,
            words=VANILLA,
            text=EditedText(text, replaced).text if replaced else None,
            masked_words=frozenset(changes.keys() - replaced.keys()),
        )


def walk_legs(folder: DataFolder, walker: Walker, divisions: Sequence[Division]) -> list[list[Leg]]:
    """The legs of each division. A lost agent is put on the landmark, facing as the path arrives there."""
    parts = [division.parts(folder.house(division.episode.scan)) for division in divisions]
    flat = [part for listed in parts for part in listed]
    alone = dict(zip(flat, walker(flat), strict=True))
    legs: list[list[Leg]] = [[] for _ in divisions]
    astray: dict[int, WalkedPath] = {}  # the rows that go on from elsewhere than their true start
    for pair in range(max(map(len, parts), default=0)):
        due = {row: listed[pair] for row, listed in enumerate(parts) if pair < len(listed)}
        moved = {row: _from(astray[row], part) for row, part in due.items() if row in astray}
        walks = dict(zip(moved, walker(list(moved.values())), strict=True))
        astray = {}
        for row, part in due.items():
            house, walk = folder.house(part.scan), walks.get(row, alone[part])
            error = house.distances.item(*house.nodes((walk.path[-1], part.path[-1])))
            scores = indoor_scores(house, part.path, alone[part].path)
            leg = Leg(part, alone[part].path, scores["ne"], scores["ndtw"], walk.path, error)
            legs[row].append(leg)
            if not leg.lost and pair + 1 < len(parts[row]) and not _starts(parts[row][pair + 1], walk):
                astray[row] = walk
    return legs


def _starts(part: Episode, walk: WalkedPath) -> bool:
    return (walk.path[-1], start_view(walk.heading)) == (part.path[0], start_view(part.heading))


def _from(walk: WalkedPath, part: Episode) -> Episode:
    """Only the route's two ends matter to an agent that starts off it."""
    path = part.path if walk.path[-1] == part.path[0] else (walk.path[-1], part.path[-1])
    return replace(part, path=path, heading=walk.heading)


def landmark_scores(legs: Sequence[Leg]) -> dict[str, Interval]:
    """The rates of `LANDMARK_METRICS` and the count `ln`, with intervals over paths."""
    paths = Clusters([leg.part.path_id for leg in legs])
    exact, moving = np.array([leg.exact for leg in legs]), np.array([len(leg.part.path) > 1 for leg in legs])
    lost = paths.mean([leg.lost for leg in legs])
    return {
        "sa": paths.mean(exact),
        "ssa": paths.mean(exact * [leg.ndtw for leg in legs]),
        "sa_moving": paths.rate(exact & moving, moving),
        "ln_share": lost,
        "ln": Interval(sum(leg.lost for leg in legs), lost.low * len(legs), lost.high * len(legs)),
    }


@dataclass(frozen=True)
class Diagnosis:
    """Where an agent got lost in one episode: on the whole instruction, and pair by pair."""

    whole: Trace
    alignment: Alignment
    legs: list[Leg]  # none for a result file, whose agent cannot be given the pairs one by one


@kept(64)
def diagnose_run(runner: Runner, agent: Agent, division: Division, ablation: Ablation) -> Diagnosis:
    whole = runner.rollout(agent, division.episode, ablation)
    return Diagnosis(whole, align(division, whole), agent_legs(runner, agent, [division], ablation)[0])
