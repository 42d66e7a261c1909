"""An agent's landmark figures on a whole split, beside those of standing still."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.catalogue import score_path
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.landmarks.alignment import align
from vlnviz.landmarks.legs import Leg, agent_legs, landmark_scores, stand_still, walk_legs
from vlnviz.metrics.indoor import indoor_scores
from vlnviz.metrics.statistics import Clusters, Interval
from vlnviz.navigation import progress
from vlnviz.navigation.checks import cut_note
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.storage.errors import InputError

WHOLE_METRICS = ("ndtw", "sdtw", "sr")
COLUMNS = ("SA", "SSA", "SA, moving", "LN", "LN share", "nDTW", "SDTW", "SR")
_METRICS = ("sa", "ssa", "sa_moving", "ln", "ln_share", *WHOLE_METRICS)

PUBLISHED_SOURCE = (
    "He et al. 2021, supplement, Table 2: their baseline on Landmark-RxR's unseen validation split"
)
PUBLISHED = {
    "Eq-RxR": ("47.0", "40.3", "", "8,923", "45.6", "19.7", "8.5", "15.8"),
    "Rand-RxR": ("47.8", "42.8", "", "8,353", "42.7", "19.0", "8.6", "17.0"),
    "Landmark-RxR": ("49.4", "44.1", "", "7,849", "40.2", "21.8", "10.2", "18.6"),
}
"""By what it was trained on, in the order of `COLUMNS`."""


@dataclass(frozen=True)
class LandmarkReport:
    legs: list[list[Leg]]  # for each instruction
    scores: dict[str, Interval]  # the landmark metrics, then `WHOLE_METRICS` of whole instructions
    standing_still: dict[str, Interval]
    attention: dict[str, Interval]  # `on_due` and `if_even`; empty for an agent that shows none
    notes: list[str]  # stand-ins and limits

    @property
    def sub_instructions(self) -> int:
        return sum(map(len, self.legs))

    def attention_sentence(self, run: str) -> str:
        if not self.attention:
            return "The agent shows no attention on words."
        found, even = (" ".join(figure(self.attention[name])).strip() for name in ("on_due", "if_even"))
        return (
            f"Reading whole instructions, and while still on the path, {run} puts {found} percent of its "
            f"word attention on the current sub-instruction. Even attention would put {even} there."
        )


def figure(interval: Interval, is_count: bool = False) -> tuple[str, str]:
    """A rate in percent or a count, and its interval where there is one."""
    value, low, high = (f"{at:,.0f}" if is_count else f"{100 * at:.1f}" for at in interval)
    span = "" if math.isnan(interval.low) else f"[{low}, {high}]"
    return "–" if math.isnan(interval.value) else value, span


def figures(scores: dict[str, Interval]) -> list[tuple[str, str]]:
    """In the order of `COLUMNS`."""
    return [figure(scores[metric], metric == "ln") for metric in _METRICS]


def _whole_scores(folder: DataFolder, episode: Episode, path: Sequence[str]) -> dict[str, float]:
    """Success is the dataset's own, though its scorer may have no nDTW."""
    success = score_path(folder, episode, path)["sr"]
    ndtw = indoor_scores(folder.house(episode.scan), episode.path, path)["ndtw"]
    return {"ndtw": ndtw, "sdtw": success * ndtw, "sr": success}


def landmark_report(
    runner: Runner, agent: Agent, divisions: Sequence[Division], ablation: Ablation = Ablation()
) -> LandmarkReport:
    ablation = replace(ablation, text=None, masked_words=frozenset(), forced=())
    if ablation.edits_moves:
        raise InputError(
            f"{ablation.moves} forces a move of the whole walk, and these scores are of sub-instructions "
            "walked one by one. Choose a word or visual setting."
        )
    notes = runner.stand_ins(agent, ablation)
    if ablation.is_numeric:
        divisions = [division for division in divisions if ablation.covers(division.episode)]
        notes.append("Numeric settings use only the instructions that have a number.")
    if not divisions:
        raise InputError("No instruction with pairs is left to score. Choose another split or setting.")
    legs, wholes, attended, cut = [], [], [], 0
    for first in range(0, len(divisions), BATCH_SIZE):
        batch = divisions[first : first + BATCH_SIZE]
        with progress.part(2 * first, 2 * len(divisions), len(batch)):
            legs += agent_legs(runner, agent, batch, ablation)
        with progress.part(2 * first + len(batch), 2 * len(divisions), len(batch)):
            traces = runner.rollouts(agent, [Job(division.episode, ablation) for division in batch])
        wholes += [_whole_scores(runner.folder, trace.episode, trace.path) for trace in traces]
        attended += [align(*both).on_due() for both in zip(batch, traces, strict=True)]
        cut += sum(bool(trace.cut_words) for trace in traces)
    episodes = [division.episode for division in divisions]
    paths = Clusters([episode.path_id for episode in episodes])

    def scores(walked: list[list[Leg]], whole: list[dict[str, float]]) -> dict[str, Interval]:
        means = {metric: paths.mean([row[metric] for row in whole]) for metric in WHOLE_METRICS}
        return landmark_scores([leg for listed in walked for leg in listed]) | means

    unmoved = [_whole_scores(runner.folder, episode, episode.path[:1]) for episode in episodes]
    on_due, even, steps = zip(*attended, strict=True)
    return LandmarkReport(
        legs,
        scores(legs, wholes),
        scores(walk_legs(runner.folder, stand_still, divisions), unmoved),
        {"on_due": paths.rate(on_due, steps), "if_even": paths.rate(even, steps)} if any(steps) else {},
        [*notes, cut_note(agent, cut, len(divisions))] if cut else notes,
    )
