"""Adds first mistakes and wandering to an agent's scores. It needs their paths, and no torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics import continuous_mistakes
from vlnviz.metrics.mistakes import (
    MISTAKES,
    NO_ANSWER,
    OUT_OF_STEPS,
    STOPPED_EARLY,
    WRONG_FIRST_STEP,
    WRONG_TURN,
    Mistake,
    first_mistake,
    retraced_share,
)
from vlnviz.studies.rows import RAN_OUT, UNANSWERED, outcomes_in, walks_in
from vlnviz.studies.tables.scores import EpisodeScores
from vlnviz.world.route import moves_only

_LOWEST_LIMIT = 10  # moves; no published agent has fewer
_HABITAT_LIMIT = 500  # actions


class _Walks(NamedTuple):
    """What one seed's walks show, episode by episode."""

    mistakes: list[Mistake | None]
    retraced: list[float]
    ran_out: list[bool]


def with_mistakes(folder: DataFolder, scores: EpisodeScores) -> EpisodeScores:
    """Finds each seed's first mistakes and wandering. Scores without paths or positions stay as they are."""
    if not scores.has_paths:
        return scores
    convention = scores.runs[0].about.convention if scores.runs else ""
    seeds = []
    for rows, failed in zip(scores.seeds, scores.failed.tolist(), strict=True):
        episodes = [scores.episodes[key] for key in rows["episode"].to_pylist()]
        if "path" in rows.column_names:
            seeds.append(_read_paths(folder, rows, episodes, failed, convention))
        else:
            seeds.append(_read_positions(folder, rows, episodes, failed))
    mistakes, retraced, ran_out = zip(*seeds, strict=True)
    return replace(scores, mistakes=mistakes, retraced=np.array(retraced), ran_out=np.array(ran_out))


def _read_paths(
    folder: DataFolder, rows: pa.Table, episodes: Sequence[Episode], failed: Sequence[bool], convention: str
) -> _Walks:
    walks = walks_in(rows)
    paths = [moves_only(path) for path, _ in walks.values()]
    answers = [answer for _, answer in walks.values()]
    ran_out = _ran_out(rows, paths)
    ended = zip(failed, episodes, paths, answers, _endings(rows, ran_out), strict=True)
    mistakes = [
        _mistake(folder, convention, episode, path, answer, ending) if fails else None
        for fails, episode, path, answer, ending in ended
    ]
    return _Walks(
        mistakes, [retraced_share(it.path, path) for it, path in zip(episodes, paths, strict=True)], ran_out
    )


def _read_positions(
    folder: DataFolder, rows: pa.Table, episodes: Sequence[Episode], failed: Sequence[bool]
) -> _Walks:
    found = _Walks([], [], [])
    for episode, outcome, fails in zip(episodes, outcomes_in(rows), failed, strict=True):
        assert isinstance(episode, ContinuousEpisode)
        assert outcome.positions
        walk, route, scores = outcome.positions, episode.route, outcome.scores
        ran_out = walk.stopped is False or (walk.stopped is None and scores.get("steps", 0) >= _HABITAT_LIMIT)
        mistake = (
            continuous_mistakes.first_mistake(walk, route, episode.goal(folder), scores, ran_out)
            if fails
            else None
        )
        found.mistakes.append(mistake)
        found.retraced.append(continuous_mistakes.retraced_share(walk, route))
        found.ran_out.append(ran_out)
    return found


def kinds_among(*sides: EpisodeScores) -> list[str]:
    """The mistakes to list. Most agents cannot fail to answer, so that one is listed only where it occurs."""
    return [kind for kind in MISTAKES if kind != NO_ANSWER or any(it.ends_in(kind).any() for it in sides)]


def _ran_out(rows: pa.Table, paths: Sequence[Sequence[str]]) -> list[bool]:
    """Which walks the step limit ended. A result file does not say, but its walks pile up at a limit."""
    if RAN_OUT in rows.column_names and not rows[RAN_OUT].null_count:
        return list(rows[RAN_OUT].to_pylist())
    lengths = Counter(len(path) - 1 for path in paths)
    longest = max(lengths)
    is_limit = longest >= _LOWEST_LIMIT and lengths[longest] > 2 * max(lengths[longest - 1], 1)
    return [is_limit and len(path) - 1 == longest for path in paths]


def _endings(rows: pa.Table, ran_out: Sequence[bool]) -> list[str]:
    endings = [OUT_OF_STEPS if flag else STOPPED_EARLY for flag in ran_out]
    if UNANSWERED in rows.column_names:
        for at in np.flatnonzero(rows[UNANSWERED].to_numpy() == 1):
            endings[at] = NO_ANSWER
    return endings


def _mistake(
    folder: DataFolder, convention: str, episode: Episode, path: Sequence[str], answer: Answer, ending: str
) -> Mistake:
    dataset = dataset_of(episode)
    route, leg = dataset.failed_leg(folder, episode, path, answer, convention)
    walked = path[leg]
    kind, step, viewpoint = first_mistake(
        route,
        walked,
        partial(dataset.world_traits.distances, folder, episode.scan),
        partial(dataset.at_goal, folder, episode if route == episode.path else replace(episode, path=route)),
        ending if leg.start + len(walked) == len(path) else STOPPED_EARLY,
    )
    return Mistake(
        WRONG_TURN if leg.start and kind == WRONG_FIRST_STEP else kind, leg.start + step, viewpoint
    )
