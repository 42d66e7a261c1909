"""Divisions that no person made: cut by clause, or Landmark-RxR's equal and random controls.

The controls keep the number of pairs and lose the annotators' choice of where to cut. What an agent gains
from true pairs over these is what that choice is worth.
"""

import random
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vlnviz.datasets import rxr
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder

Cut = Literal["equal", "random", "annotated"]
CUTS: tuple[Cut, ...] = ("equal", "random", "annotated")

_VERBS = "go|walk|turn|stop|wait|take|enter|exit|continue|head|make|stand|proceed|move|pass|keep|veer|climb"
_CLAUSE_END = re.compile(
    rf"\w[.!?]+\s+(?=\w)|\w(?<!\band)(?<!\bthen),?\s+(?=(?:and then|and|then)\s+(?:{_VERBS})\b)"
    rf"|\w,\s+(?=(?:{_VERBS})\b)",
    re.IGNORECASE,
)


def by_clause(episode: Episode) -> Division:
    """Cuts the text before each new command, and the path in proportion to the text."""
    text, edges = episode.instruction, len(episode.path) - 1
    ends = (*(match.end() for match in _CLAUSE_END.finditer(text)), len(text))
    return Division(episode, ends, tuple(round(edges * end / len(text)) for end in ends))


def recut(folder: DataFolder, divisions: Sequence[Division], seed: int = 0) -> dict[Cut, list[Division]]:
    """One split's divisions under each kind of cut."""
    first = divisions[0].episode
    is_timed = first.dataset == "rxr"
    timings = rxr.word_timings(get_dataset("rxr").file(folder, first.split)) if is_timed else {}
    found: dict[Cut, list[Division]] = {"equal": [], "random": [], "annotated": list(divisions)}
    for division in divisions:
        episode, parts = division.episode, len(division)
        edges, timed = len(episode.path) - 1, timings.get(episode.id)
        arrivals = None if timed is None else rxr.arrival_times(folder, episode)
        equal = [(2 * edges * part + parts) // (2 * parts) for part in range(1, parts)]
        drawn = _random_landmarks(edges, parts, random.Random(f"{seed}/{episode.id}"))
        found["equal"].append(_cut_at(division, equal, timed, arrivals))
        found["random"].append(_cut_at(division, drawn, timed, arrivals))
    return found


def _random_landmarks(edges: int, parts: int, draws: random.Random) -> list[int]:
    """Every part gets an edge where there are enough."""
    if parts <= edges:
        return sorted(draws.sample(range(1, edges), parts - 1))
    return sorted(draws.choices(range(edges + 1), k=parts - 1))


def _cut_at(
    division: Division, inner: list[int], timed: NDArray[np.float64] | None, arrivals: list[float] | None
) -> Division:
    """Cuts the text at the word being spoken as each landmark is reached.

    Without a pose trace the guide is taken to walk evenly, and without timings to speak evenly too.
    """
    text, edges = division.episode.instruction, len(division.episode.path) - 1
    starts = [match.start() for match in re.finditer(r"\S+", text)]
    if len(starts) < len(division):
        return Division(division.episode, division.text_ends, (*inner, edges))
    clock = np.arange(len(starts)) / len(starts)
    reached = np.arange(edges + 1) / max(edges, 1)
    if timed is not None:
        clock = np.interp(np.divide(starts, len(text)), timed[:, 0], np.maximum.accumulate(timed[:, 1]))
        reached = np.array(arrivals) if arrivals else clock[0] + reached * (clock[-1] - clock[0])
    ends, word = [], 0
    for done, landmark in enumerate(inner):
        nearest = int(np.abs(clock - reached[landmark]).argmin())
        word = min(max(nearest, word + 1), len(starts) - len(inner) + done)  # each part keeps a word
        ends.append(starts[word])
    return Division(division.episode, (*ends, len(text)), (*inner, edges))
