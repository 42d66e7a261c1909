"""Adds first mistakes and wandering to an agent's scores. It needs their paths, and no torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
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
from vlnviz.studies.run import RAN_OUT, UNANSWERED, walks_in
from vlnviz.studies.tables.scores import EpisodeScores
from vlnviz.world.route import moves_only

_LOWEST_LIMIT = 10  # moves; no published agent has fewer


def with_mistakes(folder: DataFolder, scores: EpisodeScores) -> EpisodeScores:
    """Finds each seed's first mistakes and wandering. Scores without paths stay as they are."""
    if not scores.has_paths:
        return scores
    convention = scores.runs[0].about.convention if scores.runs else ""
    mistakes, retraced, ran_out = [], [], []
    for rows, solved in zip(scores.seeds, scores.solved.tolist(), strict=True):
        walks = walks_in(rows)
        episodes = [scores.episodes[key] for key in walks]
        paths = [moves_only(path) for path, _ in walks.values()]
        answers = [answer for _, answer in walks.values()]
        ran_out.append(_ran_out(rows, paths))
        ended = zip(solved, episodes, paths, answers, _endings(rows, ran_out[-1]), strict=True)
        mistakes.append(
            [
                None if won else _mistake(folder, convention, episode, path, answer, ending)
                for won, episode, path, answer, ending in ended
            ]
        )
        retraced.append([retraced_share(it.path, path) for it, path in zip(episodes, paths, strict=True)])
    return replace(scores, mistakes=mistakes, retraced=np.array(retraced), ran_out=np.array(ran_out))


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
