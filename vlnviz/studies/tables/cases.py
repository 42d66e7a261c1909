"""The episodes behind a number that sets two `EpisodeScores`, A and B, against each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.mistakes import SUCCEEDS, UNSURE, Mistake
from vlnviz.metrics.names import DISTANCES
from vlnviz.studies.run import Run
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.studies.tables.slices import Slice

_LENGTHS = ("tl", "steps")


class Ending(NamedTuple):
    """How an episode ended for one seed."""

    seed: int  # its position among the seeds
    solved: bool
    failed: bool  # neither, where positions leave it open
    distance: float  # from the goal; NaN in a skill test, which measures none
    mistake: Mistake | None  # where the paths have been read

    def describe(self) -> str:
        if self.mistake:
            return f"{self.mistake.kind}, step {self.mistake.step}"
        if self.solved:
            return SUCCEEDS
        return "fails" if self.failed else UNSURE


class Case(NamedTuple):
    """An episode, with a seed of each side that shows why it is listed."""

    episode: str
    a: Ending
    b: Ending


def cases_where(a: EpisodeScores, of_a: Mask, b: EpisodeScores, of_b: Mask) -> list[Case]:
    """Lists the episodes where each side has a seed in its mask, which is [seed, episode]."""
    listed = np.flatnonzero(of_a.any(axis=0) & of_b.any(axis=0))
    ids = a.facts["episode"].take(listed).to_pylist()
    return list(map(Case, ids, _endings(a, of_a, listed), _endings(b, of_b, listed)))


def _endings(scores: EpisodeScores, shows: Mask, listed: NDArray[np.intp]) -> list[Ending]:
    metric = next((name for name in scores.metrics if name in DISTANCES and name not in _LENGTHS), None)
    distances = scores.by_seed(metric) if metric else np.full(shows.shape, np.nan)
    first_seeds = shows.argmax(axis=0)
    endings = []
    for at in listed.tolist():
        seed = first_seeds.item(at)
        mistake = scores.mistakes[seed][at] if scores.mistakes else None
        solved, failed = scores.solved.item(seed, at), scores.failed.item(seed, at)
        endings.append(Ending(seed, solved, failed, distances.item(seed, at), mistake))
    return endings


def won_by(one: EpisodeScores, other: EpisodeScores) -> Mask:
    """[episode]: where `one` succeeds and `other` does not; with several seeds, where a larger share does."""
    won: Mask = one.solved.mean(axis=0) > (~other.failed).mean(axis=0)
    return won


def wins_and_losses(a: EpisodeScores, b: EpisodeScores, members: Mask) -> tuple[list[Case], list[Case]]:
    """Lists the episodes among `members` that A wins, and those that it loses."""
    wins = cases_where(a, a.solved & members & won_by(a, b), b, b.failed)
    losses = cases_where(a, a.failed & members & won_by(b, a), b, b.solved)
    return wins, losses


def flips(vanilla: Run, ablated: Run, part: Slice | None = None) -> tuple[list[Case], list[Case]]:
    """Lists the episodes that an ablation turns to failure, and to success: the farthest moved first."""
    numbers_only = ablated.about.condition.kind.numbers_only
    a = EpisodeScores.of_runs([vanilla], numbers_only)
    b = EpisodeScores.of_runs([ablated], numbers_only)
    members = part.members(a.facts) if part else np.ones(len(a.facts), bool)
    to_failure, to_success = wins_and_losses(a, b, members)
    # Signed, since with several goals, as in REVERIE, a failure can end nearer to the path's end.
    to_failure.sort(key=lambda case: case.a.distance - case.b.distance)
    to_success.sort(key=lambda case: case.b.distance - case.a.distance)
    return to_failure, to_success
