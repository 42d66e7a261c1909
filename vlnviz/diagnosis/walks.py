"""What a diagnosis reads from an agent's paths. Shipped runs keep no paths, so this ships beside them."""

from collections.abc import Sequence

import msgspec

from vlnviz.ablations.settings.turns import AS_WRITTEN, OTHER_WAY, turn_taken
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.diagnosis.attachments import Attachment
from vlnviz.studies.mistakes import with_mistakes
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
    ids, paths = (scores.facts[name].to_pylist() for name in ("episode", "path"))
    walks = {}
    for at, (key, walked, mistake) in enumerate(zip(ids, paths, scores.mistakes[0], strict=True)):
        episode, path = scores.episodes[key], moves_only(walked)
        walks[key] = WalkFacts(
            mistake=mistake.kind if mistake else "",
            step=mistake.step if mistake else 0,
            retraced=round(scores.retraced.item(0, at), 4),
            ran_out=scores.ran_out.item(0, at),
            starts_right=path[:2] == moves_only(episode.path)[:2],
            first_moves=len(folder.terrain(episode.scan).exits(episode.path[0])),
            turn=_turn(folder, episode, path),
        )
    return walks


def _turn(folder: DataFolder, episode: Episode, path: Sequence[str]) -> int | None:
    taken = turn_taken(folder, episode, path)
    return taken[AS_WRITTEN] - taken[OTHER_WAY] if taken else None
