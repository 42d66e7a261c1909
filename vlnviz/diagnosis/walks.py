"""What a diagnosis reads from an agent's paths. Shipped runs keep no paths, so this ships beside them."""

from collections.abc import Sequence

import msgspec

from vlnviz.ablations.settings.turns import AS_WRITTEN, OTHER_WAY, turn_taken
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome
from vlnviz.diagnosis.attachments import Attachment
from vlnviz.metrics.continuous_mistakes import FIRST_MOVES, starts_right
from vlnviz.studies.mistakes import with_mistakes
from vlnviz.studies.rows import outcomes_in
from vlnviz.studies.tables.scores import EpisodeScores
from vlnviz.world.route import moves_only


class WalkFacts(msgspec.Struct, frozen=True, array_like=True):
    """Of one episode. They name no viewpoint."""

    mistake: str  # the kind of its first mistake, or nothing if it succeeds
    step: int  # of that mistake
    retraced: float
    ran_out: bool  # of steps
    starts_right: bool  # its first move is the reference's
    first_moves: int  # how many there were to choose from
    turn: int | None  # at the first turn that the text names: 1 as written, −1 the other way, 0 neither


WALKS = Attachment[dict[str, WalkFacts]]("walks", dict[str, WalkFacts], version=1)


def read_walks(folder: DataFolder, scores: EpisodeScores) -> dict[str, WalkFacts]:
    """By episode id. `scores` must have one seed, its paths and its episodes."""
    scores = with_mistakes(folder, scores)
    rows, walks = scores.facts, {}
    for at, (key, outcome) in enumerate(zip(rows["episode"].to_pylist(), outcomes_in(rows), strict=True)):
        mistake = scores.mistakes[0][at]
        walks[key] = WalkFacts(
            mistake.kind if mistake else "",
            mistake.step if mistake else 0,
            round(scores.retraced.item(0, at), 4),
            scores.ran_out.item(0, at),
            *_start_and_turn(folder, scores.episodes[key], outcome),
        )
    return walks


def _start_and_turn(folder: DataFolder, episode: Episode, outcome: Outcome) -> tuple[bool, int, int | None]:
    """The last three of `WalkFacts`. A named turn is found by the route's edges, so positions have none."""
    if outcome.positions and isinstance(episode, ContinuousEpisode):
        return starts_right(outcome.positions, episode.route), FIRST_MOVES, None
    path, exits = moves_only(outcome.path), folder.terrain(episode.scan).exits(episode.path[0])
    return path[:2] == moves_only(episode.path)[:2], len(exits), _turn(folder, episode, path)


def _turn(folder: DataFolder, episode: Episode, path: Sequence[str]) -> int | None:
    taken = turn_taken(folder, episode, path)
    return taken[AS_WRITTEN] - taken[OTHER_WAY] if taken else None
